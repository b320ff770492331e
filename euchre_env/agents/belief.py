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
# Other players are not the policy: soften it, and let any move be a slip. No deal is ruled out.
_TEMPERATURE = 1.5
_SLIP = 0.04


def believed_deals(
    network: Network, view: States, count: int, random: np.random.Generator
) -> tuple[States, Array]:
    """At most `count` deals for a redacted game's seat to act, and weights that sum to one."""
    seat, moves = int(view["to_act"][0]), moves_of(view[0])
    deals = np.empty(count * (_DRAWN_PER_KEPT if moves else 1), GAME)
    sample_deals(view, 0, seat, new_ways(), random.integers(2**62, size=1, dtype=np.uint64), deals)
    replays, rows, weights = copy_of(deals), np.arange(len(deals)), np.ones(len(deals))
    bulk.restart_hands(replays)
    for move, (actor, code) in enumerate(moves):
        if actor != seat and code < CARDS:
            rows, weights = _thin(rows, weights, count * _WEIGHED_PER_KEPT, random)
        codes = deals["history"][rows, move].astype(np.int64)
        if actor != seat:
            weights = weights * _likelihoods(network, replays, rows, codes)
        bulk.apply_codes(replays, rows, codes)
    rows, weights = _thin(rows, weights, count, random)
    return take(deals, rows), weights / weights.sum()


def _likelihoods(network: Network, games: States, rows: Array, codes: Array) -> Array:
    observations, masks = bulk.observations_of(games, rows)
    choices, likelihoods = masks.sum(1), np.ones(len(rows))
    if len(free := np.flatnonzero(choices > 1)):
        policy = softmax(network.logits(observations[free], masks[free]) / _TEMPERATURE)
        taken = policy[np.arange(len(free)), bulk.actions_of(games, rows[free], codes[free])]
        likelihoods[free] = (1 - _SLIP) * taken + _SLIP / choices[free]
    return likelihoods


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
