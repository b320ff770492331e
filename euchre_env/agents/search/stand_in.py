"""What a search consults for the moves of all four seats: a model, or any fast agent."""

from typing import Protocol

import numpy as np

from ..._util.arrays import Array
from ...core.games import Games
from ...encoding import ENCODINGS, Encoding
from ...game.views import Memory, Seated
from ..base import Agent, odds, traits_of
from ..model import shipped

_FAST = 1024  # an agent's chunk
_UNLIKELY = 0.02  # an action that an agent never takes must still be worth a search


class Guide(Protocol):
    encoding: Encoding

    def logits_of(self, games: Games, rows: Array) -> Array: ...


class _AgentAsGuide:
    encoding = ENCODINGS[2]

    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def logits_of(self, games: Games, rows: Array) -> Array:
        chances = odds(self._agent, Seated.to_act(games, rows, Memory(0)))
        masks = self.encoding.observations(games, rows)[1]
        at, actions = map(np.ascontiguousarray, np.nonzero(masks))
        logits = np.full(masks.shape, -np.inf, np.float32)
        codes = self.encoding.codes_of(games, rows[at], actions)
        logits[at, actions] = np.log(chances[at, codes] + _UNLIKELY)
        return logits


def stand_in_for(agent: Agent) -> Guide:
    """Its own model, or itself. The champion stands in for one that is slow or has a memory."""
    traits = traits_of(agent)
    if traits.remembers or traits.watches:
        return shipped()
    if model := getattr(agent, "model", None):
        return model  # type: ignore[no-any-return]
    return _AgentAsGuide(agent) if traits.chunk >= _FAST else shipped()
