"""Twin deals: those on which known players would have made the very same moves.

A seat that cannot see the others' cards cannot tell the true deal from its twins. So whatever one
of its moves gained may be averaged over them all, which takes out luck and adds no bias. The true
hands are among the candidates, which makes this an exact Gibbs step however few those are.
That holds too for a player who draws at random: a candidate then passes as often as it is likely.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._util.arrays import Array
from .._util.errors import AgentError
from .._util.seeds import SEEDS
from ..core.games import Games
from ..core.sampling import draw_candidates, pick_disjoint, put_together
from ..core.state import DISCARDING
from ..play.agent import BatchAgent, ask
from ..play.seats import Memory
from ..play.tables import Tables
from .rollouts import Determinizations

_TIES_FORGIVEN = 1  # a network's near tie can fall either way in a batch of another size


class Effort(NamedTuple):
    candidates: int  # hands for each hidden seat
    twins: int  # whole deals, beside the true one


@dataclass
class Twins:
    """The belief of one who has the true deals, and knows who sits at each."""

    others: Sequence[BatchAgent]
    # [position, seat]: who plays on, numbered with the roll-out policy first and then the others.
    # In the hidden seats, that is who has played.
    seating: Array
    is_hidden: Array  # [position, seat]
    candidates: int
    memory: Memory | None = None  # as it was when each hand was dealt
    with_truth: bool = True  # if not, the true deal is kept only for a position that has no twin

    def determinize(
        self, positions: Games, policy: BatchAgent, deals: int, random: np.random.Generator
    ) -> Determinizations:
        # Each position gets so many rows of candidates, of which the first is its true deal.
        each, stream = self.candidates + 1, random.integers(SEEDS, size=1, dtype=np.uint64)
        candidates = Games.empty(each * len(positions))
        hidden_seats = self.is_hidden @ (1 << np.arange(4))
        draw_candidates(positions.records, hidden_seats, stream, candidates.records)
        owners = candidates.rows // each
        tables = Tables(candidates, [policy, *self.others], self.seating[owners])
        if self.memory:
            tables.memory = self.memory.branched(owners)
        passed = self._replay(positions, tables, owners)

        dealt, found = np.ascontiguousarray(candidates.dealt), []
        for position, truth in enumerate(range(0, len(candidates), each)):
            own = passed[truth : truth + each]
            own[0] = True if self.with_truth else ~self.is_hidden[position]
            listed = np.ascontiguousarray(truth + np.argsort(~own, axis=0, kind="stable").T)
            picks = np.empty((deals, 4), np.int64)
            can_pick = deals and own.any(0).all()
            count = pick_disjoint(dealt, listed, own.sum(0), stream, picks) if can_pick else 0
            if self.with_truth or not count:
                found.append(np.full((1, 4), truth))
            found.append(picks[:count])
        sources = np.concatenate(found)
        games, owners = Games.empty(len(sources)), sources[:, 0] // each
        put_together(candidates.records, sources, stream, games.records)
        memory = tables.memory.branched(sources) if self.memory else None
        tables.memory.forget()
        return Determinizations(games, owners, self.others, self.seating[owners], memory)

    def _replay(self, positions: Games, tables: Tables, owners: Array) -> Array:
        """`[candidate, seat]`: whether that seat's player makes its moves again with these cards."""
        games, passed = tables.games, self.is_hidden[owners]
        lengths, changed_minds = positions.moves[owners], Counter[int]()
        for move in range(lengths.max()):
            rows = np.flatnonzero(lengths > move)
            codes = positions.history[owners[rows], move].astype(np.int64)
            actors = games.to_act[rows]
            is_face_down = games.phase[rows] == DISCARDING  # so any card will do
            is_tested = passed[rows, actors]
            fits = is_tested & (is_face_down | ~games.are_illegal(rows, codes))
            is_asked = fits & games.have_choices(rows)
            whose = self.seating[owners[rows], actors]
            for number in np.unique(whose[is_asked]).tolist():
                asked = np.flatnonzero(is_asked & (whose == number))
                answers = ask(tables.players[number], tables.seats(rows[asked]))
                is_same = answers == codes[asked]
                is_true = rows[asked] % (self.candidates + 1) == 0
                changed_minds[number] += int(np.count_nonzero(is_true & ~is_same))
                fits[asked] = is_same | is_face_down[asked]
                is_own_choice = is_face_down[asked] & ~is_true
                codes[asked[is_own_choice]] = answers[is_own_choice]
            passed[rows, actors] = fits
            games.apply(rows, codes)
        for number, count in changed_minds.items():
            if count > _TIES_FORGIVEN and tables.players[number].traits.repeats:
                raise AgentError(
                    f"{tables.players[number].name} declares that it repeats itself, but made other "
                    "moves when it was shown the same hands again"
                )
        return passed
