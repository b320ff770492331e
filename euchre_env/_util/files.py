"""Paths that users give, and writing files so that a kill or a full disk never leaves half of one."""

import itertools
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import StorageError


def user_path(name: str | os.PathLike[str]) -> Path:
    """With `~` expanded, which no shell does in `--out=~/runs`, in a config or in Python."""
    path = Path(name)
    try:
        return path.expanduser()
    except (RuntimeError, ValueError):
        if len(path.parts) == 1 or os.path.lexists(path.parts[0]):  # a name such as ~draft.egn
            return path
        raise StorageError(
            f"{path!s:.200}: no home folder is known for {path.parts[0]:.80}"
        ) from None


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """What is written to it takes the path's place once the block has ended without an error."""
    check_writable(path)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Failures are told as this path's, not as those of a temporary file."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from None


def write_atomically(path: Path, content: bytes | str) -> None:
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def check_writable(path: Path) -> None:
    """The mistakes that can be told before the work is done."""
    if os.path.isdir(path) or path.name in ("", ".."):  # noqa: PTH112  never raises
        raise StorageError(f"cannot write {path}: it is a folder; give a file's name")
    nearest = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
    if not nearest.is_dir():
        raise StorageError(f"cannot write {path}: {nearest} is not a folder")


def unused_path(path: Path) -> Path:
    """`path`, or else the first of `path-2`, `path-3`, ... that does not exist."""
    candidates = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(free for free in itertools.chain([path], candidates) if not os.path.lexists(free))
