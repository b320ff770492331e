"""Encoding 1, for the 24-card game. Released models depend on every entry: change nothing.

Cards and actions are named in the actor's frame. Its suits are trump (while bidding, the upcard's
suit), next and the two off suits, each from its highest card down. The first off suit is the one in
which the seat was dealt more, or else higher, cards.
"""

import numpy as np

from .._util.arrays import Array
from ..core.bits import copy_floats, count_bits, lowest_bit
from ..core.cards import (
    ALONE,
    BEATERS,
    CALL,
    CODES,
    DECKS,
    DEFEND_ALONE,
    HIGHER,
    NONE,
    PASS,
    SAME_COLOUR,
    SUIT_OF,
    ranked,
)
from ..core.engine import legal, upcard_suit
from ..core.jit import kernel
from ..core.knowledge import played_cards, unseen_cards
from ..core.settings import BASIC_SETTINGS
from ..core.slots import as_slots, slot_table
from ..core.state import (
    DEFENDING,
    DISCARDING,
    HAND_OVER,
    PLAYING,
    ROUND_ONE,
    ROUND_TWO,
    State,
    States,
)
from .base import SEAT_LABELS, SUIT_LABELS, Blocks, Encoding
from .writers import (
    BASIC_SETTING_LABELS,
    BYTES,
    NEED_LABELS,
    NIBBLES,
    TRICK_LABELS,
    write_basic_settings,
    write_needs,
    write_passes,
    write_seat,
    write_seats,
    write_tricks,
)

_RANKS = ("right left A K Q T 9", "A K Q T 9", "A K Q J T 9", "A K Q J T 9")
CARD_LABELS = tuple(
    f"{suit} {rank}"
    for suit, ranks in zip(SUIT_LABELS, _RANKS, strict=True)
    for rank in ranks.split()
)
_ACTION_LABELS = (
    *CARD_LABELS,
    "pass",
    *(f"{bid} {suit}" for bid in ("call", "alone") for suit in SUIT_LABELS),
    "defend alone",
)
_PHASES = ("round one", "round two", "lone defence", "discard", "play")


