"""Format 2 knew only links, each with a name. Make people of them, and credit their moves."""

import contextlib
import json
import secrets
import sqlite3

from .stored_hands import stored_hand


def turn_seats_into_people(sql: sqlite3.Connection) -> None:
    by_name: dict[str, str] = {}
    linked: dict[str, list[str]] = {}  # by game: the people who had links to it
    for game in sql.execute("SELECT * FROM games ORDER BY rowid").fetchall():
        query = "SELECT token, seat, name FROM old_seats WHERE game = ?"
        links = sql.execute(query, (game["id"],)).fetchall()
        seated = {} if game["kind"] == "watch" else {"S": "host"}
        for token, seat, name in links:
            if game["kind"] == "practice":  # only someone who had come by a link got one for it
                candidates = linked.get(game["origin"], [])
                seated[seat] = candidates[0] if len(candidates) == 1 else _new_person(sql, None)
                sql.execute("UPDATE games SET owner = ? WHERE id = ?", (seated[seat], game["id"]))
            elif name and seat != "S":
                if name not in by_name or by_name[name] in seated.values():
                    by_name[name] = _new_person(sql, name)
                seated[seat] = by_name[name]
                sql.execute("UPDATE people SET latest = ? WHERE id = ?", (game["id"], seated[seat]))
            elif seat != "S":
                sql.execute("INSERT INTO seats VALUES (?, ?, NULL, 'awaited')", (game["id"], seat))
            row = token, game["id"], seat, seated.get(seat)
            sql.execute("INSERT INTO links VALUES (?, ?, ?, ?, 0)", row)
        linked[game["id"]] = [seated[seat] for _, seat, _ in links if seat in seated]
        rows = [(game["id"], seat, person) for seat, person in seated.items()]
        sql.executemany("INSERT INTO seats VALUES (?, ?, ?, 'seated')", rows)
        _credit_moves(sql, game, seated)
    sql.execute("DROP TABLE old_seats")
    sql.execute("DROP TABLE old_hands")


def _new_person(sql: sqlite3.Connection, name: str | None) -> str:
    sql.execute(
        "INSERT INTO people (id, name) VALUES (?, ?)", (person := secrets.token_hex(8), name)
    )
    return person


def _credit_moves(sql: sqlite3.Connection, game: sqlite3.Row, seated: dict[str, str]) -> None:
    """Nobody noted when a friend had come, so the seat's moves are all theirs, as they were shown."""
    for hand in sql.execute("SELECT * FROM old_hands WHERE game = ?", (game["id"],)).fetchall():
        place = game["id"], hand["number"]
        with contextlib.suppress(
            ValueError, TypeError
        ):  # a damaged hand is reported when it is opened
            history = stored_hand(hand["deal"], hand["actions"], game["rules"]).history
            movers = json.dumps([seated.get(seat) for seat, _ in history])
            sql.execute(
                "UPDATE hands SET movers = ? WHERE game = ? AND number = ?", (movers, *place)
            )
        if game["kind"] != "play" or hand["points"] is None:
            continue
        for seat, person in seated.items():
            opposing, computer = ("EW", "opponents") if seat in "NS" else ("NS", "partner")
            against = "friends" if set(opposing) & set(seated) else game[computer]
            counted = hand["counted"] or person != "host"  # only the host could reset
            row = *place, person, seat, against, counted
            sql.execute("INSERT INTO credits VALUES (?, ?, ?, ?, ?, ?)", row)
