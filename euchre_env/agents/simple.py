"""The `random` and `rules` agents."""

import numpy as np

from ..core.bulk import club_choices, random_choices
from ..core.state import Array, States
from .base import Agent


class RandomAgent(Agent):
    """Every legal action is equally likely."""

    def _choose(self, views: States) -> Array:
        codes = np.empty(len(views), np.int64)
        random_choices(views, codes)
        return codes


class RulesAgent(Agent):
    """A sound club player."""

    def _choose(self, views: States) -> Array:
        codes = np.empty(len(views), np.int64)
        club_choices(views, codes)
        return codes