def _per_seat(labels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{seat}: {label}" for seat in SEAT_LABELS for label in labels)


_BLOCKS = Blocks()
PHASE = _BLOCKS.add("phase", _PHASES, "round one, round two, lone defence, discard or play")
HAND = _BLOCKS.add("hand", CARD_LABELS, "the cards I hold")
UPCARD = _BLOCKS.add("upcard", CARD_LABELS, "the card that was turned up")
DEALER = _BLOCKS.add("dealer", SEAT_LABELS, "who dealt")
PASSED_ONCE = _BLOCKS.add("passed_once", SEAT_LABELS, "who passed in round one")
_BLOCKS.add("passed_twice", SEAT_LABELS, "who passed in round two")
MAKER = _BLOCKS.add("maker", SEAT_LABELS, "who made trump")
SITTING_OUT = _BLOCKS.add("sitting_out", SEAT_LABELS, "whose partner is alone")
SUIT_LENGTHS = _BLOCKS.add("suit_lengths", SUIT_LABELS, "my cards in each suit, over 6")
MY_VOIDS = _BLOCKS.add("my_voids", SUIT_LABELS[1:], "the side suits in which I hold nothing")
OUR_NEED = _BLOCKS.add(
    "our_need", NEED_LABELS, "points we need: at most 1, ..., at most 10; then over 100"
)
_BLOCKS.add("their_need", NEED_LABELS, "the same for them")
RULES = _BLOCKS.add("settings", BASIC_SETTING_LABELS, "a flag per setting, two for `defend_alone`")
CALLING_SIZE = _BLOCKS.size  # a bid depends on nothing after this

TO_ACT = _BLOCKS.add("to_act", SEAT_LABELS, "whose turn it is")
HOLDS_UPCARD = _BLOCKS.add(
    "holds_upcard", SEAT_LABELS, "who picked up the upcard and has not played it"
)
MY_DISCARD = _BLOCKS.add("discard", CARD_LABELS, "my own discard")
PLAYED = _BLOCKS.add("played", _per_seat(CARD_LABELS), "the cards each seat has played")
TRICK_OF = _BLOCKS.add("trick_of", CARD_LABELS, "the trick in which each card fell, over 5")
LEADS = _BLOCKS.add("leads", CARD_LABELS, "the cards that opened a trick")
TABLE = _BLOCKS.add("table", CARD_LABELS, "the cards of the trick in progress")
LEADER = _BLOCKS.add("leader", SEAT_LABELS, "who leads this trick")
LED_SUIT = _BLOCKS.add("led_suit", SUIT_LABELS, "the suit to follow")
WINNING_SEAT = _BLOCKS.add("winning_seat", SEAT_LABELS, "who is winning this trick")
OUR_TRICKS = _BLOCKS.add(
    "our_tricks", TRICK_LABELS, "tricks we have taken: at least 1, ..., at least 5"
)
_BLOCKS.add("their_tricks", TRICK_LABELS, "the same for them")
VOIDS = _BLOCKS.add("voids", _per_seat(SUIT_LABELS), "the suits each seat has failed to follow")
UNSEEN = _BLOCKS.add("unseen", CARD_LABELS, "the cards that another seat might hold")
UNSEEN_LENGTHS = _BLOCKS.add("unseen_lengths", SUIT_LABELS, "unseen cards in each suit, over 7")
WINNERS = _BLOCKS.add("winners", CARD_LABELS, "my cards that beat the trick so far")
BOSSES = _BLOCKS.add("bosses", CARD_LABELS, "my cards with no unseen card above them in their suit")
TABLE_BOSS = _BLOCKS.add(
    "table_boss",
    ("boss", "trump"),
    "the winning card has no unseen card above it in its suit; it is a trump",
)
_SIZE, _CARDS, _ACTIONS = _BLOCKS.size, len(CARD_LABELS), len(_ACTION_LABELS)

# A frame is `2 * trump + swapped`, where `swapped` exchanges the two off suits.
_SUIT_AT = np.array(
    [[t, t ^ SAME_COLOUR, t ^ first, t ^ first ^ SAME_COLOUR] for t in range(4) for first in (1, 2)]
)
_CARD_AT = np.array(
    [[c for s in suits for c in ranked(s, suits[0]) if DECKS[9, 0] >> c & 1] for suits in _SUIT_AT]
)
_SLOTS = slot_table(_CARD_AT)
_CODE_AT = np.c_[_CARD_AT, [PASS] * 8, CALL + _SUIT_AT, ALONE + _SUIT_AT, [DEFEND_ALONE] * 8]
_ACTION_OF = np.full((8, CODES), NONE)
np.put_along_axis(_ACTION_OF, _CODE_AT, np.arange(_ACTIONS), 1)
_SUIT_BITS = np.ascontiguousarray(NIBBLES[:, _SUIT_AT])  # by a set of suits, then the frame
_PHASE_AT = np.zeros(8, np.int64)
_PHASE_AT[[ROUND_ONE, ROUND_TWO, DEFENDING, DISCARDING, PLAYING]] = range(5)
_FIFTH, _SIXTH, _SEVENTH = np.float32(1 / 5), np.float32(1 / 6), np.float32(1 / 7)
_SUIT_SLOTS = np.array([0x7F, 0xF80, 0x3F000, 0xFC0000])


@kernel
def _off_suit_key(game: State, seat: int, suit: int) -> int:
    cards = game.dealt[seat] >> (8 * suit) & 255
    return count_bits(cards) << 9 | cards << 1 | (upcard_suit(game) == suit)


@kernel
def _frame_of(game: State, seat: int) -> int:
    trump = upcard_suit(game) if game.trump == NONE else game.trump
    swapped = _off_suit_key(game, seat, trump ^ 2) > _off_suit_key(game, seat, trump ^ 1)
    return (2 * trump + swapped) & 7


@kernel
def _write_slots(out: Array, start: int, slots: int) -> None:
    for first in (0, 8, 16):
        copy_floats(out, start + first, BYTES[slots >> first & 255])


@kernel
def _write_cards(out: Array, start: int, frame: int, cards: int) -> None:
    _write_slots(out, start, as_slots(_SLOTS, frame, cards))


@kernel
def _write_calling(game: State, me: int, frame: int, held: int, out: Array) -> None:
    out[PHASE + _PHASE_AT[game.phase & 7]] = game.phase != HAND_OVER
    _write_slots(out, HAND, held)
    out[UPCARD + _ACTION_OF[frame, game.upcard]] = 1
    write_seat(out, DEALER, me, game.dealer)
    write_passes(out, PASSED_ONCE, me, game)
    write_seat(out, MAKER, me, game.maker)
    write_seats(out, SITTING_OUT, me, game.sitting_out)
    for place in range(4):
        length = count_bits(held & _SUIT_SLOTS[place])
        out[SUIT_LENGTHS + place] = np.float32(length) * _SIXTH
        if place:
            out[MY_VOIDS + place - 1] = length == 0
    write_needs(out, OUR_NEED, me, game)
    write_basic_settings(out, RULES, game)


@kernel
def _write_history(game: State, me: int, frame: int, out: Array) -> None:
    for offset in range(4):
        seat = (me + offset) & 3
        _write_cards(out, PLAYED + _CARDS * offset, frame, game.played[seat])
        copy_floats(out, VOIDS + 4 * offset, _SUIT_BITS[game.voids[seat] & 15, frame])
    trick = 0
    for move in range(game.moves - count_bits(played_cards(game)), game.moves):
        card = game.history[move & 63] & 63
        trick += game.leads >> card & 1
        out[TRICK_OF + (_ACTION_OF[frame, card] & 31)] = np.float32(trick) * _FIFTH
    _write_cards(out, LEADS, frame, game.leads)
    write_tricks(out, OUR_TRICKS, me, game)


@kernel
def _write_play(game: State, me: int, frame: int, held: int, out: Array) -> None:
    trump, unseen_bits = frame >> 1, unseen_cards(game, me)
    write_seat(out, TO_ACT, me, game.to_act)
    write_seat(out, LEADER, me, game.leader)
    if game.taker != NONE and not played_cards(game) >> game.upcard & 1:
        write_seat(out, HOLDS_UPCARD, me, game.taker)
    if game.taker == me and game.discard != NONE:
        out[MY_DISCARD + _ACTION_OF[frame, game.discard]] = 1
    unseen, bosses = as_slots(_SLOTS, frame, unseen_bits), 0
    _write_slots(out, UNSEEN, unseen)
    for place in range(4):
        cards = unseen & _SUIT_SLOTS[place]
        out[UNSEEN_LENGTHS + place] = np.float32(count_bits(cards)) * _SEVENTH
        bosses |= _SUIT_SLOTS[place] & ((cards & -cards) - 1)
    _write_slots(out, BOSSES, held & bosses)
    if game.table:
        copy_floats(out, LED_SUIT, _SUIT_BITS[1 << (game.led & 3), frame])
        _write_cards(out, TABLE, frame, game.table)
        _write_cards(out, WINNERS, frame, game.hands[me] & BEATERS[trump, game.best_card])
        write_seat(out, WINNING_SEAT, me, game.best_seat)
        out[TABLE_BOSS] = not HIGHER[trump, game.best_card] & unseen_bits
        out[TABLE_BOSS + 1] = SUIT_OF[trump, game.best_card] == trump


@kernel
def _write_observation(game: State, me: int, frame: int, out: Array) -> None:
    for index in range(_SIZE):
        out[index] = 0
    held = as_slots(_SLOTS, frame, game.hands[me])
    _write_calling(game, me, frame, held, out)
    _write_play(game, me, frame, held, out)
    if game.leads:
        _write_history(game, me, frame, out)


@kernel
def _observe(games: States, rows: Array, seat: int, observations: Array, masks: Array) -> None:
    for index, row in enumerate(rows):
        game, mask = games[row], masks[index]
        me = (game.to_act if seat == NONE else seat) & 3
        frame, codes = _frame_of(game, me), legal(game) * (me == game.to_act)
        _write_observation(game, me, frame, observations[index])
        for action in range(_ACTIONS):
            mask[action] = 0
        while codes:
            mask[_ACTION_OF[frame, lowest_bit(codes)]] = 1
            codes &= codes - 1


@kernel
def _write_states(games: States, rows: Array, states: Array) -> None:
    """North's observation, then each seat's hand and the discard in North's frame."""
    for index, row in enumerate(rows):
        game, out, frame = games[row], states[index], _frame_of(games[row], 0)
        _write_observation(game, 0, frame, out)
        for seat in range(4):
            _write_cards(out, _SIZE + _CARDS * seat, frame, game.hands[seat])
        buried = 0 if game.discard == NONE else 1 << game.discard
        _write_cards(out, _SIZE + _CARDS * 4, frame, buried)


@kernel
def _decode(games: States, rows: Array, actions: Array, codes: Array) -> None:
    for index, row in enumerate(rows):
        frame, action = _frame_of(games[row], games[row].to_act & 3), actions[index]
        codes[index] = _CODE_AT[frame, action] if 0 <= action < _ACTIONS else NONE


@kernel
def _encode(games: States, rows: Array, codes: Array, actions: Array) -> None:
    for index, row in enumerate(rows):
        frame = _frame_of(games[row], games[row].to_act & 3)
        for column in range(codes.shape[1]):
            actions[index, column] = _ACTION_OF[frame, codes[index, column]]


ENCODING = Encoding(
    version=1,
    settings=BASIC_SETTINGS,
    blocks=_BLOCKS,
    calling_size=CALLING_SIZE,
    state_size=_SIZE + 5 * _CARDS,
    action_labels=_ACTION_LABELS,
    observe=_observe,
    write_states=_write_states,
    decode=_decode,
    encode=_encode,
)
