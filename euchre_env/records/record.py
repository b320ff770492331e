"""A game that was read from a file of any format, checked and scored."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._util.arguments import checked_index
from .._util.errors import StorageError
from .._util.seeds import as_seed
from ..core.cards import NONE
from ..core.state import HAND_OVER
from ..game import Game, Hand, Rules, View
from ..game.game import game_at
from ..game.notation import SEAT_NAMES
from ..game.position import state_of
from .deal import Deal, Problem, holds_all_seen_by
from .refusals import NO_DEALS


class Contents(NamedTuple):
    file: Any  # as its format's reader has it, for an annotated copy
    fixed_deals: int  # the game's length, where it has no target
    deals: list[Deal]


@dataclass
class Record:
    """Seats 0 to 3 of the file are N, E, S and W. Scores and points are `[NS, EW]`."""

    players: list[str]
    rules: Rules
    initial_score: list[int]
    final_score: list[int]
    notes: list[str]  # about the file as a whole
    _contents: Contents = field(repr=False)
    _knows_initial_score: bool = field(default=True, repr=False)

    @property
    def points(self) -> list[list[int] | None]:
        """Per deal; None for one that cannot be scored."""
        return [deal.points for deal in self._contents.deals]

    @property
    def problems(self) -> list[Problem]:
        return [problem for deal in self._contents.deals for problem in deal.problems]

    @property
    def finished(self) -> bool:
        if self._contents.fixed_deals:
            return sum(any(points or ()) for points in self.points) >= self._contents.fixed_deals
        return self._knows_initial_score and max(self.final_score) >= self.rules.target

    def __repr__(self) -> str:
        from .display import record_summary

        return record_summary(self)

    def _repr_html_(self) -> str:
        from .display import record_html

        return record_html(self)

    def position(self, deal: int, move: int) -> View:
        """What the seat that made that move of that deal had seen. Both count from 0."""
        found = self._contents.deals[deal := checked_index("deal", deal, len(self.points))]
        if not found.is_sound:
            raise StorageError(str(next(iter(found.problems), f"deal {deal + 1} has no upcard")))
        game = list(found.positions())[move := checked_index("move", move, len(found.codes))]
        if move in found.doubted or not holds_all_seen_by(game, game.to_act):
            raise StorageError(
                f"the record does not give all that {SEAT_NAMES[game.to_act]} had seen at that move"
            )
        return View(game, game.to_act)

    def to_game(self, seed: int | None = None) -> Game:
        """The game where the record stops. It must be legal, with every hand known."""
        deals = self._contents.deals
        hands = [
            _whole_hand(deal, number, is_last=number == len(deals))
            for number, deal in enumerate(deals, 1)
        ]
        if not hands or self._contents.fixed_deals:
            raise StorageError("a game needs a target score and at least one deal")
        state = state_of(hands[-1]).copy()
        state.seed(as_seed(seed))
        if NONE in state.kitty:  # most records do not hold a kitty that nobody took
            state.stack_kitty()
        if state.phase != HAND_OVER:
            hands.pop()
        elif not self.finished:
            state.next_hand()
        return game_at(state, hands, Game)


def _whole_hand(deal: Deal, number: int, is_last: bool) -> Hand:
    if deal.problems and not deal.is_sound:
        raise StorageError(str(deal.problems[0]))
    if not deal.knows_upcard:
        raise StorageError(f"deal {number} has no upcard")
    *_, game = deal.positions()
    if game.phase != HAND_OVER and not is_last:
        raise StorageError(str(deal.problems[0]))
    if not all(holds_all_seen_by(game, seat) for seat in range(4)):
        raise StorageError(f"deal {number} does not give every hand, discard and exchange")
    if not deal.is_certain:
        raise StorageError(f"deal {number} leaves open whether or how cards were exchanged")
    return Hand(game)


def contents_of(record: Record) -> Contents:
    """For the rest of the package. It is not public."""
    return record._contents  # noqa: SLF001


def check_has_deals(record: Record) -> Record:
    if not record.points:
        raise StorageError(NO_DEALS)
    return record
