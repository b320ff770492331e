"""The route for the calling chart, which gets better each time that it is asked for."""

import functools
from dataclasses import replace

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from ..agents.model import shipped
from ..arena.calling_chart import calling_charts
from ..arena.chart_question import Question, position_of
from ..core.settings import MOST_TARGET
from ..game import Rules
from .limits import MOST_SEARCHES
from .scenes import Json
from .searches import Job, Kind
from .tables import Tables
from .visitors import Visitor


class _FillingChart:
    """Work is done only while someone asks, and is kept for whoever asks next."""

    def __init__(self, question: Question) -> None:
        self._charts = calling_charts(shipped(), question)
        self.finished: Json | None = None

    def improve(self) -> Job[Json]:
        chart = self.finished or next(self._charts)
        if chart["is_done"]:
            self.finished = chart
        yield chart


@functools.lru_cache(MOST_SEARCHES)
def _chart(position: int, upcard: str, score: str, rules: Rules, trump: str) -> _FillingChart:
    return _FillingChart(Question(position, upcard, score, rules, trump))


def chart_routes(tables: Tables) -> APIRouter:
    router = APIRouter()

    @router.get("/chart")
    def limits(visitor: Visitor) -> Json:
        return {"most_target": MOST_TARGET}

    @router.get("/games/{game_id}/chart")
    async def chart(
        request: Request,
        game_id: str,
        visitor: Visitor,
        seat: str,
        upcard: str,
        score: str,
        trump: str = "",
        target: int | None = None,
    ) -> Json | None:
        def asked_for() -> _FillingChart:
            rules = tables.place(game_id, visitor).table.hand.rules
            if target is not None:
                rules = replace(rules, target=target)
            return _chart(position_of(seat, ""), upcard, score, rules, trump)

        filling = await run_in_threadpool(asked_for)
        return filling.finished or await tables.searches.result(
            request, visitor.person.id, Kind.CHART, {filling: filling.improve()}
        )

    return router
