"""Games in the database. A hand is one row, rewritten at each move, so it is counted only once."""

import json
import sqlite3
from typing import Any

from .._util.errors import EuchreError
from ..game import Game, Hand
from ..game.position import state_of
from ..game.rules import Rules
from .database import Database
from .table_game import HUMAN, TableGame, now

_LISTED_GAMES = 200


class UnknownGameError(EuchreError):
    """No game has that id."""


class StaleError(EuchreError):
    """The game has changed since the request was made."""


def _save_hand(sql: sqlite3.Connection, table: TableGame) -> None:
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
            hand.points["NS"] - hand.points["EW"] if is_over else None,
            hand.maker,
            state_of(hand).alone,
            hand.tricks_won["NS"],
            is_over and table.kind == "play",
        ),
    )


def _note_latest(sql: sqlite3.Connection, game_id: str) -> None:
    sql.execute(
        """INSERT OR REPLACE INTO preferences
        SELECT 'latest', id FROM games WHERE id = ? AND in_browser AND kind = 'play'""",
        (game_id,),
    )


def _hand_from(row: sqlite3.Row, rules: Rules) -> Hand:
    game = Game.from_deal(**json.loads(row["deal"]), rules=rules, seed=0)
    for action in json.loads(row["actions"]):
        game.apply(action)
    return game.finished_hands[0] if game.finished_hands else Hand(state_of(game))


class Store(Database):
    def on_change(self, game_id: str) -> None:
        """The server replaces this, to wake those who wait."""

    def add(self, table: TableGame, in_browser: bool) -> None:
        fields = vars(table) | {"rules": json.dumps(table.hand.rules.to_dict())}
        with self.transaction() as sql:
            sql.execute(
                """INSERT INTO games
                (id, kind, in_browser, rules, partner, opponents, seed, version, origin, started)
                VALUES (:id, :kind, :in_browser, :rules, :partner, :opponents, :seed, :version,
                    :origin, :started)""",
                fields | {"in_browser": in_browser},
            )
            _save_hand(sql, table)
            _note_latest(sql, table.id)

    def save(self, table: TableGame) -> None:
        """After one change, unless someone else has made one first."""
        with self.transaction() as sql:
            changed = sql.execute(
                """UPDATE games SET version = ?, our_score = ?, their_score = ?, ended = ?,
                counted = ? WHERE id = ? AND version = ?""",
                (
                    table.version,
                    *table.hand.score.values(),
                    now() if table.is_won else None,
                    table.is_won and table.kind == "play",
                    table.id,
                    table.version - 1,
                ),
            )
            if not changed.rowcount:
                raise StaleError("the game has moved on")
            _save_hand(sql, table)
        self.on_change(table.id)

    def note_latest(self, game_id: str) -> None:
        with self.transaction() as sql:
            _note_latest(sql, game_id)

    def load(self, game_id: str) -> TableGame:
        with self.transaction() as sql:
            game = sql.execute("SELECT * FROM games WHERE id = ?", (game_id,)).fetchone()
            query = "SELECT deal, actions FROM hands WHERE game = ? ORDER BY number"
            rows = sql.execute(query, (game_id,)).fetchall()
            query = "SELECT seat, name FROM seats WHERE game = ?"
            linked = dict(map(tuple, sql.execute(query, (game_id,))))
        if not game:
            raise UnknownGameError("there is no such game")
        try:
            rules = Rules.from_dict(json.loads(game["rules"]))
            hands = [_hand_from(row, rules) for row in rows]
        except (ValueError, TypeError) as error:
            raise self.damaged(f"game {game_id}: {error}") from None
        names = "kind", "partner", "opponents", "seed", "id", "version", "started", "origin"
        friends = {seat: name for seat, name in linked.items() if seat != HUMAN}
        fields = {name: game[name] for name in names}
        return TableGame(hands=hands, friends=friends, has_links=bool(linked), **fields)

    def latest_in_browser(self) -> str | None:
        query = (
            "SELECT id FROM games WHERE in_browser AND kind = 'play' ORDER BY rowid DESC LIMIT 1"
        )
        with self.transaction() as sql:
            newest = next((row["id"] for row in sql.execute(query)), None)
        return self.preference("latest") or newest

    def past_games(self, skip: int = 0) -> list[dict[str, Any]]:
        """Newest first."""
        with self.transaction() as sql:
            rows = sql.execute(
                """SELECT id, kind, in_browser, partner, opponents, started, ended, our_score,
                their_score, (SELECT group_concat(name, ', ') FROM seats WHERE game = id AND seat != 'S')
                AS friends, (SELECT count(points) FROM hands WHERE game = id) AS finished_hands
                FROM games WHERE version > 0 OR id IN (SELECT game FROM seats)
                ORDER BY rowid DESC LIMIT ? OFFSET ?""",
                (_LISTED_GAMES, skip),
            )
            return [dict(row) for row in rows]

    def preference(self, name: str) -> str | None:
        with self.transaction() as sql:
            rows = sql.execute("SELECT value FROM preferences WHERE name = ?", (name,))
            return next((row["value"] for row in rows), None)

    def set_preference(self, name: str, value: str) -> None:
        with self.transaction() as sql:
            sql.execute("INSERT OR REPLACE INTO preferences VALUES (?, ?)", (name, value))
