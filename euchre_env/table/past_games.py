"""The list of a person's games, each told from their own side."""

import sqlite3
from collections.abc import Callable

from ..game.notation import SEATS
from .scenes import Json
from .store import Store
from .table_game import FIRST_SEAT, TableGame

_LISTED_GAMES = 200
_GAMES = """
SELECT games.*, person, seat, status,
    (SELECT count(points) FROM hands WHERE game = id) AS finished_hands,
    (SELECT count(person) FROM seats WHERE game = id) AS people,
    (SELECT max(number) FROM credits WHERE game = id AND person = :person) AS last_hand_played
FROM games LEFT JOIN seats ON game = id AND person = :person
WHERE (seat IS NOT NULL OR owner = :person) AND (kind = 'practice') = :practice
ORDER BY games.rowid DESC LIMIT :limit OFFSET :skip
"""


def _players_at(table: TableGame, seat: str, label_of: Callable[[str], str]) -> str:
    """Name everyone who has moved in a seat, in order, and whoever is to play on there."""
    movers = [mover for n in range(len(table.hands)) for mover in table.movers_at(seat, n)]
    if not movers or not table.is_won:
        person = table.seated.get(seat)
        movers.append(person and person.id)
    return ", then ".join(table.mover_name(seat, each, label_of) for each in dict.fromkeys(movers))


def _row(store: Store, game: sqlite3.Row, label_of: Callable[[str], str]) -> Json:
    # Someone who got up only after the last card played it to the end.
    stayed_to_the_end = game["ended"] and game["last_hand_played"] == game["finished_hands"] - 1
    shared = store.load(game["id"]) if game["people"] > 1 else None  # loading is slow

    def name_at(steps: int) -> str:
        seat = SEATS[(SEATS.index(game["seat"] or FIRST_SEAT) + steps) & 3]
        if shared:
            return _players_at(shared, seat, label_of)
        return label_of(game["partner" if seat in "NS" else "opponents"])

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
        and not (is_finished or game["next"])
        and game["status"] != "removed",
    }


def past_games(
    store: Store,
    person_id: str,
    label_of: Callable[[str], str],
    practice: bool = False,
    skip: int = 0,
) -> list[Json]:
    """Newest first: their games, or else their practice hands."""
    asked = {"person": person_id, "practice": practice, "limit": _LISTED_GAMES, "skip": skip}
    with store.reading() as sql:
        games = sql.execute(_GAMES, asked).fetchall()
    return [_row(store, game, label_of) for game in games]
