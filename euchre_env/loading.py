"""Making agents from their names, and closing them again."""

import functools
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, TypeGuard

import numpy as np

from ._util.errors import AgentError, ConfigError, unknown
from ._util.files import user_path
from ._util.user_code import PREFIX, python_object, users_traceback
from .play.agent import AgentLike, BatchAgent
from .play.model import Model, load_model
from .players.club import RandomAgent, RulesAgent
from .players.network import ModelAgent
from .players.pair import ScoreBlindAgent, SplitAgent
from .players.pool import PoolAgent, is_pool, members_of, pool_name
from .players.process import DEFAULT_SECONDS, OutsideAgent
from .players.spec import BUILT_IN, EXEC, is_built_in, public_name, split_options, split_pair
from .players.strangers import POOLS, is_stranger, load_stranger
from .players.text import OnePerSeat, declared_traits
from .search.master import SearchAgent
from .search.open_hands import PimcAgent

_OPTION_TYPES: dict[str, Callable[[str], Any]] = {
    "deals": int,
    "temperature": float,
    "blind": {"true": True, "false": False}.__getitem__,
}
_OPTIONS = {
    "random": [],
    "rules": ["blind"],
    "pimc": ["deals", "blind"],
    "master": ["deals", "blind"],
}


def load_agent(name: AgentLike, seed: int | None = None, *, task: str = "full") -> BatchAgent:
    """Build an agent from its name; docs/agents.md has the grammar. `seed` fixes its own chance.

    `task` is `calling` or `play` if it will be asked only for that part.
    """
    if not isinstance(name, str | os.PathLike):
        return as_agent(name, seed, task)
    name = os.fspath(name).strip()
    agent: BatchAgent
    if outside := EXEC.fullmatch(name):
        agent = OutsideAgent(outside[2], float(outside[1] or DEFAULT_SECONDS))
    elif is_pool(name):
        agent = _load_pool(name, seed, task)
    elif halves := split_pair(name):
        caller, player = halves
        agent = SplitAgent(
            load_agent(caller, seed, task="calling"), load_agent(player, seed, task="play"), seed
        )
    elif name.startswith(PREFIX):
        try:
            agent = as_agent(python_object(name), seed, task)
        except ConfigError as error:
            raise AgentError(str(error)) from error.__cause__
    else:
        agent = _load_one(name, seed, task)
    agent.name = name
    return agent


def _load_pool(players: Any, seed: int | None, task: str) -> PoolAgent:
    members = members_of(players)
    agents = [as_own_agent(member.agent, seed, task) for member in members]
    owned = [own for own, member in zip(agents, members, strict=True) if own is not member.agent]
    pool = PoolAgent(agents, np.array([member.share for member in members]), owned, seed)
    pool.name = pool_name(players, [public_name(agent.name) for agent in agents])
    return pool


def _helper_of(model: Model, seed: int | None, options: dict[str, Any]) -> BatchAgent:
    """A model that learnt one task must never play the other with its untrained half."""
    if model.helper:
        return ModelAgent(model.helper, seed, **options)
    name = model.metadata.get("helper", "")
    if not is_built_in(name):  # a file never chooses code to run
        pair = f"{model.name}+rules" if model.task == "calling" else f"rules+{model.name}"
        raise AgentError(f"{model.name} learnt only {model.task}; give it a helper, as in {pair}")
    return load_agent(name, seed)


def _unknown_agent(name: str) -> str:
    if "," in name:
        return f'unknown agent "{name:.80}"; for a pool of several, write pool:{name:.80}'
    if name.lower().startswith("stranger"):  # a near match could be the test set
        return (
            f'unknown agent "{name:.80}"; the pool to train with is "strangers", the one to test '
            'on is "strangers-test", and their members are "stranger-01" to "stranger-44"'
        )
    ways = " (or give a path, py:FILE:NAME or exec:COMMAND)"
    return unknown("agent", name, (*BUILT_IN, *POOLS)) + ways


def _load_one(name: str, seed: int | None, task: str) -> BatchAgent:
    base, text = split_options(name)
    if base in POOLS:
        raise AgentError(f"{base} takes no options")
    if not is_built_in(base) and not os.path.exists(user_path(base)):  # noqa: PTH110  never raises
        if Path(base).suffix or len(Path(base).parts) > 1:
            raise AgentError(f"there is no model, checkpoint or run folder at {base:.200}")
        raise AgentError(_unknown_agent(base))
    options = _parse_options(base, text)
    is_blind = options.pop("blind", False)
    agent: BatchAgent
    if base == "random":
        agent = RandomAgent(seed)
    elif base == "rules":
        agent = RulesAgent(seed)
    elif is_stranger(base):
        agent = load_stranger(base)
    elif base == "pimc":
        agent = PimcAgent(seed, **options)
    else:
        model = load_model("champion" if base == "master" else base)
        if task != "full":
            model = model.for_task(task)
        searches = base == "master" or "deals" in options
        if searches and "temperature" in options:
            raise AgentError(f"{name}: an agent that searches takes no temperature")
        agent = (SearchAgent if searches else ModelAgent)(model, seed, **options)
        if model.task not in ("full", task):
            agent = SplitAgent.helped(agent, model.task, _helper_of(model, seed, options), seed)
    return ScoreBlindAgent(agent, seed) if is_blind else agent


