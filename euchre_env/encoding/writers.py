"""Kernels that give the bits of common kinds of block."""

import numpy as np

from .._util.arrays import Array
from ..core.bits import low_bits
from ..core.cards import NONE
from ..core.engine import AGAINST_LONER, ALWAYS
from ..core.jit import kernel
from ..core.scoring import need_of
from ..core.state import State

NEED_LABELS = (*(f"at most {points}" for points in range(1, 11)), "hundredths")
TRICK_LABELS = tuple(f"at least {tricks}" for tricks in range(1, 6))
BASIC_SETTING_LABELS = (
    "stick_the_dealer",
    "same-dealer",
    "name_turned_down",
    "maker picks up",
    "discard_upcard",
    "may defend alone against a loner",
    "may always defend alone",
    "left-of-loner",
    "canadian_loner",
    "natural_trump",
)
_HUNDREDTHS = (np.arange(128) * 0.01).astype(np.float32)
_MOST_NEED = len(NEED_LABELS) - 1


@kernel
def seats_from(me: int, seats: int) -> int:
    """A bit for each seat, turned so that `me` comes first. Doubling them makes a shift rotate."""
    return (seats | seats << 4) >> me & 15


@kernel
def seat_from(me: int, seat: int) -> int:
    return 0 if seat == NONE else 1 << ((seat - me) & 3)


@kernel
def pass_bits(me: int, game: State) -> int:
    """Round one's block, then round two's."""
    passed = low_bits(game.passes)  # a bit for each turn of the bidding
    from_first_bidder = (me - game.dealer - 1) & 3
    return (
        seats_from(from_first_bidder, passed & 15) | seats_from(from_first_bidder, passed >> 4) << 4
    )


@kernel
def _at_most(need: int) -> int:
    return low_bits(_MOST_NEED) & ~low_bits(min(max(need - 1, 0), _MOST_NEED))


@kernel
def need_bits(me: int, game: State) -> int:
    """Our block, then theirs. `write_need_fractions` completes them."""
    return _at_most(need_of(game, me)) | _at_most(need_of(game, me + 1)) << len(NEED_LABELS)


@kernel
def write_need_fractions(out: Array, start: int, me: int, game: State) -> None:
    out[start + _MOST_NEED] = _HUNDREDTHS[need_of(game, me) & 127]
    out[start + len(NEED_LABELS) + _MOST_NEED] = _HUNDREDTHS[need_of(game, me + 1) & 127]


@kernel
def trick_bits(me: int, game: State) -> int:
    """Our block, then theirs."""
    return low_bits(game.tricks[me & 1]) | low_bits(game.tricks[~me & 1]) << len(TRICK_LABELS)


@kernel
def basic_setting_bits(game: State) -> int:
    """In the order of BASIC_SETTING_LABELS."""
    return (
        game.stick_the_dealer
        | game.after_pass_out << 1
        | game.name_turned_down << 2
        | game.pick_up << 3
        | game.discard_upcard << 4
        | (game.defend_alone >= AGAINST_LONER) << 5
        | (game.defend_alone == ALWAYS) << 6
        | game.lone_lead << 7
        | game.canadian_loner << 8
        | game.natural_trump << 9
    )
