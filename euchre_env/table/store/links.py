"""Links: to one seat, to any free seat, or for one person to go on in another browser."""

import secrets
import sqlite3
from typing import NamedTuple

from .store import UnknownGameError


class Link(NamedTuple):
    token: str
    game: str
    seat: str | None  # None for the whole group's link
    person: str | None  # whom its browser becomes, once
    makes_host: bool  # made by the host, for another device of the host's


def make_link(
    sql: sqlite3.Connection,
    game_id: str,
    seat: str | None = None,
    person_id: str | None = None,
    makes_host: bool = False,
) -> str:
    """Its token. Asking twice gives the same link."""
    row = game_id, seat, person_id, makes_host
    query = (
        "SELECT token FROM links WHERE game = ? AND seat IS ? AND person IS ? AND makes_host = ?"
    )
    if found := sql.execute(query, row).fetchone():
        return str(found["token"])
    sql.execute(
        "INSERT INTO links VALUES (?, ?, ?, ?, ?)", (token := secrets.token_urlsafe(18), *row)
    )
    return token


def find_link(sql: sqlite3.Connection, token: str) -> Link:
    if not (row := sql.execute("SELECT * FROM links WHERE token = ?", (token,)).fetchone()):
        raise UnknownGameError(
            "this link has been withdrawn, or is cut short; ask the host for a new one"
        )
    return Link(*row)


def invitations(sql: sqlite3.Connection, game_id: str) -> dict[str, str]:
    """The tokens by seat, with the group's under "any"."""
    query = "SELECT coalesce(seat, 'any'), token FROM links WHERE game = ? AND person IS NULL"
    return dict(map(tuple, sql.execute(query, (game_id,))))


def drop_links(sql: sqlite3.Connection, game_id: str, seat: str | None) -> None:
    sql.execute("DELETE FROM links WHERE game = ? AND seat IS ?", (game_id, seat))


def replace_group_link(sql: sqlite3.Connection, game_id: str) -> None:
    query = "UPDATE links SET token = ? WHERE game = ? AND seat IS NULL"
    sql.execute(query, (secrets.token_urlsafe(18), game_id))


def spend_links_of(sql: sqlite3.Connection, person_id: str) -> None:
    """From now on they only lead that person back to their seat."""
    sql.execute("UPDATE links SET person = NULL, makes_host = 0 WHERE person = ?", (person_id,))


def carry_over(sql: sqlite3.Connection, game_id: str, next_id: str) -> None:
    """One link lasts the whole evening."""
    sql.execute("UPDATE links SET game = ? WHERE game = ?", (next_id, game_id))
