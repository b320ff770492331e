"""The routes for results against par: a person's own, and everyone's for the host."""

from collections.abc import Sequence

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from .par_hands import SeatsHand, counted_hands, measuring, reconsider_own_players, unmeasured
from .par_report import in_words, par_report
from .results import credited_hands, results_of_everyone
from .scenes import Json
from .searches import Kind
from .tables import Tables
from .visitors import HOST_ONLY, Visitor

_PATIENCE = 0.7  # seconds of work between two reports


def par_routes(tables: Tables) -> APIRouter:
    """Work is done while a request waits, so the page asks again while hands are `waiting`."""
    router, store = APIRouter(), tables.store
    reconsider_own_players(store)

    async def work_on(request: Request, person: str, hands: Sequence[SeatsHand]) -> None:
        if waiting := await run_in_threadpool(unmeasured, store, hands):
            job = measuring(store, waiting, tables.players.agents)
            key = request.url.path, person
            await tables.searches.result(request, person, Kind.PAR, {key: job}, _PATIENCE)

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
