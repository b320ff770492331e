"""Agents made from other agents."""

import numpy as np

from .._util.arrays import Array
from ..core.games import Games
from ..core.state import DISCARDING
from .base import Agent, BuiltInAgent, Traits, choices, traits_of


class SplitAgent(BuiltInAgent):
    """One agent bids; another discards and plays the cards."""

    def __init__(self, caller: Agent, player: Agent, seed: int | None = None) -> None:
        super().__init__(seed)
        self._parts = caller, player
        pure, chunks, prints = zip(*map(traits_of, self._parts), strict=True)
        self.traits = Traits(all(pure), min(chunks), "+".join(prints) if all(prints) else None)

    def _choose(self, views: Games) -> Array:
        codes = np.empty(len(views), np.int64)
        for has_cards_to_choose, agent in enumerate(self._parts):
            rows = np.flatnonzero((views.phase >= DISCARDING) == has_cards_to_choose)
            if len(rows):
                codes[rows] = choices(agent, views.take(rows))
        return codes

    def close(self) -> None:
        for agent in self._parts:
            agent.close()


class ScoreBlindAgent(BuiltInAgent):
    """Is always shown a score of 0-0, to measure what knowing the score is worth."""

    def __init__(self, agent: Agent, seed: int | None = None) -> None:
        super().__init__(seed)
        self._agent, self.traits = agent, traits_of(agent)

    def _choose(self, views: Games) -> Array:
        views = views.copy()
        views.score[:] = 0
        return choices(self._agent, views)
