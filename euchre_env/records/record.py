"""A game that was read from a file of any format, checked and scored."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table

from .._util.arguments import checked_index
from .._util.errors import StorageError
from .._util.progress import printable
from .._util.seeds import as_seed
from ..core.cards import NONE
from ..core.state import HAND_OVER
from ..game import Game, Hand, Rules, View
from ..game.drawing import CARD_STYLES, SEAT_NAME, contract, position_html
from ..game.game import game_at
from ..game.notation import SEAT_NAMES
from ..game.position import state_of
from ..report.render import as_text, notebook_cell, paragraph, table_html
from .deal import Deal, Problem, holds_all_seen_by

MOST_RECORD_BYTES = 4 * 2**20
TOO_LARGE = "it is over 4 MB, which is too large to be the record of a game"
NO_DEALS = "it holds no deals, so there is nothing to review"
SUFFIXES = (".egn", ".egnb", ".emn", ".ptn")
_ADVICE = f"A record is a file that ends in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}"

# What people pick by mistake, known by its first bytes.
_OTHER_FILES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP": "a picture",
    rb".{4}ftyp(hei|mif|avif)": "a picture",
    rb".{4}ftyp|RIFF|ID3|OggS|\x1aE\xdf\xa3": "a video or a sound recording",
    rb"%PDF": "a PDF document",
    rb"PK\x03\x04.*\[Content_Types\]|\xd0\xcf\x11\xe0|\{\\rtf": "an office document",
    rb"PK\x03\x04|\x1f\x8b|7z\xbc\xaf|Rar!": "an archive (unpack it first)",
    rb"(?i)\s*<(!doctype html|html)": "a web page",
}


def not_a_record(what_it_is: str | None = None) -> StorageError:
    instead = f"{what_it_is}, and " if what_it_is else ""
    return StorageError(f"it is {instead}not the record of a Euchre game. {_ADVICE}")


def refuse_other_files(content: bytes) -> None:
    if len(content) > MOST_RECORD_BYTES:
        raise StorageError(TOO_LARGE)
    if not content.removeprefix(b"\xef\xbb\xbf").strip():
        raise StorageError("it is empty")
    if b"\n\x15Euchre Match Notation" in content:  # as protobuf writes the file's type
        raise StorageError("it is a binary match (.emnb); convert it to .emn first")
    for signature, what_it_is in _OTHER_FILES.items():
        if re.match(signature, content[:4096], re.DOTALL):
            raise not_a_record(what_it_is)


def text_of(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))  # UTF-8, or the UTF-16 of PowerShell
    except UnicodeDecodeError:
        if not content.lstrip().startswith((b"{", b"[", b"%", b"\xff\xfe", b"\xfe\xff")):
            raise not_a_record() from None
        raise StorageError(
            "its letters are saved in a way that cannot be read here. "
            'Open it in a text editor, and save it again as "UTF-8"'
        ) from None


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
        pass

        return record_summary(self)

    def _repr_html_(self) -> str:
        pass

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


_MOST_DRAWN = 50


def sides_text(players: list[str]) -> str:
    north, east, south, west = map(printable, players)
    return f"N-S: {north} and {south}. E-W: {east} and {west}."


def ending_text(is_finished: bool, score: list[int]) -> str:
    ending = "Final score" if is_finished else "The game is unfinished at"
    return f"{ending}: N-S {score[0]}, E-W {score[1]}"


def _last_position(deal: Deal) -> Hand | None:
    positions = list(deal.positions())
    return Hand(positions[-1]) if positions else None


def _deals_table(record: Record) -> Table:
    table = Table("deal", "dealer", "contract", "N-S", "E-W", box=box.SIMPLE)
    score = record.initial_score
    for number, deal in enumerate(contents_of(record).deals, 1):
        hand, standing = _last_position(deal), ["", ""]
        if deal.points:
            score = [before + gain for before, gain in zip(score, deal.points, strict=True)]
            standing = list(map(str, score))
        played = [SEAT_NAME[hand.dealer], contract(hand)] if hand else ["", "unread"]
        table.add_row(str(number), *played, *standing)
    return table


def _heading(record: Record) -> str:
    return f"{sides_text(record.players)} Rules: {record.rules}."


def _remarks(record: Record) -> list[str]:
    notes = [f"Note: {note}" for note in record.notes]
    problems = [f"{problem.kind}: {problem}" for problem in record.problems]
    return [*map(printable, notes + problems), ending_text(record.finished, record.final_score)]


def record_summary(record: Record) -> str:
    def show(console: Console) -> None:
        console.print(_heading(record))
        console.print(_deals_table(record))
        console.print("\n".join(_remarks(record)))

    return as_text(show)


def _as_cards(record: Record) -> str:
    """The deals that are legal, and whose hands are all known."""
    drawn = []
    for number, deal in enumerate(contents_of(record).deals[:_MOST_DRAWN], 1):
        if deal.is_sound:
            *_, game = deal.positions()
            if all(holds_all_seen_by(game, seat) for seat in range(4)):
                drawn.append(position_html(Hand(game), f"Deal {number}"))
    if not drawn:
        return ""
    grid = f'<div class="euchre-grid">{"".join(drawn)}</div>'
    return f"{CARD_STYLES}<details><summary>The cards</summary>{grid}</details>"


def record_html(record: Record) -> str:
    return notebook_cell(
        paragraph(_heading(record)),
        table_html(_deals_table(record)),
        *map(paragraph, _remarks(record)),
        _as_cards(record),
    )
