"""A person's statistics and past games, and everyone's results."""

import io
import sqlite3
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..._util.errors import ConfigError
from ..._util.intervals import estimate
from ...game.notation import SEATS
from ..store.store import WITH_FRIENDS, Database, Store
from .game import FIRST_SEAT, TableGame
from .par import FEWEST_HANDS, SeatsHand, in_hundredths, par_report
from .people import everyone
from .scenes import Json

LABELS = {
    "games": "Total games",
    "percent_won": "Percent won",
    "rounds": "Rounds played",
    "euchres_made": "Euchres made",
    "times_euchred": "Times euchred",
    "calls": "Your calls",
    "percent_calls_made": "Your calls that scored",
    "marches": "Marches",
    "loners": "Your loners",
    "loners_made": "Loners that took all five",
}
_HANDS = """
WITH own AS (
    SELECT against, alone, maker = seat AS called,
        (maker IN ('N', 'S')) = (seat IN ('N', 'S')) AS are_makers,
        CASE WHEN seat IN ('N', 'S') THEN points ELSE -points END AS points,
        CASE WHEN seat IN ('N', 'S') THEN our_tricks ELSE 5 - our_tricks END AS tricks
    FROM credits JOIN hands USING (game, number) WHERE person = :person AND (counted OR :ever)
)
SELECT against AS opponents, count(*) AS rounds,
    total(NOT are_makers AND points > 0) AS euchres_made,
    total(are_makers AND points < 0) AS times_euchred,
    total(called) AS calls,
    total(called AND points > 0) AS calls_made,
    total(are_makers AND tricks = 5) AS marches,
    total(called AND alone) AS loners,
    total(called AND alone AND tricks = 5) AS loners_made
FROM own GROUP BY against
"""
# With max(), SQLite takes `against`, `seat` and `counted` from the person's last hand of the game.
# Every hand made the score, so a computer is the opponent only if no person played against that side.
_GAMES = """
WITH own AS (
    SELECT game, max(number), count(*) AS played, against, seat, counted
    FROM credits WHERE person = :person GROUP BY game
)
SELECT ended, (our_score > their_score) = (seat IN ('N', 'S')) AS won,
    CASE WHEN EXISTS (
        SELECT 1 FROM hands, json_each(movers) JOIN seats ON seats.game = own.game AND person = value
        WHERE hands.game = own.game AND (seats.seat IN ('N', 'S')) != (own.seat IN ('N', 'S'))
    ) THEN :friends ELSE against END AS opponents
FROM own JOIN games ON id = game
WHERE ended IS NOT NULL AND (counted OR :ever)
    AND 2 * played > (SELECT count(*) FROM hands WHERE game = id)
ORDER BY ended, games.rowid
"""


def _figures(counts: Counter[str]) -> dict[str, Any]:
    def percent(part: str, whole: str) -> float | None:
        return round(100 * counts[part] / counts[whole], 1) if counts[whole] else None

    return {key: counts[key] for key in (*LABELS, "games_won", "calls_made")} | {
        "percent_won": percent("games_won", "games"),
        "percent_calls_made": percent("calls_made", "calls"),
    }


def statistics(
    database: Database, person_id: str, key_of: Callable[[str], str] = str, ever: bool = False
) -> dict[str, Any]:
    """Count a person's hands and games since their last reset, or `ever`.

    A game counts for whoever played most of its hands, and as one against friends if a person made
    any move for the other side.
    """
    asked = {"person": person_id, "ever": ever, "friends": WITH_FRIENDS}
    with database.reading() as sql:
        hands, games = (list(map(dict, sql.execute(query, asked))) for query in (_HANDS, _GAMES))
    for row in *hands, *games:
        row["opponents"] = key_of(row["opponents"])
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in hands:
        counts[row.pop("opponents")].update({key: int(value) for key, value in row.items()})
    for game in games:
        counts[game["opponents"]].update(games=1, games_won=game["won"])
    return {
        "total": _figures(sum(counts.values(), Counter[str]())),
        "by_opponent": {name: _figures(own) for name, own in sorted(counts.items())},
        "games": games,
    }


def reset_statistics(database: Database, person_id: str) -> None:
    """Start counting from zero. The games themselves are kept for review."""
    with database.transaction() as sql:
        sql.execute("UPDATE credits SET counted = 0 WHERE person = ?", (person_id,))


_LISTED_GAMES = 200
_PAST_GAMES = """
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
        games = sql.execute(_PAST_GAMES, asked).fetchall()
    return [_row(store, game, label_of) for game in games]


Credited = Mapping[tuple[str, str], list[SeatsHand]]  # by person and opponent
_POINTS = """SELECT CASE WHEN seat IN ('N', 'S') THEN points ELSE -points END
    FROM credits JOIN hands USING (game, number) WHERE person = ? AND against = ?"""


def credited_hands(store: Store) -> Credited:
    """All of them: a person's reset of their own statistics does not touch the host's figures."""
    hands = defaultdict(list)
    with store.reading() as sql:
        for person, against, *hand in sql.execute(
            "SELECT person, against, game, number, seat FROM credits ORDER BY rowid"
        ):
            hands[person, against].append(SeatsHand(*hand))
    return hands


def _points_a_hand(points: list[int]) -> str:
    figure = estimate(np.array(points))
    return (
        in_hundredths(figure.as_points_per_hand())
        if len(points) >= FEWEST_HANDS
        else f"{figure.mean:+z.2f}"
    )


def results_of_everyone(store: Store, credited: Credited, label_of: Callable[[str], str]) -> Json:
    with store.reading() as sql:
        points = {key: [row[0] for row in sql.execute(_POINTS, key)] for key in credited}
        people = everyone(sql)
        signed_in = {row[0] for row in sql.execute("SELECT person FROM devices WHERE is_signed_in")}
    listed, waiting = [], 0
    for person in people:
        rows = []
        for against, figures in statistics(store, person.id, ever=True)["by_opponent"].items():
            par = par_report(store, credited.get(key := (person.id, against), []))
            waiting += par["waiting"]
            rows.append(
                {
                    "against": "Friends" if against == WITH_FRIENDS else label_of(against),
                    **{name: figures[name] for name in ("games", "games_won", "rounds")},
                    "points": _points_a_hand(points[key]) if key in points else None,
                    "par": par["result"] and in_hundredths(par["result"]["total"]),
                    "par_hands": par["hands"],
                }
            )
        listed.append(
            {
                "id": person.id,
                "name": person.label,
                "is_signed_in": person.id in signed_in,
                "results": rows,
            }
        )
    return {"people": listed, "waiting": waiting}


def file_name(table: TableGame) -> str:
    return f"euchre-{table.started[:10]}-{table.id}.egn"


def all_records(store: Store, label_of: Callable[[str], str]) -> bytes:
    """A zip file with a record of every game in which a person has finished a hand."""
    query = """SELECT id FROM games WHERE kind = 'play'
        AND EXISTS (SELECT 1 FROM hands WHERE game = id AND points IS NOT NULL) ORDER BY rowid"""
    with store.reading() as sql:
        games = [row["id"] for row in sql.execute(query)]
    if not games:
        raise ConfigError("nobody has finished a hand yet")
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for table in map(store.load, games):
            archive.writestr(file_name(table), table.record(label_of))
    return content.getvalue()
