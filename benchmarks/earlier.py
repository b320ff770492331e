"""Running a program on an earlier commit's code, so that it can be timed beside today's."""

import io
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

EARLIER = "2ea5bb8"
TODAY = Path(__file__).resolve().parent.parent
_PACKAGES = {
    "euchre_env": "euchre_env",
    "euchre_training": "training",
    "euchre_models": "models",
    "euchre_configs": "configs",
}


def checkout(commit=EARLIER):
    """That commit's files. They are kept under `build/`, so that its kernels compile only once."""
    folder = TODAY / "build" / commit
    if not folder.exists():
        archive = subprocess.run(["git", "archive", commit], cwd=TODAY, stdout=subprocess.PIPE)
        if archive.returncode:
            raise SystemExit(f"timing {commit} needs a git clone that has that commit")
        folder.parent.mkdir(exist_ok=True)
        unpacked = Path(tempfile.mkdtemp(dir=folder.parent))
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(unpacked, filter="data")
        unpacked.rename(folder)
    return folder


def importing_from(folder):
    """The environment for a child process that imports this checkout, not the installed one.

    Start it as a script, or with `python -P`, since `-m` and `-c` look in the working folder first.
    """
    links = TODAY / "build" / f"packages-{folder.name}"
    links.mkdir(parents=True, exist_ok=True)
    for package, source in _PACKAGES.items():
        (links / package).unlink(missing_ok=True)
        (links / package).symlink_to(folder / source)
    return os.environ | {"PYTHONPATH": str(links)}
