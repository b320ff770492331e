"""Reviews of all the games in a folder or a match, with each player's totals."""

from collections import defaultdict
from pathlib import Path

from ..._util.errors import StorageError
from ..._util.progress import warn
from ..files import games_at
from ..record import Record
from ..refusals import NO_DEALS
from .report import Json, graded_moves, tally


def records_in(path: Path) -> dict[str, Record]:
    """The games of a file or folder, by name. One that has no deals is named and left out."""
    games = games_at(path)
    played = {name: record for name, record in games.items() if record.points}
    if not played:
        raise StorageError(f"{path}: {NO_DEALS}")
    for name in sorted(games.keys() - played.keys()):
        warn(f"{name}: {NO_DEALS}; it is left out")
    return played


def is_one_game(path: Path, games: dict[str, Record]) -> bool:
    """Otherwise the report is one over several games, however many there are."""
    return list(games) == [path.name] and not path.is_dir()


def folder_report(games: dict[str, Json]) -> Json:
    """Players of the same name are taken to be one person."""
    moves: defaultdict[str, list[Json]] = defaultdict(list)
    for report in games.values():
        for player in report["players"]:
            moves[player["name"]] += graded_moves(report["deals"], player["seat"])
    players = [{"name": name, **tally(own)} for name, own in moves.items()]
    return {"version": 1, "games": games, "players": players}
