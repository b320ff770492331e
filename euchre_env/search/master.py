"""`master`: keep the policy's action unless the search shows a better one, with few deals spent."""

import numpy as np

from .._util.arrays import Array
from ..core.cards import HIGHER, SUIT_OF
from ..core.games import Games
from ..core.one_game import OneGame
from ..core.scoring import POINTS
from ..core.state import PLAYING, SIGNS
from ..core.win_chances import chances_by_points, payoffs_from, typical_table
from ..play.agent import BatchAgent, Traits, check_deals
from ..play.model import Model
from ..play.seats import Seats
from .beliefs import TypePosterior
from .rollouts import Belief, RolloutPolicy, action_values, model_policy

_DEALS = 1500
_STAGES = (0.1, 0.35, 1)  # shares of the deals after which hopeless actions are dropped
_FEWEST_DEALS = 32  # before any action is dropped
_PRUNE_Z = 2.5  # standard errors by which a mean may still move
_RARE_SWING = 2  # and points on one deal
_UNTHINKABLE = 10  # logits below the best
_CAUTION = 0.5  # standard errors by which an action must beat the policy's choice
_CAUTION_PER_LOGIT = 0.2
_LEAST_GAIN = 0.008  # in points: below this the policy's choice is kept, as it looks natural


def ranked_actions(policy: RolloutPolicy, view: OneGame) -> tuple[Array, Array]:
    """The legal codes, the policy's choice first, and each one's logit relative to that."""
    (logits,) = policy.logits_at(Games.of([view]), np.zeros(1, int))
    codes = np.argsort(-logits, kind="stable")[: np.isfinite(logits).sum()]
    return codes, logits[codes] - logits.max()


def distinct_actions(view: OneGame, codes: Array) -> Array:
    """False for a card that equals an earlier one, having no live card between the two."""
    if view.phase != PLAYING:
        return np.ones(len(codes), bool)
    live = view.unseen_by(view.to_act) | view.table
    above = np.bitwise_count(HIGHER[view.trump, codes] & live)
    kinds = list(zip(SUIT_OF[view.trump, codes], above, strict=True))
    return np.array([kind not in kinds[:place] for place, kind in enumerate(kinds)])


def _margins(payoffs: Array, logits: Array) -> tuple[Array, Array]:
    """By how much each action clears the bar for replacing the first, and the standard error."""
    gains = payoffs - payoffs[0]
    errors = gains.std(1) / np.sqrt(gains.shape[1])
    margins = gains.mean(1) - errors * (_CAUTION - _CAUTION_PER_LOGIT * logits) - _LEAST_GAIN
    margins[0] = 0
    return margins, errors


def best_action(
    view: OneGame,
    belief: Belief,
    policy: RolloutPolicy,
    deals: int,
    random: np.random.Generator,
    by_points: bool = False,
) -> int:
    """Search in stages for the best chance of winning the game or, `by_points`, the most points."""
    codes, logits = ranked_actions(policy, view)
    is_tried = (logits > -_UNTHINKABLE) & distinct_actions(view, codes)
    codes, logits = codes[is_tried], logits[is_tried]
    if len(codes) == 1 or view.is_settled:
        return int(codes[0])
    position, worth = Games.of([view]), POINTS
    if not by_points:
        (worth,) = payoffs_from(chances_by_points(typical_table(view.players), position), position)
    payoffs = np.empty((len(codes), 0))  # [action, deal], to the seat to act
    for share in _STAGES:
        total = max(int(share * deals), min(deals, _FEWEST_DEALS))
        if more := total - payoffs.shape[1]:
            values = action_values(position, belief, policy, more, random, codes=codes)
            payoffs = np.hstack([payoffs, SIGNS[view.to_act] * worth[values.points]])
        margins, errors = _margins(payoffs, logits)
        # With all the deals the bar drops, and the mean may still move.
        upper_bounds = margins + (1 - share) * (_PRUNE_Z * errors + _RARE_SWING / total)
        kept = upper_bounds >= 0
        codes, logits, payoffs, margins = codes[kept], logits[kept], payoffs[kept], margins[kept]
        if len(codes) == 1:
            break
    return int(codes[margins.argmax()])


class SearchAgent(BatchAgent):
    """Searches each move. Each seat remembers its posterior over the other seats' types."""

    def __init__(self, model: Model, seed: int | None = None, deals: int = _DEALS) -> None:
        super().__init__(seed)
        self._policy, self._deals = model_policy(model), check_deals(deals)
        self.traits = Traits(thread_safe=True, deals_at_once=4, models=(model,), only_endings=True)

    def choose(self, seats: Seats) -> Array:
        views, codes = seats.records, []
        for row, kept in enumerate(seats.recall(self)):
            belief, random = TypePosterior(kept), np.random.default_rng(views.random_state[row])
            codes.append(best_action(views[row], belief, self._policy, self._deals, random))
        return np.array(codes)

    def see_endings(self, seats: Seats) -> None:
        posteriors = [
            TypePosterior(kept).updated(seats.records[row], seats.viewer).probabilities
            for row, kept in enumerate(seats.recall(self))
        ]
        seats.keep(self, posteriors)
