"""The `random` agent."""

from .._util.arrays import Array
from ..core.games import Games
from .base import BuiltInAgent


class RandomAgent(BuiltInAgent):
    """Every legal action is equally likely."""

    def _choose(self, views: Games) -> Array:
        return views.random_codes()
