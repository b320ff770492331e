"""Means with 95% intervals, for a fixed number of samples or for a match that may stop early."""

import itertools
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .arrays import Array

Z95 = 1.959964
# The most that one sample is expected to differ from the rest, where the caller does not say.
SWING = 4.0  # points of a duplicate deal: a loner's march for each side
_ERROR_RATE = 0.05
_TIGHTEST_AT = 5000  # samples; the anytime interval is a little wider either side of this


def places_for(ci95: float, least: int = 3) -> int:
    """Decimal places enough that rounding neither hides an interval nor much narrows it."""
    return max(least, math.ceil(math.log10(2.5 / ci95))) if ci95 else least


class Estimate(NamedTuple):
    """A mean, with half the width of its 95% interval."""

    mean: float
    ci95: float

    def __str__(self) -> str:
        places = places_for(self.ci95)
        return f"{self.mean:+.{places}f} ± {self.ci95:.{places}f}"

    def as_points_per_hand(self) -> dict[str, float]:
        """For a report's JSON."""
        return {"points_per_hand": self.mean, "ci95": self.ci95}

    def as_percentage(self) -> str:
        places = places_for(100 * self.ci95, least=1)
        return f"{self.mean:.{places}%} ± {self.ci95:.{places}%}"


def _student(degrees: int, error_rate: float = _ERROR_RATE) -> float:
    """The two-sided critical value of Student's t, by Peizer and Pratt's approximation."""
    if degrees == 1:  # exact, where the approximation fails
        return 1 / math.tan(math.pi * error_rate / 2)
    scaled = NormalDist().inv_cdf(error_rate / 2) / (degrees - 2 / 3 + 0.1 / degrees)
    return math.sqrt(degrees * math.expm1(scaled**2 * (degrees - 5 / 6)))


def estimate(samples: Array, swing: float = SWING, comparisons: int = 1) -> Estimate:
    """Student's interval, widened for skew and for a `swing` too rare to be among the samples.

    A report's intervals all hold at once if `comparisons` is their number (Bonferroni's correction).
    """
    count, mean, error_rate = len(samples), float(np.mean(samples)), _ERROR_RATE / comparisons
    # The rule of three: what was never seen may still happen 3 times in `count`, at 95%.
    unseen = -math.log(error_rate) * swing / count
    deviations = samples - mean
    squares = deviations**2
    sum_of_squares = float(squares.sum())
    if not sum_of_squares:
        return Estimate(mean, unseen)
    critical = _student(count - 1, error_rate)
    standard_error = math.sqrt(sum_of_squares / (count - 1) / count)
    # Where results are lopsided the spread grows with the mean, as Wilson's interval allows for.
    skew = critical**2 / 2 * abs(float((squares * deviations).sum())) / sum_of_squares / count
    return Estimate(mean, max(critical * standard_error + skew, unseen))


def share_estimate(samples: Array) -> Estimate:
    """Estimate the mean of samples from 0 to 1, such as flags or shares of games won."""
    mean = float(np.mean(samples))
    furthest = max(mean, 1 - mean)
    return Estimate(mean, min(estimate(samples, swing=furthest).ci95, furthest))


def anytime_half_width(
    samples: Array, error_rate: float = _ERROR_RATE, swing: float = SWING
) -> float:
    """An interval that holds however often it is looked at: Robbins's normal mixture boundary."""
    count = len(samples)
    prior = _TIGHTEST_AT / (
        2 * math.log(1 / error_rate) + math.log(1 + 2 * math.log(1 / error_rate))
    )
    boundary = (count + prior) * math.log((count + prior) / (prior * error_rate**2))
    # Agents that seldom differ would seem to have no spread at all: allow for two unseen swings.
    variance = float(np.var(samples, ddof=1)) + 2 * swing**2 / count
    return math.sqrt(variance * boundary) / count


def crossed_estimate(samples: Array, swing: float = SWING) -> Estimate:
    """Estimate a mean where every axis is a sample, as of seeds by seeds by deals. Deals come last.

    The variance is that of a crossed random-effects model, and the critical value is Cochran and
    Cox's, as Satterthwaite's runs narrow with few seeds. An axis of length one is fixed, and adds none.
    """
    over_deals = estimate(samples.reshape(-1, samples.shape[-1]).mean(0), swing)
    samples = samples.squeeze()
    terms = {}
    for size in range(1, samples.ndim + 1):
        for axes in itertools.combinations(range(samples.ndim), size):
            effects = samples.mean(tuple(set(range(samples.ndim)) - set(axes)))
            for axis in range(size):
                effects = effects - effects.mean(axis, keepdims=True)
            degrees = math.prod(length - 1 for length in effects.shape)
            terms[axes] = float((effects**2).mean() / degrees), degrees
    # By inclusion and exclusion, as each main effect holds its interactions too.
    total = sum(part if len(axes) % 2 else -part for axes, (part, _) in terms.items())
    mains = [term for axes, term in terms.items() if len(axes) == 1]
    variance = max(total, *(part for part, _ in mains))
    main_variance = sum(part for part, _ in mains)
    if not main_variance:
        return over_deals
    critical = sum(part * _student(degrees) for part, degrees in mains) / main_variance
    return Estimate(over_deals.mean, max(critical * math.sqrt(variance), over_deals.ci95))


def ratio_estimate(totals: Array, counts: Array, swing: float) -> Estimate:
    """The mean of items that come in clusters, from each cluster's total and its number of items.

    `swing` is for one item. The interval is the delta method's, over the clusters.
    """
    mean, size = float(totals.sum() / counts.sum()), float(counts.mean())
    return Estimate(mean, estimate((totals - mean * counts) / size, swing / size).ci95)
