"""`master`: try each action on believed deals, with stand-ins in the styles that it has read."""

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
from .beliefs import believed_deals
from .opponents import OpponentModel, Reading, first_odds
from .rollouts import RolloutPolicy, mean_of, model_guide

DEFAULT_DEALS = 500
_STAGES = (0.1, 0.35, 1)  # shares of the deals after which hopeless actions are dropped
_UNTHINKABLE = 10  # logits below the best
_CAUTION = 0.5  # standard errors by which an action must beat the policy's choice
_CAUTION_PER_LOGIT = 0.2
_LEAST_GAIN = 0.008  # in points: below this the policy's choice is kept, as it looks natural


def ranked_actions(guide: RolloutPolicy, view: OneGame) -> tuple[Array, Array]:
    """The legal codes, the policy's choice first, and each one's logit relative to that."""
    (logits,) = guide.logits_at(Games.of([view]), np.zeros(1, int))
    codes = np.argsort(-logits, kind="stable")[: np.isfinite(logits).sum()]
    return codes, logits[codes] - logits.max()


def payoffs_for_actor(view: OneGame) -> Array:
    """By N-S's points: what the hand is worth to the seat to act, towards the game."""
    games = Games.of([view])
    payoffs: Array = payoffs_from(chances_by_points(typical_table(), games), games)[0]
    return -payoffs if view.to_act & 1 else payoffs


def distinct_actions(view: OneGame, codes: Array) -> Array:
    """A flag for each that is not an earlier card's equal, with no live card between the two."""
    if view.phase != PLAYING:
        return np.ones(len(codes), bool)
    live = view.unseen_by(view.to_act) | view.table
    above = np.bitwise_count(HIGHER[view.trump, codes] & live)
    kinds = list(zip(SUIT_OF[view.trump, codes], above, strict=True))
    return np.array([kind not in kinds[:place] for place, kind in enumerate(kinds)])


def margins(payoffs: Array, logits: Array) -> tuple[Array, Array]:
    """By how much each action clears the bar for replacing the first, and the standard error."""
    gains, errors = mean_of(payoffs - payoffs[0])
    cleared = gains - errors * (_CAUTION - _CAUTION_PER_LOGIT * logits) - _LEAST_GAIN
    cleared[0] = 0
    return cleared, errors


def best_action(
    company: OpponentModel,
    view: OneGame,
    count: int,
    random: np.random.Generator,
    by_points: bool = False,
) -> int:
    codes, logits = ranked_actions(company.guide, view)
    is_tried = (logits > -_UNTHINKABLE) & distinct_actions(view, codes)
    codes, logits = codes[is_tried], logits[is_tried]
    if len(codes) == 1 or view.is_settled:
        return int(codes[0])
    worth = POINTS * SIGNS[view.to_act] if by_points else payoffs_for_actor(view)
    payoffs = np.empty((len(codes), 0))
    for share in _STAGES:
        start, stop = payoffs.shape[1], max(int(share * count), min(count, 32))
        if stop > start:
            points = believed_deals(company, view, stop - start, random).points_after(codes)
            payoffs = np.hstack([payoffs, worth[points]])
        cleared, errors = margins(payoffs, logits)
        # With all the deals the bar drops, and the mean may still move.
        hopeful = cleared + (1 - share) * (2.5 * errors + 2 / stop) >= 0
        codes, logits, payoffs = codes[hopeful], logits[hopeful], payoffs[hopeful]
        if len(codes) == 1:
            break
    return int(codes[cleared[hopeful].argmax()])


class SearchAgent(BatchAgent):
    """Each seat remembers its odds on the other seats' styles."""

    def __init__(self, model: Model, seed: int | None = None, deals: int = DEFAULT_DEALS) -> None:
        super().__init__(seed)
        self._guide, self._deals = model_guide(model), check_deals(deals)
        self.traits = Traits(thread_safe=True, deals_at_once=4, models=(model,), only_endings=True)

    def _readings(self, seats: Seats) -> list[Reading]:
        kept = seats.recall(self)
        return [Reading(self._guide, first_odds() if odds is None else odds) for odds in kept]

    def choose(self, seats: Seats) -> Array:
        views, codes = seats.records, []
        for row, reading in enumerate(self._readings(seats)):
            random = np.random.default_rng(views.random_state[row])
            codes.append(best_action(reading, views[row], self._deals, random))
        return np.array(codes)

    def see_endings(self, seats: Seats) -> None:
        readings = enumerate(self._readings(seats))
        seats.keep(
            self, [old.after(seats.records[row], seats.viewer).odds for row, old in readings]
        )
