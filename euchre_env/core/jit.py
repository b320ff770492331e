"""The `kernel` decorator."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])
_LAYERS = ("core", "encoding", "agents")  # those whose kernels are inlined in other files


@functools.cache
def _cache_folder(layers: tuple[str, ...]) -> str:
    # numba notices edits to a kernel's own file, but not to what it inlined from others.
    package = Path(__file__).parent.parent
    files = (path for layer in layers for path in sorted((package / layer).rglob("*.py")))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return str(Path(numba.config.CACHE_DIR or user_cache_path("euchre-env")) / digest[:16])


def kernel(function: Function) -> Function:
    """Compile and cache a function. It releases the GIL, and cannot allocate: pass it buffers."""
    own = [depth for depth, layer in enumerate(_LAYERS, 1) if f".{layer}." in function.__module__]
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(_LAYERS[: min(own, default=None)])
    try:
        jit = numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False, forceinline=True)
        return cast(Function, jit(function))
    finally:
        numba.config.CACHE_DIR = users_folder
