"""Records from files and folders, and as arrays. A file's format is told from its content."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import SkipValidation

from .._util.arguments import Flag, checked, converted
from .._util.arrays import Array
from .._util.errors import ConfigError, EuchreError, StorageError, unknown
from .._util.files import user_path
from .._util.progress import progress_bar, warn
from ..game import Game
from ..game.notation import ACTION_TEXT, SEAT_NAMES
from ..game.position import state_of
from ..game.rules import encoding_for
from .deal import Deal
from .formats import egn, emn, ptn
from .formats import egn_binary as binary
from .formats.egn import hands_of, json_of, record_text
from .record import (
    MOST_RECORD_BYTES,
    SUFFIXES,
    Record,
    check_has_deals,
    contents_of,
    refuse_other_files,
    text_of,
)
from .scoring import record_of
from .written import WrittenGame

MOST_DEALS_IN_A_FILE = 10_000
_FILES_READ_AT_ONCE = 100  # more take long enough to show progress


def _written_games(content: bytes) -> Iterator[WrittenGame]:
    refuse_other_files(content)
    if binary.is_binary(content):
        yield egn.written_game(binary.decoded(content))
    elif ptn.is_ptn(text := text_of(content)):
        yield from ptn.written_games(text)
    elif emn.is_match(data := json_of(text)):
        yield from emn.written_games(data)
    else:
        yield egn.written_game(data)


def written_games(content: bytes) -> list[WrittenGame]:
    games, deals = [], 0
    for game in _written_games(content):
        games.append(game)
        if (deals := deals + len(game.deals)) > MOST_DEALS_IN_A_FILE:
            raise StorageError(f"it holds more than {MOST_DEALS_IN_A_FILE:,} deals")
    return games


def parse_records(content: bytes) -> list[Record]:
    return list(map(record_of, written_games(content)))


def parse_record(content: bytes, game: int = 0) -> Record:
    """One of a file's games, to review."""
    return check_has_deals(record_of(written_games(content)[game]))


def games_in_file(path: Path) -> dict[str, Record]:
    """By name: the file's own, or `match.emn#1` and so on where it holds several."""
    try:
        with path.open("rb") as file:
            records = parse_records(file.read(MOST_RECORD_BYTES + 1))
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    except EuchreError as error:
        raise StorageError(f"{path}: {error}") from None
    if len(records) == 1:
        return {path.name: records[0]}
    return {f"{path.name}#{number}": record for number, record in enumerate(records, 1)}


def games_in_folder(folder: Path) -> dict[str, Record]:
    """A file that cannot be read is named and left out."""
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES)
    games: dict[str, Record] = {}
    with progress_bar("reading", len(paths), len(paths) > _FILES_READ_AT_ONCE) as show:
        for done, path in enumerate(paths, 1):
            try:
                games |= games_in_file(path)
            except StorageError as error:
                warn(f"{error}; it is left out")
            show(done, f"{done:,} of {len(paths):,} files")
    if not games:
        raise StorageError(f"{folder} holds no record ({', '.join(SUFFIXES)}) that can be read")
    return games


def games_at(path: Path) -> dict[str, Record]:
    return games_in_folder(path) if path.is_dir() else games_in_file(path)


@checked
def read_records(path: str | PathLike[str]) -> list[Record]:
    """Every game of a file, such as a match, or of all the records in a folder."""
    return list(games_at(user_path(path)).values())


@checked
def read_record(path: str | PathLike[str]) -> Record:
    """Faults within a deal become `problems`. A file that cannot be read raises `ValueError`."""
    first, *others = games_in_file(user_path(path)).values()
    if others:
        raise StorageError(f"{path} holds {1 + len(others)} games; read them with read_records")
    return first


def as_records(source: Record | Game | str | PathLike[str]) -> list[Record]:
    if isinstance(source, Game):
        return parse_records(record_text(hands_of(source), SEAT_NAMES).encode())
    return (
        [source] if isinstance(source, Record) else read_records(converted("record", Path, source))
    )


RecordLike = Record | str | PathLike[str]


@checked
def to_arrays(
    records: SkipValidation[RecordLike | Iterable[RecordLike]],
    player: str | None = None,
    encoding: int | None = None,
    *,
    assumed: Flag = False,
) -> dict[str, Array]:
    """A row for each real choice in the legal deals, by everyone or by the player of that name.

    A row holds only what the record gives. `assumed=True` adds the rows that rest on a guess,
    such as a stand-in for an unknown discard, and the column `assumed` marks them.
    """
    is_many = isinstance(records, Iterable) and not isinstance(records, str)
    sources: Iterable[RecordLike] = records if is_many else [records]  # type: ignore[assignment, list-item]
    read = [record for source in sources for record in as_records(source)]
    names = dict.fromkeys(name for record in read for name in record.players)
    if read and player not in (None, *names):
        raise ConfigError(f"{unknown('player', player, names):.300}")
    chosen, rows = encoding_for([record.rules for record in read], encoding), []
    for index, record in enumerate(read):
        for number, deal in enumerate(contents_of(record).deals):
            seats = [seat for seat in range(4) if player in (None, record.players[seat])]
            for row in _rows_of(deal, seats, chosen.version, assumed):
                rows.append(row | {"record": index, "deal": number})
    columns = {
        "observation": (np.float32, (chosen.size,)),
        "action_mask": (np.int8, (chosen.actions,)),
        "action": (np.int64, ()),
        "points": (np.float32, ()),
        "seat": (np.int8, ()),
        "record": (np.int64, ()),
        "deal": (np.int64, ()),
        "assumed": (np.bool_, ()),
    }
    return {
        name: np.array([row[name] for row in rows], dtype).reshape(-1, *shape)
        for name, (dtype, shape) in columns.items()
    }


def _rows_of(
    deal: Deal, seats: list[int], encoding: int, assumed: bool
) -> Iterator[dict[str, Any]]:
    known = dict(deal.decisions()) if deal.knows_score else {}  # an observation holds the score
    points = deal.points or (np.nan, np.nan)
    for move, view in deal.decisions_with_assumed() if assumed else known.items():
        seat, phase = state_of(view).to_act, state_of(view).phase
        if seat in seats:
            side = seat & 1
            yield {
                **view.observation(encoding),
                "action": view.action_from_text(ACTION_TEXT[phase][deal.codes[move]], encoding),
                "points": points[side] - points[1 - side],
                "seat": seat,
                "assumed": move not in known,
            }
