"""Who takes and leaves which seat. Each function works within its caller's transaction."""

import sqlite3

from .._util.errors import IllegalActionError
from ..game.narration import SEAT_NAME
from .links import drop_links, replace_group_link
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
    if seat not in table.expected:
        drop_links(sql, table.id, seat)  # which were for someone who sat there before
    _release(sql, table, seat)
    sql.execute("INSERT INTO seats VALUES (?, ?, NULL, 'awaited')", (table.id, seat))
    has_begun = len(table.hands) > 1 or any(table.movers[0]) or len(table.sitters) > 1
    if not has_begun and table.movers_at(seat, 0):  # the friend is owed their first bid
        table.deal_afresh()
        save_change(sql, table)
        add_note(sql, table.id, "redealt", seat, None)


def seats_on_offer(table: TableGame, person_id: str | None, link_seat: str | None) -> list[str]:
    """The seats that this person could take, with a link to that seat or else with the group's."""
    if table.is_won:
        return []
    if link_seat:
        seats = [seat for seat in table.open_seats if seat == link_seat]
    else:
        seats = [seat for seat in table.open_seats if seat not in table.linked]
    sitter = table.sitters.get(person_id or "")
    return [seat for seat in seats if sitter is None or seat == sitter.seat]


def check_on_offer(
    table: TableGame, person_id: str | None, link_seat: str | None, seat: str
) -> None:
    _check_is_open(table)
    if seat in seats_on_offer(table, person_id, link_seat):
        return
    if seat in table.seated:
        raise IllegalActionError(f"{table.seated[seat].label} has taken that seat")
    if person_id in table.sitters and (own := table.sitters[person_id].seat) != seat:
        raise IllegalActionError(
            f"you have seen {SEAT_NAME[own]}'s cards, so only that seat can be yours"
        )
    if seat in table.open_seats:
        raise IllegalActionError("that seat is kept for someone who has a link to it")
    raise IllegalActionError("a computer has that seat; ask the host to invite you to it")


def may_return(table: TableGame, person_id: str) -> bool:
    """Whether this person can have their old seat again without a link."""
    sitter = table.sitters.get(person_id)
    if sitter is None or sitter.status not in ("away", "left"):
        return False
    is_promised = sitter.seat in table.open_seats and sitter.seat in table.linked
    return sitter.seat not in table.seated and not is_promised


def sit_down(sql: sqlite3.Connection, table: TableGame, person_id: str, seat: str) -> None:
    _release(sql, table, seat)
    sql.execute(
        """INSERT INTO seats VALUES (?, ?, ?, 'seated')
        ON CONFLICT (game, person) DO UPDATE SET status = 'seated'""",
        (table.id, seat, person_id),
    )
    if table.next is None:
        note_latest(sql, person_id, table.id)
    add_note(sql, table.id, "sat", seat, person_id)


def _release(sql: sqlite3.Connection, table: TableGame, seat: str) -> None:
    query = "DELETE FROM seats WHERE game = ? AND seat = ? AND person IS NULL"
    sql.execute(query, (table.id, seat))


def stop_waiting(sql: sqlite3.Connection, table: TableGame, seat: str) -> None:
    """Let a computer play an open seat until its friend comes. The links still lead to it."""
    query = "UPDATE seats SET status = 'expected' WHERE game = ? AND seat = ? AND person IS NULL"
    sql.execute(query, (table.id, seat))


def withdraw_seat(sql: sqlite3.Connection, table: TableGame, seat: str) -> None:
    """Give an open seat to a computer for good."""
    _release(sql, table, seat)
    drop_links(sql, table.id, seat)


def unseat(sql: sqlite3.Connection, table: TableGame, person_id: str, status: Status) -> None:
    """A computer plays on. Whoever is removed could pose as a newcomer, so their links must go."""
    seat = table.sitters[person_id].seat
    is_seated = table.seat_of(person_id) is not None
    query = "UPDATE seats SET status = ? WHERE game = ? AND person = ?"
    sql.execute(query, (status, table.id, person_id))
    if status == "removed":
        replace_group_link(sql, table.id)
        if is_seated:
            drop_links(sql, table.id, seat)
    add_note(sql, table.id, "replaced" if status == "away" else status, seat, person_id)
