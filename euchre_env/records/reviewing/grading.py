"""Grade one decision from the view of the seat that made it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...agents.search.agent import best_action
from ...agents.search.company import Reading
from ...coach.phrases import doing
from ...coach.reasons import facts_against, in_words
from ...coach.trial import Trial
from ...game import View
from ...game.narration import move_words
from ...game.notation import ACTION_TEXT
from ...game.position import state_of

_SCREENING_SHARE = 0.5  # of the deals, for the quick search that clears most moves
_MISTAKE, _BLUNDER = 0.08, 0.4  # in points at an even score


@dataclass(frozen=True)
class Grade:
    grade: Literal["best", "good", "mistake", "blunder"]
    # The rest is only for a move that was shown to be worse, so that noise adds nothing to a total.
    better: str | None = None
    points_cost: float = 0
    points_cost_ci95: float = 0
    win_chance_cost: float | None = 0
    win_chance_cost_ci95: float | None = 0
    # The measure that grades, and that people are shown: points, weighed by the score.
    cost: float = 0
    cost_ci95: float = 0
    # In a player's words: "the 9♣" or "passing", then "Play the 10♥", and why.
    made: str | None = None
    advice: str | None = None
    reason: str | None = None


def grade(
    reading: Reading, view: View, taken: int, deals: int, seed: int, by_points: bool = False
) -> Grade:
    """A doubted move gets the very search that a hint makes, so the two agree."""
    state, no_chances = state_of(view), (None, None) if by_points else (0, 0)
    screening = max(2, int(deals * _SCREENING_SHARE))
    if best_action(reading, state, screening, np.random.default_rng([seed, 1]), by_points) == taken:
        return Grade("best", None, 0, 0, *no_chances)
    trial, made = Trial(reading, view, deals, seed, by_points), ACTION_TEXT[state.phase][taken]
    cost = trial.cost(made, trial.weighed)
    if trial.standing(made) != "worse" or cost.mean <= 0:
        return Grade("best" if made == trial.advised else "good", None, 0, 0, *no_chances)
    points, chance = trial.cost(made, trial.points), trial.cost(made, trial.chances)
    return Grade(
        "blunder" if cost.mean >= _BLUNDER else "mistake" if cost.mean > _MISTAKE else "good",
        trial.advised,
        points.mean,
        points.ci95,
        None if by_points else chance.mean,
        None if by_points else chance.ci95,
        cost.mean,
        cost.ci95,
        made=doing(view, made),
        advice=move_words(view, trial.advised),
        reason=in_words(view, facts_against(trial, made)),
    )
