"""The route for the player's result against par."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from fastapi import APIRouter, FastAPI

from .par_hands import ParWork, counted_hands
from .par_report import in_words, par_report
from .scenes import Json
from .store import Store
from .table_game import HUMAN


def par_routes(store: Store) -> APIRouter:
    work = ParWork(store)

    @asynccontextmanager
    async def until_shutdown(_: FastAPI) -> AsyncIterator[None]:
        with closing(work):
            yield

    router = APIRouter(lifespan=until_shutdown)

    @router.get("/statistics/par")
    def so_far() -> Json:
        """Asking starts the work, so the page asks again while hands are `waiting`."""
        work.ask_for(hands := counted_hands(store, HUMAN))
        report = par_report(store, hands)
        return report | {"words": in_words(report)}

    return router
