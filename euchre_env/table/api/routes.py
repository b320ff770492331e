"""The routes under /api, each of which hands its request to `session`."""

import asyncio
import contextlib
import functools
import io
import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Annotated, Literal

import segno
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from ..._util.errors import ConfigError, EuchreError
from ...core.settings import MOST_TARGET
from ...game import Hand
from ...game.notation import SEATS
from ...game.position import state_of
from ..game import Caller
from ..session import par, seating, statistics
from ..session.presence import Wait
from ..session.scenes import Json, Place
from ..session.searches import Job, Priority, Result, Search, chart_for, hint_for
from ..session.tables import Settings, Tables
from .addresses import friends_address
from .visitors import HOST_ONLY, Visitor, caller_of, cookie_of, device_of, sign_in, tables_of

_LONGEST_WAIT = 10  # seconds, so that a connection which has died silently is noticed
_REVIEW_PATIENCE, _PAR_PATIENCE = 2, 0.7  # seconds of work between two reports
_AFTER_THE_BASE = re.compile(r"[\w#/?=&.~-]{0,200}", re.ASCII)  # of a link to this table

Seat = Literal["N", "E", "S", "W"]
Count = Annotated[int, Query(ge=0, lt=2**31)]


class NewGame(BaseModel):
    kind: Literal["play", "watch"] = "play"
    with_friends: bool = False


class Turn(BaseModel):
    version: int


class Move(Turn):
    action: str = Field(max_length=40)


class Decision(BaseModel):
    review: str = Field(max_length=64)
    deal: int
    move: int
    back: str = Field("", pattern=r"^[\w=&-]{0,200}$")  # the query of the page's address there


class Name(BaseModel):
    name: str = Field("", max_length=200)


class Arrival(Name):
    seat: Seat | None = None  # chosen, with the group's link


async def _tables(request: Request) -> Tables:  # FastAPI would give a plain function a thread
    return tables_of(request)


def _place(request: Request, game_id: str) -> Place:
    return tables_of(request).place(game_id, caller_of(request))


Server = Annotated[Tables, Depends(_tables)]
OwnPlace = Annotated[Place, Depends(_place)]
router = APIRouter(prefix="/api")


def _download(content: str | bytes, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=media_type, headers=headers)


async def _disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _search(
    request: Request,
    caller: Caller,
    priority: Priority,
    jobs: Mapping[Hashable, Job[Result]],
    patience: float | None = None,
) -> Result | None:
    """Give the first job's result, or None after `patience` seconds or once the page has gone."""
    searches, search = tables_of(request).searches, Search(caller.person.id, priority, dict(jobs))
    searches.add(search)
    outcome = asyncio.wrap_future(search.outcome)
    gone = asyncio.create_task(_disconnection(request))
    try:
        await asyncio.wait([outcome, gone], timeout=patience, return_when="FIRST_COMPLETED")
        return outcome.result() if outcome.done() else None
    finally:
        searches.drop(search)
        outcome.cancel()
        gone.cancel()


# Settings and people


@router.get("/setup", dependencies=HOST_ONLY)
def setup(request: Request, tables: Server) -> Json:
    return tables.settings.form() | {"address": friends_address(request)}


@router.put("/settings", dependencies=HOST_ONLY)
def save_settings(
    tables: Server, chosen: Settings, revision: str, tab: Annotated[str, Query(max_length=40)] = ""
) -> Settings:
    return tables.settings.save(chosen, revision, tab)


@router.get("/me")
def me(tables: Server, visitor: Visitor) -> Json:
    chosen, label_of = tables.settings.in_force(), tables.labels_for(visitor)
    return {
        "name": visitor.person.name,
        "is_host": visitor.is_host,
        "latest": tables.store.latest_game(visitor.person.id),
        "next_game": {
            "partner": label_of(chosen.partner),
            "opponents": label_of(chosen.opponents),
            "target": chosen.rules["target"],
        },
    }


@router.put("/me")
def rename(tables: Server, visitor: Visitor, typed: Name) -> Json:
    name = seating.rename(tables.store, visitor.person.id, typed.name)
    tables.presence.announce(None)
    return {"name": name}


@router.delete("/people/{person_id}/devices", dependencies=HOST_ONLY)
def shut_out(tables: Server, person_id: str) -> Json:
    seating.shut_out(tables.store, person_id)
    return {}


# Links and seats


@router.get("/links/{token}")
def invitation(request: Request, tables: Server, token: str) -> Json:
    return seating.invitation(tables.store, token, device_of(request))


@router.post("/links/{token}")
def follow(request: Request, response: Response, tables: Server, token: str, who: Arrival) -> Json:
    device, give_cookie = device_of(request), functools.partial(sign_in, request, response)
    return {"game": seating.follow_link(tables, token, device, who.name, who.seat, give_cookie)}


