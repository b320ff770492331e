"""The routes that start games, invite people and seat them."""

import io
import re
import sqlite3
from typing import Annotated, Literal

import segno
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from ..._util.errors import ConfigError, IllegalActionError
from ...game.notation import SEATS
from ..session import people, seating
from ..session.game import FIRST_SEAT
from ..session.people import HOST
from ..session.scenes import Json
from ..session.seating import public_label
from ..store import links
from ..store.links import Link
from ..store.store import add_game, note_latest
from .addresses import friends_address
from .tables import Tables, saved_settings
from .visitors import HOST_ONLY, Cookies, StrangerError, Visitor, new_cookie

Seat = Literal["N", "E", "S", "W"]


class NewGame(BaseModel):
    kind: Literal["play", "watch"] = "play"
    with_friends: bool = False


def seating_routes(tables: Tables) -> APIRouter:
    router, store = APIRouter(prefix="/games"), tables.store

    @router.post("")
    def new_game(visitor: Visitor, request: NewGame) -> Json:
        table = tables.new_game(request.kind, visitor.person)
        if request.with_friends and (not visitor.is_host or request.kind != "play"):
            raise StrangerError(
                "only the host can invite friends, to a game that the host plays in"
            )
        table.awaited = [seat for seat in SEATS if seat != FIRST_SEAT and request.with_friends]
        with store.transaction() as sql:
            add_game(sql, table)
            if request.with_friends:
                links.make_link(sql, table.id)
        return tables.state_of(table.id, visitor)

    @router.post("/{game_id}/again")
    def play_again(game_id: str, visitor: Visitor) -> Json:
        """Whoever asks first starts it, in the same seats. The host need not wait for the end."""
        following = tables.new_game(tables.place(game_id, visitor).table.kind, visitor.person)
        with tables.changing(game_id, visitor) as (sql, place):
            table = place.table
            is_due = table.is_won or (visitor.is_host and table.kind == "play")
            if not is_due or (place.viewer and not place.is_seated):
                raise IllegalActionError(
                    "a game is played again once it is over, by those who sit at it"
                )
            if table.next is None:
                # Those who stepped away keep their claim to their seats.
                following.sitters = {
                    id_: one for id_, one in table.sitters.items() if one.status != "removed"
                }
                following.awaited, following.expected = table.awaited, table.expected
                table.next = following.id
                add_game(sql, following)
                links.carry_over(sql, table.id, following.id)
                sql.execute("UPDATE games SET next = ? WHERE id = ?", (following.id, table.id))
        tables.presence.go_on(table.id, table.next)
        return tables.state_of(table.next, visitor)

    @router.post("/{game_id}/continue")
    def take_up(game_id: str, visitor: Visitor) -> Json:
        place = tables.place(game_id, visitor)
        if place.table.kind == "play" and place.is_seated and place.table.next is None:
            with store.transaction() as sql:
                note_latest(sql, place.person.id, game_id)
        return {}

    @router.get("/{game_id}/links", dependencies=HOST_ONLY)
    def invitations(game_id: str) -> dict[str, str]:
        with store.reading() as sql:
            return links.invitations(sql, game_id)

    @router.put("/{game_id}/links/any", dependencies=HOST_ONLY)
    def invite_group(game_id: str, visitor: Visitor) -> dict[str, str]:
        with tables.changing(game_id, visitor) as (sql, place):
            for seat in [] if place.table.awaited else filter(place.table.computer_at, SEATS):
                seating.keep_for_friend(sql, place.table, seat)
            links.make_link(sql, game_id)
        return invitations(game_id)

    @router.delete("/{game_id}/links/any", dependencies=HOST_ONLY)
    def withdraw_group_link(game_id: str, visitor: Visitor) -> dict[str, str]:
        with tables.changing(game_id, visitor) as (sql, _):
            links.drop_links(sql, game_id, None)
        return invitations(game_id)

    @router.put("/{game_id}/links/{seat}", dependencies=HOST_ONLY)
    def invite(game_id: str, visitor: Visitor, seat: Seat) -> dict[str, str]:
        with tables.changing(game_id, visitor) as (sql, place):
            seating.keep_for_friend(sql, place.table, seat)
            links.make_link(sql, game_id, seat)
        return invitations(game_id)

    @router.post("/{game_id}/seats/{seat}/device")
    def link_for_another_device(game_id: str, visitor: Visitor, seat: Seat) -> Json:
        """For oneself, or from the host for a friend whose device has failed."""
        with tables.changing(game_id, visitor) as (sql, place):
            person = place.table.seated.get(seat)
            if person is None or not (person.id == place.person.id or visitor.is_host):
                raise StrangerError("only your own seat can be moved to another device")
            makes_host = person.id == HOST and visitor.is_host
            return {"token": links.make_link(sql, game_id, seat, person.id, makes_host)}

    @router.post("/{game_id}/seats/{seat}/computer")
    def hand_to_computer(game_id: str, visitor: Visitor, seat: Seat, for_now: bool = False) -> Json:
        """One's own seat, or that of someone who is not here. The host may hand over any.

        Only the host takes a seat away for good, and not when asking `for_now`.
        """
        is_for_good = visitor.is_host and not for_now
        with tables.changing(game_id, visitor) as (sql, place):
            table, person = place.table, place.table.seated.get(seat)
            if table.kind != "play":
                raise IllegalActionError("this game has no seats to hand over")
            if not (place.is_seated or visitor.is_host):
                raise StrangerError("only the host, or someone who has a seat, can hand one over")
            if person is None:
                if is_for_good and seat in table.open_seats:
                    seating.withdraw_seat(sql, table, seat)
                else:
                    seating.stop_waiting(sql, table, seat)
            elif person.id == place.person.id:
                seating.unseat(sql, table, person.id, "left")
            elif tables.presence.whereabouts(person.id, game_id) != "here":
                seating.unseat(sql, table, person.id, "away")
            elif is_for_good:
                seating.unseat(sql, table, person.id, "removed")
            elif not for_now:  # or else they have just come back, and keep the seat
                raise StrangerError("only the host can take the seat of someone who is here")
        return tables.state_of(game_id, visitor)

    @router.post("/{game_id}/return")
    def sit_down_again(game_id: str, visitor: Visitor) -> Json:
        with tables.changing(game_id, visitor) as (sql, place):
            if seating.may_return(place.table, place.person.id):
                seating.sit_down(sql, place.table, place.person.id, place.seat)
            elif not place.is_seated:
                raise IllegalActionError("that seat is no longer yours; ask the host for a link")
        return tables.state_of(game_id, visitor)

    return router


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


_AFTER_THE_BASE = re.compile(r"[\w#/?=&.~-]{0,200}", re.ASCII)
_MOST_LINK_LENGTH = 500


def qr_routes() -> APIRouter:
    router = APIRouter()

    @router.get("/qr")
    def qr_code(
        request: Request, link: Annotated[str, Query(max_length=_MOST_LINK_LENGTH)]
    ) -> Response:
        bases = filter(None, (friends_address(request), f"{request.state.origin}/"))
        rests = (link.removeprefix(base) for base in bases if link.startswith(base))
        if not any(_AFTER_THE_BASE.fullmatch(rest) for rest in rests):
            raise ConfigError("only a link to this table is drawn as a QR code")
        segno.make_qr(link).save(svg := io.BytesIO(), "svg", scale=5, unit="px", light="white")
        return Response(svg.getvalue(), media_type="image/svg+xml")

    return router
