"""The player's statistics, counted afresh from the stored hands. The player sits South."""

from collections import Counter, defaultdict
from typing import Any

from .database import Database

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
_AGAINST = """CASE WHEN id IN (SELECT game FROM seats WHERE seat IN ('E', 'W') AND name IS NOT NULL)
    THEN 'friends' ELSE opponents END AS opponents"""
_HANDS = f"""
SELECT {_AGAINST}, count(*) AS rounds,
    total(maker IN ('E', 'W') AND points > 0) AS euchres_made,
    total(maker IN ('N', 'S') AND points < 0) AS times_euchred,
    total(maker = 'S') AS calls,
    total(maker = 'S' AND points > 0) AS calls_made,
    total(maker IN ('N', 'S') AND our_tricks = 5) AS marches,
    total(maker = 'S' AND alone) AS loners,
    total(maker = 'S' AND alone AND our_tricks = 5) AS loners_made
FROM hands JOIN games ON id = game WHERE hands.counted GROUP BY 1
"""
_GAMES = f"""
SELECT {_AGAINST}, ended, our_score > their_score AS won FROM games
WHERE counted ORDER BY ended, rowid
"""


def _figures(counts: Counter[str]) -> dict[str, Any]:
    def percent(part: str, whole: str) -> float | None:
        return round(100 * counts[part] / counts[whole], 1) if counts[whole] else None

    return {key: counts[key] for key in (*LABELS, "games_won", "calls_made")} | {
        "percent_won": percent("games_won", "games"),
        "percent_calls_made": percent("calls_made", "calls"),
    }


def statistics(database: Database) -> dict[str, Any]:
    with database.transaction() as sql:
        hands, games = (list(map(dict, sql.execute(query))) for query in (_HANDS, _GAMES))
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


def reset_statistics(database: Database) -> None:
    """Start counting from zero. The games themselves are kept for review."""
    with database.transaction() as sql:
        sql.execute("UPDATE hands SET counted = 0")
        sql.execute("UPDATE games SET counted = 0")
