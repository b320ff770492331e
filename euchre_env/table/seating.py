"""Who takes and leaves which seat. Each function works within its caller's transaction."""

import sqlite3

from .._util.errors import IllegalActionError
from ..game.narration import SEAT_NAME
from .links import drop_links
from .store import note_latest, save_change
from .table_game import Status, TableGame


def add_note(
    sql: sqlite3.Connection, game_id: str, kind: str, seat: str, person_id: str | None
) -> None:
    query = "INSERT INTO notes (game, kind, seat, person) VALUES (?, ?, ?, ?)"
    sql.execute(query, (game_id, kind, seat, person_id))


def _check_is_open(table: TableGame) -> None:
    if table.kind != "play":  # its owner has seen the other cards
        raise IllegalActionError("friends can join only a game of your own; start a new one")
    if table.is_won:
        raise IllegalActionError("that game is over; a seat can be taken in the next one")


def keep_for_friend(sql: sqlite3.Connection, table: TableGame, seat: str) -> None:
    """Nobody moves in that seat until someone takes it."""
    _check_is_open(table)
    if seat in table.seated:
        raise IllegalActionError(f"{table.seated[seat].label} has that seat")
    if seat in table.awaited:
        return
    sql.execute("INSERT INTO seats VALUES (?, ?, NULL, 'awaited')", (table.id, seat))
    has_begun = len(table.hands) > 1 or any(table.movers[0]) or len(table.sitters) > 1
    if not has_begun and table.movers_at(seat, 0):  # the friend is owed their first bid
        table.deal_afresh()
        save_change(sql, table)
        add_note(sql, table.id, "redealt", seat, None)


def free_seats(table: TableGame, person_id: str | None) -> list[str]:
    """Those that this person could take."""
    if table.is_won:
        return []
    if person_id not in table.sitters:
        return table.awaited
    _, seat, status = table.sitters[person_id]
    is_theirs_still = status == "left" and table.computer_at(seat)
    return [seat] if seat in table.awaited or is_theirs_still else []


def sit_down(sql: sqlite3.Connection, table: TableGame, person_id: str, seat: str) -> None:
    _check_is_open(table)
    if seat not in free_seats(table, person_id):
        if seat in table.seated:
            raise IllegalActionError(f"{table.seated[seat].label} has taken that seat")
        if person_id in table.sitters and (own := table.sitters[person_id].seat) != seat:
            raise IllegalActionError(
                f"you have seen {SEAT_NAME[own]}'s cards, so only that seat can be yours"
            )
        raise IllegalActionError("a computer has that seat; ask the host to invite you to it")
    _release(sql, table, seat)
    sql.execute(
        """INSERT INTO seats VALUES (?, ?, ?, 'seated')
        ON CONFLICT (game, person) DO UPDATE SET status = 'seated'""",
        (table.id, seat, person_id),
    )
    note_latest(sql, person_id, table.id)
    add_note(sql, table.id, "sat", seat, person_id)


def _release(sql: sqlite3.Connection, table: TableGame, seat: str) -> None:
    query = "DELETE FROM seats WHERE game = ? AND seat = ? AND status = 'awaited'"
    sql.execute(query, (table.id, seat))


def hand_to_computer(
    sql: sqlite3.Connection, table: TableGame, seat: str, status: Status, is_own: bool
) -> None:
    """Someone who has `left` may come back to the seat, and someone who was `removed` may not."""
    _release(sql, table, seat)
    if seat not in table.seated or status == "removed":
        drop_links(sql, table.id, seat)
    if person := table.seated.get(seat):
        query = "UPDATE seats SET status = ? WHERE game = ? AND person = ?"
        sql.execute(query, (status, table.id, person.id))
        add_note(sql, table.id, "left" if is_own else "replaced", seat, person.id)
