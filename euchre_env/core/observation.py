"""Write what a seat knows into an observation laid out by `layout`."""

import numpy as np

from . import layout as at
from .cards import BEATERS, CARDS, HIGHER, NONE, SUIT_CARDS, SUIT_OF
from .engine import legal, unseen_cards
from .frame import ACTION_OF, ACTIONS, CARD_AT, SUIT_AT, as_slots, frame_of
from .jit import copy_floats, count_bits, kernel, lowest_bit
from .state import AGAINST_LONER, ALWAYS, HAND_OVER, Array, State

_FIFTH, _SIXTH, _SEVENTH = np.float32(1 / 5), np.float32(1 / 6), np.float32(1 / 7)

# Indexed by trump and card: the cards below it in its suit.
_LOWER = np.take_along_axis(SUIT_CARDS, SUIT_OF, 1) & ~HIGHER & ~(1 << np.arange(CARDS))
# Indexed by trump, suit and the six printed cards of that suit: all that those cards outrank.
_OUTRANKED = np.zeros((4, 4, 64), np.int32)
for _card in range(CARDS):
    _OUTRANKED[:, _card // 6, np.arange(64) >> _card % 6 & 1 == 1] |= _LOWER[:, _card, None]

# Short blocks are copied whole from these tables, which compiles to one vector move.
_BYTES = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.float32)
_BITS = _BYTES[:16, :4].copy()
_SUIT_BITS = np.ascontiguousarray(_BITS[:, SUIT_AT])  # by a set of suits, then the frame
_AT_LEAST = (np.arange(8)[:, None] > np.arange(5)).astype(np.float32)
_NEEDS = np.array([[*(n <= np.arange(1, 11)), n * 0.01] for n in range(128)], np.float32)


@kernel
def write_cards(out: Array, start: int, frame: int, cards: int) -> None:
    slots = as_slots(cards, frame)
    for first in (0, 8, 16):
        copy_floats(out, start + first, _BYTES[slots >> first & 255])


@kernel
def _write_seats(out: Array, start: int, me: int, seats: int) -> None:
    copy_floats(out, start, _BITS[(seats | seats << 4) >> me & 15])


@kernel
def _write_seat(out: Array, start: int, me: int, seat: int) -> None:
    out[start + ((seat - me) & 3)] = seat != NONE


@kernel
def _write_need(out: Array, start: int, need: int) -> None:
    copy_floats(out, start, _NEEDS[max(need, 0)])


@kernel
def _write_calling(game: State, me: int, frame: int, out: Array) -> None:
    if game.phase != HAND_OVER:
        out[at.PHASE + (game.phase & 7)] = 1
    write_cards(out, at.HAND, frame, game.hands[me])
    out[at.UPCARD + ACTION_OF[frame, game.upcard]] = 1
    _write_seat(out, at.DEALER, me, game.dealer)
    passed = (1 << game.passes) - 1
    from_first_bidder = (me - game.dealer - 1) & 3
    _write_seats(out, at.PASSED_ONCE, from_first_bidder, passed & 15)
    _write_seats(out, at.PASSED_TWICE, from_first_bidder, passed >> 4)
    _write_seat(out, at.MAKER, me, game.maker)
    _write_seats(out, at.SITTING_OUT, me, game.sitting_out)
    for place in range(4):
        length = count_bits(game.hands[me] & SUIT_CARDS[frame >> 1, SUIT_AT[frame, place]])
        out[at.SUIT_LENGTHS + place] = np.float32(length) * _SIXTH
        if place:
            out[at.MY_VOIDS + place - 1] = length == 0
    _write_need(out, at.OUR_NEED, game.target - game.score[me & 1])
    _write_need(out, at.THEIR_NEED, game.target - game.score[~me & 1])
    flags = (
        game.stick_the_dealer,
        game.after_pass_out,
        game.name_turned_down,
        game.pick_up,
        game.discard_upcard,
        np.int8(game.defend_alone >= AGAINST_LONER),
        np.int8(game.defend_alone == ALWAYS),
        game.lone_lead,
        game.canadian_loner,
        game.natural_trump,
    )
    for index, flag in enumerate(flags):
        out[at.RULES + index] = flag


