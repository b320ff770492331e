"""`py:FILE:NAME` and `py:MODULE:NAME`, which name an object in the user's own code."""

import functools
import hashlib
import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from .errors import ConfigError, unknown
from .files import user_path

PREFIX = "py:"
_GIVEN: dict[str, Any] = {}  # as objects, which may be local and so have no importable name


@functools.cache
def _run_file(path: Path, _changed: int) -> ModuleType:
    """Once for each state of the file. As in a script, it can import its neighbours."""
    name = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    sys.path.append(str(path.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def name_of(thing: Any) -> str:
    """A name by which `python_object` finds this class or function, at least in this process."""
    name = f"{PREFIX}{thing.__module__}:{getattr(thing, '__qualname__', type(thing).__name__)}"
    _GIVEN[name] = thing
    return name


def python_object(name: str) -> Any:
    if name in _GIVEN:
        return _GIVEN[name]
    source, _, attribute = name.removeprefix(PREFIX).rpartition(":")
    if not source or not all(part.isidentifier() for part in attribute.split(".")):
        raise ConfigError(f"{name:.200} should look like py:nets.py:make or py:my.module:make")
    path = user_path(source).absolute()
    if source.endswith(".py") and not path.is_file():
        raise ConfigError(f"{name:.200}: there is no file at {source:.200}")
    try:
        if source.endswith(".py"):
            found = _run_file(path, path.stat().st_mtime_ns)
        else:
            sys.path += {str(Path.cwd())} - set(sys.path)  # as `python -m` would have it
            found = importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise ConfigError(f"{name:.200} fails on import: {error!r:.300}") from error
    for part in attribute.split("."):
        if not hasattr(found, part):
            public = (other for other in dir(found) if not other.startswith("_"))
            raise ConfigError(f"{source}: {unknown('name', part, public):.300}")
        found = getattr(found, part)
    return found