@router.get("/qr")
def qr_code(request: Request, link: Annotated[str, Query(max_length=500)]) -> Response:
    bases = filter(None, (friends_address(request), f"{request.state.origin}/"))
    rests = (link.removeprefix(base) for base in bases if link.startswith(base))
    if not any(_AFTER_THE_BASE.fullmatch(rest) for rest in rests):
        raise ConfigError("only a link to this table is drawn as a QR code")
    svg = io.BytesIO()
    segno.make_qr(link).save(svg, "svg", scale=5, unit="px", light="white")
    return Response(svg.getvalue(), media_type="image/svg+xml")


@router.get("/games/{game_id}/links", dependencies=HOST_ONLY)
def invitations(tables: Server, game_id: str) -> dict[str, str]:
    return tables.store.load(game_id).invitations


@router.put("/games/{game_id}/links/{seat}", dependencies=HOST_ONLY)
def invite(
    tables: Server, game_id: str, visitor: Visitor, seat: Literal[Seat, "any"]
) -> dict[str, str]:
    with tables.changing(game_id, visitor) as place:
        seating.invite(place.table, None if seat == "any" else seat)
        return place.table.invitations


@router.delete("/games/{game_id}/links/any", dependencies=HOST_ONLY)
def withdraw_group_link(tables: Server, game_id: str, visitor: Visitor) -> dict[str, str]:
    with tables.changing(game_id, visitor) as place:
        place.table.drop_links(None)
        return place.table.invitations


@router.post("/games/{game_id}/seats/{seat}/device")
def link_for_another_device(tables: Server, game_id: str, visitor: Visitor, seat: Seat) -> Json:
    with tables.changing(game_id, visitor) as place:
        return {"token": seating.link_for_another_device(place.table, visitor, seat)}


@router.post("/games/{game_id}/seats/{seat}/computer")
def hand_to_computer(
    tables: Server, game_id: str, visitor: Visitor, seat: Seat, for_now: bool = False
) -> Json:
    seating.hand_to_computer(tables, game_id, visitor, seat, for_now)
    return tables.state_of(game_id, visitor)


@router.post("/games/{game_id}/return")
def sit_down_again(tables: Server, game_id: str, visitor: Visitor) -> Json:
    seating.sit_down_again(tables, game_id, visitor)
    return tables.state_of(game_id, visitor)


# Playing


@router.post("/games")
def new_game(tables: Server, visitor: Visitor, asked: NewGame) -> Json:
    game_id = seating.start_game(tables, visitor, asked.kind, asked.with_friends)
    return tables.state_of(game_id, visitor)


@router.post("/games/{game_id}/again")
def play_again(tables: Server, game_id: str, visitor: Visitor) -> Json:
    return tables.state_of(seating.play_again(tables, game_id, visitor), visitor)


@router.post("/games/{game_id}/continue")
def take_up(tables: Server, place: OwnPlace) -> Json:
    if place.is_seated:
        tables.store.set_latest_game(place.person.id, place.table)
    return {}


@router.get("/games/{game_id}")
def state(tables: Server, game_id: str, visitor: Visitor) -> Json:
    return tables.state(tables.arrive(game_id, visitor))


@router.get("/games/{game_id}/next")
async def next_states(
    request: Request, tables: Server, game_id: str, visitor: Visitor, stamp: str, after: int
) -> Json:
    """Give the positions `after` a version, once the game's stamp is another, or after a while."""

    def arrival() -> tuple[Place, str]:
        return tables.arrive(game_id, visitor), tables.settings.stored().pace

    def states() -> list[Json]:
        place = _place(request, game_id)  # the visitor may have been signed out meanwhile
        return place.states(tables.surroundings(place), after)

    presence, wait = tables.presence, Wait(game_id, cookie_of(request))
    with presence.waiting(wait):
        place, pace = await run_in_threadpool(arrival)
        for _ in range(_LONGEST_WAIT):  # nobody announces that a page has gone, so look each second
            is_over = presence.is_closed or await request.is_disconnected()
            if is_over or tables.has_changed(place, pace, stamp):
                break
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(wait.woken.wait(), 1)
                break
    if presence.is_closed:
        return {"states": [], "should_rest": True}
    return {"states": await run_in_threadpool(states), "should_rest": wait.must_yield}


@router.post("/games/{game_id}/move")
def make_move(tables: Server, place: OwnPlace, move: Move) -> Json:
    tables.move(place, move.version, move.action)
    return tables.state(place)


@router.post("/games/{game_id}/deal")
def next_hand(tables: Server, place: OwnPlace, turn: Turn) -> Json:
    tables.deal(place, turn.version)
    return tables.state(place)


@router.post("/games/{game_id}/retry")
def retry(tables: Server, place: OwnPlace) -> Json:
    tables.computers.retry(place.table)
    return tables.state(place)


@router.post("/games/{game_id}/hint")
async def hint(request: Request, place: OwnPlace, turn: Turn) -> list[Json] | None:
    place.check_turn(turn.version)
    key, job = (place.table.id, turn.version), hint_for(place.table.view())
    return await _search(request, place.caller, Priority.HINT, {key: job})


