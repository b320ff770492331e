"""Shuffling, and the start of each hand and game."""

import numpy as np

from .bits import draw, random_bit
from .cards import DECKS, NONE
from .jit import kernel
from .settings import choice
from .state import MOST_ACTIONS, ROUND_ONE, State

_SAME_DEALER = choice("after_pass_out", "same-dealer")


@kernel
def deck_of(game: State) -> int:
    deck: int = DECKS[9, 0]
    return deck


@kernel
def seed_streams(game: State, seed: int) -> None:
    game.luck[0] = np.uint64(seed)
    game.shuffler[0] = np.uint64(draw(game.luck))
    game.luck[0] = np.uint64(draw(game.luck))


@kernel
def start_hand(game: State) -> None:
    """Open the bidding on the cards in `dealt` and `upcard`."""
    for seat in range(4):
        game.hands[seat] = game.dealt[seat]
        game.played[seat] = game.voids[seat] = 0
    for move in range(MOST_ACTIONS):
        game.history[move] = game.turns[move] = 0
    game.tricks[0] = game.tricks[1] = game.table = game.leads = 0
    game.moves = game.passes = game.points = game.alone = game.sitting_out = 0
    game.trump = game.maker = game.lone_defender = game.taker = game.discard = NONE
    game.leader = game.led = game.best_card = game.best_seat = NONE
    game.phase = ROUND_ONE
    game.to_act = (game.dealer + 1) & 3


@kernel
def deal(game: State) -> None:
    deck = deck_of(game)
    for seat in range(4):
        before = deck
        for _ in range(5):
            deck ^= 1 << random_bit(game.shuffler, deck)
        game.dealt[seat] = before ^ deck
    game.upcard = random_bit(game.shuffler, deck)
    start_hand(game)


@kernel
def start_game(game: State) -> None:
    game.score[0] = game.score[1] = game.pass_outs = 0
    game.dealer = draw(game.shuffler) & 3
    deal(game)


@kernel
def next_dealer(game: State, passed_out: bool) -> int:
    stays = passed_out and game.after_pass_out == _SAME_DEALER
    return (game.dealer + (not stays)) & 3


@kernel
def next_hand(game: State) -> None:
    game.dealer = next_dealer(game, game.maker == NONE)
    deal(game)
