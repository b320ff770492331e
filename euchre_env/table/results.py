"""For the host: how each person has done against each computer player, and those games as records."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np

from .._util.errors import ConfigError
from .._util.intervals import estimate
from .par_hands import SeatsHand
from .par_report import FEWEST_HANDS, in_hundredths, par_report
from .people import everyone
from .scenes import Json
from .statistics import statistics
from .store import WITH_FRIENDS, Store
from .table_game import TableGame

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
