"""The list of a person's games, each told from their own side."""

import sqlite3
from collections.abc import Callable

from ..game.notation import SEATS
from .database import Database
from .scenes import Json
from .table_game import FIRST_SEAT

_LISTED_GAMES = 200
_GAMES = """
SELECT games.*, person, seat, status,
    (SELECT count(points) FROM hands WHERE game = id) AS finished_hands
FROM games LEFT JOIN seats ON game = id AND person = :person
WHERE (seat IS NOT NULL OR owner = :person) AND (kind = 'practice') = :practice
ORDER BY games.rowid DESC LIMIT :limit OFFSET :skip
"""
_COMPANY = """
SELECT seat, coalesce(name, CASE WHEN id = 'host' THEN 'Host' ELSE 'Friend' END), status
FROM seats JOIN people ON id = person WHERE game = ? ORDER BY seats.rowid
"""
_CREDITED = "SELECT person, seat FROM credits WHERE game = ? AND number = ?"


def _row(sql: sqlite3.Connection, game: sqlite3.Row, label_of: Callable[[str], str]) -> Json:
    company = sql.execute(_COMPANY, (game["id"],)).fetchall()
    # Someone who got up only after the last card played it to the end.
    held_by_people = {seat for seat, _, status in company if status == "seated"}
    last = game["id"], game["finished_hands"] - 1
    finishers = dict(map(tuple, sql.execute(_CREDITED, last))) if game["ended"] else {}
    held_by_people |= set(finishers.values())
    stayed_to_the_end = game["person"] in finishers

    def name_at(steps: int) -> str:
        seat = SEATS[(SEATS.index(game["seat"] or FIRST_SEAT) + steps) & 3]
        names = [name for held, name, _ in company if held == seat]
        if seat not in held_by_people:
            names.append(label_of(game["partner" if seat in "NS" else "opponents"]))
        return ", then ".join(names)

    scores = [game["our_score"], game["their_score"]]
    is_finished = bool(game["finished_hands"] if game["kind"] == "practice" else game["ended"])
    return {name: game[name] for name in ("id", "kind", "started", "finished_hands")} | {
        "seat": game["seat"] or FIRST_SEAT,
        "score": scores[::-1] if game["seat"] in ("E", "W") else scores,
        "partner": name_at(2),
        "opponents": list(dict.fromkeys([name_at(1), name_at(3)])),
        "is_finished": is_finished,
        "has_left": game["status"] not in (None, "seated") and not stayed_to_the_end,
        "can_continue": bool(game["in_browser"])
        and not is_finished
        and game["status"] != "removed",
    }


def past_games(
    database: Database,
    person_id: str,
    label_of: Callable[[str], str],
    practice: bool = False,
    skip: int = 0,
) -> list[Json]:
    """Newest first: their games, or else their practice hands."""
    asked = {"person": person_id, "practice": practice, "limit": _LISTED_GAMES, "skip": skip}
    with database.reading() as sql:
        return [_row(sql, game, label_of) for game in sql.execute(_GAMES, asked).fetchall()]
