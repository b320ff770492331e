"""What each result of a hand pays, from how the learner's own hands have ended."""

import numpy as np

from euchre_env._util.arrays import Array
from euchre_env.toolkit import POINTS, SIGNS, Games, win_chances

from ..setup.config import Config
from .dealing import highest_target

_FADE = 0.995  # of old outcomes, per update
_PRIOR_HANDS = 300  # a score's own outcomes outweigh those of all scores after this many hands
# A hand's rewards are fixed before it is known who will win it, and gradients cannot find an
# infinitesimal. So a spare point pays as much as thrift charges for a card, and no more.
_SPARE_POINT = 0.01


def no_outcomes(config: Config) -> Array:
    """Counts of hands by the dealing side's need, the other side's need, and its points."""
    size = highest_target(config) + 1
    return np.zeros((size, size, len(POINTS)))


def count_outcomes(like: Array, started: Games, finished: Games) -> Array:
    counts = np.zeros_like(like)
    np.add.at(counts, (*win_chances.needs(started), finished.points * SIGNS[started.dealer]), 1)
    return counts


def remember(outcomes: Array, counts: Array) -> None:
    outcomes *= _FADE
    outcomes += counts


def payoffs_of(config: Config, games: Games, outcomes: Array) -> Array:
    """`[game, points]`: the reward to N-S when the hand pays them those points."""
    if config.reward == "points":
        return np.tile(POINTS.astype(float), (len(games), 1))
    overall = outcomes.sum((0, 1)) + np.isin(POINTS, win_chances.STANDARD_POINTS)
    overall /= overall.sum()
    chances = win_chances.chances_by_points(
        win_chances.win_table(outcomes + _PRIOR_HANDS * overall), games
    )
    payoffs: Array = win_chances.payoffs_from(chances, games, overall)
    return payoffs + _SPARE_POINT * win_chances.spare_points(games)
