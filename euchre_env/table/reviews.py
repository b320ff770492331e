"""The records that have been put up for review. Each has a key, which is its review's address."""

import functools
import hashlib
import json

from .._util.errors import StorageError
from .._util.progress import printable
from .._util.release import source_digest
from ..agents.model import shipped
from ..game import Hand
from ..records.files import parse_record, parse_records
from ..records.record import Record, contents_of
from ..records.refusals import NO_DEALS
from .limits import MOST_SEARCHES
from .playing_on import position_to_play
from .scenes import Json
from .store import Store, UnknownGameError
from .table_game import now
from .table_review import TableReview

_LISTED_UPLOADS, _NAME_LENGTH = 200, 80


def _about(record: Record) -> str:
    north, east, south, west = map(printable, record.players)
    ours, theirs = record.final_score
    unfinished = "" if record.finished else ", unfinished"
    return f"{north} and {south} against {east} and {west}: {ours} to {theirs}{unfinished}"


class Reviews:
    def __init__(self, store: Store, secret: str) -> None:
        """The `secret` makes a review's key one that nobody can guess."""
        self._store, self._secret = store, secret
        self._grader = shipped().digest(), source_digest()  # a change to either grades afresh
        self.open = functools.lru_cache(MOST_SEARCHES)(self._read)  # a page asks again and again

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

    def _read(self, key: str) -> TableReview:
        """A file's later games have their numbers after its key, as in `KEY-2`."""
        file, _, number = key.partition("-")
        query = """SELECT record, movers FROM reviews
        WHERE key = :file AND (:key = :file OR :key IN (SELECT key FROM uploads))"""
        with self._store.reading() as sql:
            row = sql.execute(query, {"file": file, "key": key}).fetchone()
        if not row:
            raise UnknownGameError("there is no such review")
        record = parse_record(row["record"], int(number or 1) - 1)
        return TableReview(self._store, record, json.loads(row["movers"] or "[]"), self._grader)

    def position(self, key: str, number: int, move: int) -> Hand:
        """A decision to play on from. The same cards are drawn each time for the same deal."""
        deals = contents_of(self.open(key).record).deals
        if not 0 <= number < len(deals):
            raise UnknownGameError("the review has no such deal")
        return position_to_play(deals[number], move, seed=number)
