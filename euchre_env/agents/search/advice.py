"""What each legal action is worth in one position, by the search that `master` uses."""

from dataclasses import dataclass

import numpy as np

from ..._util.arrays import Array
from ..._util.errors import ImpossiblePositionError
from ..._util.intervals import Z95
from ...core.state import SIGNS
from ...game import View
from ...game.notation import ACTION_TEXT
from ...game.position import state_of
from ..base import check_deals
from ..model import Model
from ..policy import softmax
from .agent import (
    chances_for_actor,
    margins,
    payoffs_for_actor,
    ranked_actions,
    roll_out,
    weighted_mean,
)
from .belief import believed_deals


@dataclass(frozen=True)
class Option:
    """Values are for the side of the seat to act. Each `_ci95` is half a 95% interval's width."""

    action: str
    probability: float  # that the policy takes it
    points: float
    points_ci95: float
    win_chance: float
    win_chance_ci95: float
    # Against the recommended action on the same deals, so these intervals are the narrower.
    points_cost: float
    points_cost_ci95: float
    win_chance_cost: float
    win_chance_cost_ci95: float


def advise(model: Model, view: View, deals: int, seed: int = 0) -> list[Option]:
    """Every legal action: the recommended one first, then by chance of winning the game."""
    if not view.legal:
        waiting = f"{view.to_act} is to act, not {view.seat}" if view.to_act else "the hand is over"
        raise ImpossiblePositionError(f"{waiting}: there is nothing to choose")
    state, random = state_of(view), np.random.default_rng(seed)
    codes, logits = ranked_actions(model, state)
    believed, weights = believed_deals(model, state, check_deals(deals), random)
    results = roll_out(model, believed, codes)
    best = margins(payoffs_for_actor(state)[results], weights, logits)[0].argmax()
    points = SIGNS[state.to_act] * results
    chances = chances_for_actor(state)[results]
    columns: list[Array] = [softmax(logits)]
    for values in points, chances, points[best] - points, chances[best] - chances:
        mean, error = weighted_mean(values, weights)
        columns += [mean, Z95 * error]
    options = [
        Option(ACTION_TEXT[state.phase][code], *map(float, row))
        for code, *row in zip(codes, *columns, strict=True)
    ]
    return [options.pop(best), *sorted(options, key=lambda option: -option.win_chance)]
