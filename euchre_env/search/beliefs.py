"""Deals that fit a view, drawn by how likely they make the other seats' moves.

Weighing whole deals would multiply three seats' odds, and leave few deals that count. But a seat's
moves depend only on its own cards. So each seat's *candidate* hands are weighed on their own, and
whole deals are then put together from likely hands that do not overlap. Those need no weights.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._util.arguments import converted
from .._util.arrays import Array
from .._util.seeds import SEEDS, spread_seeds
from ..core.bulk import CALLING, CARD_PLAY
from ..core.cards import HIDDEN, NONE
from ..core.games import Games
from ..core.one_game import OneGame
from ..core.sampling import pick_last_hands, put_together, sampled, write_holdings, write_room
from ..core.state import PLAYING
from ..game import View
from ..game.notation import parse_seat
from ..game.position import state_of
from ..play.agent import BatchAgent
from ..players.spec import load_guide_model
from .opponents import Copies, OpponentModel, part_of
from .rollouts import Determinizations, guide_for, model_guide

# Effective candidates to look for. Deals that share hands vary together, so some are to spare.
_FEWEST, _MOST, _MOST_SPARE = 64, 20_000, 650
_MOST_DRAWN_PER_WANTED = 24
_DRAWN_PER_POSSIBLE = 8  # which misses one possible hand in 3,000
_WEIGHED_PER_WANTED = 2  # for cards, after the bids
_TICKETS = 8192
_PAIRS_PER_DEAL, _MOST_ROUNDS = 24, 8  # about one pair of hands in seven does not overlap


class _Candidates(NamedTuple):
    """Hands for a seat, or for a lone maker and its partner, who are tied by an unseen gift."""

    seats: list[int]
    deals: Games  # of which only those seats' cards count
    cards: Array
    weights: Array
    fits: Array  # [one of those seats, part, candidate, style]: the chance of its moves


def _effective(weights: Array) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights @ weights))


def _resampled(weights: Array, count: int, random: np.random.Generator) -> Array:
    """Systematic resampling, which repeats a row only where its weight calls for that."""
    sums = np.cumsum(weights)
    tickets = (np.arange(count) + random.random()) * (sums[-1] / count)
    rows: Array = np.searchsorted(sums, tickets).clip(max=len(weights) - 1)
    return rows


def _thinned(weights: Array, most: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Keep heavy rows, and light ones by lot. Gives them, with the factors that make up for that."""
    cutoff = (np.cumsum(np.sort(weights))[::-1][:most] / np.arange(most, 0, -1)).min()
    chances = np.minimum(weights / cutoff, 1)
    rows = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + random.random()), prepend=0))
    return rows, 1 / chances[rows]


def _drawn(view: OneGame, viewer: int, seats: list[int], count: int, seed: int) -> _Candidates:
    """Different ones, all equally likely. Other seats' voids tell only when hands are put together."""
    deals = sampled(view.with_voids_of(seats), viewer, count, seed)
    cards, keys = np.empty((2, count), np.int64)
    write_holdings(deals.records, sum(1 << seat for seat in seats), cards, keys)
    rows = np.unique(keys, return_index=True)[1]
    return _Candidates(seats, deals.take(rows), cards[rows], np.ones(len(rows)), np.empty(0))


def _weighed(
    company: OpponentModel,
    view: OneGame,
    drawn: _Candidates,
    most: int,
    random: np.random.Generator,
) -> _Candidates:
    seats, deals, cards, factors, _ = drawn
    odds, replays = company.odds[seats], deals.copy()
    fits = np.ones((len(seats), 2, len(deals), odds.shape[1]), np.float32)

    def weights() -> Array:
        by_seat = ((fits[:, CALLING] @ odds) * fits[:, CARD_PLAY]).sum(2, dtype=float)
        product: Array = factors * by_seat.prod(0)
        return product

    replays.restart_hands()
    for move, (phase, actor, _) in enumerate(view.moves_made()):
        if actor in seats and phase == PLAYING and len(deals) > most:
            rows, raised = _thinned(weights(), most, random)
            deals, replays, cards = deals.take(rows), replays.take(rows), cards[rows]
            fits, factors = fits[:, :, rows], factors[rows] * raised
        codes = deals.history[:, move].astype(np.int64)
        if actor in seats:
            fits[seats.index(actor), part_of(phase)] *= company.chances(replays, codes)
        replays.apply(replays.rows, codes)
    return _Candidates(seats, deals, cards, weights(), fits)


