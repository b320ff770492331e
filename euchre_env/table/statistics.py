"""A person's statistics, counted afresh from the hands that are credited to them."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from .database import Database
from .store import WITH_FRIENDS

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
