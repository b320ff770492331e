"""The `random` agent."""

import numpy as np

from .._util.arrays import Array
from ..play.agent import FAST, BatchAgent
from ..play.seats import Seats


class RandomAgent(BatchAgent):
    """Every legal action is equally likely."""

    traits = FAST._replace(repeats=False)

    def choose(self, seats: Seats) -> Array:
        return seats.records.random_codes()

    def logits(self, seats: Seats) -> Array:
        return np.where(seats.records.legal_flags(), 0.0, -np.inf)
