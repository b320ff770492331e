"""One deal of a record, as far as it is known."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from ..core.cards import HIDDEN, NONE
from ..core.one_game import OneGame
from ..core.state import DISCARDING, HAND_OVER, PLAYING
from ..game import View
from ..game.notation import parse_seat
from .checking.piles import Piles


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


def holds_all_seen_by(game: OneGame, seat: int) -> bool:
    """Whether a position of a record holds every card that this seat has seen so far."""
    seen = game.shown[:]
    if seat == game.taker:
        seen.append(game.discard)
    if seat in (game.maker, game.maker ^ 2):
        seen.append(game.gift)
    if seat == game.maker:
        seen.append(game.gift_discard)
    took_kitty = seat == game.under and NONE not in game.shown
    if took_kitty and NONE in game.kitty:
        return False
    return game.dealt[seat].bit_count() == 5 and HIDDEN not in seen


@dataclass
class Deal:
    start: OneGame | None = None  # before the bidding, with the cards that are known
    codes: list[int] = field(default_factory=list)  # HIDDEN for a card that is not known
    kept: list[int] = field(default_factory=list)  # by seat: surely held after all exchanges
    points: list[int] | None = None  # for N-S and E-W
    problems: list[Problem] = field(default_factory=list)
    is_sound: bool = False  # legal as far as it goes, and its upcard known
    knows_upcard: bool = True  # if not, `start` holds an arbitrary one
    knows_score: bool = True  # not so after a deal that could not be scored
    is_certain: bool = True  # the record fits no other series of moves
    doubted: set[int] = field(default_factory=set)  # the moves that differ in such a series
    with_stand_in: "Deal | None" = field(default=None, repr=False)  # for an unknown discard
    piles: Piles | None = field(default=None, repr=False)  # where the unknown cards may be

    @property
    def stops_early(self) -> bool:
        return any(problem.kind == "incomplete" for problem in self.problems)

    def positions(self) -> Iterator[OneGame]:
        """Before each move, and after the last. A hand holds only cards that were surely in it."""
        if self.start is None:
            return
        game = self.start.copy()
        yield game.copy()
        for code in self.codes:
            phase, seat, hands = game.phase, game.to_act, game.hands[:]
            game.apply_recorded(code)
            if code == HIDDEN:
                game.assume_hand(seat, game.hands[seat] & self.kept[seat])
            if game.phase == DISCARDING and game.gift == NONE and not self.knows_upcard:
                game.assume_hand(game.taker, hands[game.taker])
            if game.phase == PLAYING and phase != PLAYING:
                for holder, cards in enumerate(self.kept):
                    game.assume_hand(holder, cards)
            yield game.copy()

    def decisions(self) -> Iterator[tuple[int, View]]:
        """Each real choice that the record gives in full: its place in `codes`, and the view."""
        for move, view in self._choices(self.positions()):
            if move not in self.doubted:
                yield move, view

    def decisions_with_assumed(self) -> Iterator[tuple[int, View]]:
        """`decisions`, and those that rest on a stand-in discard or on a doubted move."""
        return self._choices((self.with_stand_in or self).positions())

    def _choices(self, positions: Iterator[OneGame]) -> Iterator[tuple[int, View]]:
        if not self.is_sound:
            return
        for move, (code, game) in enumerate(zip(self.codes, positions, strict=False)):
            is_known = code != HIDDEN and holds_all_seen_by(game, game.to_act)
            if is_known and game.legal.bit_count() > 1:
                yield move, View(game, game.to_act)


def endings_seen(deals: list[Deal], seat_name: str) -> Iterator[View]:
    """How those deals ended whose record gives all that this seat saw, or a stand-in discard."""
    seat = parse_seat(seat_name)
    for deal in deals:
        if deal.is_sound:
            *_, last = (deal.with_stand_in or deal).positions()
            if last.phase == HAND_OVER and holds_all_seen_by(last, seat):
                yield View(last, seat)
