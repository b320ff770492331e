"""The SQLite file behind the table: its schema, and transactions that never touch a damaged file."""

import os
import sqlite3
import stat
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_data_path

from .._util.errors import StorageError
from .._util.progress import warn

_OWNERS_FILE, _OWNERS_FOLDER = 0o600, 0o700
_OTHERS_ACCESS = stat.S_IRWXG | stat.S_IRWXO
_APPLICATION = 0x45554348  # "EUCH"
_FORMAT_1 = """
CREATE TABLE games (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    in_browser INTEGER NOT NULL,
    rules TEXT NOT NULL,
    partner TEXT NOT NULL,
    opponents TEXT NOT NULL,
    seed INTEGER NOT NULL,
    version INTEGER NOT NULL,
    origin TEXT,
    started TEXT NOT NULL,
    ended TEXT,
    our_score INTEGER NOT NULL DEFAULT 0,
    their_score INTEGER NOT NULL DEFAULT 0,
    counted INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE hands (
    game TEXT NOT NULL REFERENCES games,
    number INTEGER NOT NULL,
    deal TEXT NOT NULL,
    actions TEXT NOT NULL,
    points INTEGER,
    maker TEXT,
    alone INTEGER NOT NULL,
    our_tricks INTEGER NOT NULL,
    counted INTEGER NOT NULL,
    PRIMARY KEY (game, number)
);
CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL)
"""
_FORMAT_2 = """
CREATE TABLE seats (
    token TEXT PRIMARY KEY,
    game TEXT NOT NULL REFERENCES games,
    seat TEXT NOT NULL,
    name TEXT,
    UNIQUE (game, seat)
);
CREATE TABLE reviews (key TEXT PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE reviewed_deals (key TEXT PRIMARY KEY, report TEXT NOT NULL)
"""
# Format 2 kept no names. A record that bears the date of no game at this table was uploaded.
_FORMAT_3 = """
CREATE TABLE uploads (key TEXT PRIMARY KEY, name TEXT NOT NULL, about TEXT, added TEXT);
INSERT INTO uploads (key, name) SELECT key, 'An uploaded game' FROM reviews WHERE NOT EXISTS (
    SELECT 1 FROM games WHERE instr(CAST(record AS TEXT), '"date": "' || started || '"')
) ORDER BY rowid;
CREATE TABLE par_hands (
    game TEXT NOT NULL REFERENCES games,
    number INTEGER NOT NULL,
    seat TEXT NOT NULL,
    calling REAL,
    play REAL,
    left_out TEXT,
    PRIMARY KEY (game, number, seat)
)
"""
_STEPS = (_FORMAT_1, _FORMAT_2, _FORMAT_3)  # each makes its format from the one before
DATABASE_FORMAT = len(_STEPS)


class Database:
    def __init__(self, folder: Path | None) -> None:
        self.path = (folder or user_data_path("euchre-env")).expanduser() / "euchre.sqlite3"
        self._lock = threading.Lock()  # fairer than SQLite's own waiting, which sleeps
        try:
            self.path.parent.mkdir(_OWNERS_FOLDER, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(_OWNERS_FILE)
        except OSError as error:
            raise StorageError(f"cannot use {self.path.parent}: {error.strerror}") from None
        with self.transaction() as sql:
            self._check_or_create(sql)
        self._keep_private()

    def _keep_private(self) -> None:
        """It holds the host's key and the seats' links. SQLite gives its journal the same mode."""
        if os.name == "posix" and self.path.stat().st_mode & _OTHERS_ACCESS:
            try:
                self.path.chmod(_OWNERS_FILE)
            except OSError as error:
                warn(
                    f"other accounts may read {self.path}, as its mode cannot be set: {error.strerror}"
                )

    def _check_or_create(self, sql: sqlite3.Connection) -> None:
        verdict = sql.execute("PRAGMA quick_check(1)").fetchone()[0]
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict)
        application = sql.execute("PRAGMA application_id").fetchone()[0]
        version = sql.execute("PRAGMA user_version").fetchone()[0]
        if not application and not sql.execute("SELECT 1 FROM sqlite_master").fetchone():
            version = 0
            sql.execute(f"PRAGMA application_id = {_APPLICATION}")
        elif application != _APPLICATION:
            raise StorageError(f"{self.path} belongs to another program; choose another --data")
        elif not 1 <= version <= DATABASE_FORMAT:
            raise StorageError(
                f"{self.path} has format {version}, but this release reads {DATABASE_FORMAT}; "
                "upgrade euchre-env"
            )
        for made, step in list(enumerate(_STEPS, 1))[version:]:
            for statement in step.split(";"):
                sql.execute(statement)
            sql.execute(f"PRAGMA user_version = {made}")

    def damaged(self, cause: object) -> StorageError:
        return StorageError(
            f"{self.path} is damaged ({cause}) and has been left as it is; "
            "move it away, or choose another --data"
        )

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with (
                self._lock,
                closing(sqlite3.connect(self.path, timeout=20, isolation_level=None)) as sql,
            ):
                sql.row_factory = sqlite3.Row
                sql.execute("BEGIN IMMEDIATE")
                yield sql
                sql.execute("COMMIT")
        except sqlite3.OperationalError as error:
            raise StorageError(f"cannot use {self.path}: {error}") from None
        except sqlite3.DatabaseError as error:
            raise self.damaged(error) from None
