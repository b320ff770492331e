"""Which code this is: the release number, and a digest that changes with any edit."""

import hashlib
from pathlib import Path

VERSION = "0.1.0"
PACKAGE = Path(__file__).parent.parent


def source_digest() -> str:
    """A digest of the whole package's source, by which stored results are keyed."""
    files = sorted(PACKAGE.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
