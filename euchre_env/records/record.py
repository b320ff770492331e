"""Read an EGN file, and score it."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..core import engine
from ..core.state import HAND_OVER, States
from ..errors import EuchreError, StorageError
from ..game import Game, Hand
from ..rules import Rules
from ..states import as_seed, blank_games, copy_of
from . import egn
from .checking import read_deal
from .deal import Deal, Problem
from .house_rules import house_rules_of
from .packed import unpack

MOST_RECORD_BYTES = 4 * 2**20


@dataclass
class Record:
    """Seats 0 to 3 of the file are N, E, S and W. Scores and points are `[NS, EW]`."""

    players: list[str]
    rules: Rules
    initial_score: list[int]
    final_score: list[int]
    notes: list[str]  # about the file as a whole
    _file: egn.File = field(repr=False)
    _fixed_deals: int = field(repr=False)
    _deals: list[Deal] = field(default_factory=list, repr=False)

    @property
    def points(self) -> list[list[int] | None]:
        """Per deal; None for one that cannot be scored."""
        return [deal.points for deal in self._deals]

    @property
    def problems(self) -> list[Problem]:
        return [problem for deal in self._deals for problem in deal.problems]

    @property
    def finished(self) -> bool:
        if self._fixed_deals:
            return sum(any(points or ()) for points in self.points) >= self._fixed_deals
        return max(self.final_score) >= self.rules.target

    def to_game(self, seed: int | None = None) -> Game:
        """The game where the record stops. It must be legal, with every hand known."""
        hands = []
        for number, deal in enumerate(self._deals, 1):
            if not deal.is_sound or (deal.points is None and number < len(self._deals)):
                raise StorageError(str(next(iter(deal.problems), f"deal {number} has no upcard")))
            hands.append(Hand(list(deal.positions())[-1]))
            if deal.assumed_by is not None or set(map(len, hands[-1].dealt.values())) != {5}:
                raise StorageError(f"deal {number} does not give every hand and the discard")
        if not hands or self._fixed_deals:
            raise StorageError("a game needs a target score and at least one deal")
        states = copy_of(hands[-1]._states)
        engine.seed_streams(states[0], as_seed(seed))
        if states["phase"][0] != HAND_OVER:
            hands.pop()
        elif not self.finished:
            engine.next_hand(states[0])
        return Game._of(states, tuple(hands))

    def _table(self) -> States:
        """The rules and the score for the next deal."""
        table = blank_games(self.rules)
        if not self._fixed_deals and not self.finished:
            table["score"] = self.final_score
        return table

    def _add(self, written: Any, unknown_keys: set[str]) -> None:
        number = len(self._deals)
        try:
            if isinstance(packed := written, str):
                written, has_lines = unpack(packed, number)
                if has_lines:
                    self.notes.append(f"deal {number + 1}: packed alternative lines are left out")
            self._file.deals[number] = egn.Deal.model_validate(written, context=unknown_keys)
            deal = read_deal(self._file.deals[number], number, self._table())
        except (ValidationError, StorageError) as error:
            reason = egn.explain(error) if isinstance(error, ValidationError) else str(error)
            deal = Deal(problems=[Problem(number, "unreadable", reason)])
        if self.finished:
            deal.problems.append(Problem(number, "illegal", "dealt after the game was won"))
            deal.is_sound = False
        self._deals.append(deal)
        for side, points in enumerate(deal.points or ()):
            self.final_score[side] += points


def read_record(path: str | PathLike[str]) -> Record:
    """Faults within a deal become `problems`. A file that cannot be read raises `ValueError`."""
    try:
        with Path(path).open("rb") as file:
            return parse_record(file.read(MOST_RECORD_BYTES + 1))
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    except EuchreError as error:
        raise StorageError(f"{path}: {error}") from None


def parse_record(content: bytes) -> Record:
    if len(content) > MOST_RECORD_BYTES:
        raise StorageError("it is over the limit of 4 MiB for a record")
    unknown_keys: set[str] = set()
    try:
        file = egn.File.model_validate_json(content.decode("utf-8-sig"), context=unknown_keys)
    except UnicodeDecodeError:
        raise StorageError("it is not UTF-8 text; save it as UTF-8") from None
    except ValidationError as error:
        raise StorageError(f"it is not an EGN file: {egn.explain(error)}") from None
    if file.version.partition(".")[0] != "1":
        raise StorageError(f"it has EGN version {file.version:.20}, and only 1.x can be read")
    metadata = file.metadata
    rules, fixed_deals, notes = house_rules_of(metadata)
    names = [player if isinstance(player, str) else player.name for player in metadata.players]
    if len(names) > 4:
        raise StorageError(f"it lists {len(names)} players, and only four are played here")
    names = [name[:64] or f"Seat {seat}" for seat, name in enumerate([*names, "", "", "", ""][:4])]
    score = metadata.initial_score
    if min(score) < 0 and not fixed_deals:
        raise StorageError(f"its initialScore, {score}, is below zero")
    record = Record(names, rules, score, list(score), notes, file, fixed_deals)
    for written in list(file.deals):
        record._add(written, unknown_keys)
    if metadata.final_score not in (None, record.final_score):
        notes.append(
            f"finalScore is {metadata.final_score}, but the deals give {record.final_score}"
        )
    if unknown_keys:
        notes.append(f"unknown keys are ignored: {', '.join(sorted(unknown_keys)):.200}")
    return record
