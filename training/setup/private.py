"""Keep commands, keys and absolute paths out of a run's files, which people share.

A model has only a label for each such text. The files that resuming reads add a tag to the label,
and the text itself is kept under that tag in the user's own state folder.
"""

import functools
import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from euchre_env import ConfigError, StorageError
from euchre_env._util.files import write_atomically
from euchre_env.toolkit import public_label, relabelled

_MASKED = re.compile(r"(.*) \[private ([0-9a-f]{16})\]", re.DOTALL)
_HASH_ROUNDS = 100_000  # so that a tag is slow to test guesses against
_TEXTS: dict[str, str] = {}  # by tag, which serves this process where the folder is read-only


def public(settings: Any) -> Any:
    """The settings with a label in place of each private text, for a model's metadata."""
    return relabelled(settings, lambda text, key: public_label(_MASKED.sub(r"\1", text), key))


def masked(settings: Any) -> Any:
    """The settings with a tagged label in place of each private text, which is kept for `unmasked`."""
    return relabelled(settings, _mask)


def unmasked(settings: Any) -> Any:
    """The settings that were `masked`. A text that this user has never given stays masked."""
    return relabelled(settings, lambda text, _: _unmask(text))


def check_unmasked(settings: dict[str, Any]) -> None:
    """Refuse settings in which a text is still masked."""

    def checked(key: str, text: str, _inner_key: str) -> str:
        if mask := _MASKED.fullmatch(text):
            raise ConfigError(
                f'"{key}" names {mask[1]}, which a run keeps in full only for the user and machine '
                f"that trained it; give it again with --set {key}=..."
            )
        return text

    for key, value in settings.items():
        relabelled(value, functools.partial(checked, key))


def _folder() -> Path:
    return user_state_path("euchre-env", appauthor=False) / "private-settings"


@functools.cache
def _tag_of(text: str) -> str:
    content = text.encode(errors="backslashreplace")
    return hashlib.pbkdf2_hmac("sha256", content, b"euchre-env", _HASH_ROUNDS, 8).hex()


def _mask(text: str, key: str) -> str:
    label = public_label(text, key)
    if label == text or _MASKED.fullmatch(text):
        return text
    tag = _tag_of(text)
    _TEXTS[tag] = text
    with suppress(OSError, StorageError, UnicodeError):  # resuming will then ask for it
        if not (_folder() / tag).exists():
            _folder().mkdir(0o700, parents=True, exist_ok=True)
            write_atomically(_folder() / tag, text.encode())
    return f"{label} [private {tag}]"


def _unmask(text: str) -> str:
    if not (mask := _MASKED.fullmatch(text)):
        return text
    try:
        return _TEXTS.get(mask[2]) or (_folder() / mask[2]).read_bytes().decode()
    except (OSError, UnicodeError):
        return text
