"""`master`: try each action on believed deals, with the policy playing all four seats after it."""

import numpy as np

from ..chances import chances_by_points, payoffs_from, typical_table
from ..core import bulk
from ..core.engine import is_settled
from ..core.state import Array, States
from ..states import take
from .base import Agent, check_deals
from .belief import believed_deals, distinct_views
from .policy import Network

DEFAULT_DEALS = 384
_EFFORT = (1, 1.5, 3, 3, 1)  # by trick: later searches cost less, and find more
_STAGES = (0.125, 0.375, 1)  # shares of the deals after which hopeless actions are dropped
_UNTHINKABLE = 12  # logits below the best
_CAUTION = 0.5  # standard errors by which an action must beat the policy's choice
_CAUTION_PER_LOGIT = 0.2
_LEAST_GAIN = 0.008  # in points: below this the policy's choice is kept, as it looks natural


def roll_out(network: Network, deals: States, codes: Array) -> Array:
    """`[code, deal]`: the points for N-S when that action is taken and the policy plays on."""
    games = take(deals, np.tile(np.arange(len(deals)), len(codes)))
    rows = np.arange(len(games))
    bulk.apply_codes(games, rows, np.repeat(codes, len(deals)))
    while True:
        rows = rows[: bulk.play_forced(games, rows)]
        rows = rows[: bulk.drop_settled(games, rows)]
        if not len(rows):
            return games["points"].astype(int).reshape(len(codes), -1)
        firsts, places = distinct_views(games, rows)
        actions = network.logits_of(games, rows[firsts]).argmax(1)[places]
        bulk.apply_codes(games, rows, bulk.codes_of(games, rows, actions))


def weighted_mean(values: Array, weights: Array) -> tuple[Array, Array]:
    """Along the last axis, with its standard error."""
    weights = weights / weights.sum()
    mean = values @ weights
    return mean, np.sqrt((values - mean[..., None]) ** 2 @ weights**2)


def ranked_actions(network: Network, view: States) -> tuple[Array, Array]:
    """The legal codes, the policy's choice first, and each one's logit relative to that."""
    logits = network.logits_of(view, np.zeros(1, int))[0]
    actions = np.argsort(-logits, kind="stable")[: np.isfinite(logits).sum()]
    return bulk.codes_of(view, np.zeros_like(actions), actions), logits[actions] - logits.max()


def payoffs_for_actor(view: States) -> Array:
    """By N-S's points plus 4: what the hand is worth to the seat to act, towards the game."""
    payoffs: Array = payoffs_from(chances_by_points(typical_table(), view), view)[0]
    return -payoffs if view["to_act"][0] & 1 else payoffs


def chances_for_actor(view: States) -> Array:
    """By N-S's points plus 4: the chance that the seat to act then wins the game."""
    chances: Array = chances_by_points(typical_table(), view)[0]
    return 1 - chances if view["to_act"][0] & 1 else chances


def margins(payoffs: Array, weights: Array, logits: Array) -> tuple[Array, Array]:
    """By how much each action clears the bar for replacing the first, and the standard error."""
    gains, errors = weighted_mean(payoffs - payoffs[0], weights)
    cleared = gains - errors * (_CAUTION - _CAUTION_PER_LOGIT * logits) - _LEAST_GAIN
    cleared[0] = 0
    return cleared, errors


def best_action(network: Network, view: States, count: int, random: np.random.Generator) -> int:
    codes, logits = ranked_actions(network, view)
    codes, logits = codes[logits > -_UNTHINKABLE], logits[logits > -_UNTHINKABLE]
    if len(codes) == 1 or is_settled(view[0]):
        return int(codes[0])
    count = int(count * _EFFORT[view["tricks"].sum()])
    deals, weights = believed_deals(network, view, count, random)
    worth, payoffs = payoffs_for_actor(view), np.empty((len(codes), 0))
    for share in _STAGES:
        start, stop = payoffs.shape[1], max(int(share * len(deals)), min(len(deals), 32))
        if stop > start:
            points = roll_out(network, deals[start:stop], codes)
            payoffs = np.hstack([payoffs, worth[points + 4]])
        cleared, errors = margins(payoffs, weights[:stop], logits)
        # With all the deals the bar drops, and the mean may still move.
        hopeful = cleared + (1 - share) * (2.5 * errors + 2 / stop) >= 0
        codes, logits, payoffs = codes[hopeful], logits[hopeful], payoffs[hopeful]
        if len(codes) == 1:
            break
    return int(codes[cleared[hopeful].argmax()])


class SearchAgent(Agent):
    _chunk = 4

    def __init__(
        self, network: Network, seed: int | None = None, deals: int = DEFAULT_DEALS
    ) -> None:
        super().__init__(seed)
        self._network, self._deals = network, check_deals(deals)

    def _choose(self, views: States) -> Array:
        codes = np.empty(len(views), np.int64)
        for row, luck in enumerate(views["luck"]):
            random = np.random.default_rng(luck)
            codes[row] = best_action(self._network, views[row : row + 1], self._deals, random)
        return codes
