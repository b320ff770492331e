"""The routes by which a browser becomes someone, and takes a seat. They show no cards."""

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
from .tables import Tables
from .visitors import Cookies, StrangerError, Visitor, new_cookie


class Name(BaseModel):
    name: str = Field("", max_length=200)


class Arrival(Name):
    seat: Seat | None = None  # chosen, with the group's link


def door_routes(tables: Tables, cookies: Cookies) -> APIRouter:
    router, store = APIRouter(), tables.store

    @router.get("/me")
    def me(visitor: Visitor) -> Json:
        with store.reading() as sql:
            (latest,) = sql.execute(
                "SELECT latest FROM people WHERE id = ?", (visitor.person.id,)
            ).fetchone()
        chosen = saved_settings(store, tables.players)
        label = tables.players.label if visitor.is_host else public_label
        return {
            "name": visitor.person.name,
            "is_host": visitor.is_host,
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

    @router.get("/links/{token}")
    def invitation(request: Request, token: str) -> Json:
        caller = cookies.known(request)
        person, last_user = caller and caller.person, cookies.last_user(request)
        with store.reading() as sql:
            link = links.find_link(sql, token)
            table = store.load_in(sql, link.game)
            host = people.find_person(sql, HOST)
        on_offer = seating.seats_on_offer(table, last_user and last_user.id, link.seat)
        own = person and table.sitters.get(person.id)
        is_theirs = own and link.seat in (None, own.seat) and link.person in (None, own.person.id)
        needs_link = own and on_offer and not seating.may_return(table, own.person.id)
        moving = table.sitters.get(link.person or "")
        return {
            "game": table.id if is_theirs and not needs_link else None,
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
                if seat in table.open_seats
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
        return new_cookie(sql, person_id, link.makes_host)

    def take_seat(
        sql: sqlite3.Connection, link: Link, person_id: str, last_user_id: str, arrival: Arrival
    ) -> None:
        """A browser that was signed out comes as a new person, but has seen what its last user did."""
        table = store.load_in(sql, link.game)
        seat = link.seat or arrival.seat
        if seat is None:
            raise IllegalActionError("choose a seat")
        if table.seat_of(person_id) == seat:  # the same request, sent again
            return
        seating.check_on_offer(table, last_user_id, link.seat, seat)
        seating.sit_down(sql, table, person_id, seat)
        people.rename(sql, person_id, arrival.name)

    @router.post("/links/{token}")
    def follow(request: Request, response: Response, token: str, arrival: Arrival) -> Json:
        caller, last_user, cookie = cookies.known(request), cookies.last_user(request), None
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
                take_seat(sql, link, person_id, last_user.id if last_user else person_id, arrival)
                cookie = None if caller else new_cookie(sql, person_id)
        if cookie:
            cookies.give(request, response, cookie)
        tables.presence.see(person_id, link.game)
        store.on_change(None if link.person else link.game)
        return {"game": link.game}

    return router
