"""People: a name, and the browsers whose cookies speak for it."""

import hashlib
import secrets
import sqlite3
import unicodedata
from typing import NamedTuple

from ..._util.errors import ConfigError
from ..._util.progress import printable
from .levels import LEVELS

HOST = "host"  # the id of whoever runs the table, in the browser or the terminal
_LONGEST_NAME = 24
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"  # Hangul fillers and the empty Braille cell


class Person(NamedTuple):
    id: str
    name: str | None

    @property
    def label(self) -> str:
        return self.name or ("Host" if self.id == HOST else "Friend")


def _as_read(name: str) -> str:
    """A form that is the same for names that differ only in case, width or unseen characters."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(char for char in folded if unicodedata.category(char) != "Cf").strip()


def checked_name(typed: str) -> str:
    name = " ".join(printable(typed).split())
    plain = _as_read(name)
    if not any(unicodedata.category(c)[0] in "LNS" and c not in _BLANK_LETTERS for c in plain):
        raise ConfigError("give a name, so that the others know who you are")
    if plain.strip(".!") == "you":
        raise ConfigError("“You” is what the table calls everyone; give a name of your own")
    if plain in (level.label.casefold() for level in LEVELS.values()):
        raise ConfigError(f"{name} is one of the computer players; choose another name")
    if len(name) > _LONGEST_NAME:
        raise ConfigError(f"a name has at most {_LONGEST_NAME} characters")
    return name


def find_person(sql: sqlite3.Connection, person_id: str) -> Person:
    return Person(*sql.execute("SELECT id, name FROM people WHERE id = ?", (person_id,)).fetchone())


def everyone(sql: sqlite3.Connection) -> list[Person]:
    """The host first."""
    return [Person(*row) for row in sql.execute("SELECT id, name FROM people ORDER BY rowid")]


def new_person(sql: sqlite3.Connection, name: str | None = None) -> Person:
    person = Person(secrets.token_hex(8), name)
    sql.execute("INSERT INTO people (id, name) VALUES (?, ?)", person)
    return person


def rename(sql: sqlite3.Connection, person_id: str, typed: str) -> None:
    name = checked_name(typed)
    neighbours = """SELECT name FROM people JOIN seats AS theirs ON theirs.person = people.id
        JOIN seats AS own USING (game) JOIN games ON games.id = game
        WHERE own.person = :id AND people.id != :id AND ended IS NULL AND theirs.status = 'seated'"""
    if any(
        other and _as_read(other) == _as_read(name)
        for (other,) in sql.execute(neighbours, {"id": person_id})
    ):
        raise ConfigError(f"someone at your table is already called {name}; add an initial")
    sql.execute("UPDATE people SET name = ? WHERE id = ?", (name, person_id))


def _digest(cookie: str) -> str:
    return hashlib.sha256(cookie.encode(errors="replace")).hexdigest()


def new_device(sql: sqlite3.Connection, person_id: str, cookie: str) -> None:
    """Sign a browser in. Only a digest of its cookie is kept."""
    sql.execute("INSERT INTO devices VALUES (?, ?, 1)", (_digest(cookie), person_id))


def device_of(sql: sqlite3.Connection, cookie: str) -> tuple[Person, bool] | None:
    """Whose it is, and whether it is still signed in."""
    query = "SELECT id, name, is_signed_in FROM devices JOIN people ON id = person WHERE digest = ?"
    row = sql.execute(query, (_digest(cookie),)).fetchone()
    return (Person(row["id"], row["name"]), bool(row["is_signed_in"])) if row else None


def sign_out(sql: sqlite3.Connection, person_id: str) -> bool:
    """Of every browser. Gives whether there was one."""
    query = "UPDATE devices SET is_signed_in = 0 WHERE person = ? AND is_signed_in"
    return bool(sql.execute(query, (person_id,)).rowcount)
