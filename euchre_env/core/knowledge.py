"""What each seat has seen."""

import numpy as np

from .bits import count_bits
from .cards import HIDDEN, NONE
from .dealing import deck_of
from .jit import kernel
from .state import DISCARDING, State


@kernel
def played_cards(game: State) -> int:
    return game.played[0] | game.played[1] | game.played[2] | game.played[3]


@kernel
def hand_size(game: State, seat: int) -> int:
    """How many cards a seat holds, as anyone can count."""
    has_extra = game.phase == DISCARDING and game.to_act == seat
    return 5 + has_extra - count_bits(game.played[seat])


@kernel
def seen_move(game: State, move: int, seat: int) -> int:
    """The code of an earlier move, as this seat saw it."""
    phase, actor = game.turns[move] >> 2, game.turns[move] & 3
    return HIDDEN if phase == DISCARDING and actor != seat else game.history[move]


@kernel
def redact(game: State, seat: int) -> None:
    """Erase all that this seat has not seen."""
    game.shuffler[0] = game.luck[0] = np.uint64(0)
    game.pass_outs = 0
    for other in range(4):
        if other != seat:
            game.hands[other] = game.dealt[other] = 0
    if game.discard != NONE and game.taker != seat:
        game.discard = HIDDEN
    for move in range(game.moves - count_bits(played_cards(game))):
        game.history[move] = seen_move(game, move, seat)


@kernel
def unseen_cards(game: State, seat: int) -> int:
    """The cards that another seat might hold, for all this one knows."""
    seen = game.dealt[seat] | played_cards(game)
    if game.taker == NONE or game.taker == seat:
        seen |= 1 << game.upcard
    return deck_of(game) & ~seen
