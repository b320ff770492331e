"""Pools: sets of agents from which one is drawn for each episode."""

import re
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._util.arrays import Array
from .._util.errors import AgentError, ConfigError
from .._util.seeds import hash_uniform, shares_of, weighted_choice
from ..play.agent import BatchAgent
from ..play.seats import Seats
from .pair import DelegatingAgent, joint_traits
from .strangers import POOLS, strangers


class PoolAgent(DelegatingAgent):
    """Each side of a table meets one member for a whole episode: the one that its key draws."""

    def __init__(
        self,
        agents: Sequence[BatchAgent],
        shares: Array,
        owned: Sequence[BatchAgent],
        seed: int | None = None,
    ) -> None:
        """It closes those that are `owned`."""
        super().__init__(seed)
        self.agents, self.shares, self._owned = list(agents), shares, owned
        # A search cannot ask it again about other cards, as it would not know whom to ask.
        self.traits = joint_traits(agents)._replace(is_pool=True, repeats=False, fast=False)
        # Two different pools on one side draw independently.
        self._salt = zlib.crc32(repr([agent.name for agent in agents]).encode())

    def _parts(self, seats: Seats) -> list[tuple[BatchAgent, Array]]:
        if seats.side_keys is None:
            raise AgentError(f"{self.name} is a pool, but one agent is needed here")
        keys = seats.side_keys[seats.tables, seats.seats & 1]
        drawn = weighted_choice(self.shares, hash_uniform(keys, self._salt))
        return [(self.agents[n], np.flatnonzero(drawn == n)) for n in np.unique(drawn).tolist()]

    def see_endings(self, seats: Seats) -> None:
        for agent, rows in self._parts(seats):
            if agent.traits.remembers:
                agent.see_endings(seats.take(rows))

    def fresh(self) -> BatchAgent:
        twins = [agent.fresh() for agent in self.agents]
        made = [twin for twin in twins if twin not in self.agents]
        # A twin is taken to be safe on another thread, which it is not if it shares such a member.
        if not made or not all(twin in made or twin.traits.thread_safe for twin in twins):
            return self
        twin = PoolAgent(twins, self.shares, made)
        twin.name = self.name
        return twin

    def close(self) -> None:
        super().close()
        for agent in self._owned:
            agent.close()


POOL_PREFIX = "pool:"
MOST_MEMBERS = 1024
_COMMAND = re.compile(r"(?:^|[,+])\s*exec:")
_NEXT_MEMBER = re.compile(r",(?!\s*\w+=[^:/\\,]*(?:,|$))")  # any comma but one before an option
_WEIGHTED = re.compile(r"(.*)@\s*([-+]?[\d.]+(?:e[-+]?\d+)?)", re.DOTALL)


class Member(NamedTuple):
    agent: Any
    share: float


def is_pool(players: object) -> bool:
    if isinstance(players, str):
        return players.strip() in POOLS or players.strip().startswith(POOL_PREFIX)
    is_collection = isinstance(players, list | tuple | Mapping) and not hasattr(players, "act")
    return is_collection or isinstance(players, PoolAgent)


def members_of(players: Any) -> list[Member]:
    """The single agents. A pool within a pool divides its share among its own members."""
    if not is_pool(players):
        return [Member(players, 1.0)]
    entries = _entries(players)
    shares = shares_of((weight for _, weight in entries), "a pool", "agent")
    members = [
        Member(inner.agent, share * inner.share)
        for (entry, _), share in zip(entries, shares, strict=True)
        for inner in members_of(entry)
    ]
    if len(members) > MOST_MEMBERS:
        raise ConfigError(f"a pool holds at most {MOST_MEMBERS:,} agents, not {len(members):,}")
    return members


def pool_name(players: Any, agent_names: list[str]) -> str:
    """For reports. `agent_names` has one for each of its `members_of`."""
    if isinstance(players, PoolAgent):
        return players.name
    if not is_pool(players):
        return agent_names[0]
    if isinstance(players, str):
        return players.strip()
    parts, start = [], 0
    for entry, weight in _entries(players):
        stop = start + len(members_of(entry))
        name, start = pool_name(entry, agent_names[start:stop]), stop
        parts.append(name if weight == 1 else f"{name}@{float(weight):g}")
    return " or ".join(parts)


def _entries(pool: Any) -> list[tuple[Any, Any]]:
    """Each with its weight."""
    if isinstance(pool, PoolAgent):
        return list(zip(pool.agents, pool.shares, strict=True))
    if isinstance(pool, Mapping):
        return list(pool.items())
    if not isinstance(pool, str):
        return [(entry, 1) for entry in pool]
    if (name := pool.strip()) in POOLS:
        return [(stranger, 1) for stranger in strangers(POOLS[name])]
    return written_entries(name)


def written_entries(name: str) -> list[tuple[str, float]]:
    """Of a name that starts with `pool:`. An outside program's command runs to its end, unread."""
    text = name.removeprefix(POOL_PREFIX)
    command = _COMMAND.search(text)
    end = command.end() if command else len(text)
    *others, last = _NEXT_MEMBER.split(text[:end])
    if command:
        entries = [*map(_weighted, others), (last.strip() + text[end:], 1.0)]
    else:
        entries = list(map(_weighted, [*others, last]))
    if any(not entry or entry.startswith(POOL_PREFIX) for entry, _ in entries):
        raise AgentError(f'"{name:.200}" must list agents, as in pool:rules@3,champion,strangers')
    return entries


def _weighted(text: str) -> tuple[str, float]:
    if not (match := _WEIGHTED.fullmatch(text.strip())):
        return text.strip(), 1.0
    try:
        return match[1].strip(), float(match[2])
    except ValueError:
        raise AgentError(f'the weight in "{text:.200}" must be a number') from None
