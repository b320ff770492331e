"""`pimc`: solve sampled deals with open cards, and play the card that does best on average."""

import numpy as np

from ..core.averaging import pimc_choices
from ..core.cards import HIDDEN_DISCARD
from ..core.sampling import new_ways
from ..core.solver import new_solver
from ..core.state import GAME, Array, States
from .base import Agent, check_deals


class PimcAgent(Agent):
    """Bids as `rules` does: open-hand results overrate a bid, as they assume perfect guesses."""

    _chunk = 128

    def __init__(self, seed: int | None = None, deals: int = 20) -> None:
        super().__init__(seed)
        self._deals = check_deals(deals)

    def _choose(self, views: States) -> Array:
        codes = np.empty(len(views), np.int64)
        deals, scratch = np.empty(self._deals, GAME), np.empty(1, GAME)
        tallies = np.empty((3, HIDDEN_DISCARD), np.int64)
        pimc_choices(views, new_ways(), deals, scratch, new_solver(), tallies, codes)
        return codes
