"""The paths that users give, and how their files are written and protected."""

import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import BinaryIO

from .errors import StorageError

_IS_WINDOWS = os.name == "nt"
_RESERVED_ON_WINDOWS = re.compile(
    r'.*[<>:"|?*\x00-\x1f].*|(CON|PRN|AUX|NUL|COM[1-9]|LPT[1-9])(\..*)?', re.IGNORECASE | re.DOTALL
)
_PLAIN_ON_WINDOWS = re.compile(r"[\w\\/.:=+-]+")  # to both cmd and PowerShell
_IN_USE_ON_WINDOWS = (5, 32)  # ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION
_RENAME_PAUSES = (0.01, 0.05, 0.2, 0.5, 1, 2)  # seconds


def user_path(name: str | os.PathLike[str]) -> Path:
    """Make a path with `~` expanded, as no shell does in `--out=~/runs`, a config or Python."""
    path = Path(name)
    if not str(path).startswith("~"):
        return path
    first = path.parts[0]
    with suppress(RuntimeError, ValueError):
        home = Path(first).expanduser()
        if first == "~" or home.is_dir():  # on Windows, Python makes up a home for any name
            return path.expanduser()
    if len(path.parts) == 1 or os.path.lexists(first):  # a name such as ~draft.egn
        return path
    raise StorageError(f"{path!s:.200}: no home folder is known for {first:.80}")


def suggested_command(*arguments: object) -> str:
    """Spell a `euchre` command as the user must type it, though their environment is not active."""
    program = Path(sys.argv[0])
    if program.stem != "euchre" or shutil.which("euchre"):
        program = Path("euchre")
    elif program.is_relative_to(Path.cwd()) and program.parent != Path.cwd():
        program = program.relative_to(Path.cwd())
    quote = _quote_for_windows if _IS_WINDOWS else shlex.quote
    return " ".join(quote(str(word)) for word in (program, *arguments))


def _quote_for_windows(word: str) -> str:
    """`list2cmdline` quotes for the program, but not for the shell, which acts on & and the like."""
    escaped = subprocess.list2cmdline([word])
    is_safe = escaped.startswith('"') or _PLAIN_ON_WINDOWS.fullmatch(word)
    return escaped if is_safe else f'"{escaped}"'


def rename(source: Path, target: Path) -> Path:
    """Move a file or a folder, waiting some seconds where another program has a file of it open.

    Windows refuses while one does, as virus scanners, OneDrive and readers of a run briefly do.
    """
    for pause in _RENAME_PAUSES:
        try:
            return source.replace(target)
        except OSError as error:
            if not _is_in_use(error):
                raise
        time.sleep(pause)
    return source.replace(target)


def _is_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _IN_USE_ON_WINDOWS


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the path's place once the block has ended without an error."""
    check_writable(path)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            rename(partial, path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Failures are told as this path's, not as those of a temporary file."""
    try:
        yield
    except OSError as error:
        advice = "; close it if another program has it open" if _is_in_use(error) else ""
        raise StorageError(f"cannot write {path}: {error.strerror}{advice}") from None


def write_atomically(path: Path, content: bytes | str) -> None:
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def check_writable(path: Path) -> None:
    """Raise for the mistakes in a path that can be told before the work is done."""
    if os.path.isdir(path) or path.name in ("", ".."):  # noqa: PTH112  never raises
        raise StorageError(f"cannot write {path}: it is a folder; give a file's name")
    for part in path.relative_to(path.anchor).parts:
        if _IS_WINDOWS and _RESERVED_ON_WINDOWS.fullmatch(part):
            raise StorageError(f"cannot write {path}: Windows allows no such name as {part}")
    nearest = next(filter(os.path.lexists, path.absolute().parents), None)
    if nearest is None:
        raise StorageError(f"cannot write {path}: there is no drive {path.drive}")
    if not nearest.is_dir():
        raise StorageError(f"cannot write {path}: {nearest} is not a folder")


def unused_path(path: Path) -> Path:
    """`path`, or else the first of `path-2`, `path-3`, ... that does not exist."""
    candidates = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(free for free in itertools.chain([path], candidates) if not os.path.lexists(free))


def _imported_files() -> list[Path]:
    """Every imported file. Among them are a user's agent and helpers, which no argument names."""
    modules = (module for module in list(sys.modules.values()) if isinstance(module, ModuleType))
    return [Path(file) for module in modules if (file := vars(module).get("__file__"))]


def check_output(path: Path, overwrite: bool = False, inputs: Iterable[Path] = ()) -> None:
    """Refuse to write a model, record or dataset over one of its `inputs`, or over any file unasked.

    Call it before the work, so that a refusal costs nothing. Saving checks again.
    """
    check_writable(path)
    if not os.path.lexists(path):
        return
    read = [*inputs, *(_imported_files() if path.suffix == ".py" else [])]
    if path.exists() and any(source.exists() and path.samefile(source) for source in read):
        raise StorageError(f"{path} is what is being read; choose another name")
    if not overwrite:
        raise StorageError(
            f"{path} already exists; choose another name, or replace it with --overwrite "
            "(overwrite=True in Python)"
        )


def save_output(
    path: Path, content: bytes | str, overwrite: bool = False, inputs: Iterable[Path] = ()
) -> None:
    check_output(path, overwrite, inputs)
    write_atomically(path, content)
