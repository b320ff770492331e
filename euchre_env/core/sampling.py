"""Draw full deals uniformly from those that agree with what one seat has seen.

Unseen cards are placed one at a time, each in proportion to the ways the rest can then be placed.
The holders are the three other seats, other seats' two discards, and the kitty. Which of a
seat's cards came as a gift or from the kitty is drawn afterwards.
"""

import numpy as np

from .._util.arrays import Array
from .._util.errors import ImpossiblePositionError
from .bits import count_bits, highest_bit, lowest_bit, random_bit, uniform
from .cards import CARDS, HIDDEN, NONE, SUIT_OF, card_bit
from .dealing import stack_kitty
from .engine import legal, natural_suits, three_cards
from .games import Games
from .jit import kernel
from .knowledge import hand_size, played_cards, took_kitty, unseen_cards
from .one_game import OneGame
from .state import DISCARDING, GIVING, SHOWING, State, States

# The room left in the seats and the two discards is one number, with these place values.
_STEP = np.array([1, 6, 36, 216, 432, 0])
_DISCARD, _GIFT_DISCARD, _KITTY = 3, 4, 5
_ROOMS = 864
_HAS_ROOM = (np.arange(_ROOMS)[:, None] // _STEP[:_KITTY] % [6, 6, 6, 2, 2] > 0) @ (
    1 << np.arange(_KITTY)
) | 1 << _KITTY
_TRIES = 20_000  # for what counting cannot promise; the rarest, a farmer's hand, takes some 300


def new_ways() -> Array:
    """Scratch space: the ways to fill each amount of room with the first so many unseen cards."""
    return np.empty((CARDS, _ROOMS))


@kernel
def _holders(view: State, seat: int, card: int) -> int:
    holders = 1 << _DISCARD | 1 << _GIFT_DISCARD | 1 << _KITTY
    for holder in range(3):
        voids = view.voids[(seat + 1 + holder) & 3]
        if not voids or not voids >> SUIT_OF[view.trump, card] & 1:
            holders |= 1 << holder
    if card == view.upcard:
        discards = view.discard_upcard << _DISCARD | (view.taker == view.maker) << _GIFT_DISCARD
        holders &= 1 << ((view.taker - seat - 1) & 3) | discards
    elif card == view.gift:
        holders &= 1 << ((view.maker - seat - 1) & 3) | 1 << _GIFT_DISCARD
    return holders


@kernel
def _is_choosing_discard(view: State, seat: int) -> bool:
    return view.phase == DISCARDING and view.to_act != seat


@kernel
def _to_place(view: State, seat: int) -> int:
    is_in_sight = _is_choosing_discard(view, seat) and view.gift == NONE
    return unseen_cards(view, seat) & ~(is_in_sight << view.upcard)


@kernel
def _room(view: State, seat: int) -> int:
    # A maker's sixth card waits in the place of the discard that is still to come.
    has_sixth = _is_choosing_discard(view, seat) and view.gift != NONE
    room: int = _STEP[_GIFT_DISCARD] * (view.gift_discard == HIDDEN or has_sixth)
    for holder in range(3):
        room += _STEP[holder] * min(hand_size(view, (seat + 1 + holder) & 3), 5)
    return room + int(_STEP[_DISCARD]) * (view.discard == HIDDEN)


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
def _place(game: State, seat: int, ways: Array, stream: Array) -> int:
    """Gives the cards that are left in the kitty."""
    cards, room, spare = _to_place(game, seat), _room(game, seat), 0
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
        if holder == _DISCARD:
            game.discard = card
        elif holder == _GIFT_DISCARD:
            game.gift_discard = card
        elif holder == _KITTY:
            spare |= 1 << card
        else:
            game.hands[(seat + 1 + holder) & 3] |= 1 << card
    return spare


@kernel
def _restore_face_down(game: State, seat: int, stream: Array) -> bool:
    """False if the gift that was drawn could not have been one."""
    if _is_choosing_discard(game, seat):
        game.hands[game.to_act] |= 1 << (game.upcard if game.gift == NONE else game.gift_discard)
        game.gift_discard = NONE
    if game.gift == HIDDEN:
        six = game.hands[game.maker] | game.played[game.maker] | card_bit(game.gift_discard)
        game.gift = random_bit(stream, six)
    discard = game.discard
    for move in range(game.moves - count_bits(played_cards(game))):
        if game.turns[move] >> 2 == DISCARDING:
            game.history[move] = discard
        elif game.turns[move] >> 2 == GIVING:
            game.history[move], discard = game.gift, game.gift_discard
    return game.gift != game.upcard


@kernel
def _restore_dealt(game: State, other: int, stream: Array) -> bool:
    """False if that seat could not have bid as it did with these cards."""
    five = game.hands[other] | game.played[other]
    if game.gift != NONE and not (game.maker ^ other) & 1:
        five = (five | card_bit(game.gift_discard) * (other == game.maker)) ^ 1 << game.gift
    if other == game.taker:
        five = (five | card_bit(game.discard)) & ~(1 << game.upcard)
    game.dealt[other] = five
    if took_kitty(game, other):
        stack_kitty(game, five, stream)
        game.dealt[other] ^= three_cards(game.kitty)
    if other == game.under:
        game.dealt[other] |= three_cards(game.shown)
    return other != game.maker or bool(natural_suits(game, other, five) >> game.trump & 1)


@kernel
def _fill(game: State, seat: int, ways: Array, stream: Array) -> bool:
    spare = _place(game, seat, ways, stream)
    if game.shown[2] == NONE:
        stack_kitty(game, spare, stream)
    fits = _restore_face_down(game, seat, stream)
    for offset in range(1, 4):
        fits = fits and _restore_dealt(game, (seat + offset) & 3, stream)
    return fits and (game.phase != SHOWING or legal(game) != 0)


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
            if _fill(out[sample], seat, ways, stream):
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
