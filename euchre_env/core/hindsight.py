"""What each legal action leads to when the hand is then played out with open cards."""

from .cards import PASS
from .club import choose_discard
from .engine import apply, legal, points_for
from .jit import kernel, lowest_bit
from .solver import Solver, solve
from .state import DEFENDING, DISCARDING, ROUND_TWO, Array, States


@kernel
def open_hand_results(
    games: States, row: int, scratch: States, solver: Solver, tricks: Array, points: Array
) -> None:
    """Write, by action code, the tricks and points that N-S end with.

    A pass in the bidding fixes no contract, so it is left out. Where the action still leaves a
    choice before the first lead, nobody defends alone and the taker discards as a club player would.
    """
    codes = legal(games[row])
    if games[row].phase <= ROUND_TWO:
        codes &= ~(1 << PASS)
    guess = 3
    while codes:
        code = lowest_bit(codes)
        codes &= codes - 1
        scratch[0] = games[row]
        after = scratch[0]
        apply(after, code)
        while after.phase == DEFENDING:
            apply(after, PASS)
        if after.phase == DISCARDING:
            apply(after, choose_discard(after))
        guess = tricks[code] = solve(after, solver, guess)
        points[code] = points_for(after, guess)
