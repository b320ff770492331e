"""The actor's frame: cards and actions named relative to trump, or to the upcard while bidding.

Suits come in the order trump, next, first off suit, second off suit, each from its highest card
down. The first off suit is the one in which the seat was dealt more, or else higher, cards.
"""

import numpy as np

from .cards import ALONE, CALL, CARDS, DEFEND_ALONE, DISCARD, NONE, PASS, SAME_COLOUR, ranked
from .jit import cast_to_int, count_bits, kernel
from .state import DISCARDING, State

ACTIONS = DEFEND_ALONE + 1

# A frame is `2 * trump + swapped`, where `swapped` exchanges the two off suits.
SUIT_AT = np.array(
    [
        [trump, trump ^ SAME_COLOUR, trump ^ first, trump ^ first ^ SAME_COLOUR]
        for trump in range(4)
        for first in (1, 2)
    ]
)
CARD_AT = np.array([[c for suit in suits for c in ranked(suit, suits[0])] for suits in SUIT_AT])
SLOT_OF = np.argsort(CARD_AT, axis=1)
# Indexed by frame, printed suit, and six cards of that suit: those cards as slots.
AS_SLOTS = np.zeros((8, 4, 64), np.int32)
for _card in range(CARDS):
    _holding = np.arange(64) >> _card % 6 & 1 == 1
    AS_SLOTS[:, _card // 6, _holding] |= 1 << SLOT_OF[:, _card, None]

# Indexed by frame, whether the seat is discarding, and the integer action.
CODE_AT = np.array(
    [
        [[*(cards + base), PASS, *(CALL + suits), *(ALONE + suits), DEFEND_ALONE] for base in bases]
        for cards, suits in zip(CARD_AT, SUIT_AT, strict=True)
        for bases in [(0, DISCARD)]
    ]
)
# Indexed by frame and action code.
ACTION_OF = np.zeros((8, DISCARD + CARDS), np.int64)
for _frame, _codes in enumerate(CODE_AT):
    ACTION_OF[_frame, _codes] = np.arange(ACTIONS)


@kernel
def as_slots(cards: int, frame: int) -> int:
    """A bitboard with its cards moved to their places in the frame."""
    slots = 0
    for suit in range(4):
        slots |= AS_SLOTS[frame & 7, suit, cards >> (6 * suit) & 63]
    return slots


@kernel
def _off_suit_key(game: State, seat: int, suit: int) -> int:
    cards = game.dealt[seat] >> (6 * suit) & 63
    return cast_to_int(count_bits(cards) << 7 | cards << 1 | (game.upcard // 6 == suit))


@kernel
def frame_of(game: State, seat: int) -> int:
    trump = game.upcard // 6 if game.trump == NONE else game.trump
    swapped = _off_suit_key(game, seat, trump ^ 2) > _off_suit_key(game, seat, trump ^ 1)
    return cast_to_int(2 * trump + swapped)


@kernel
def code_of(game: State, action: int) -> int:
    """The action code that an integer action means to the seat to act."""
    discarding = 1 if game.phase == DISCARDING else 0
    return cast_to_int(CODE_AT[frame_of(game, game.to_act & 3), discarding, action])


@kernel
def action_of(game: State, code: int) -> int:
    return cast_to_int(ACTION_OF[frame_of(game, game.to_act & 3), code])
