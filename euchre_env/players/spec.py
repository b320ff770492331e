"""The grammar of agents' names."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .._util.checkpoints import MANIFEST, POLICY, STATE
from .._util.errors import AgentError
from .._util.user_code import PREFIX
from ..play.agent import BatchAgent
from ..play.model import SHIPPED, Model, load_model
from .club import RandomAgent, RulesAgent
from .network import ModelAgent
from .pair import SplitAgent
from .pool import POOL_PREFIX, is_pool, written_entries
from .strangers import is_stranger, strangers

BUILT_IN = ("random", "rules", "pimc", *SHIPPED, "master")
EXEC = re.compile(r"exec:(?:seconds=(\d{1,5}(?:\.\d+)?):)?(.*)", re.DOTALL)
_WITH_OPTIONS = re.compile(r"(.+):(\w+=[^:/\\]*)")
_MOST_PLUSES = 64
_PART_OF_A_RUN = re.compile(rf"{POLICY}|checkpoints|\d+|seed[-_]?\d+")
_MOST_FOLDERS_SHOWN = 2
_SEATED_IN_TRAINING = ("partners", "opponents", "helper", "eval_opponent")


def split_options(name: str) -> tuple[str, str]:
    match = _WITH_OPTIONS.fullmatch(name)
    return (match[1], match[2]) if match else (name, "")


def command_words(command: str) -> list[str]:
    """The program of an `exec:` agent, and then its arguments."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":  # where a backslash parts folders
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise AgentError(f"cannot start exec:{command}: {error}") from None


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
    name = name.strip()
    if name.startswith(POOL_PREFIX):
        return [file for entry, _ in written_entries(name) for file in files_named(entry)]
    if outside := EXEC.fullmatch(name):
        words = command_words(outside[2])
        words += [word.partition("=")[2] for word in words if "=" in word]
    elif halves := split_pair(name):
        return [file for half in halves for file in files_named(half)]
    else:
        words = [_source_and_rest(name)[0]]
    endings = ("", ".data", f"/{POLICY}", f"/{MANIFEST}", f"/{STATE}")  # .data: a model's weights
    files = (_as_path(word) + ending for word in words for ending in endings)
    return [Path(file) for file in files if os.path.isfile(file)]  # noqa: PTH113


def names_test_stranger(name: str) -> bool:
    """Whether it seats one of the test strangers: alone, in a pool, or as half of a pair."""
    words = re.split(r"[\s,+@:=]", name)  # a command too may seat one, as `euchre bot` does
    return not {"strangers-test", *strangers("test")}.isdisjoint(words)


def _tells_of_test_strangers(metadata: Mapping[str, str]) -> bool:
    """The trainer marks such a model. For one from an earlier release, its config tells."""
    signs = ["test_strangers" in metadata]
    with suppress(AttributeError, KeyError, TypeError, ValueError):  # not from our trainer
        config = json.loads(metadata["config"])
        for players in filter(None, map(config.get, _SEATED_IN_TRAINING)):
            signs += map(names_test_stranger, [players] if isinstance(players, str) else players)
    for key in "calling_origin", "play_origin":  # the models that its halves were taken from
        with suppress(KeyError, TypeError, ValueError):
            _, origin = json.loads(metadata[key])
            signs.append(_tells_of_test_strangers(origin))
    return any(signs)


def met_test_strangers(model: Model) -> bool:
    """Whether a model was trained or chosen with the test strangers, which the benchmark forbids."""
    return any(_tells_of_test_strangers(one.metadata) for one in (model, model.helper) if one)


def _public_path(text: str, folders: int) -> str:
    """An absolute path is told from the working folder or, if it lies elsewhere, by its last parts."""
    path, here, home = Path(text), Path.cwd(), Path(_as_path("~"))
    if not path.root:
        return text
    if here in path.parents and here not in home.parents:  # from there, it would name the user
        return path.relative_to(here).as_posix()
    parts = path.relative_to(home if home in path.parents else path.anchor).parts
    start = len(parts) - 1
    while start > 0 and _PART_OF_A_RUN.fullmatch(parts[start]):
        start -= 1
    return "/".join(parts[max(start - folders, 0) :])


def public_name(name: str | os.PathLike[str], folders: int = 0) -> str:
    """An agent's name for a file or report that may be shared. It is a label, and may not load.

    It holds no absolute path and none of a command's arguments. `folders` shows more of a path.
    """
    name = os.fspath(name).strip()
    if outside := EXEC.fullmatch(name):
        program, *_ = command_words(outside[2]) or [""]
        return f"{Path(program).name} (outside bot)"
    with suppress(AgentError):  # an object's name may be any text, such as "C++"
        if name.startswith(POOL_PREFIX):
            return POOL_PREFIX + ",".join(
                public_name(entry, folders) + ("" if weight == 1 else f"@{weight:g}")
                for entry, weight in written_entries(name)
            )
        if halves := split_pair(name):
            public = tuple(public_name(half, folders) for half in halves)
            return name if public == halves else "+".join(public)
    source = _source_and_rest(name)[0]
    return name.replace(source, _public_path(source, folders), 1)


def public_names(names: Iterable[str]) -> dict[str, str]:
    """The `public_name` of each. Those that would be alike get their folders, or else a number."""
    public = {name: public_name(name) for name in names}
    for folders in range(1, _MOST_FOLDERS_SHOWN + 1):
        uses = Counter(public.values())
        public |= {name: public_name(name, folders) for name in public if uses[public[name]] > 1}
    seen: Counter[str] = Counter()
    for name, label in public.items():
        seen[label] += 1
        if seen[label] > 1:
            public[name] = f"{label} #{seen[label]}"
    return public


_FAST_AGENTS = {"rules": RulesAgent, "random": RandomAgent}


class Pair(NamedTuple):
    caller: Model | BatchAgent
    player: Model | BatchAgent

    @property
    def sources(self) -> list[Path]:
        return [path for half in self if isinstance(half, Model) for path in half.sources]


GuideModel = Model | Pair  # what a search can play hands out with


def load_guide_model(name: str | os.PathLike[str]) -> GuideModel:
    """A model with both parts, a model with its helper, or `A+B` of models, `rules` or `random`."""
    if names := split_pair(name):
        return Pair(_half(names[0], "calling"), _half(names[1], "play"))
    model = load_model(name if isinstance(name, str) else Path(name))
    helper_name = model.metadata.get("helper", "")
    if model.task == "full" or not (model.helper or helper_name in (*_FAST_AGENTS, *SHIPPED)):
        return model.for_search()
    own = model.without_memory()
    helper = model.helper.without_memory() if model.helper else _half(helper_name, model.other_task)
    return Pair(own, helper) if model.task == "calling" else Pair(helper, own)


def _half(name: str, task: str) -> Model | BatchAgent:
    if name in _FAST_AGENTS:
        return _FAST_AGENTS[name]()
    return load_model(name).for_task(task).without_memory()


def seated(model: GuideModel, temperature: float = 0) -> BatchAgent:
    """The `temperature` is for its networks."""
    if isinstance(model, Model):
        return ModelAgent(model.for_search(), temperature=temperature)
    caller, player = (
        ModelAgent(half, temperature=temperature) if isinstance(half, Model) else half
        for half in model
    )
    agent = SplitAgent(caller, player)
    agent.name = f"{caller.name}+{player.name}"
    return agent
