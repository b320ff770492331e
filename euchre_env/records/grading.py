"""Grade one decision from the view of the seat that made it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..agents.belief import believed_deals
from ..agents.policy import Network
from ..agents.search import (
    best_action,
    chances_for_actor,
    payoffs_for_actor,
    roll_out,
    weighted_mean,
)
from ..intervals import Z95
from ..notation import ACTION_TEXT
from ..view import View

_FINDING_SHARE = 0.3  # of the deals, for the search that proposes an action
# In points at an even score. A game has some 150 decisions, so noise must be cleared widely.
_MISTAKE, _BLUNDER, _STANDARD_ERRORS = 0.08, 0.4, 3


@dataclass(frozen=True)
class Grade:
    grade: Literal["best", "good", "mistake", "blunder"]
    better: str | None = None
    points_cost: float = 0
    points_cost_ci95: float = 0
    win_chance_cost: float | None = 0
    win_chance_cost_ci95: float | None = 0


def grade(
    network: Network,
    view: View,
    taken: int,
    deals: int,
    random: np.random.Generator,
    by_points: bool = False,
) -> Grade:
    """The proposal is measured on fresh deals: on those that chose it, it would look too good."""
    states = view._states
    proposed = best_action(network, states, max(2, int(deals * _FINDING_SHARE)), random)
    no_chances = (None, None) if by_points else (0, 0)
    if proposed == taken:
        return Grade("best", None, 0, 0, *no_chances)
    believed, weights = believed_deals(network, states, deals, random)
    results = roll_out(network, believed, np.array([proposed, taken])) + 4
    points = np.arange(-4, 5) * (-1 if view._seat & 1 else 1)
    worth = points if by_points else payoffs_for_actor(states)
    scales = np.array([worth, points, chances_for_actor(states)])
    costs, errors = weighted_mean(scales[:, results[0]] - scales[:, results[1]], weights)
    is_clear = costs[0] > max(_STANDARD_ERRORS * errors[0], _MISTAKE)
    return Grade(
        "good" if not is_clear else "blunder" if costs[0] >= _BLUNDER else "mistake",
        ACTION_TEXT[proposed] if costs[0] > 0 else None,
        float(costs[1]),
        float(Z95 * errors[1]),
        *(no_chances if by_points else (float(costs[2]), float(Z95 * errors[2]))),
    )
