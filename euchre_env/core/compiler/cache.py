"""numba's cache on disk, made so that a damaged or unwritable one costs only a compile."""

import functools
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

from ..._util.progress import announce_compiling

_CHECKSUM_BYTES = 4


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


@functools.cache  # since compiling makes Python forget which warnings it has shown
def _warn_unwritable(root: Path) -> None:
    warnings.warn(
        f"{root} cannot be written, so euchre-env compiles its rules at every start; "
        "set NUMBA_CACHE_DIR to a folder that can",
        stacklevel=1,
    )


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """A file that is damaged counts as missing, so the next save replaces it."""

    def _dump(self, value: Any) -> bytes:
        content: bytes = super()._dump(value)
        return content + _checksum(content)  # numba's reader ignores what follows its own bytes

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # damaged bytes can raise nearly anything
            return {}

    def _load_data(self, name: str) -> Any:
        """Damaged machine code would load without complaint, and crash when it is run."""
        content = Path(self._data_path(name)).read_bytes()
        is_whole = len(content) > _CHECKSUM_BYTES and content.endswith(
            _checksum(content[:-_CHECKSUM_BYTES])
        )
        return super()._load_data(name) if is_whole else None

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        """An index that was begun again may name a file that holds another signature's code."""
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None


class _InCacheDir(caching.CompileResultCacheImpl):  # type: ignore[misc]
    # Only numba's first choice. The others are not kept apart by a digest of the inlined sources.
    _locator_classes = caching.CompileResultCacheImpl._locator_classes[:1]  # noqa: SLF001


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _InCacheDir

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._root = Path(numba.config.CACHE_DIR).parent
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = super().load_overload(signature, context)
        if compiled is None:
            announce_compiling()
        return compiled

    def save_overload(self, signature: Any, data: Any) -> None:
        try:
            super().save_overload(signature, data)
        except OSError:
            _warn_unwritable(self._root)


def enable_cache(compiled: Any) -> None:
    """For a function from `numba.njit`. `numba.config.CACHE_DIR` is now its folder in the user's cache."""
    try:
        compiled._cache = _Cache(compiled.py_func)  # noqa: SLF001
    except RuntimeError:  # numba found no place to keep it
        if Path(compiled.py_func.__code__.co_filename).exists():  # one typed at a prompt has none
            _warn_unwritable(Path(numba.config.CACHE_DIR).parent)
