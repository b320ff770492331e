"""The SQLite file behind the table."""

import json
import os
import sqlite3
import stat
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from platformdirs import user_data_path

from ..._util.errors import EuchreError, StorageError
from ..._util.progress import warn
from ...game.notation import SEATS
from ...game.position import state_of
from ..session.game import Note, Sitter, TableGame, now
from ..session.people import Person
from .formats import DATABASE_FORMAT, stored_hand, upgrade

_OWNERS_FILE, _OWNERS_FOLDER = 0o600, 0o700
_OTHERS_ACCESS = stat.S_IRWXG | stat.S_IRWXO
_APPLICATION = 0x45554348  # "EUCH"
_PATIENCE = 5  # seconds of waiting for another program to finish with the file
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Database:
    """Threads take turns at one connection. There is no write-ahead log, which a network disk breaks."""

    def __init__(self, folder: Path | None) -> None:
        self.path = (folder or user_data_path("euchre-env")).expanduser() / "euchre.sqlite3"
        self._lock = threading.Lock()  # fairer than SQLite's own waiting, which sleeps
        try:
            self.path.parent.mkdir(_OWNERS_FOLDER, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(_OWNERS_FILE)
        except OSError as error:
            raise StorageError(f"cannot use {self.path.parent}: {error.strerror}") from None
        with self._explained():
            self._sql = sqlite3.connect(
                self.path, _PATIENCE, isolation_level=None, check_same_thread=False
            )
            self._sql.row_factory = sqlite3.Row
            self._close = weakref.finalize(self, self._sql.close)
            self._close.atexit = False  # a computer player's thread may still be using it
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._close()

    def _keep_private(self) -> None:
        """It holds the host's key and the seats' links. SQLite gives its journal the same mode."""
        if os.name == "posix" and self.path.stat().st_mode & _OTHERS_ACCESS:
            try:
                self.path.chmod(_OWNERS_FILE)
            except OSError as error:
                warn(
                    f"other accounts may read {self.path}, as its mode cannot be set: {error.strerror}"
                )

    def _prepare(self) -> None:
        with self.reading() as sql:
            self._check(sql)
        self._keep_private()
        # Format 3 had the log. This fails, before any upgrade, while an older server has the file open.
        self._sql.execute("PRAGMA journal_mode = DELETE")
        with self.transaction() as sql:
            if not (version := sql.execute("PRAGMA user_version").fetchone()[0]):
                sql.execute(f"PRAGMA application_id = {_APPLICATION}")
            upgrade(sql, version)
        self._sql.execute("PRAGMA foreign_keys = ON")

    def _check(self, sql: sqlite3.Connection) -> None:
        """Refuse a file that is neither empty nor a sound database of a known format."""
        verdict = sql.execute("PRAGMA quick_check(1)").fetchone()[0]
        if verdict != "ok":
            raise self.damaged(verdict)
        application = sql.execute("PRAGMA application_id").fetchone()[0]
        version = sql.execute("PRAGMA user_version").fetchone()[0]
        if not (application or version or sql.execute("SELECT 1 FROM sqlite_master").fetchone()):
            return
        if application != _APPLICATION:
            raise StorageError(f"{self.path} belongs to another program; choose another --data")
        if not 1 <= version <= DATABASE_FORMAT:
            raise StorageError(
                f"{self.path} has format {version}, but this release reads {DATABASE_FORMAT}; "
                "upgrade euchre-env"
            )

    def damaged(self, cause: object) -> StorageError:
        return StorageError(
            f"{self.path} is damaged ({cause}) and has been left as it is; "
            "move it away, or choose another --data"
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith(_DAMAGE):
                raise self.damaged(error) from None
            cause = "another program is using it" if code.startswith("SQLITE_BUSY") else error
            raise StorageError(f"cannot use {self.path}: {cause}") from None

    @contextmanager
    def _within(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained():
            self._sql.execute(begin)
            with self._sql:  # commits, or rolls back
                yield self._sql

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._within("BEGIN IMMEDIATE")

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """All its queries see the database as it was at the first. Every move waits for it."""
        return self._within("BEGIN")


WITH_FRIENDS = "friends"  # in place of an agent, for a hand against people


class UnknownGameError(EuchreError):
    """No game has that id."""


class StaleError(EuchreError):
    """The game has changed since the request was made."""


def _credit_hand(sql: sqlite3.Connection, table: TableGame) -> None:
    """A finished hand counts for each person who made all of their seat's moves."""
    number = len(table.hands) - 1
    seated = {seat: person.id for seat, person in table.seated.items()}
    movers = {seat: table.movers_at(seat, number) or [seated.get(seat)] for seat in SEATS}
    for seat, (person, *others) in movers.items():
        opposing = "EW" if seat in "NS" else "NS"
        has_people = any(mover for other in opposing for mover in movers[other])
        against = WITH_FRIENDS if has_people else table.computer_for(opposing[0])
        if person and not others:
            row = table.id, number, person, seat, against
            sql.execute("INSERT INTO credits VALUES (?, ?, ?, ?, ?, 1)", row)


def save_hand(sql: sqlite3.Connection, table: TableGame) -> None:
    hand, is_over = table.hand, table.hand.phase == "over"
    score = hand.score_before
    deal = {"hands": hand.dealt, "upcard": hand.upcard, "dealer": hand.dealer, "score": score}
    deal |= {"kitty": hand.kitty} if hand.kitty else {}
    sql.execute(
        "INSERT OR REPLACE INTO hands VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            table.id,
            len(table.hands) - 1,
            json.dumps(deal),
            json.dumps(hand.actions),
            json.dumps(table.movers[-1]),
            hand.points["NS"] - hand.points["EW"] if is_over else None,
            hand.maker,
            state_of(hand).alone,
            hand.tricks_won["NS"],
        ),
    )
    if is_over and table.kind == "play":
        _credit_hand(sql, table)


def add_game(sql: sqlite3.Connection, table: TableGame, in_browser: bool = True) -> None:
    fields = vars(table) | {"rules": json.dumps(table.hand.rules.to_dict())}
    sql.execute(
        """INSERT INTO games
        (id, kind, in_browser, rules, partner, opponents, seed, version, origin, started, owner)
        VALUES (:id, :kind, :in_browser, :rules, :partner, :opponents, :seed, :version,
            :origin, :started, :owner)""",
        fields | {"in_browser": in_browser},
    )
    seats: list[tuple[str, str | None, str]] = [
        (one.seat, one.person.id, one.status) for one in table.sitters.values()
    ]
    seats += [(seat, None, "awaited") for seat in table.awaited]
    seats += [(seat, None, "expected") for seat in table.expected]
    sql.executemany("INSERT INTO seats VALUES (?, ?, ?, ?)", [(table.id, *row) for row in seats])
    save_hand(sql, table)
    if in_browser and table.kind == "play":
        for person in table.seated.values():
            note_latest(sql, person.id, table.id)


def save_change(sql: sqlite3.Connection, table: TableGame, changes: int = 1) -> None:
    """Save that many changes to the last hand, unless someone else has made one first."""
    changed = sql.execute(
        """UPDATE games SET version = ?, our_score = ?, their_score = ?, ended = ?
        WHERE id = ? AND version = ?""",
        (
            table.version,
            *table.hand.score.values(),
            now() if table.is_won else None,
            table.id,
            table.version - changes,
        ),
    )
    if not changed.rowcount:
        raise StaleError("the game has moved on")
    save_hand(sql, table)


def note_latest(sql: sqlite3.Connection, person_id: str, game_id: str) -> None:
    """The game that the page opens for them."""
    query = "UPDATE people SET latest = :game WHERE id = :person AND latest IS NOT :game"
    sql.execute(query, {"game": game_id, "person": person_id})


class Store(Database):
    def on_change(self, game_id: str | None) -> None:
        """The server replaces this, to wake those who wait at a game, or at any."""

    def add(self, table: TableGame, in_browser: bool = True) -> None:
        with self.transaction() as sql:
            add_game(sql, table, in_browser)

    def save(self, table: TableGame, changes: int = 1) -> None:
        with self.transaction() as sql:
            save_change(sql, table, changes)
        self.on_change(table.id)

    def load(self, game_id: str) -> TableGame:
        with self.reading() as sql:
            return self.load_in(sql, game_id)

    def load_in(self, sql: sqlite3.Connection, game_id: str) -> TableGame:
        def rows(query: str) -> list[sqlite3.Row]:
            return sql.execute(query, (game_id,)).fetchall()

        if not (games := rows("SELECT * FROM games WHERE id = ?")):
            raise UnknownGameError("there is no such game")
        hands = rows("SELECT deal, actions, movers FROM hands WHERE game = ? ORDER BY number")
        seats = rows("SELECT * FROM seats LEFT JOIN people ON id = person WHERE game = ?")
        notes = rows("SELECT id, kind, seat, person FROM notes WHERE game = ? ORDER BY id")
        links = rows("SELECT seat FROM links WHERE game = ? AND seat NOT NULL AND person IS NULL")
        names = (
            "kind",
            "partner",
            "opponents",
            "seed",
            "owner",
            "id",
            "version",
            "started",
            "origin",
            "next",
        )
        try:
            return TableGame(
                hands=[
                    stored_hand(row["deal"], row["actions"], games[0]["rules"]) for row in hands
                ],
                movers=[json.loads(row["movers"]) for row in hands],
                sitters={
                    row["id"]: Sitter(Person(row["id"], row["name"]), row["seat"], row["status"])
                    for row in seats
                    if row["person"]
                },
                awaited=[row["seat"] for row in seats if row["status"] == "awaited"],
                expected=[row["seat"] for row in seats if row["status"] == "expected"],
                linked=[row["seat"] for row in links],
                notes=[Note(*row) for row in notes],
                **{name: games[0][name] for name in names},
            )
        except (ValueError, TypeError) as error:
            raise self.damaged(f"game {game_id}: {error}") from None

    def preference(self, name: str) -> str | None:
        with self.reading() as sql:
            rows = sql.execute("SELECT value FROM preferences WHERE name = ?", (name,))
            return next((row["value"] for row in rows), None)

    def set_preference(self, name: str, value: str) -> None:
        with self.transaction() as sql:
            sql.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", (name, value))
