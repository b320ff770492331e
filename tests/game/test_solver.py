import random

import numpy as np
import pytest
from helpers import position
from numba import njit

from euchre_env import Game, Rules
from euchre_env import solve as solve_game
from euchre_env.core.bits import lowest_bit
from euchre_env.core.engine import apply, legal
from euchre_env.core.solver import new_solver, solve
from euchre_env.core.state import GAME, HAND_OVER


@njit
def brute_force(stack, depth):
    """Minimax over every legal card, through the rules themselves."""
    game = stack[depth]
    if game.phase == HAND_OVER:
        return int(game.tricks[0])
    cards, best = legal(game), 5 * (game.to_act & 1)
    while cards:
        stack[depth + 1] = game
        apply(stack[depth + 1], lowest_bit(cards))
        cards &= cards - 1
        tricks = brute_force(stack, depth + 1)
        best = min(best, tricks) if game.to_act & 1 else max(best, tricks)
    return best


@pytest.mark.parametrize(
    ("bid", "defence", "players"),
    [
        ("call", "pass", 4),
        ("alone", "pass", 3),
        ("call", "defend alone", 3),
        ("alone", "defend alone", 2),
    ],
)
@pytest.mark.parametrize("deck", [{}, {"lowest_rank": 7, "joker": True, "no_trump": True}])
@pytest.mark.slow
def test_the_solver_equals_brute_force(deck, bid, defence, players):
    solver, stack, chance = new_solver(), np.zeros(22, GAME), random.Random(0)
    for seed in range(14 if players == 4 else 150):
        game = Game(Rules(defend_alone="always", **deck), seed)
        for _ in range(seed % 7):
            game.apply("pass")
        game.apply([action for action in game.legal_actions() if action.startswith(bid)][-1])
        while game.phase != "play":
            game.apply(defence if game.phase == "lone defence" else game.legal_actions()[0])
        assert 4 - len(game.sitting_out) == players
        while not game.finished_hands:
            stack[0] = game._state.records[0]
            assert solve(game._state.records[0], solver, chance.randrange(6)) == brute_force(
                stack, 0
            )
            game.apply(chance.choice(game.legal_actions()))


def test_solve_gives_the_tricks_of_the_actors_side():
    hands = {"north": "9C TC JC QC KC", "west": "JH JD AH KH 9S", "east": "9D TD QD KD AD"}
    game = position("call H", south="AS KS QS JS TS", **hands)
    assert solve_game(game) == {f"discard {c}": 4 + (c == "9S") for c in game.hands["W"]}
    game.apply("discard JH")
    assert set(solve_game(game).values()) == {1}
    with pytest.raises(ValueError, match="phase is round one"):
        solve_game(position())
