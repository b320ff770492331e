"""The routes for statistics, par, past games, their records and reviews."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from ..._util.errors import ConfigError, EuchreError
from ..session import people, seating
from ..session.levels import LEVELS
from ..session.par import (
    SeatsHand,
    counted_hands,
    in_words,
    measuring,
    par_report,
    reconsider_own_players,
    unmeasured,
)
from ..session.scenes import Json
from ..session.searches import Kind
from ..session.seating import public_label
from ..session.statistics import (
    LABELS,
    all_records,
    credited_hands,
    file_name,
    past_games,
    reset_statistics,
    results_of_everyone,
    statistics,
)
from ..store import links
from ..store.store import WITH_FRIENDS
from .tables import Tables
from .visitors import HOST_ONLY, Visitor

Count = Annotated[int, Query(ge=0, lt=2**31)]
_PATIENCE = 2  # seconds


def _download(content: str | bytes, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=media_type, headers=headers)


def _public_key(key: str) -> str:
    return key if key in (*LEVELS, WITH_FRIENDS) else public_label(key)


def history_routes(tables: Tables) -> APIRouter:
    router, store, label = APIRouter(), tables.store, tables.players.label

    @router.get("/statistics")
    def read_statistics(visitor: Visitor) -> Json:
        report = statistics(store, visitor.person.id, str if visitor.is_host else _public_key)
        names = {
            key: "Friends" if key == WITH_FRIENDS else label(key) for key in report["by_opponent"]
        }
        return report | {"labels": LABELS, "names": names}

    @router.delete("/statistics")
    def reset(visitor: Visitor) -> Json:
        reset_statistics(store, visitor.person.id)
        return read_statistics(visitor)

    @router.get("/games")
    def games(visitor: Visitor, practice: bool = False, skip: Count = 0) -> list[Json]:
        label_of = label if visitor.is_host else public_label
        return past_games(store, visitor.person.id, label_of, practice, skip)

    @router.get("/games/{game_id}/record")
    def download(game_id: str, visitor: Visitor) -> Response:
        place = tables.place(game_id, visitor)
        return _download(
            place.table.record(place.label_of), file_name(place.table), "application/json"
        )

    @router.get("/records", dependencies=HOST_ONLY)
    def download_all() -> Response:
        return _download(all_records(store, label), "euchre-games.zip", "application/zip")

    @router.delete("/people/{person_id}/devices", dependencies=HOST_ONLY)
    def shut_out(person_id: str) -> Json:
        """Their games and results stay, and computers take their seats at shared tables."""
        if person_id == people.HOST:
            raise ConfigError("the host's browsers are signed out by euchre serve --new-key")
        query = """SELECT game FROM seats JOIN games ON id = game
            WHERE person = ? AND status != 'removed' AND next IS NULL
            AND (SELECT count(*) FROM seats AS all_seats WHERE all_seats.game = id) > 1"""
        with store.transaction() as sql:
            people.sign_out(sql, person_id)
            links.spend_links_of(sql, person_id)
            for (game_id,) in sql.execute(query, (person_id,)).fetchall():
                seating.unseat(sql, store.load_in(sql, game_id), person_id, "removed")
        store.on_change(None)
        return {}

    @router.post("/reviews")
    async def upload(request: Request, visitor: Visitor, name: str = "An uploaded game") -> Json:
        try:
            upload = await request.body(), name, visitor.person.id
            keys = await run_in_threadpool(tables.reviews.upload, *upload)
        except EuchreError as error:
            raise ConfigError(f"this file cannot be read: {error}") from None
        return {"key": keys[0], "games": len(keys)}

    @router.get("/uploads")
    def uploads(visitor: Visitor, skip: Count = 0) -> list[Json]:
        return tables.reviews.uploads(visitor.person.id, skip)

    @router.get("/reviews/{key}")
    async def so_far(request: Request, key: str, visitor: Visitor, have: Count = 0) -> Json:
        """Once one more deal is graded, or after a while. The page asks again until all are."""
        review = await run_in_threadpool(tables.reviews.open, key)
        if jobs := await run_in_threadpool(review.jobs):
            await tables.searches.result(request, visitor.person.id, Kind.REVIEW, jobs, _PATIENCE)
        return await run_in_threadpool(review.report, have)

    return router


_PAR_PATIENCE = 0.7  # seconds of work between two reports


def par_routes(tables: Tables) -> APIRouter:
    """Work is done while a request waits, so the page asks again while hands are `waiting`."""
    router, store = APIRouter(), tables.store
    reconsider_own_players(store)

    async def work_on(request: Request, person: str, hands: Sequence[SeatsHand]) -> None:
        if waiting := await run_in_threadpool(unmeasured, store, hands):
            job = measuring(store, waiting, tables.players.agents)
            key = request.url.path, person
            await tables.searches.result(request, person, Kind.PAR, {key: job}, _PAR_PATIENCE)

    @router.get("/statistics/par")
    async def so_far(request: Request, visitor: Visitor) -> Json:
        hands = await run_in_threadpool(counted_hands, store, visitor.person.id)
        await work_on(request, visitor.person.id, hands)
        report = await run_in_threadpool(par_report, store, hands)
        return report | {"words": in_words(report)}

    @router.get("/people", dependencies=HOST_ONLY)
    async def results(request: Request, visitor: Visitor) -> Json:
        credited = await run_in_threadpool(credited_hands, store)
        everyones = [hand for hands in credited.values() for hand in hands]
        await work_on(request, visitor.person.id, everyones)
        return await run_in_threadpool(results_of_everyone, store, credited, tables.players.label)

    return router
