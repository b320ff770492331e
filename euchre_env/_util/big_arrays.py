"""An `.npz` file whose arrays grow in pieces, and never have to fit in memory."""

import gzip
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np

from .arrays import Array

_BLOCK_BYTES = 2**22


class _Column:
    """An array's header needs its length, so its rows wait in a file, quickly compressed."""

    def __init__(self, first: Array, file: IO[bytes]) -> None:
        self._dtype, self._row_shape, self._file = first.dtype, first.shape[1:], file
        self.rows = self.size = 0

    def append(self, rows: Array) -> None:
        content = rows.astype(self._dtype, casting="safe", copy=False).tobytes()
        self._file.write(gzip.compress(content, compresslevel=1))
        self.rows, self.size = self.rows + len(rows), self.size + len(content)

    def copy_to(self, member: IO[bytes], advance: Callable[[int], None]) -> None:
        kind, shape = np.lib.format.dtype_to_descr(self._dtype), (self.rows, *self._row_shape)
        header = {"descr": kind, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(member, header)
        self._file.seek(0)
        with gzip.open(self._file, "rb") as waiting:
            while block := waiting.read(_BLOCK_BYTES):
                advance(member.write(block))


class GrowingArrays(ExitStack):
    """The rows wait in `folder`, as the system's temporary folder may itself be in memory."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder, self._columns = folder, dict[str, _Column]()

    def append(self, arrays: Mapping[str, Array]) -> None:
        for name, rows in arrays.items():
            if name not in self._columns:
                file = self.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
                self._columns[name] = _Column(rows, file)
            self._columns[name].append(rows)

    def save(
        self, file: IO[bytes], facts: Mapping[str, Any], show: Callable[[float], None]
    ) -> None:
        """As `np.savez_compressed` would. `show` is told the share that is done."""
        done, total = 0, sum(column.size for column in self._columns.values())

        def advance(size: int) -> None:
            nonlocal done
            show((done := done + size) / total)

        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, column in self._columns.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    column.copy_to(member, advance)
            for name, fact in facts.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, fact, allow_pickle=False)
