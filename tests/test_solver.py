import random

import numpy as np
import pytest
from numba import njit

from euchre_env import Game, Rules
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
def test_the_solver_equals_brute_force(bid, defence, players):
    solver, stack, chance = new_solver(), np.zeros(22, GAME), random.Random(0)
    for seed in range(40 if players == 4 else 250):
        game = Game(Rules(defend_alone="always"), seed)
        for _ in range(seed % 4):
            game.apply("pass")
        game.apply(f"{bid} {game.upcard[1]}")
        while game.phase != "play":
            game.apply(defence if game.phase == "lone defence" else game.legal_actions()[0])
        assert 4 - len(game.sitting_out) == players
        while not game.finished_hands:
            stack[0] = game._state.records[0]
            assert solve(game._state.records[0], solver, chance.randrange(6)) == brute_force(
                stack, 0
            )
            game.apply(chance.choice(game.legal_actions()))
