"""One deal of a record, as far as it is known."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ..core.cards import HIDDEN
from ..core.one_game import OneGame
from ..core.state import DISCARDING
from ..game import View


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
    start: OneGame | None = None  # before the bidding, with the cards that are known
    codes: list[int] = field(default_factory=list)
    points: list[int] | None = None  # for N-S and E-W
    problems: list[Problem] = field(default_factory=list)
    is_sound: bool = False  # legal as far as it goes, and its upcard known
    assumed_by: int | None = None  # the seat that has been given a stand-in for its discard
    guessed_move: int | None = None  # that discard's place in `codes`
    knows_upcard: bool = True
    made_up: int = 0  # the cards that stand in for ones which the record does not name

    def positions(self) -> Iterator[OneGame]:
        """Before each move, and after the last."""
        if self.start is not None:
            yield (game := self.start.copy()).copy()
            for code in self.codes:
                game.apply(code)
                yield game.copy()

    def decisions(self) -> Iterator[tuple[int, View]]:
        """Each real choice by a seat whose hand is known: its place in `codes`, and the view."""
        moves = zip(range(len(self.codes) * self.is_sound), self.positions(), strict=False)
        for move, game in moves:
            is_known = game.dealt[game.to_act].bit_count() == 5
            is_made_up = game.phase == DISCARDING and game.to_act == self.assumed_by
            # Those who saw a card that the record leaves out knew more than any view can hold.
            is_known &= game.gift != HIDDEN or bool((game.to_act ^ game.maker) & 1)
            is_known &= game.hands[game.to_act].bit_count() == game.hand_size(game.to_act)
            if (
                is_known
                and not is_made_up
                and self.codes[move] != HIDDEN
                and game.legal.bit_count() != 1
            ):
                yield move, View(game, game.to_act)
