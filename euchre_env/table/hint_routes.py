"""The route for a hint."""

from dataclasses import asdict

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from ..agents.model import shipped
from ..coach.advice import options_for
from ..game import View
from .play_routes import Turn
from .scenes import Json
from .searches import Job, Kind
from .tables import Tables
from .visitors import Visitor


def _hint(view: View) -> Job[list[Json]]:
    yield list(map(asdict, options_for(shipped(), view)))


def hint_routes(tables: Tables) -> APIRouter:
    router = APIRouter()

    @router.post("/games/{game_id}/hint")
    async def hint(
        request: Request, game_id: str, visitor: Visitor, turn: Turn
    ) -> list[Json] | None:
        place = await run_in_threadpool(tables.place_to_move, game_id, visitor, turn.version)
        job = _hint(place.table.view())
        return await tables.searches.result(
            request, visitor.person.id, Kind.HINT, {(game_id, turn.version): job}
        )

    return router
