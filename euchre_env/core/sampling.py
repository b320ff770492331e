"""Draw full deals uniformly from those that agree with what one seat has seen.

Unseen cards are placed one at a time, each in proportion to the ways the rest can then be placed.
The holders are the three other seats, another seat's discard, and the kitty.
"""

import numpy as np

from .._util.arrays import Array
from .._util.errors import ImpossiblePositionError
from .bits import count_bits, highest_bit, lowest_bit, uniform
from .cards import CARDS, HIDDEN, NONE, PRINTED, SUIT_OF
from .engine import is_stuck
from .games import Games
from .jit import kernel
from .knowledge import unseen_cards
from .one_game import OneGame
from .state import DISCARDING, State, States

# The room left in the seats and the discard is one number, with these place values.
_STEP = np.array([1, 6, 36, 216, 0])
_BURIED, _KITTY = 3, 4
_ROOMS = 432
_HAS_ROOM = (
    (np.arange(_ROOMS)[:, None] // _STEP[:_KITTY] % [6, 6, 6, 2] > 0) @ (1 << np.arange(_KITTY))
) | 1 << _KITTY
_TRIES = 2000  # to give the maker a natural trump; where that is possible it takes a few


def new_ways() -> Array:
    """Scratch space: the ways to fill each amount of room with the first so many unseen cards."""
    return np.empty((CARDS, _ROOMS))


@kernel
def _holders(view: State, seat: int, card: int) -> int:
    holders = 1 << _BURIED | 1 << _KITTY
    for holder in range(3):
        voids = view.voids[(seat + 1 + holder) & 3]
        if not voids or not voids >> SUIT_OF[view.trump, card] & 1:
            holders |= 1 << holder
    if card == view.upcard:
        holders &= 1 << ((view.taker - seat - 1) & 3) | view.discard_upcard << _BURIED
    return holders


@kernel
def _to_place(view: State, seat: int) -> int:
    in_sight = 1 << view.upcard if view.phase == DISCARDING else 0
    return unseen_cards(view, seat) & ~in_sight


@kernel
def _room(view: State, seat: int) -> int:
    room: int = _STEP[_BURIED] * (view.discard == HIDDEN)
    for holder in range(3):
        room += _STEP[holder] * (5 - count_bits(view.played[(seat + 1 + holder) & 3]))
    return room


@kernel
def _count_ways(view: State, seat: int, ways: Array) -> float:
    cards, full = _to_place(view, seat), _room(view, seat)
    for room in range(full + 1):
        ways[0, room] = room == 0
    placed = 0
    while cards:
        holders = _holders(view, seat, lowest_bit(cards))
        cards &= cards - 1
        for room in range(full + 1):
            total, open_holders = 0.0, holders & _HAS_ROOM[room]
            for holder in range(len(_STEP)):
                if open_holders >> holder & 1:
                    total += ways[placed, room - _STEP[holder]]
            ways[placed + 1, room] = total
        placed += 1
    return float(ways[placed, full])


@kernel
def _place(game: State, seat: int, ways: Array, stream: Array) -> None:
    cards, room = _to_place(game, seat), _room(game, seat)
    while cards:
        card = highest_bit(cards)
        cards ^= 1 << card
        left = count_bits(cards)
        ticket = uniform(stream) * ways[left + 1, room]
        holders = _holders(game, seat, card) & _HAS_ROOM[room]
        holder = _KITTY
        while ticket >= 0 and holders:
            holder = lowest_bit(holders)
            holders &= holders - 1
            ticket -= ways[left, room - _STEP[holder]]
        room -= _STEP[holder]
        if holder == _BURIED:
            game.discard = card
        elif holder != _KITTY:
            game.hands[(seat + 1 + holder) & 3] |= 1 << card


@kernel
def _restore_deal(game: State, seat: int) -> None:
    for other in range(4):
        if other != seat:
            cards = game.hands[other] | game.played[other]
            if other == game.taker and game.phase == DISCARDING:
                game.hands[other] |= 1 << game.upcard
            elif other == game.taker:
                cards |= 1 << game.discard
            game.dealt[other] = cards & ~(1 << game.upcard)
    for move in range(game.moves):
        if game.history[move] == HIDDEN:
            game.history[move] = game.discard


@kernel
def _maker_could_call(game: State) -> bool:
    if not game.natural_trump or game.maker == NONE or is_stuck(game, game.maker):
        return True
    return bool(game.dealt[game.maker] & PRINTED[game.trump])


@kernel
def sample_deals(
    views: States, row: int, seat: int, ways: Array, stream: Array, out: States
) -> bool:
    """Fill `out` with games that agree with a redacted one. False if no deal does."""
    if _count_ways(views[row], seat, ways) == 0:
        return False
    for sample in range(len(out)):
        for _ in range(_TRIES):
            out[sample] = views[row]
            _place(out[sample], seat, ways, stream)
            _restore_deal(out[sample], seat)
            if _maker_could_call(out[sample]):
                break
        else:
            return False
    return True


def sampled(view: OneGame, seat: int, count: int, seed: int) -> Games:
    deals, stream = Games.empty(count), np.array([seed], np.uint64)
    if not sample_deals(view.records, 0, seat, new_ways(), stream, deals.records):
        raise ImpossiblePositionError(
            "no deal fits: the unseen cards cannot fill the other hands, given what they showed"
        )
    return deals
