"""The routes by which a browser becomes someone, and takes a seat. They show no cards."""

import contextlib
import sqlite3

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from .._util.errors import IllegalActionError
from ..game.notation import SEATS
from . import links, people, seating
from .links import Link
from .people import HOST
from .places import public_label
from .preferences import saved_settings
from .scenes import Json
from .seating_routes import Seat
from .table_game import TableGame
from .tables import Tables
from .visitors import Caller, Cookies, StrangerError, Visitor


class Name(BaseModel):
    name: str = Field("", max_length=200)


class Arrival(Name):
    seat: Seat | None = None  # chosen, with the group's link


def _on_offer(
    sql: sqlite3.Connection, link: Link, table: TableGame, person_id: str | None
) -> list[str]:
    """A seat that has a link of its own is kept for whoever has that."""
    free = seating.free_seats(table, person_id)
    if link.seat:
        return [seat for seat in free if seat == link.seat]
    kept = links.invitations(sql, table.id)
    return [seat for seat in free if seat not in kept or seat not in table.awaited]


def door_routes(tables: Tables, cookies: Cookies) -> APIRouter:
    router, store = APIRouter(), tables.store

    def known(request: Request) -> Caller | None:
        with contextlib.suppress(StrangerError):  # a browser that was signed out starts anew
            return cookies.known(request)
        return None

    @router.get("/me")
    def me(request: Request, response: Response, visitor: Visitor) -> Json:
        if cookies.known(request) is None:
            cookies.mark_as_hosts(request, response)
        with store.reading() as sql:
            (latest,) = sql.execute(
                "SELECT latest FROM people WHERE id = ?", (visitor.person.id,)
            ).fetchone()
        chosen = saved_settings(store, tables.players)
        label = tables.players.label if visitor.is_host else public_label
        return {
            "name": visitor.person.name,
            "is_host": visitor.is_host,
            "could_be_host": request.state.is_local and not visitor.is_host,
            "latest": latest,
            "next_game": {
                "partner": label(chosen.partner),
                "opponents": label(chosen.opponents),
                "target": chosen.rules["target"],
            },
        }

    @router.put("/me")
    def rename(visitor: Visitor, given: Name) -> Json:
        with store.transaction() as sql:
            people.rename(sql, visitor.person.id, given.name)
            name = people.find_person(sql, visitor.person.id).name
        store.on_change(None)
        return {"name": name}

    @router.post("/me/host")
    def become_host(request: Request, response: Response) -> Json:
        """For a browser on the host's own computer, in which a friend's link was tried."""
        if not request.state.is_local:
            raise StrangerError("open the address, with its key, that euchre serve printed")
        cookies.mark_as_hosts(request, response)
        return {}

    @router.get("/links/{token}")
    def invitation(request: Request, token: str) -> Json:
        caller = known(request)
        person = caller and caller.person
        with store.reading() as sql:
            link = links.find_link(sql, token)
            table = store.load_in(sql, link.game)
            on_offer = _on_offer(sql, link, table, person and person.id)
            host = people.find_person(sql, HOST)
        own = person and table.sitters.get(person.id)
        is_theirs = own and link.seat in (None, own.seat) and link.person in (None, own.person.id)
        moving = table.sitters.get(link.person or "")
        return {
            "game": table.id if is_theirs else None,
            "own_game": table.id if own else None,
            "name": person and person.name,
            "host": host.name,
            "seat": link.seat,
            "moves": moving and moving.person.label,
            "is_over": table.is_won,
            "on_offer": on_offer,
            "seats": {
                seat: table.seated[seat].label
                if seat in table.seated
                else None
                if seat in table.awaited
                else public_label(table.computer_for(seat))
                for seat in SEATS
            },
        }

    def move_person(sql: sqlite3.Connection, link: Link, person_id: str) -> str:
        """Gives the new browser's cookie. A friend's earlier browser is signed out."""
        if person_id == HOST or people.sign_out(sql, person_id):
            query = """SELECT game, seat FROM seats JOIN games ON id = game
                WHERE person = ? AND status = 'seated' AND (ended IS NULL OR id = ?)"""
            for game_id, seat in sql.execute(query, (person_id, link.game)).fetchall():
                seating.add_note(sql, game_id, "moved", seat, person_id)
        links.spend_links_of(sql, person_id)
        return people.new_device(sql, person_id)

    def take_seat(sql: sqlite3.Connection, link: Link, person_id: str, arrival: Arrival) -> None:
        table = store.load_in(sql, link.game)
        seat = link.seat or arrival.seat
        if seat is None:
            raise IllegalActionError("choose a seat")
        if table.seat_of(person_id) == seat:  # the same request, sent again
            return
        if (
            seat in table.awaited
            and not table.is_won
            and person_id not in table.sitters
            and seat not in _on_offer(sql, link, table, person_id)
        ):
            raise IllegalActionError("that seat is kept for someone who has a link to it")
        seating.sit_down(sql, table, person_id, seat)
        people.rename(sql, person_id, arrival.name)

    @router.post("/links/{token}")
    def follow(request: Request, response: Response, token: str, arrival: Arrival) -> Json:
        caller, cookie = known(request), None
        with store.transaction() as sql:
            link = links.find_link(sql, token)
            if link.person:
                if caller and caller.is_host and link.person != HOST:
                    raise StrangerError(
                        "this is the host's browser; open that link on the friend's device"
                    )
                person_id, cookie = link.person, move_person(sql, link, link.person)
            else:
                person_id = caller.person.id if caller else people.new_person(sql).id
                take_seat(sql, link, person_id, arrival)
                cookie = None if caller else people.new_device(sql, person_id)
        if cookie:
            cookies.give_device(request, response, cookie)
        if link.gives_key:
            cookies.give_key(request, response)
        tables.presence.see(person_id, link.game)
        store.on_change(None if link.person else link.game)
        return {"game": link.game}

    return router
