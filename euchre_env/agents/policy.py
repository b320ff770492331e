"""A model as an agent."""

import numpy as np

from .._util.arrays import Array
from .._util.errors import ConfigError
from ..core.games import Games
from .base import BuiltInAgent
from .model import Model


def softmax(logits: Array) -> Array:
    weights: Array = np.exp(logits - logits.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    return weights


class PolicyAgent(BuiltInAgent):
    """Plays the network's likeliest action, or samples when `temperature` is above zero."""

    def __init__(self, model: Model, seed: int | None = None, temperature: float = 0) -> None:
        super().__init__(seed)
        if not 0 <= temperature <= 100:
            raise ConfigError(f"temperature must be from 0 to 100, not {temperature}")
        self.model, self._temperature = model, temperature

    def _choose(self, views: Games) -> Array:
        logits = self.model.logits_of(views, views.rows)
        if self._temperature:
            actions = views.draw_columns(views.rows, softmax(logits / self._temperature))
        else:
            actions = logits.argmax(1)
        return self.model.encoding.codes_of(views, views.rows, actions)
