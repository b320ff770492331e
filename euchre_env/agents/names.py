"""Taking an agent's name apart: its options, the halves of a pair, and the files that it names."""

import os
import re
from pathlib import Path

from .._util.checkpoints import POLICY
from .._util.errors import AgentError
from .._util.python_names import PREFIX
from .model import SHIPPED
from .pool_members import POOL_PREFIX, is_pool, written_entries
from .strangers import is_stranger

BUILT_IN = ("random", "rules", "pimc", *SHIPPED, "master")
EXEC = re.compile(r"exec:(?:seconds=(\d{1,5}(?:\.\d+)?):)?(.*)", re.DOTALL)
_WITH_OPTIONS = re.compile(r"(.+):(\w+=[^:/\\]*)")
_MOST_PLUSES = 64


def split_options(name: str) -> tuple[str, str]:
    match = _WITH_OPTIONS.fullmatch(name)
    return (match[1], match[2]) if match else (name, "")


def is_built_in(name: str) -> bool:
    base = split_options(name)[0]
    return "+" not in name and (base in BUILT_IN or is_stranger(base))


def _source_and_rest(name: str) -> tuple[str, str]:
    """The file or module, and the options or the name of the object in it."""
    if name.startswith(PREFIX):
        source, _, attribute = name.removeprefix(PREFIX).rpartition(":")
        return source, attribute
    return split_options(name)


def _as_path(text: str) -> str:
    """For asking whether a file is there. Unlike `user_path`, it takes any text."""
    return text if "\0" in text else os.path.expanduser(text)  # noqa: PTH111


def _is_one_agent(name: str) -> bool:
    """Whether the name, as it stands, is of something that is there."""
    if is_built_in(name) or is_pool(name) or EXEC.fullmatch(name):
        return True
    source, rest = _source_and_rest(name)
    is_module = name.startswith(PREFIX) and not source.endswith(".py") and "+" not in source
    return "+" not in rest and (is_module or os.path.exists(_as_path(source)))  # noqa: PTH110  never raises


def _splits(name: str) -> list[tuple[str, str]]:
    places = [match.start() for match in re.finditer(r"\+", name)][:_MOST_PLUSES]
    return [(name[:place].strip(), name[place + 1 :].strip()) for place in places]


def split_pair(name: str | os.PathLike[str]) -> tuple[str, str] | None:
    """The names of the two halves. A plus may also be in a path, so the files that are there decide."""
    name = os.fspath(name)
    splits, is_path = _splits(name), not (is_pool(name) or EXEC.fullmatch(name))
    if not splits or (is_path and _is_one_agent(name)):
        return None
    known = {halves: sum(map(_is_one_agent, halves)) for halves in splits}
    best = max(known, key=known.__getitem__)
    # Where something is missing, the reading that is chosen decides what the error will name.
    folder = str(Path(_source_and_rest(name)[0]).parent)
    is_in_folder = "+" in folder and os.path.isdir(_as_path(folder))  # noqa: PTH112  never raises
    if known[best] == 0 and Path(name).suffix and not any(Path(left).suffix for left, _ in splits):
        return None
    if is_in_folder and not _is_one_agent(best[1]):
        return None
    if not all(best):
        raise AgentError(f'"{name:.200}" needs a name on each side of the plus')
    return best


def files_named(name: str) -> list[Path]:
    """The files that the agent of this name may be read from."""
    if name.startswith(POOL_PREFIX):
        return [file for entry, _ in written_entries(name) for file in files_named(entry)]
    if outside := EXEC.fullmatch(name):
        words = outside[2].split()
    elif halves := split_pair(name):
        return [file for half in halves for file in files_named(half)]
    else:
        words = [_source_and_rest(name)[0]]
    paths = [Path(_as_path(word)) for word in words]
    return [file for path in paths for file in (path, path / POLICY) if os.path.isfile(file)]  # noqa: PTH113
