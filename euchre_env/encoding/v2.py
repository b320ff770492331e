"""Encoding 2, for every setting.

Suits come in the order trump (while bidding and at no trump, the upcard's suit), next, and the two
off suits, the longer first. Each has a section of its own, and the side suits' are alike, so that a
network can share weights among them. A card is played by its place among those of its suit that are
still live: held by me, or perhaps by another seat. The joker counts as the top of the first suit.
"""

import numpy as np

from .._util.arrays import Array
from ..core.bits import copy_floats, count_bits, lowest_bit, nth_bit
from ..core.cards import (
    ALONE,
    BEATERS,
    CALL,
    CARDS,
    CODES,
    DEFEND_ALONE,
    GO_UNDER,
    HIGHER,
    JACK,
    JOKER,
    NO_TRUMP,
    NONE,
    PASS,
    SAME_COLOUR,
    card_bit,
)
from ..core.engine import legal, three_cards, upcard_suit
from ..core.jit import kernel
from ..core.knowledge import played_cards, took_kitty, unseen_cards, upcard_stops_march
from ..core.settings import BASIC_SETTINGS
from ..core.slots import as_slots, slot_table
from ..core.state import HAND_OVER, SHOWING, State, States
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

_RANKS = [("joker", "right", "left", *"AKQJT987"), *[tuple("AKQJT987")] * 3]
_PLACES = [tuple(f"#{place + 1}" for place in range(count)) for count in (10, 8, 8, 8)]


