"""Reviews that have an address. Each deal is graded once, in the background, and kept."""

import hashlib
import json
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from .._util.cores import all_cores
from .._util.errors import StorageError
from .._util.progress import printable
from .._util.release import source_digest
from ..agents.model import shipped
from ..game import Hand
from ..game.narration import in_symbols, move_words
from ..records.deal import Deal
from ..records.files import parse_record, parse_records
from ..records.record import Record, contents_of
from ..records.refusals import NO_DEALS
from ..records.reviewing.comments import comment_on, luck_and_skill
from ..records.reviewing.report import DEFAULT_DEALS, graded_moves, report_of, review_deal, tally
from .playing_on import cards_to_draw, position_to_play
from .scenes import Json, recorded_frames
from .store import Store, UnknownGameError
from .table_game import now

_AHEAD = 8  # deals: a review that nobody looks at any more soon stops
_LISTED_UPLOADS, _NAME_LENGTH = 200, 80


def _about(record: Record) -> str:
    north, east, south, west = map(printable, record.players)
    ours, theirs = record.final_score
    unfinished = "" if record.finished else ", unfinished"
    return f"{north} and {south} against {east} and {west}: {ours} to {theirs}{unfinished}"


def _put_in_words(moves: list[Json], deal: Deal) -> None:
    for move, game in zip(moves, deal.positions(), strict=False):
        position, better = Hand(game), move.get("better")
        move["to_draw"] = cards_to_draw(deal, game)
        move["words"] = move_words(position, move["action"])
        move["better_words"] = better and move_words(position, better)
        move["comment"] = comment_on(move) if better else None


def _by_mover(players: list[Json], deals: list[Json], movers: list[list[str]]) -> list[Json]:
    """Each move gets its `player`. A seat that changed hands has a row for each who held it."""
    seats_name = {player["seat"]: player["name"] for player in players}
    for number, deal in enumerate(deals):
        for index, move in enumerate(deal["moves"]):
            move["player"] = movers[number][index] if movers else seats_name[move["seat"]]
    rows = []
    for seat, name in seats_name.items():
        own = graded_moves(deals, seat)
        for mover in dict.fromkeys(move["player"] for move in own) or [name]:
            made = [move for move in own if move["player"] == mover]
            rows.append({"name": mover, "seat": seat, **tally(made)})
    return rows


