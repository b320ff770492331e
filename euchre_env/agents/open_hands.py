"""What each legal action leads to when the hand is then played out with open cards."""

import numpy as np

from .._util.arrays import Array
from ..core.bits import lowest_bit
from ..core.cards import CODES, PASS
from ..core.engine import apply, legal
from ..core.games import Games
from ..core.jit import kernel
from ..core.knowledge import unseen_cards
from ..core.scoring import points_for
from ..core.solver import Solver, new_solver, solve
from ..core.state import DEFENDING, PLAYING, ROUND_TWO, State, States
from .club.play import throw_away

Workspace = tuple[States, Solver, Array, Array]  # the last two take the results


def new_workspace() -> Workspace:
    return Games.empty(1).records, new_solver(), np.zeros(CODES, int), np.zeros(CODES, int)


@kernel
def solvable(game: State) -> int:
    """The legal actions, apart from a pass in the bidding, which fixes no contract."""
    return legal(game) & ~((game.phase <= ROUND_TWO) << PASS)


@kernel
def open_hand_results(games: States, row: int, workspace: Workspace) -> None:
    """Write, by action code, the tricks and points that N-S end with.

    Where the action still leaves a choice before the first lead, nobody defends alone and the taker
    discards as a club player would.
    """
    scratch, solver, tricks, points = workspace
    codes, guess = solvable(games[row]), 3
    while codes:
        code = lowest_bit(codes)
        codes &= codes - 1
        scratch[0] = games[row]
        after = scratch[0]
        apply(after, code)
        while after.phase != PLAYING and legal(after):
            seat, code_between = after.to_act, PASS
            if after.phase != DEFENDING:
                unseen = unseen_cards(after, seat)
                code_between = throw_away(legal(after), after.hands[seat], after.trump, unseen)
            apply(after, code_between)
        guess = tricks[code] = solve(after, solver, guess)
        points[code] = points_for(after, guess)
