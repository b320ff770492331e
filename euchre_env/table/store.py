"""Games in the database. A hand is one row, rewritten at each move, so it is counted only once."""

import json
import sqlite3
from typing import Any

from ..errors import EuchreError
from ..game import Game, Hand
from ..narration import partner_of
from ..rules import Rules
from .database import Database
from .sitting import Sitting, now

_LISTED_GAMES = 200


class UnknownGameError(EuchreError):
    """No game has that id."""


class StaleError(EuchreError):
    """The game has changed since the request was made."""


def _save_hand(sql: sqlite3.Connection, sitting: Sitting) -> None:
    hand, is_over = sitting.hand, sitting.hand.phase == "over"
    score = hand.score_before
    deal = {"hands": hand.dealt, "upcard": hand.upcard, "dealer": hand.dealer, "score": score}
    sql.execute(
        "INSERT OR REPLACE INTO hands VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            sitting.id,
            len(sitting.hands) - 1,
            json.dumps(deal),
            json.dumps(hand.actions),
            hand.points["NS"] - hand.points["EW"] if is_over else None,
            hand.maker,
            bool(hand.maker and partner_of(hand.maker) in hand.sitting_out),
            hand.tricks_won["NS"],
            is_over and sitting.kind == "play",
        ),
    )


def _hand_from(row: sqlite3.Row, rules: Rules) -> Hand:
    game = Game.from_deal(**json.loads(row["deal"]), rules=rules, seed=0)
    for action in json.loads(row["actions"]):
        game.apply(action)
    return game.finished_hands[0] if game.finished_hands else Hand(game._states)


class Store(Database):
    def add(self, sitting: Sitting, in_browser: bool) -> None:
        fields = vars(sitting) | {"rules": json.dumps(sitting.hand.rules.to_dict())}
        with self.transaction() as sql:
            sql.execute(
                """INSERT INTO games
                (id, kind, in_browser, rules, partner, opponents, seed, version, origin, started)
                VALUES (:id, :kind, :in_browser, :rules, :partner, :opponents, :seed, :version,
                    :origin, :started)""",
                fields | {"in_browser": in_browser},
            )
            _save_hand(sql, sitting)

    def save(self, sitting: Sitting) -> None:
        """After one change, unless someone else has made one first."""
        with self.transaction() as sql:
            changed = sql.execute(
                """UPDATE games SET version = ?, our_score = ?, their_score = ?, ended = ?,
                counted = ? WHERE id = ? AND version = ?""",
                (
                    sitting.version,
                    *sitting.hand.score.values(),
                    now() if sitting.is_won else None,
                    sitting.is_won and sitting.kind == "play",
                    sitting.id,
                    sitting.version - 1,
                ),
            )
            if not changed.rowcount:
                raise StaleError("the game has moved on")
            _save_hand(sql, sitting)

    def load(self, game_id: str) -> Sitting:
        with self.transaction() as sql:
            game = sql.execute("SELECT * FROM games WHERE id = ?", (game_id,)).fetchone()
            query = "SELECT deal, actions FROM hands WHERE game = ? ORDER BY number"
            rows = sql.execute(query, (game_id,)).fetchall()
        if not game:
            raise UnknownGameError("there is no such game")
        try:
            rules = Rules.from_dict(json.loads(game["rules"]))
            hands = [_hand_from(row, rules) for row in rows]
        except (ValueError, TypeError) as error:
            raise self.damaged(f"game {game_id}: {error}") from None
        names = "kind", "partner", "opponents", "seed", "id", "version", "started", "origin"
        return Sitting(hands=hands, **{name: game[name] for name in names})

    def latest_in_browser(self) -> str | None:
        query = (
            "SELECT id FROM games WHERE in_browser AND kind = 'play' ORDER BY rowid DESC LIMIT 1"
        )
        with self.transaction() as sql:
            return next((row["id"] for row in sql.execute(query)), None)

    def past_games(self, skip: int = 0) -> list[dict[str, Any]]:
        """Newest first."""
        with self.transaction() as sql:
            rows = sql.execute(
                """SELECT id, kind, in_browser, partner, opponents, started, ended, our_score,
                their_score FROM games WHERE kind != 'practice' AND our_score + their_score > 0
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