class Reviews:
    def __init__(self, store: Store, secret: str) -> None:
        """The `secret` makes a review's key one that nobody can guess."""
        self._store, self._secret = store, secret
        self._grader = shipped().digest(), source_digest()  # a change to either grades afresh
        self._pool = ThreadPoolExecutor(max(1, all_cores() - 1))  # a core is left for the tables
        self._jobs: dict[str, Future[None]] = {}
        self._lock = threading.Lock()

    def add(self, content: bytes, movers: list[list[str]] | None = None) -> str:
        """The key of a file that can be read. `movers` names who made each move of each deal."""
        names = json.dumps(movers) if movers else ""
        key = hashlib.sha256(self._secret.encode() + content + names.encode()).hexdigest()[:32]
        with self._store.transaction() as sql:
            sql.execute("INSERT OR IGNORE INTO reviews VALUES (?, ?, ?)", (key, content, names))
        return key

    def upload(self, content: bytes, name: str, person_id: str) -> list[str]:
        """List each of the file's games for that person, and give their keys."""
        records = parse_records(content)
        deals = [deal for record in records for deal in contents_of(record).deals]
        if all(deal.start is None for deal in deals):  # a review would have nothing to show
            raise StorageError(str(deals[0].problems[0]) if deals else NO_DEALS)
        file, name, rows = self.add(content), printable(name)[-_NAME_LENGTH:], []
        for number, record in enumerate(records, 1):
            key = file if number == 1 else f"{file}-{number}"
            title = name if len(records) == 1 else f"{name}, game {number} of {len(records)}"
            if record.points:
                rows.append((key, title, _about(record), now(), person_id))
        with self._store.transaction() as sql:
            sql.executemany("INSERT OR REPLACE INTO uploads VALUES (?, ?, ?, ?, ?)", reversed(rows))
        return [key for key, *_ in rows]

    def uploads(self, person_id: str, skip: int = 0) -> list[Json]:
        """Newest first."""
        query = """SELECT key, name, about, added FROM uploads WHERE person = ?
            ORDER BY rowid DESC LIMIT ? OFFSET ?"""
        with self._store.reading() as sql:
            return [dict(row) for row in sql.execute(query, (person_id, _LISTED_UPLOADS, skip))]

    def _movers(self, key: str) -> list[list[str]]:
        with self._store.reading() as sql:
            (movers,) = sql.execute(
                "SELECT movers FROM reviews WHERE key = ?", (key.partition("-")[0],)
            ).fetchone()
        return list(json.loads(movers or "[]"))

    def _record(self, key: str) -> Record:
        """A file's later games have their numbers after its key, as in `KEY-2`."""
        file, _, number = key.partition("-")
        query = """SELECT record FROM reviews
        WHERE key = :file AND (:key = :file OR :key IN (SELECT key FROM uploads))"""
        with self._store.transaction() as sql:
            row = sql.execute(query, {"file": file, "key": key}).fetchone()
        if not row:
            raise UnknownGameError("there is no such review")
        return parse_record(row["record"], int(number or 1) - 1)

    def _graded(self, record: Record, number: int) -> Json | None:
        """A deal's report, or None while it is being graded. Asking starts the grading.

        Reports are kept by the deal's content, so they are reused when the game has gone on.
        """
        _, fixed_deals, deals = contents_of(record)
        start = deals[number].start
        deal = start and bytes(start.data), replace(deals[number], start=None)
        about = self._grader, number, fixed_deals, *deal
        key = hashlib.sha256(ascii(about).encode()).hexdigest()
        with self._lock, self._store.transaction() as sql:
            row = sql.execute("SELECT report FROM reviewed_deals WHERE key = ?", (key,)).fetchone()
            if row:
                self._jobs.pop(key, None)
            elif key not in self._jobs:
                self._jobs[key] = self._pool.submit(self._grade, record, number, key)
            elif self._jobs[key].done():
                self._jobs.pop(key).result()  # it failed
        return row and dict(json.loads(row["report"]))

    def _grade(self, record: Record, number: int, key: str) -> None:
        report = json.dumps(review_deal(record, number, shipped(), DEFAULT_DEALS, 0))
        with self._store.transaction() as sql:
            sql.execute("INSERT OR IGNORE INTO reviewed_deals VALUES (?, ?)", (key, report))

    def report(self, key: str, have: int = 0) -> Json:
        """As far as it has got. The first `have` deals are left out of `deals`."""
        record, deals = self._record(key), []
        for number in range(len(record.points)):
            if (deal := self._graded(record, number)) is None:
                for ahead in range(number + 1, min(number + _AHEAD, len(record.points))):
                    self._graded(record, ahead)
                break
            deals.append(deal)
        report, score = report_of(record, deals), record.initial_score
        _, fixed_deals, read = contents_of(record)
        report["players"] = _by_mover(report["players"], deals, self._movers(key))
        for number, (deal, written) in enumerate(zip(deals, read, strict=False)):
            if number >= have:
                deal["frames"] = recorded_frames(
                    written, score, None if fixed_deals else record.rules.target
                )
                deal["problems"] = [in_symbols(str(problem)) for problem in written.problems]
                _put_in_words(deal["moves"], written)
            score = [a + b for a, b in zip(score, written.points or (0, 0), strict=True)]
        return report | {
            "deals": deals[have:],
            "done": len(deals),
            "of": len(read),
            "summaries": {
                "NS": luck_and_skill(report, "North and South"),
                "EW": luck_and_skill(report, "East and West", for_east_west=True),
            },
        }

    def position(self, key: str, number: int, move: int) -> Hand:
        """A decision to play on from. The same cards are drawn each time for the same deal."""
        deals = contents_of(self._record(key)).deals
        if not 0 <= number < len(deals):
            raise UnknownGameError("the review has no such deal")
        return position_to_play(deals[number], move, seed=number)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
