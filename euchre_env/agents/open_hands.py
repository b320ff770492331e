"""What each legal action leads to when the hand is then played out with open cards."""

import numpy as np

from .._util.arrays import Array
from ..core.bits import lowest_bit
from ..core.cards import CODES, GO_UNDER, HIDDEN, PASS
from ..core.engine import apply, legal
from ..core.games import Games
from ..core.jit import kernel
from ..core.scoring import points_for
from ..core.solver import Solver, new_solver, solve
from ..core.state import DEFENDING, PLAYING, ROUND_TWO, SHOWING, State, States
from .club.play import choose_exchange

Workspace = tuple[States, Solver, Array, Array]  # the last two take the results
_GUESS = HIDDEN  # no action has this code, so its place keeps the last result


def new_workspace() -> Workspace:
    return Games.empty(1).records, new_solver(), np.zeros(CODES, int), np.zeros(CODES, int)


@kernel
def solvable(game: State) -> int:
    """The legal actions, apart from those that fix no contract."""
    if game.phase == SHOWING:
        return 0
    return legal(game) & ~((game.phase <= ROUND_TWO) << PASS | 1 << GO_UNDER)


@kernel
def open_hand_results(games: States, row: int, workspace: Workspace) -> None:
    """Write, by action code, the tricks and points that N-S end with.

    Where the action still leaves a choice before the first lead, nobody defends alone and cards are
    discarded and given as a club player would.
    """
    open_hand_results_of(games, row, solvable(games[row]), workspace)


@kernel
def open_hand_results_of(games: States, row: int, codes: int, workspace: Workspace) -> None:
    """The same for only these actions, which must be among the solvable ones."""
    scratch, solver, tricks, points = workspace
    while codes:
        code = lowest_bit(codes)
        codes &= codes - 1
        scratch[0] = games[row]
        after = scratch[0]
        apply(after, code)
        while after.phase != PLAYING and legal(after):
            apply(after, PASS if after.phase == DEFENDING else choose_exchange(after, legal(after)))
        tricks[_GUESS] = tricks[code] = solve(after, solver, tricks[_GUESS])
        points[code] = points_for(after, tricks[code])