def _by_suit(labels: list[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(f"{suit} {x}" for suit, own in zip(SUIT_LABELS, labels, strict=True) for x in own)


_CARD_LABELS, _LOW_LABELS = _by_suit(_RANKS), _by_suit([tuple("T987")] * 4)
_ACTION_LABELS = (
    *_by_suit(_PLACES),
    "pass",
    *(f"{bid} {suit}" for bid in ("call", "alone") for suit in (*SUIT_LABELS, "no trump")),
    "defend alone",
    "go under",
    *(f"show {card}" for card in _LOW_LABELS),
)
_PHASES = ("round one", "round two", "show", "lone defence", "discard", "give", "play")
_HOUSE_RULES = (
    "lowest_rank",
    "joker",
    "joker_binds_dealer",
    "no_trump",
    "going_under",
    "partners_best",
    "lone_march_points",
    "lone_euchre_points",
)
_HOUSE_LABELS = (
    "eights",
    "sevens",
    *_HOUSE_RULES[1:4],
    "three-of-a-kind",
    "any-three",
    *_HOUSE_RULES[5:],
)
_FACTS = (
    *(f"{seat} is void" for seat in SEAT_LABELS),
    *(f"{seat} has led it" for seat in SEAT_LABELS),
    *("to follow", "winning", "next", "upcard's suit", "jack was up", "I discarded it"),
    *("held, over 6", "unseen, over 10"),
)

_BLOCKS = Blocks()
_HAND = _BLOCKS.add("hand", _CARD_LABELS, "the cards I hold")
_UPCARD = _BLOCKS.add("upcard", _CARD_LABELS, "the card that was turned up")
_SHOWN = _BLOCKS.add("shown", _LOW_LABELS, "the cards laid out to go under: 1, 2/3, then 1/3")
_LENGTHS = _BLOCKS.add("suit_lengths", SUIT_LABELS, "my cards in each suit, over 6")
_MY_VOIDS = _BLOCKS.add("my_voids", SUIT_LABELS, "the suits in which I hold nothing")
PUBLIC = _BLOCKS.add("phase", _PHASES, ", ".join(_PHASES))
_NO_TRUMP = _BLOCKS.add("no_trump", ("called",), "the contract is no trump")
_NO_MARCH = _BLOCKS.add(
    "no_march", ("round one",), "an opponent would get an upcard above all mine"
)
_DEALER = _BLOCKS.add("dealer", SEAT_LABELS, "who dealt")
_PASSED = _BLOCKS.add("passed_once", SEAT_LABELS, "who passed in round one")
_BLOCKS.add("passed_twice", SEAT_LABELS, "who passed in round two")
_UNDER = _BLOCKS.add("went_under", SEAT_LABELS, "who went under")
_MAKER = _BLOCKS.add("maker", SEAT_LABELS, "who made trump")
_SITTING_OUT = _BLOCKS.add("sitting_out", SEAT_LABELS, "whose partner is alone")
_NEEDS = _BLOCKS.add("our_need", NEED_LABELS, "points we need: at most 1, ..., 10; then over 100")
_BLOCKS.add("their_need", NEED_LABELS, "the same for them")
_SETTINGS = _BLOCKS.add("settings", BASIC_SETTING_LABELS, "a flag each, two for `defend_alone`")
_HOUSE = _BLOCKS.add(
    "house_rules", _HOUSE_LABELS, "flags; then a loner's points above 2, over 3 and 2"
)
_CALLING_SIZE = _BLOCKS.size
_TO_ACT = _BLOCKS.add("to_act", SEAT_LABELS, "whose turn it is")
_HOLDS_UPCARD = _BLOCKS.add("holds_upcard", SEAT_LABELS, "who picked it up and has not played it")
_LEADER = _BLOCKS.add("leader", SEAT_LABELS, "who leads this trick")
_WINNING = _BLOCKS.add("winning_seat", SEAT_LABELS, "who is winning this trick")
_TRICKS = _BLOCKS.add("our_tricks", TRICK_LABELS, "tricks we have taken: at least 1, ..., 5")
_BLOCKS.add("their_tricks", TRICK_LABELS, "the same for them")
_TRICK = _BLOCKS.add(
    "this_trick", ("boss", "last"), "no unseen card of its suit tops the winning one; I play last"
)


def _add_suit(suit: str, places: tuple[str, ...], ranks: tuple[str, ...]) -> int:
    start = _BLOCKS.add(f"{suit}_mine", places, "by place: my cards")
    _BLOCKS.add(f"{suit}_unseen", places, "by place: those that another seat might hold")
    _BLOCKS.add(f"{suit}_winners", places, "by place: those that beat the trick so far")
    _BLOCKS.add(f"{suit}_upcard", places, "by place: the upcard")
    _BLOCKS.add(f"{suit}_held", ranks, "by rank: my cards")
    for seat in SEAT_LABELS[1:]:
        _BLOCKS.add(f"{suit}_{seat}", ranks, f"by rank: those played by {seat}")
    _BLOCKS.add(f"{suit}_trick_of", ranks, "by rank: the trick in which each fell, over 5")
    _BLOCKS.add(f"{suit}_facts", _FACTS, "; ".join(["who is void", "who has led it", *_FACTS[8:]]))
    return start


SECTIONS = np.array([*map(_add_suit, SUIT_LABELS, _PLACES, _RANKS), _BLOCKS.size])
_DISCARDS = _BLOCKS.add("discards", _CARD_LABELS, "mine: 1 after the pick-up, 1/2 after a gift")
_PASSED_CARDS = _BLOCKS.add("exchanged", _CARD_LABELS, "1/3 from the kitty, plus 2/3 for the gift")
_SIZE, _SLOTS, _ACTIONS = _BLOCKS.size, len(_CARD_LABELS), len(_ACTION_LABELS)
_PASS, _SHOW = _ACTION_LABELS.index("pass"), _ACTIONS - len(_LOW_LABELS)
PLACE_COUNTS, FACT_LABELS = tuple(map(len, _PLACES)), _FACTS


def _cards_in(suits: list[int], has_bowers: bool) -> list[int]:
    bowers = [8 * suit + JACK if has_bowers else NONE for suit in suits[:2]]
    printed = (8 * suit + rank for suit in suits for rank in reversed(range(8)))
    return [JOKER, *bowers, *(NONE if card in bowers else card for card in printed)]


# A frame is `8 * no trump + 2 * first suit + swapped`, where `swapped` exchanges the off suits.
_SUIT_AT = np.array(
    [[t, t ^ SAME_COLOUR, t ^ off, t ^ off ^ SAME_COLOUR] for t in range(4) for off in (1, 2)] * 2
)
_CARD_AT = np.array([_cards_in(suits, frame < 8) for frame, suits in enumerate(_SUIT_AT.tolist())])
_TABLE = slot_table(_CARD_AT)
_SLOT_OF = np.array([[order.index(c) for c in range(CARDS)] for order in _CARD_AT.tolist()])
# By suit, and then by slot.
_FIRST_SLOT, _FIRST_ACTION = np.array([0, 11, 19, 27]), np.array([0, 10, 18, 26])
_SUIT_SLOTS = np.array([2047, 255, 255, 255]) << _FIRST_SLOT
_SUIT_OF_SLOT = np.repeat(range(4), list(map(len, _RANKS)))
_SUIT_OF_ACTION = np.repeat(range(4), PLACE_COUNTS)
_ABOVE = _SUIT_SLOTS[_SUIT_OF_SLOT] & (1 << np.arange(_SLOTS)) - 1
_STARTS = {block.name: block.start for block in _BLOCKS}
_TRICK_OF = np.array(
    [
        _STARTS[f"{s}_trick_of"] + r
        for s, own in zip(SUIT_LABELS, _RANKS, strict=True)
        for r in range(len(own))
    ]
)
_FACTS_OF = np.array([_STARTS[f"{suit}_facts"] for suit in SUIT_LABELS])
# The actions from `pass` on, by frame.
_LOW_AT = _CARD_AT[:, [_CARD_LABELS.index(label) for label in _LOW_LABELS]]
_TRUMP_AT = np.c_[_SUIT_AT, [NO_TRUMP] * 16]
_CODE_AT = np.c_[
    [PASS] * 16, CALL + _TRUMP_AT, ALONE + _TRUMP_AT, [[DEFEND_ALONE, GO_UNDER]] * 16, _LOW_AT
]
_ACTION_OF = np.full((16, CODES), NONE)
np.put_along_axis(_ACTION_OF, _CODE_AT, np.arange(_PASS, _ACTIONS), 1)
_PAIRS, _TRIPLES = BYTES[:4, :2].copy(), BYTES[:8, :3].copy()


@kernel
def _frame_of(game: State, me: int) -> int:
    first = game.trump if 0 <= game.trump < NO_TRUMP else upcard_suit(game)
    cards = game.hands[me] | game.played[me]
    one, other = cards >> 8 * (first ^ 1) & 255, cards >> 8 * (first ^ 2) & 255
    swapped = count_bits(other) << 8 | other > count_bits(one) << 8 | one
    return (8 * (game.trump == NO_TRUMP) + 2 * first + swapped) & 15


@kernel
def _live_slots(game: State, me: int, frame: int) -> int:
    return as_slots(_TABLE, frame, game.hands[me] | unseen_cards(game, me))


@kernel
def _place_action(slot: int, live: int) -> int:
    return int(_FIRST_ACTION[_SUIT_OF_SLOT[slot & 63] & 3]) + count_bits(live & _ABOVE[slot & 63])


@kernel
def _action_of(game: State, frame: int, live: int, code: int) -> int:
    if code >= CARDS or (game.phase == SHOWING and game.hands[game.to_act] >> code & 1):
        return int(_ACTION_OF[frame, code & 63])
    return _place_action(_SLOT_OF[frame, code & 63], live)


@kernel
def _write_ranks(out: Array, start: int, suit: int, slots: int) -> int:
    """One suit's share of a set of slots. Gives the start of the next block."""
    bits = slots >> _FIRST_SLOT[suit]
    copy_floats(out, start, BYTES[bits & 255])
    if suit == 0:
        copy_floats(out, start + 8, _TRIPLES[bits >> 8 & 7])
    return start + (11 if suit == 0 else 8)


@kernel
def _write_places(out: Array, start: int, suit: int, places: int) -> int:
    copy_floats(out, start, BYTES[places & 255])
    if suit == 0:
        copy_floats(out, start + 8, _PAIRS[places >> 8 & 3])
    return start + (10 if suit == 0 else 8)


@kernel
def _write_cards(out: Array, start: int, slots: int) -> None:
    for suit in range(4):
        start = _write_ranks(out, start, suit, slots)


@kernel
def _write_table(game: State, me: int, out: Array) -> None:
    out[PUBLIC + min(game.phase, 6)] = game.phase != HAND_OVER
    out[_NO_TRUMP] = game.trump == NO_TRUMP
    out[_NO_MARCH] = upcard_stops_march(game, me)
    write_seat(out, _DEALER, me, game.dealer)
    write_passes(out, _PASSED, me, game)
    write_seat(out, _UNDER, me, game.under)
    write_seat(out, _MAKER, me, game.maker)
    write_seats(out, _SITTING_OUT, me, game.sitting_out)
    write_needs(out, _NEEDS, me, game)
    write_basic_settings(out, _SETTINGS, game)
    flags = (1 << 9 - game.lowest_rank) - 1 | game.joker << 2 | game.joker_binds_dealer << 3
    flags |= game.no_trump << 4 | int(game.going_under) << 5 | game.partners_best << 7
    copy_floats(out, _HOUSE, BYTES[flags & 255])
    out[_HOUSE + 8] = (game.lone_march_points - 2) * (1 / 3)
    out[_HOUSE + 9] = (game.lone_euchre_points - 2) * 0.5
    write_seat(out, _TO_ACT, me, game.to_act)
    if not played_cards(game) >> game.upcard & 1:
        write_seat(out, _HOLDS_UPCARD, me, game.taker)
    write_seat(out, _LEADER, me, game.leader)
    write_seat(out, _WINNING, me, game.best_seat)
    write_tricks(out, _TRICKS, me, game)
    out[_TRICK + 1] = count_bits(game.table) + count_bits(game.sitting_out) == 3


@kernel
def _write_suits(game: State, me: int, frame: int, held: int, live: int, out: Array) -> None:
    mine, cards = 0, held
    while cards:
        mine |= 1 << _place_action(lowest_bit(cards), live)
        cards &= cards - 1
    up = _SLOT_OF[frame, game.upcard]
    upcard = (live >> up & 1) << _place_action(up, live)
    winners = as_slots(_TABLE, frame, BEATERS[game.trump, game.best_card]) if game.table else 0
    left = as_slots(_TABLE, frame, game.played[(me + 1) & 3])
    partner = as_slots(_TABLE, frame, game.played[(me + 2) & 3])
    right = as_slots(_TABLE, frame, game.played[(me + 3) & 3])
    voids = game.voids[0] | game.voids[1] << 8 | game.voids[2] << 16 | game.voids[3] << 24
    for suit in range(4):
        own, first, printed = live & _SUIT_SLOTS[suit], _FIRST_ACTION[suit], _SUIT_AT[frame, suit]
        at = _write_places(out, SECTIONS[suit], suit, mine >> first)
        at = _write_places(out, at, suit, (1 << count_bits(own)) - 1 & ~(mine >> first))
        at = _write_places(out, at, suit, (1 << count_bits(own & winners)) - 1)
        at = _write_places(out, at, suit, upcard >> first)
        for slots in (held, left, partner, right):
            at = _write_ranks(out, at, suit, slots)
        facts, length = _FACTS_OF[suit], count_bits(own & held)
        write_seats(out, facts, me, (voids >> printed & 0x01010101) * 0x204081 >> 21 & 15)
        is_upcards = printed == upcard_suit(game)
        flags = (printed == game.led) | (suit == 1) << 2 | is_upcards << 3
        copy_floats(out, facts + 8, NIBBLES[flags & 15])
        out[facts + 12] = is_upcards and game.upcard & 7 == JACK
        out[facts + 14] = out[_LENGTHS + suit] = np.float32(length) * np.float32(1 / 6)
        out[facts + 15] = np.float32(count_bits(own & ~held)) * np.float32(0.1)
        out[_MY_VOIDS + suit] = length == 0


@kernel
def _write_plays(game: State, me: int, frame: int, out: Array) -> None:
    trick = 0
    for move in range(game.moves - count_bits(played_cards(game)), game.moves):
        card = game.history[move & 63] & 63
        slot, is_lead = _SLOT_OF[frame, card] & 63, game.leads >> card & 1
        trick += is_lead
        out[_TRICK_OF[slot] & 1023] = np.float32(trick) * np.float32(0.2)
        led_by = _FACTS_OF[_SUIT_OF_SLOT[slot] & 3] + 4 + ((game.turns[move & 63] - me) & 3)
        out[led_by & 1023] = max(out[led_by & 1023], np.float32(is_lead))
    if game.table:
        out[_FACTS_OF[_SUIT_OF_SLOT[_SLOT_OF[frame, game.best_card]]] + 9] = 1
        out[_TRICK] = not HIGHER[game.trump, game.best_card] & unseen_cards(game, me)


@kernel
def _write_exchanges(game: State, me: int, frame: int, out: Array) -> None:
    for card, seat, mark in (game.discard, game.taker, 1.0), (game.gift_discard, game.maker, 0.5):
        if seat == me and card != NONE:
            out[_DISCARDS + _SLOT_OF[frame, card]] = mark
            out[_FACTS_OF[_SUIT_OF_SLOT[_SLOT_OF[frame, card]]] + 13] = 1
    for place in range(3 if game.under != NONE else 0):
        if game.shown[place] != NONE:
            out[_SHOWN + _ACTION_OF[frame, game.shown[place]] - _SHOW] = (3 - place) / 3
        if took_kitty(game, me):
            out[_PASSED_CARDS + _SLOT_OF[frame, game.kitty[place]]] = 1 / 3
    if game.gift != NONE and not (game.maker ^ me) & 1:
        at = _PASSED_CARDS + _SLOT_OF[frame, game.gift]
        out[at] = 1 if out[at] else 2 / 3


@kernel
def _write_observation(game: State, me: int, frame: int, live: int, out: Array) -> None:
    for index in range(_SIZE):
        out[index] = 0
    held = as_slots(_TABLE, frame, game.hands[me])
    _write_cards(out, _HAND, held)
    out[_UPCARD + _SLOT_OF[frame, game.upcard]] = 1
    _write_table(game, me, out)
    _write_suits(game, me, frame, held, live, out)
    _write_plays(game, me, frame, out)
    _write_exchanges(game, me, frame, out)


@kernel
def _observe(games: States, rows: Array, seat: int, observations: Array, masks: Array) -> None:
    for index, row in enumerate(rows):
        game, mask = games[row], masks[index]
        me = (game.to_act if seat == NONE else seat) & 3
        frame, codes = _frame_of(game, me), legal(game) * (me == game.to_act)
        live = _live_slots(game, me, frame)
        _write_observation(game, me, frame, live, observations[index])
        for action in range(_ACTIONS):
            mask[action] = 0
        while codes:
            mask[_action_of(game, frame, live, lowest_bit(codes))] = 1
            codes &= codes - 1


@kernel
def _write_states(games: States, rows: Array, states: Array) -> None:
    """North's observation; then the four hands, the discards and the kitty's top, in its frame."""
    for index, row in enumerate(rows):
        game, out, frame = games[row], states[index], _frame_of(games[row], 0)
        _write_observation(game, 0, frame, _live_slots(game, 0, frame), out)
        buried = card_bit(game.discard) | card_bit(game.gift_discard)
        kitty = three_cards(game.kitty) * (game.shown[2] == NONE)
        for block in range(6):
            cards = game.hands[block] if block < 4 else buried if block == 4 else kitty
            _write_cards(out, _SIZE + _SLOTS * block, as_slots(_TABLE, frame, cards))


@kernel
def _decode(games: States, rows: Array, actions: Array, codes: Array) -> None:
    for index, row in enumerate(rows):
        game, action, code = games[row], actions[index], NONE
        frame = _frame_of(game, game.to_act & 3)
        if 0 <= action < _PASS and game.phase != SHOWING:
            suit = _SUIT_OF_ACTION[action]
            live = _live_slots(game, game.to_act & 3, frame) & _SUIT_SLOTS[suit]
            if action - _FIRST_ACTION[suit] < count_bits(live):
                code = _CARD_AT[frame, nth_bit(live, action - _FIRST_ACTION[suit])]
        elif _PASS <= action < (_ACTIONS if game.phase == SHOWING else _SHOW):
            code = _CODE_AT[frame, action - _PASS]
        codes[index] = code


@kernel
def _encode(games: States, rows: Array, codes: Array, actions: Array) -> None:
    for index, row in enumerate(rows):
        game = games[row]
        frame = _frame_of(game, game.to_act & 3)
        live = _live_slots(game, game.to_act & 3, frame)
        for column in range(codes.shape[1]):
            actions[index, column] = _action_of(game, frame, live, codes[index, column])


@kernel
def _write_symbols(games: States, rows: Array, codes: Array, symbols: Array) -> None:
    for index, row in enumerate(rows):
        frame = _frame_of(games[row], games[row].to_act & 3)
        for column, code in enumerate(codes[index]):
            is_card = code < CARDS
            symbols[index, column] = _SLOT_OF[frame, code] if is_card else _ACTION_OF[frame, code]


ENCODING = Encoding(
    version=2,
    settings=(*BASIC_SETTINGS, *_HOUSE_RULES),
    blocks=_BLOCKS,
    calling_size=_CALLING_SIZE,
    state_size=_SIZE + 6 * _SLOTS,
    action_labels=_ACTION_LABELS,
    observe=_observe,
    write_states=_write_states,
    decode=_decode,
    encode=_encode,
    write_symbols=_write_symbols,
)
