"""Par for one seat of a hand that has already been played, as by a person at the table."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..._util.arrays import Array
from ...agents import BatchAgent
from ...agents.memory import Memory
from ...agents.search.guide import Guide
from ...agents.search.twins import Effort
from ...core.games import Games
from ...core.one_game import OneGame
from .departures import REFERENCE, TASKS, Departures, compared
from .measure import EFFORT, Measurement

# A person plays few hands, so each is worth more deals than `par` gives an agent's.
_FAST_PLAYERS_EFFORT = Effort(candidates=400, twins=120)


def _moves_of(seat: int, hands: Sequence[OneGame]) -> tuple[Games, Array]:
    """The positions that the seat faced, and the code of its move in each."""
    faced = [position for hand in hands for position in list(hand.replay())[:-1]]
    codes = np.array([move.code for hand in hands for move in hand.moves_made()])
    positions = Games.of(faced)
    rows = np.flatnonzero(positions.to_act == seat)
    return positions.take(rows), codes[rows]


def would_repeat(player: BatchAgent, seat: int, hands: Sequence[OneGame]) -> bool:
    """Whether this player, who has no memory, makes every move that the seat made."""
    faced, taken = _moves_of(seat, hands)
    return not len(faced) or bool((Guide(player).codes_at(faced, faced.rows) == taken).all())


def gains_in(
    hand: OneGame, seat: int, reference: BatchAgent, others: Mapping[int, BatchAgent], seed: int
) -> list[float]:
    """What the seat gained on the reference in each of TASKS, in points weighed by the score.

    `others` has the player in each other seat. They may draw at random, but must have no memory.
    """
    faced, taken = _moves_of(seat, [hand])
    if not len(faced):  # the seat sat out before its first turn
        return [0.0] * len(TASKS)
    known = list(dict.fromkeys([reference, *others.values()]))
    seating = np.full((len(faced), 4), REFERENCE)
    for other, player in others.items():
        seating[:, other] = known.index(player)
    codes, is_departure = compared(reference, faced, taken)
    first = np.zeros(len(faced), int)
    moves = Departures(faced, codes, first, first, seating, Memory(len(faced)))
    departures = moves.take(np.flatnonzero(is_departure))
    effort = _FAST_PLAYERS_EFFORT if all(player.traits.fast for player in known) else EFFORT
    weighed = Measurement(known, seating, seed, workers=1).gains(departures, effort)[:, 0]
    return [float(weighed[departures.tasks == task].sum()) for task in range(len(TASKS))]
