"""Means with 95% intervals, for a fixed number of samples or for a match that may stop early."""

import itertools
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


def crossed_estimate(samples: Array) -> Estimate:
    """Where every axis is a sample of its own, as of seeds by seeds by deals.

    The variance is that of a crossed random-effects model, and the critical value is Cochran and
    Cox's, as Satterthwaite's runs narrow with few seeds.
    An axis of length one is a fixed thing, and adds none.
    """
    samples = samples.squeeze()
    terms = {}
    for size in range(1, samples.ndim + 1):
        for axes in itertools.combinations(range(samples.ndim), size):
            effects = samples.mean(tuple(set(range(samples.ndim)) - set(axes)))
            for axis in range(size):
                effects = effects - effects.mean(axis, keepdims=True)
            degrees = math.prod(length - 1 for length in effects.shape)
            terms[axes] = float((effects**2).mean() / degrees), degrees
    total = sum(-((-1) ** len(axes)) * part for axes, (part, _) in terms.items())
    mains = [term for axes, term in terms.items() if len(axes) == 1]
    variance = max(total, *(part for part, _ in mains))
    if not variance:
        return Estimate(float(samples.mean()), 0.0)
    weighted = sum(part * _student(degrees) for part, degrees in mains)
    return Estimate(
        float(samples.mean()), weighted / sum(part for part, _ in mains) * math.sqrt(variance)
    )
