"""One deal of a record, as far as it is known."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ..core import engine
from ..core.cards import DISCARD
from ..core.state import States
from ..states import copy_of
from ..view import View


@dataclass(frozen=True)
class Problem:
    deal: int  # its place in the file, from 0
    kind: Literal["incomplete", "illegal", "unsupported", "unreadable"]
    reason: str
    trick: int | None = None  # from 1
    card: str | None = None

    def __str__(self) -> str:
        trick = f", trick {self.trick}" if self.trick else ""
        return f"deal {self.deal + 1}{trick}: {self.reason}"


@dataclass
class Deal:
    start: States | None = None  # before the bidding, with the cards that are known
    codes: list[int] = field(default_factory=list)
    points: list[int] | None = None  # for N-S and E-W
    problems: list[Problem] = field(default_factory=list)
    is_sound: bool = False  # legal as far as it goes, and its upcard known
    assumed_by: int | None = None  # the seat that has been given a stand-in for its discard

    def positions(self) -> Iterator[States]:
        """Before each move, and after the last."""
        if self.start is not None:
            states = copy_of(self.start)
            yield copy_of(states)
            for code in self.codes:
                engine.apply(states[0], code)
                yield copy_of(states)

    def decisions(self) -> Iterator[tuple[int, View]]:
        """Each real choice by a seat whose hand is known: its place in `codes`, and the view."""
        moves = zip(self.codes, self.positions(), strict=False) if self.is_sound else ()
        for move, (code, states) in enumerate(moves):
            seat = int(states["to_act"][0])
            is_known = int(states["dealt"][0, seat]).bit_count() == 5
            is_made_up = code >= DISCARD and seat == self.assumed_by
            if is_known and not is_made_up and not engine.is_forced(states[0]):
                yield move, View._of(states, seat)