def _parse_options(base: str, text: str) -> dict[str, Any]:
    allowed = [] if is_stranger(base) else _OPTIONS.get(base, list(_OPTION_TYPES))
    options = {}
    for key, _, value in (part.strip().partition("=") for part in text.split(",") if part):
        if not allowed:
            raise AgentError(f"{base} takes no options")
        if key not in allowed:
            raise AgentError(f"{base}: {unknown('option', key, allowed)}")
        try:
            options[key] = _OPTION_TYPES[key](value)
        except (KeyError, ValueError):
            kind = "true or false" if key == "blind" else "a number"
            raise AgentError(f'{base}: {key} must be {kind}, not "{value:.40}"') from None
    return options


def as_agent(player: AgentLike, seed: int | None = None, task: str = "full") -> BatchAgent:
    """From a name, a path, any object with `act(view)`, or a class or function that makes one.

    A list of those, or a mapping from them to their weights, is a pool.
    """
    if isinstance(player, list | tuple | Mapping) and is_pool(player):
        return _load_pool(player, seed, task)
    if isinstance(player, str | os.PathLike):
        return load_agent(player, seed, task=task)
    if _can_act(player):
        return player if _plays_batches(player) else OnePerSeat(player)
    make: Any = player
    is_text_class = (
        isinstance(make, type) and hasattr(make, "act") and not issubclass(make, BatchAgent)
    )
    if is_text_class and declared_traits(make).remembers:
        return OnePerSeat(make, functools.partial(_made_by, make))
    first = _made_by(make)
    if isinstance(first, str | os.PathLike) or _plays_batches(first):
        return as_agent(first, seed, task)
    return OnePerSeat(first, functools.partial(_made_by, make))


def as_own_agent(player: AgentLike, seed: int | None = None, task: str = "full") -> BatchAgent:
    """With processes of its own. It is the caller's to close, unless it is `player` itself."""
    agent = as_agent(player, seed, task)
    return agent.fresh() if agent is player else agent


def _can_act(thing: object) -> bool:
    return not isinstance(thing, type) and callable(getattr(thing, "act", None))


def _plays_batches(thing: object) -> TypeGuard[BatchAgent]:
    """One that overrides `act` means that to be called."""
    return isinstance(thing, BatchAgent) and type(thing).act is BatchAgent.act


def _made_by(make: Any) -> Any:
    try:
        made = make()
    except StopIteration as error:  # which would silently cut a list of agents short
        raise AgentError(f"{make!r:.60} raised {error!r:.100}") from error
    except TypeError as error:
        if users_traceback(error):  # it took the call, and failed inside
            raise
        raise AgentError(
            "an agent is a name, an object with act(view), or a class or function that makes one from "
            f"no arguments, not {make!r:.60} ({error!s:.100}); for a network, use euchre_env.Policy"
        ) from error
    if not isinstance(made, str | os.PathLike) and not _can_act(made):
        raise AgentError(f"{make!r:.60} made {made!r:.60}, which has no act(view)")
    return made


PoolLike = AgentLike


class Roster:
    """It loads each agent once, and closes what it has loaded. An object of yours stays yours."""

    def __init__(self) -> None:
        self._loaded: list[tuple[Any, BatchAgent]] = []

    def load(self, player: AgentLike, task: str = "full") -> BatchAgent:
        is_value = isinstance(player, str | os.PathLike | list | tuple | dict)
        for known, agent in self._loaded:
            if known is player or (is_value and known == player):
                return agent
        agent = as_own_agent(player, task=task)
        if agent is not player:
            # A pool that its owner changes later is another pool.
            self._loaded.append(
                (player.copy() if isinstance(player, list | dict) else player, agent)
            )
        return agent

    def close(self) -> None:
        for _, agent in self._loaded:
            agent.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Pool(Roster):
    """The members of a pool, or one agent, for a caller that draws and seats them itself."""

    def __init__(self, players: PoolLike, task: str = "full", roster: Roster | None = None) -> None:
        """Given a `roster`, that loads the agents and closes them."""
        super().__init__()
        members = members_of(players)
        self.agents = [(roster or self).load(member.agent, task) for member in members]
        self.shares = np.array([member.share for member in members])
        self.name = pool_name(players, [public_name(agent.name) for agent in self.agents])