def _candidates(
    company: OpponentModel,
    view: OneGame,
    viewer: int,
    seats: list[int],
    wanted: int,
    random: np.random.Generator,
) -> _Candidates:
    """A first few show how many it takes for `wanted` of them to count."""

    def draw(count: int) -> _Candidates:
        return _drawn(view, viewer, seats, count, int(random.integers(SEEDS)))

    def weigh(drawn: _Candidates) -> _Candidates:
        return _weighed(company, view, drawn, _WEIGHED_PER_WANTED * wanted, random)

    found = weigh(trial := draw(count := max(wanted // 8, _FEWEST)))
    different = len(trial.cards)
    possible = different * (1 + count / max(count - different, 1)) / 2  # as repeats suggest
    needed = min(
        wanted * count / _effective(found.weights),
        _MOST_DRAWN_PER_WANTED * wanted,
        _DRAWN_PER_POSSIBLE * possible,
    )
    return weigh(draw(int(needed))) if needed > count else found


def _disjoint(groups: list[_Candidates], count: int, random: np.random.Generator) -> Array | None:
    """`[group, deal]`. The last group's hand is chosen among all that fit beside the others'."""
    *first, last = groups
    tickets = [_resampled(group.weights, _TICKETS, random) for group in first]
    weights = (last.weights * (2**48 / last.weights.sum())).astype(np.int64) + 1
    picks, taken, room = np.empty((len(first), 0), int), np.empty(0, np.int64), np.empty(0)
    for _ in range(_MOST_ROUNDS):
        tries = count * (_PAIRS_PER_DEAL if len(first) > 1 else 3)
        rows = np.array([own[random.integers(_TICKETS, size=tries)] for own in tickets])
        cards = np.array([group.cards[own] for group, own in zip(first, rows, strict=True)])
        union = np.bitwise_or.reduce(cards)
        kept = np.flatnonzero(union == cards.sum(0))[: 3 * count]
        write_room(union[kept], last.cards, weights, more := np.empty(len(kept)))
        picks, taken = np.hstack([picks, rows[:, kept]]), np.append(taken, union[kept])
        if (room := np.append(room, more)).any() and _effective(room) >= count:
            break
    if not room.any():
        return None
    chosen = random.permutation(_resampled(room, count, random))
    thresholds = room[chosen] * random.random(count)
    pick_last_hands(taken[chosen], last.cards, weights, thresholds, ends := np.empty(count, int))
    return np.vstack([picks[:, chosen], ends])


def _drawn_styles(odds: Array, fits: Array, random: np.random.Generator) -> Array:
    """`[deal, part]`, for one seat."""

    def drawn(weights: Array) -> Array:
        sums = np.cumsum(weights, 1)
        columns: Array = (sums >= sums[:, -1:] * random.random((len(sums), 1))).argmax(1)
        return columns

    of_bids = drawn(fits[CALLING] * (fits[CARD_PLAY] @ odds.T))
    return np.column_stack([of_bids, drawn(odds[of_bids] * fits[CARD_PLAY])])


def believed_deals(
    company: OpponentModel, view: OneGame, count: int, random: np.random.Generator, seat: int = NONE
) -> Determinizations:
    """For a seat, by default that to act."""
    seat = view.to_act if seat == NONE else seat
    others = [[other] for other in range(4) if other != seat]
    if view.gift == HIDDEN:
        others = [[view.maker, view.maker ^ 2], [seat ^ 2]]
    wanted = int(np.clip(count + min(1.3 * count, _MOST_SPARE), _FEWEST, _MOST))
    groups = [_candidates(company, view, seat, seats, wanted, random) for seats in others]
    groups.sort(key=lambda group: _effective(group.weights))
    styles, stream = np.zeros((count, 4, 2), np.int64), random.integers(SEEDS, size=1)
    if (picks := _disjoint(groups, count, random)) is None:  # the voids leave very few deals
        return company.worlds(sampled(view, seat, count, int(stream[0])), styles, seat)

    sources, start = np.zeros((count, 4), np.int64), 0
    for group, rows in zip(groups, picks, strict=True):
        for other, fits in zip(group.seats, group.fits, strict=True):
            sources[:, other] = start + rows
            styles[:, other] = _drawn_styles(company.odds[other], fits[:, rows], random)
        start += len(group.deals)
    candidates = Games(np.concatenate([group.deals.data for group in groups]))
    deals = Games.empty(count)
    put_together(candidates.records, sources, stream.astype(np.uint64), deals.records)
    return company.worlds(deals, styles, seat)


def equally_believed(policy: Any, view: OneGame, seat: int, count: int, seed: int) -> Games:
    """`count` deals, if every seat plays much as this policy does."""
    if isinstance(policy, BatchAgent):
        guide = guide_for(policy)
    else:
        guide = model_guide(load_guide_model(converted("policy", str | Path, policy)))
    random = np.random.default_rng(seed)
    return believed_deals(Copies(guide), view, max(count, 1), random, seat).games.take(slice(count))


def believed_games(view: View, count: int, seed: int) -> Games:
    """Deals that fit a view, as the champion believes them, each with later deals of its own."""
    deals = equally_believed("champion-2", state_of(view), parse_seat(view.seat), count, seed)
    deals.seed(deals.rows, spread_seeds(count, seed))
    return deals
