"""The routes that start games, and invite people to their seats or hand those to computers."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from .._util.errors import IllegalActionError
from ..game.notation import SEATS
from . import links, seating
from .people import HOST
from .scenes import Json
from .store import add_game, note_latest
from .table_game import FIRST_SEAT
from .tables import Tables
from .visitors import HOST_ONLY, StrangerError, Visitor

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
