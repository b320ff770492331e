"""Games in the database. A hand is one row, rewritten at each move, so it is counted only once."""

import json
import sqlite3

from .._util.errors import EuchreError
from ..game.notation import SEATS
from ..game.position import state_of
from .database import Database
from .people import Person
from .stored_hands import stored_hand
from .table_game import Note, Sitter, TableGame, now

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
