"""The `kernel` decorator."""

import functools
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

from ..._util.release import PACKAGE
from .cache import enable_cache
from .inlining import Kernel

Function = TypeVar("Function", bound=Callable[..., Any])
# The layers whose kernels are inlined in other files, from the lowest up.
_LAYERS = ("core", "encoding", "players", "search")
_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "forceinline": True,
    "no_cfunc_wrapper": True,
}


@functools.cache
def _cache_folder(layers: tuple[str, ...]) -> str:
    # numba notices edits to a kernel's own file, but not to what it inlined from others.
    digest = hashlib.sha256()
    for layer in layers:
        for path in sorted((PACKAGE / layer).glob("*.py")):
            source = path.read_bytes()
            # Only the two lowest layers keep kernels' constants in files that have no kernel.
            if layer in _LAYERS[:2] or b"@kernel" in source:
                digest.update(source)
    root = Path(numba.config.CACHE_DIR or user_cache_path("euchre-env"))
    return str(root / digest.hexdigest()[:16])


@contextmanager
def _configured(**settings: Any) -> Iterator[None]:
    users = {name: getattr(numba.config, name) for name in settings}
    vars(numba.config).update(settings)
    try:
        yield
    finally:
        vars(numba.config).update(users)


class _WhileCompiling(event.Listener):  # type: ignore[misc]
    """Lifts NUMBA_DISABLE_JIT for our kernels: numpy's 8-bit scalars would overflow in Python."""

    depth = 0

    def on_start(self, _: Any) -> None:
        self.depth, numba.config.DISABLE_JIT = self.depth + 1, 0

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        numba.config.DISABLE_JIT = int(not self.depth)


if numba.config.DISABLE_JIT:
    event.register("numba:compiler_lock", _WhileCompiling())


def kernel(function: Function) -> Function:
    """Compile a function with numba on its first call, and cache the result on disk.

    A kernel releases the GIL and cannot allocate, so pass it the buffers that it fills.

    Args:
        function: Python that numba can compile. It may call other kernels, which are inlined.
    """
    own = [depth for depth, layer in enumerate(_LAYERS, 1) if f".{layer}." in function.__module__]
    folder = _cache_folder(_LAYERS[: min(own, default=None)])
    with _configured(CACHE_DIR=folder, DISABLE_JIT=0):
        enable_cache(compiled := Kernel(function, targetoptions=dict(_OPTIONS)))
    return cast(Function, compiled)
