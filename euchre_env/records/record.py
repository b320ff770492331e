"""Read an EGN file, and score it."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from .._util.arguments import checked, checked_index, converted
from .._util.errors import EuchreError, StorageError
from .._util.seeds import as_seed
from ..core.cards import NONE
from ..core.one_game import OneGame
from ..core.state import HAND_OVER
from ..game import Game, Hand, Rules, View
from ..game.game import game_at
from ..game.notation import SEAT_NAMES
from ..game.position import state_of
from .deal import Deal, Problem, holds_all_seen_by
from .egn import schema
from .egn.mistakes import json_of, shaped
from .egn.packed import unpack
from .egn.reading import DealReader
from .egn.ruleset import HouseRules, house_rules_of
from .egn.writing import hands_of, record_text
from .refusals import MOST_RECORD_BYTES, NO_DEALS, not_a_record, refuse_other_files, text_of


class Contents(NamedTuple):
    file: schema.File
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
        return max(self.final_score) >= self.rules.target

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
        if state.shown[2] == NONE:  # a record does not hold a kitty that nobody took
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


def _add_deal(
    record: Record, written: Any, house_rules: HouseRules, unknown_keys: set[str]
) -> None:
    file, fixed_deals, deals = contents_of(record)
    number, table = len(deals), OneGame.blank(record.rules)
    if not fixed_deals and not record.finished:
        table.set_score(record.final_score)
    try:
        if isinstance(packed := written, str):
            written, has_lines = unpack(packed, number)
            if has_lines:
                record.notes.append(f"deal {number + 1}: packed alternative lines are left out")
        file.deals[number] = shaped(schema.Deal, written, unknown_keys)
        deal = DealReader(file.deals[number], number, table, house_rules).deal()
    except StorageError as error:
        deal = Deal(problems=[Problem(number, "unreadable", str(error))])
    if record.finished:
        deal.problems.append(Problem(number, "illegal", "dealt after the game was won"))
        deal.is_sound = False
    if deals and not fixed_deals:
        deal.knows_score = deals[-1].knows_score and deals[-1].points is not None
    # The points of a hand that was saved in mid-play may be certain, but they are not yet won.
    is_last = number == len(file.deals) - 1
    stops_early = any(problem.kind == "incomplete" for problem in deal.problems)
    if is_last and stops_early and file.metadata.final_score == record.final_score:
        deal.points = None
    deals.append(deal)
    for side, points in enumerate(deal.points or ()):
        record.final_score[side] += points


@checked
def read_record(path: str | PathLike[str]) -> Record:
    """Faults within a deal become `problems`. A file that cannot be read raises `ValueError`."""
    try:
        with Path(path).open("rb") as file:
            return _record_of(file.read(MOST_RECORD_BYTES + 1))
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    except EuchreError as error:
        raise StorageError(f"{path}: {error}") from None


def check_has_deals(record: Record, name: object = None) -> Record:
    if not record.points:
        raise StorageError(f"{name}: {NO_DEALS}" if name else NO_DEALS)
    return record


def parse_record(content: bytes) -> Record:
    """A game to review."""
    return check_has_deals(_record_of(content))


def _record_of(content: bytes) -> Record:
    refuse_other_files(content)
    data, unknown_keys = json_of(text_of(content)), set[str]()
    if data.get("fileType") != schema.FILE_TYPE:
        raise not_a_record()
    file = shaped(schema.File, data, unknown_keys)
    if file.version.partition(".")[0] != "1":
        raise StorageError(f"it has EGN version {file.version:.20}, and only 1.x can be read")
    metadata = file.metadata
    house_rules = house_rules_of(metadata)
    rules, fixed_deals, notes = house_rules.rules, house_rules.fixed_deals, house_rules.notes
    names = [player if isinstance(player, str) else player.name for player in metadata.players]
    if len(names) > 4:
        raise StorageError(f"it lists {len(names)} players, and only four are played here")
    names = [name[:64] or f"Seat {seat}" for seat, name in enumerate([*names, "", "", "", ""][:4])]
    score = metadata.initial_score
    if min(score) < 0 and not fixed_deals:
        raise StorageError(f"its starting score, {score[0]} to {score[1]}, is below zero")
    record = Record(names, rules, score, list(score), notes, Contents(file, fixed_deals, []))
    for written in list(file.deals):
        _add_deal(record, written, house_rules, unknown_keys)
    if metadata.final_score not in (None, record.final_score):
        notes.append(
            f"finalScore is {metadata.final_score}, but the deals give {record.final_score}"
        )
    if unknown_keys:
        notes.append(f"unknown keys are ignored: {', '.join(sorted(unknown_keys)):.200}")
    return record


def as_record(record: Record | Game | str | PathLike[str]) -> Record:
    if isinstance(record, Game):
        return parse_record(record_text(hands_of(record), SEAT_NAMES).encode())
    return record if isinstance(record, Record) else read_record(converted("record", Path, record))
