"""Reviews of all the records in a folder, with each player's totals."""

from collections import defaultdict
from pathlib import Path

from ..._util.errors import StorageError
from ..._util.progress import warn
from ..record import Record, check_has_deals, read_record
from .report import Json, graded_moves, tally

MOST_RECORDS = 10_000


def records_in(folder: Path) -> dict[str, Record]:
    """By file name. One that cannot be read is named and left out."""
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".egn")
    if len(paths) > MOST_RECORDS:
        raise StorageError(f"{folder} holds more than {MOST_RECORDS:,} records")
    records = {}
    for path in paths:
        try:
            records[path.name] = check_has_deals(read_record(path), path)
        except StorageError as error:
            warn(f"{error}; it is left out")
    if not records:
        raise StorageError(f"{folder} holds no .egn file that can be read")
    return records


def folder_report(games: dict[str, Json]) -> Json:
    """Players of the same name are taken to be one person."""
    moves: defaultdict[str, list[Json]] = defaultdict(list)
    for report in games.values():
        for player in report["players"]:
            moves[player["name"]] += graded_moves(report["deals"], player["seat"])
    players = [{"name": name, **tally(own)} for name, own in moves.items()]
    return {"version": 1, "games": games, "players": players}
