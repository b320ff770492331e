"""Perfect-information Monte Carlo: average open-hand results over sampled deals."""

from .cards import CARDS, DISCARD, WORTH
from .club import club_choice
from .engine import is_forced, legal
from .hindsight import open_hand_results
from .jit import cast_to_int, kernel, lowest_bit
from .sampling import sample_deals
from .solver import Solver
from .state import DISCARDING, Array, State, States

_POINT = 8  # in tricks, which only part cards that score alike


@kernel
def pimc_choices(
    views: States,
    ways: Array,
    deals: States,
    scratch: States,
    solver: Solver,
    tallies: Array,
    codes: Array,
) -> None:
    tricks, points, totals = tallies[0], tallies[1], tallies[2]
    for row in range(len(views)):
        view = views[row]
        best = codes[row] = club_choice(view)  # it also settles ties, which are many
        if view.phase < DISCARDING or is_forced(view):
            continue
        sample_deals(views, row, view.to_act, ways, view.luck, deals)
        totals[:] = 0
        for sample in range(len(deals)):
            open_hand_results(deals, sample, scratch, solver, tricks, points)
            for code in range(len(totals)):
                totals[code] += (_POINT * points[code] + tricks[code]) * (1 - 2 * (view.to_act & 1))
        options = legal(view)
        while options:
            code = lowest_bit(options)
            options &= options - 1
            is_tie = totals[code] == totals[best] and best != codes[row]
            if totals[code] > totals[best] or (is_tie and _worth(view, code) < _worth(view, best)):
                best = code
        codes[row] = best


@kernel
def _worth(view: State, code: int) -> int:
    return cast_to_int(WORTH[view.trump, code if code < CARDS else code - DISCARD])