@kernel
def _write_history(game: State, me: int, frame: int, out: Array) -> None:
    for offset in range(4):
        seat = (me + offset) & 3
        write_cards(out, at.PLAYED + CARDS * offset, frame, game.played[seat])
        copy_floats(out, at.VOIDS + 4 * offset, _SUIT_BITS[game.voids[seat] & 15, frame])
    for slot in range(CARDS):
        out[at.TRICK_OF + slot] = np.float32(game.trick_of[CARD_AT[frame, slot] & 31]) * _FIFTH
    write_cards(out, at.LEADS, frame, game.leads)
    copy_floats(out, at.OUR_TRICKS, _AT_LEAST[game.tricks[me & 1] & 7])
    copy_floats(out, at.THEIR_TRICKS, _AT_LEAST[game.tricks[~me & 1] & 7])


@kernel
def _write_play(game: State, me: int, frame: int, out: Array) -> None:
    trump, unseen = frame >> 1, unseen_cards(game, me)
    _write_seat(out, at.TO_ACT, me, game.to_act)
    _write_seat(out, at.LEADER, me, game.leader)
    if game.taker != NONE and not game.trick_of[game.upcard]:
        _write_seat(out, at.HOLDS_UPCARD, me, game.taker)
    if game.taker == me and game.discard != NONE:
        out[at.MY_DISCARD + ACTION_OF[frame, game.discard]] = 1
    write_cards(out, at.UNSEEN, frame, unseen)
    outranked = 0
    for place in range(4):
        length = count_bits(unseen & SUIT_CARDS[trump, SUIT_AT[frame, place]])
        out[at.UNSEEN_LENGTHS + place] = np.float32(length) * _SEVENTH
        outranked |= _OUTRANKED[trump, place, unseen >> (6 * place) & 63]
    write_cards(out, at.BOSSES, frame, game.hands[me] & ~outranked)
    if game.table:
        copy_floats(out, at.LED_SUIT, _SUIT_BITS[1 << (game.led & 3), frame])
        write_cards(out, at.TABLE, frame, game.table)
        write_cards(out, at.WINNERS, frame, game.hands[me] & BEATERS[trump, game.best_card])
        _write_seat(out, at.WINNING_SEAT, me, game.best_seat)
        out[at.TABLE_BOSS] = not outranked >> game.best_card & 1
        out[at.TABLE_BOSS + 1] = SUIT_OF[trump, game.best_card] == trump


@kernel
def observe(game: State, seat: int, out: Array) -> None:
    me = seat & 3
    frame = frame_of(game, me) & 7
    for index in range(at.OBSERVATION_SIZE):
        out[index] = 0
    _write_calling(game, me, frame, out)
    _write_play(game, me, frame, out)
    if game.leads:
        _write_history(game, me, frame, out)


@kernel
def write_mask(game: State, seat: int, out: Array) -> None:
    """The seat's legal integer actions; none if it is not to act."""
    for action in range(ACTIONS):
        out[action] = 0
    if seat == game.to_act:
        frame, codes = frame_of(game, seat), legal(game)
        while codes:
            out[ACTION_OF[frame, lowest_bit(codes)]] = 1
            codes &= codes - 1


@kernel
def write_state(game: State, out: Array) -> None:
    observe(game, 0, out)
    frame = frame_of(game, 0)
    for seat in range(4):
        write_cards(out, at.OBSERVATION_SIZE + CARDS * seat, frame, game.hands[seat])
    buried = 0 if game.discard == NONE else 1 << game.discard
    write_cards(out, at.OBSERVATION_SIZE + CARDS * 4, frame, buried)
