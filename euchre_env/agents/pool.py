"""Who loads and closes agents: a `Roster` of them, or a weighted `Pool` to draw from."""

import os
from typing import Any, Self

import numpy as np

from .base import AgentLike, BatchAgent
from .loading import as_own_agent
from .names import public_name
from .pool_members import members_of, pool_name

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
