"""The one rule for the files that users ask for.

A model, record or dataset is replaced only when the user says so, an input never, and a report only
by a report of its kind. Check before the work, so that a refusal costs nothing. Saving checks again.
"""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from .errors import StorageError
from .files import check_writable, unused_path, user_path, write_atomically

_SIGNATURE_BYTES = 2048
PLOT_SIGNATURE = rb"\x89PNG.*Matplotlib"


def _imported_files() -> list[Path]:
    """Among them are a user's agent and its helpers, which no argument need name."""
    modules = (module for module in list(sys.modules.values()) if isinstance(module, ModuleType))
    return [Path(file) for module in modules if (file := vars(module).get("__file__"))]


def check_output(path: Path, overwrite: bool = False, inputs: Iterable[Path] = ()) -> None:
    """For a model, a record or a dataset. `inputs` are the files that it is made from."""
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


def _check_report(path: Path, kind: str, signature: bytes) -> None:
    """A file is known as a report of this kind by a pattern that its first bytes match."""
    check_writable(path)
    if path.is_file():
        with path.open("rb") as file:
            if re.match(signature, file.read(_SIGNATURE_BYTES), re.DOTALL):
                return
    if os.path.lexists(path):
        raise StorageError(f"{path} already exists and is not {kind}; choose another name")


class ReportFile(NamedTuple):
    """Without a path, it goes to `default`, or to the next name that is free when it is saved."""

    kind: str
    default: Path
    signature: bytes

    def check(self, path: Path | None) -> Path:
        path = user_path(path) if path else unused_path(self.default)
        _check_report(path, self.kind, self.signature)
        return path

    def save(self, path: Path | None, content: bytes | str) -> Path:
        path = self.check(path)
        write_atomically(path, content)
        return path


class ReportFolder(NamedTuple):
    """A report of several files. Pictures look alike, so the first file vouches for the others."""

    kind: str
    default: Path
    signatures: Mapping[str, bytes]

    def check(self, folder: Path | None) -> Path:
        folder = user_path(folder) if folder else unused_path(self.default)
        for name, signature in self.signatures.items():
            _check_report(folder / name, f"part of {self.kind}", signature)
        first, *others = (folder / name for name in self.signatures)
        strays = [path for path in others if path.exists()]
        if strays and not first.exists():
            raise StorageError(
                f"{strays[0]} already exists and is not part of {self.kind}; choose another folder"
            )
        return folder

    def save(self, folder: Path | None, contents: Mapping[str, bytes | str]) -> Path:
        folder = self.check(folder)
        for name in self.signatures:
            write_atomically(folder / name, contents[name])
        return folder
