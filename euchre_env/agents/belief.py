"""Deals that fit a view, weighted by how likely the policy finds the other seats' moves in each."""

import numpy as np

from ..core import bulk
from ..core.cards import CARDS
from ..core.sampling import new_ways, sample_deals
from ..core.state import GAME, Array, States
from ..position import moves_of
from ..states import copy_of, take
from .policy import Network, softmax

_DRAWN_PER_KEPT = 8
_WEIGHED_PER_KEPT = 4  # for cards, whose network costs more than that for bids
# Each other seat is, at even odds, a copy of the policy or a stranger who only resembles it; its
# own moves tell which. Any move may be a slip, so no deal is ruled out.
_TEMPERATURES = np.array([0.4, 1.5], np.float32)
_SLIPS = np.array([0.01, 0.1])


def believed_deals(
    network: Network, view: States, count: int, random: np.random.Generator
) -> tuple[States, Array]:
    """At most `count` deals for a redacted game's seat to act, and weights that sum to one."""
    seat, moves = int(view["to_act"][0]), moves_of(view[0])
    deals = np.empty(count * (_DRAWN_PER_KEPT if moves else 1), GAME)
    sample_deals(view, 0, seat, new_ways(), random.integers(2**62, size=1, dtype=np.uint64), deals)
    replays, rows, weights = copy_of(deals), np.arange(len(deals)), np.ones(len(deals))
    bulk.restart_hands(replays)
    is_copy = np.full((4, len(deals)), 0.5)
    for move, (actor, code) in enumerate(moves):
        if actor != seat and code < CARDS:
            rows, weights = _thin(rows, weights, count * _WEIGHED_PER_KEPT, random)
        codes = deals["history"][rows, move].astype(np.int64)
        if actor != seat:
            as_copy, as_stranger = _likelihoods(network, replays, rows, codes)
            odds = is_copy[actor, rows]
            likelihoods = odds * as_copy + (1 - odds) * as_stranger
            is_copy[actor, rows] = odds * as_copy / likelihoods
            weights = weights * likelihoods
        bulk.apply_codes(replays, rows, codes)
    rows, weights = _thin(rows, weights, count, random)
    return take(deals, rows), weights / weights.sum()


def _likelihoods(network: Network, games: States, rows: Array, codes: Array) -> Array:
    """`[kind of player, row]`."""
    firsts, places = distinct_views(games, rows)
    observations, masks = bulk.observations_of(games, rows[firsts])
    choices = masks.sum(1)
    logits = np.where(masks, np.float32(0), -np.inf)
    if len(free := np.flatnonzero(choices > 1)):
        logits[free] = network.logits(observations[free], masks[free])
    policies = softmax(logits / _TEMPERATURES[:, None, None])
    taken = policies[:, places, bulk.actions_of(games, rows, codes)]
    likelihoods: Array = (1 - _SLIPS[:, None]) * taken + _SLIPS[:, None] / choices[places]
    return likelihoods


def distinct_views(games: States, rows: Array) -> tuple[Array, Array]:
    """Late in a hand, most sampled deals look alike to the actor, and share a network call.

    Gives one index into `rows` for each different view, and each row's place among those.
    """
    keys = np.empty(len(rows), np.int64)
    bulk.write_view_keys(games, rows, keys)
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _thin(
    rows: Array, weights: Array, most: int, random: np.random.Generator
) -> tuple[Array, Array]:
    """Keep heavy deals as they are, and light ones by lot with their weight raised to match."""
    if len(rows) <= most:
        return rows, weights
    ordered = np.sort(weights)
    cutoffs = np.cumsum(ordered)[::-1][:most] / np.arange(most, 0, -1)
    cutoff = cutoffs.min()
    tickets = np.floor(np.cumsum(np.minimum(weights / cutoff, 1)) + random.random())
    kept = np.diff(tickets, prepend=0) > 0
    return rows[kept], np.maximum(weights[kept], cutoff)
