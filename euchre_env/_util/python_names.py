"""`py:FILE:NAME` and `py:MODULE:NAME`, which name an object in the user's own code."""

import functools
import hashlib
import traceback
from pathlib import Path
from types import FrameType, ModuleType, TracebackType
from typing import Any

from .errors import ConfigError, unknown
from .files import user_path
from .neighbours import folder_at, folder_of

PREFIX = "py:"
_GIVEN: dict[str, Any] = {}  # as objects, which may be local and so have no importable name
_named_modules: set[str] = set()


@functools.cache
def _run_file(path: Path, _changed: int) -> ModuleType:
    """Once for each state of the file. As in a script, it can import its neighbours."""
    name = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    return folder_at(path.parent.resolve()).run_file(path.parent.resolve() / path.name, name)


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
            found = folder_at(Path.cwd()).import_module(source)  # as `python -m` would find it
            _named_modules.add(source)
    except (Exception, SystemExit) as error:
        place = f" ({users_line(error)})" if users_traceback(error) else ""
        raise ConfigError(f"{name:.200} fails on import: {error!r:.300}{place}") from error
    for part in attribute.split("."):
        if not hasattr(found, part):
            public = (other for other in dir(found) if not other.startswith("_"))
            raise ConfigError(f"{source}: {unknown('name', part, public):.300}")
        found = getattr(found, part)
    return found


def users_traceback(error: BaseException) -> TracebackType | None:
    """From where it entered code that a `py:` name stands for; None if it came through none."""
    step = error.__traceback__
    while step and not _is_users(step.tb_frame):
        step = step.tb_next
    return step


def _is_users(frame: FrameType) -> bool:
    return bool(folder_of(frame)) or frame.f_globals.get("__name__") in _named_modules


def users_line(error: BaseException) -> str:
    """The file and line in the user's code that led to an error, which has a `users_traceback`."""
    steps = traceback.walk_tb(error.__traceback__)
    *_, (frame, line) = (step for step in steps if _is_users(step[0]))
    return f"{frame.f_code.co_filename}, line {line}"