@router.get("/chart")
def chart_limits(visitor: Visitor) -> Json:
    return {"most_target": MOST_TARGET}


@router.get("/games/{game_id}/chart")
async def chart(
    request: Request,
    place: OwnPlace,
    seat: str,
    upcard: str,
    score: str,
    trump: str = "",
    target: int | None = None,
) -> Json | None:
    rules = place.table.hand.rules
    if target is not None:
        rules = replace(rules, target=target)
    filling = await run_in_threadpool(chart_for, rules, seat, upcard, score, trump)
    jobs: dict[Hashable, Job[Json]] = {filling: filling.improve()}
    return filling.finished or await _search(request, place.caller, Priority.CHART, jobs)


# Going over hands and games


@router.get("/games/{game_id}/hands/{number}")
def finished_hand(place: OwnPlace, number: int) -> Json:
    return place.replay(number)


@router.post("/games/{game_id}/hands/{number}/practice")
def replay_deal(tables: Server, place: OwnPlace, number: int) -> Json:
    start = next(state_of(place.finished_hand(number)).replay())
    return tables.practise(place, Hand(start), place.seat)


@router.post("/games/{game_id}/practice")
def play_on(tables: Server, place: OwnPlace, decision: Decision) -> Json:
    position = tables.reviews.position(decision.review, decision.deal, decision.move)
    return tables.practise(place, position, SEATS[state_of(position).to_act], decision.back)


@router.post("/games/{game_id}/reviews")
def start_review(tables: Server, place: OwnPlace) -> Json:
    return {"key": tables.reviews.add_game(place.table, place.label_of), "seat": place.seat}


@router.post("/reviews")
async def upload(
    request: Request, tables: Server, visitor: Visitor, name: str = "An uploaded game"
) -> Json:
    content = await request.body()
    try:
        keys = await run_in_threadpool(tables.reviews.upload, content, name, visitor.person.id)
    except EuchreError as error:
        raise ConfigError(f"this file cannot be read: {error}") from None
    return {"key": keys[0], "games": len(keys)}


@router.get("/uploads")
def uploads(tables: Server, visitor: Visitor, skip: Count = 0) -> list[Json]:
    return tables.store.uploads(visitor.person.id, skip)


@router.get("/reviews/{key}")
async def review_so_far(
    request: Request, tables: Server, key: str, visitor: Visitor, have: Count = 0
) -> Json:
    """Answer once one more deal is graded, or after a while. The page asks again until all are."""
    review = await run_in_threadpool(tables.reviews.open, key)
    if jobs := await run_in_threadpool(review.jobs):
        await _search(request, visitor, Priority.REVIEW, jobs, _REVIEW_PATIENCE)
    return await run_in_threadpool(review.report, have)


@router.get("/games")
def past_games(
    tables: Server, visitor: Visitor, practice: bool = False, skip: Count = 0
) -> list[Json]:
    label_of = tables.labels_for(visitor)
    return statistics.past_games(tables.store, visitor.person.id, label_of, practice, skip)


@router.get("/games/{game_id}/record")
def download(place: OwnPlace) -> Response:
    record = place.table.record(place.label_of)
    return _download(record, statistics.file_name(place.table), "application/json")


@router.get("/records", dependencies=HOST_ONLY)
def download_all(tables: Server) -> Response:
    archive = statistics.all_records(tables.store, tables.players.label)
    return _download(archive, "euchre-games.zip", "application/zip")


# Statistics


@router.get("/statistics")
def own_statistics(tables: Server, visitor: Visitor) -> Json:
    return statistics.for_the_page(tables.store, visitor, tables.players.label)


@router.delete("/statistics")
def reset_statistics(tables: Server, visitor: Visitor) -> Json:
    tables.store.reset_statistics(visitor.person.id)
    return own_statistics(tables, visitor)


async def _measure_for_a_while(request: Request, caller: Caller, person_id: str | None) -> None:
    """Work is done only while a request waits, so the page asks again while hands are `waiting`."""
    tables = tables_of(request)
    hands = await run_in_threadpool(tables.store.played_hands, person_id)
    if waiting := [hand for hand in hands if hand.is_waiting]:
        job = par.measuring(tables.store, waiting, tables.players.agents)
        await _search(request, caller, Priority.PAR, {("par", person_id): job}, _PAR_PATIENCE)


@router.get("/statistics/par")
async def par_so_far(request: Request, tables: Server, visitor: Visitor) -> Json:
    await _measure_for_a_while(request, visitor, visitor.person.id)
    hands = await run_in_threadpool(tables.store.played_hands, visitor.person.id)
    report = await run_in_threadpool(par.par_report, hands)
    return report | {"words": par.in_words(report)}


@router.get("/people", dependencies=HOST_ONLY)
async def results_so_far(request: Request, tables: Server, visitor: Visitor) -> Json:
    await _measure_for_a_while(request, visitor, None)
    return await run_in_threadpool(
        statistics.results_of_everyone, tables.store, tables.players.label
    )
