"""Means with 95% intervals, for a fixed number of samples or for a match that may stop early."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Array

Z95 = 1.959964
_TIGHTEST_AT = 5000  # samples; the anytime interval is a little wider either side of this


class Estimate(NamedTuple):
    mean: float
    ci95: float  # half the interval's width

    def __str__(self) -> str:
        return f"{self.mean:+.3f} ± {self.ci95:.3f}"


def _student(degrees: float) -> float:
    """The 97.5% point of Student's t, by its expansion in 1/degrees."""
    return Z95 + 2.3723 / degrees + 2.8225 / degrees**2 + 2.556 / degrees**3 + 3 / degrees**4


def estimate(samples: Array) -> Estimate:
    count = len(samples)
    error = float(np.std(samples, ddof=1)) / math.sqrt(count)
    return Estimate(float(np.mean(samples)), _student(count - 1) * error)


def anytime_half_width(samples: Array, error_rate: float) -> float:
    """An interval that holds however often it is looked at: Robbins's normal mixture boundary."""
    count = len(samples)
    prior = _TIGHTEST_AT / (
        2 * math.log(1 / error_rate) + math.log(1 + 2 * math.log(1 / error_rate))
    )
    boundary = (count + prior) * math.log((count + prior) / (prior * error_rate**2))
    # Agents that seldom differ would seem to have no spread at all: allow for one unseen swing.
    variance = float(np.var(samples, ddof=1)) + 1 / count
    return math.sqrt(variance * boundary) / count
