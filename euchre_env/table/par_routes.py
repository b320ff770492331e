"""The routes for results against par: a person's own, and everyone's for the host."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from fastapi import APIRouter, FastAPI

from .par_hands import ParWork, counted_hands
from .par_report import in_words, par_report
from .results import credited_hands, results_of_everyone
from .scenes import Json
from .tables import Tables
from .visitors import HOST_ONLY, Visitor


def par_routes(tables: Tables) -> APIRouter:
    """Asking starts the work, so the page asks again while hands are `waiting`."""
    store, work = tables.store, ParWork(tables.store, tables.players.agents)

    @asynccontextmanager
    async def until_shutdown(_: FastAPI) -> AsyncIterator[None]:
        with closing(work):
            yield

    router = APIRouter(lifespan=until_shutdown)

    @router.get("/statistics/par")
    def so_far(visitor: Visitor) -> Json:
        work.ask_for(hands := counted_hands(store, visitor.person.id))
        report = par_report(store, hands)
        return report | {"words": in_words(report)}

    @router.get("/people", dependencies=HOST_ONLY)
    def results() -> Json:
        credited = credited_hands(store)
        work.ask_for([hand for hands in credited.values() for hand in hands])
        return results_of_everyone(store, credited, tables.players.label)

    return router
