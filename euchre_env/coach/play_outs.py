"""How often things happened in the hands that were played out after one move."""

import functools
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .._util.arrays import Array
from .._util.intervals import share_estimate
from ..core.cards import NONE, SUIT_OF
from ..core.games import Games
from ..core.one_game import OneGame
from ..core.state import PLAYING, SIGNS
from ..game.notation import CODE_OF, TRUMPS

Event = Literal[
    "we net",  # at least `subject` points
    "we are euchred",
    "we march",
    "we euchre them",
    "they march alone",
    "partner marches alone",
    "we call later",  # the suit `subject`, in round two
    "we take the trick",
    "partner takes the trick",
    "partner trumps it",
    "they trump it",
    "card takes a trick",  # the card `subject`, now or later
]


@dataclass(frozen=True)
class Chance:
    """The share of the deals in which an event followed a move. "We" are the side to act."""

    move: str
    event: Event
    subject: str | int | None
    share: float
    ci95: float

    def exceeds(self, other: "Chance") -> bool:
        """By enough to show in whole percentages, and to be no accident of the sample."""
        return self.share - other.share > max(0.01, min(self.ci95, other.ci95) / 2)


@dataclass
class PlayOuts:
    start: OneGame
    move: str
    games: Games  # each believed deal, at its end

    def chance(self, event: Event, subject: str | int | None = None) -> Chance:
        happened = self._happened(event, subject).astype(float)
        return Chance(self.move, event, subject, *share_estimate(happened))

    def _happened(self, event: Event, subject: str | int | None) -> Array:
        games, seat = self.games, self.start.to_act
        tricks = games.tricks[:, seat & 1]
        we_called, they_called = (
            (games.maker != NONE) & (games.maker & 1 == side & 1) for side in (seat, seat + 1)
        )
        flags: Array
        match event:
            case "we net":
                flags = games.points * SIGNS[seat] >= subject
            case "we are euchred":
                flags = we_called & (tricks < 3)
            case "we march":
                flags = we_called & (tricks == 5)
            case "we euchre them":
                flags = they_called & (tricks >= 3)
            case "they march alone":
                flags = they_called & (games.alone == 1) & (tricks == 0)
            case "partner marches alone":
                flags = (games.maker == seat ^ 2) & (games.alone == 1) & (tricks == 5)
            case "we call later":
                is_later = games.passes >= 4
                flags = we_called & is_later & (games.field("trump") == TRUMPS.index(str(subject)))
            case _:
                flags = self._happened_in_tricks(event, subject)
        return flags

    def _happened_in_tricks(self, event: Event, subject: str | int | None) -> Array:
        seat, trump, now = self.start.to_act, self.start.trump, sum(self.start.tricks)
        takers, cards = self._winners
        is_ours, is_trumped = takers[:, now] & 1 == seat & 1, SUIT_OF[trump, cards[:, now]] == trump
        flags: Array
        match event:
            case "we take the trick":
                flags = is_ours
            case "partner takes the trick":
                flags = takers[:, now] == seat ^ 2
            case "partner trumps it":
                flags = is_trumped & (takers[:, now] == seat ^ 2)
            case "they trump it":
                flags = is_trumped & ~is_ours
            case _:
                flags = np.asarray((cards == CODE_OF[str(subject)]).any(1))
        return flags

    @functools.cached_property
    def _winners(self) -> tuple[Array, Array]:
        """`[deal, trick]`: the seat and the card that took it. Only once the contract is known."""
        games, size = self.games, 4 - self.start.sitting_out.bit_count()
        first = int((games.turns[0] >> 2 == PLAYING).argmax())
        seats, cards = (
            by_move[:, first : first + 5 * size].reshape(-1, 5, size)
            for by_move in (games.turns & 3, games.history)
        )
        # Whoever takes a trick leads the next.
        takers = np.column_stack([seats[:, 1:, 0], games.field("leader")])
        return takers, cards[seats == takers[..., None]].reshape(-1, 5)
