"""The SQLite file behind the table: its connection, and transactions that never touch a damaged file."""

import os
import sqlite3
import stat
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from platformdirs import user_data_path

from .._util.errors import StorageError
from .._util.progress import warn
from .formats import DATABASE_FORMAT, upgrade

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
