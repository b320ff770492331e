"""The moves in which an agent departs from a reference, by the stage of the hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._util.arrays import Array
from ..core.cards import ALONE, CALL, NONE
from ..core.games import Games
from ..core.state import DEFENDING, DISCARDING, GIVING, PLAYING, ROUND_TWO
from ..play.agent import BatchAgent
from ..play.seats import Memory
from ..play.tables import Tables
from ..search.rollouts import POLICY, ActionValues, RolloutPolicy, action_values
from ..search.twins import Effort, Twins
from .workers import Check

# The fifth trick leaves no choice.
STAGES = ("round one", "round two", "going alone", "discard", *(f"trick {n}" for n in (1, 2, 3, 4)))
ROLES = ("bidder", "maker", "partner", "defender")
TASKS = ("calling", "play")
SOUTH, OTHER_SEATS = 2, [0, 1, 3]
REFERENCE = POLICY  # its number among the known players: it plays on after a departure


def stages_of(positions: Games, taken: Array, usual: Array) -> Array:
    """Give each departure's place in STAGES.

    Going under counts with round one, a lone defence as going alone, and a gift with the discard.
    """
    phase, lower = positions.phase, np.minimum(taken, usual)
    names_same_suit = (lower >= CALL) & (lower < ALONE) & (abs(taken - usual) == ALONE - CALL)
    cases = {
        "going alone": names_same_suit | (phase == DEFENDING),
        "round two": phase == ROUND_TWO,
        "discard": np.isin(phase, (DISCARDING, GIVING)),
        "trick 1": phase == PLAYING,
    }
    stages: Array = np.select(list(cases.values()), list(map(STAGES.index, cases)), default=0)
    stages += positions.tricks.sum(1)
    return stages


def roles_of(positions: Games) -> Array:
    """Give the place in ROLES of each seat to act. Until trump is made, everyone is a bidder."""
    maker, seat = positions.maker, positions.to_act
    cases = {"bidder": maker == NONE, "maker": maker == seat, "partner": maker == seat ^ 2}
    return np.select(list(cases.values()), list(map(ROLES.index, cases)), ROLES.index("defender"))


@dataclass
class Departures:
    """Departures, a row for each. A move made when the points are already certain is left out."""

    positions: Games
    codes: Array  # [0] is the reference's choice, and [1] the agent's
    games: Array  # the number of each one's game
    hands: Array  # and of its hand in that game, from 0
    seating: Array  # [departure, seat], with the reference in the measured seat
    memory: Memory  # the other seats', when the hand was dealt

    def __len__(self) -> int:
        return len(self.games)

    @property
    def tasks(self) -> Array:
        """Each one's place in TASKS."""
        return np.where(self.positions.phase < DISCARDING, 0, 1)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            Games(np.concatenate([part.positions.data for part in parts])),
            np.concatenate([part.codes for part in parts], axis=1),
            np.concatenate([part.games for part in parts]),
            np.concatenate([part.hands for part in parts]),
            np.concatenate([part.seating for part in parts]),
            Memory.joined([part.memory for part in parts]),
        )

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            positions=self.positions.take(rows),
            codes=self.codes[:, rows],
            games=self.games[rows],
            hands=self.hands[rows],
            seating=self.seating[rows],
            memory=self.memory.branched(rows),
        )

    def values(
        self,
        known: Sequence[BatchAgent],
        codes: Array,
        effort: Effort,
        random: np.random.Generator,
        with_truth: bool = True,
    ) -> ActionValues:
        """Value `codes` on twins of the true deals, with the reference playing on."""
        reference, *others = map(RolloutPolicy, known)
        is_hidden = np.arange(4) != self.positions.to_act[:, None]
        memory = self.memory if any(player.traits.remembers for player in known) else None
        twins = Twins(others, self.seating, is_hidden, effort.candidates, memory, with_truth)
        return action_values(self.positions, twins, reference, effort.twins, random, codes=codes)


def compared(reference: BatchAgent, faced: Games, taken: Array) -> tuple[Array, Array]:
    """Give the reference's codes above those taken, and True for each move that departs."""
    codes = np.array([RolloutPolicy(reference).codes_at(faced, faced.rows), taken])
    return codes, (codes[0] != codes[1]) & ~faced.copy().score_settled(faced.rows)


def play_games(
    agent: BatchAgent, known: Sequence[BatchAgent], games: Games, seating: Array, check: Check
) -> tuple[Departures, Array]:
    """Play whole games with the agent as South, for its departures and each game's hands."""
    seated = seating.copy()
    seated[:, SOUTH] = len(known)
    hands_dealt, noted = np.ones(len(games), int), []
    memories, latest_memory = [Memory(len(games))], games.rows.copy()
    others_remember = any(player.traits.remembers for player in known)

    def note(rows: Array, codes: Array) -> None:
        check()
        is_own = games.to_act[rows] == SOUTH
        rows = rows[is_own]
        noted.append(
            (games.data[rows], codes[is_own], rows, hands_dealt[rows], latest_memory[rows])
        )

    def deal_again(rows: Array) -> Array:
        rows = games.deal_next_hands(rows)
        hands_dealt[rows] += 1
        if others_remember:
            latest_memory[rows] = latest_memory.max() + 1 + np.arange(len(rows))
            memories.append(tables.memory.branched(rows, OTHER_SEATS))
        return rows

    with Tables(games, [*known, agent], seated) as tables:
        tables.play(before_moves=note, after_hands=deal_again)
    records, taken, rows, hands, memory_rows = map(np.concatenate, zip(*noted, strict=True))
    faced = Games(records)
    codes, kept = compared(known[REFERENCE], faced, taken)
    memory = Memory.joined(memories).branched(memory_rows[kept])
    rows = rows[kept]
    found = Departures(
        faced.take(kept), codes[:, kept], rows, hands[kept] - 1, seating[rows], memory
    )
    return found, hands_dealt
