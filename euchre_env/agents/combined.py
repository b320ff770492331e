"""Agents made from other agents."""

import numpy as np

from ..core.state import DISCARDING, Array, States
from ..states import copy_of, take
from .base import Agent


class SplitAgent(Agent):
    """One agent bids; another discards and plays the cards."""

    def __init__(self, caller: Agent, player: Agent, seed: int | None = None) -> None:
        super().__init__(seed)
        self._parts = caller, player
        self._is_pure = caller._is_pure and player._is_pure
        self._chunk = min(caller._chunk, player._chunk)

    def _choose(self, views: States) -> Array:
        codes = np.empty(len(views), np.int64)
        for has_cards_to_choose, agent in enumerate(self._parts):
            rows = np.flatnonzero((views["phase"] >= DISCARDING) == has_cards_to_choose)
            if len(rows):
                codes[rows] = agent._choose(take(views, rows))
        return codes

    def close(self) -> None:
        for agent in self._parts:
            agent.close()


class ScoreBlindAgent(Agent):
    """Is always shown a score of 0-0, to measure what knowing the score is worth."""

    def __init__(self, agent: Agent, seed: int | None = None) -> None:
        super().__init__(seed)
        self._agent, self._chunk = agent, agent._chunk

    def _choose(self, views: States) -> Array:
        views = copy_of(views)
        views["score"] = 0
        return self._agent._choose(views)
