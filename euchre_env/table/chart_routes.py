"""The route for the calling chart, which gets better each time that it is asked for."""

import functools
import threading
from dataclasses import replace

from fastapi import APIRouter

from ..agents.model import shipped
from ..arena.calling_chart import calling_charts
from ..arena.chart_question import Question, position_of
from ..game import Rules
from .scenes import Json
from .tables import Tables
from .visitors import Visitor


class _FillingChart:
    """Work is done only while someone asks, and is kept for whoever asks next."""

    def __init__(self, question: Question) -> None:
        self._charts, self._lock = calling_charts(shipped(), question), threading.Lock()
        self._latest: Json = {"is_done": False}

    def improved(self) -> Json:
        with self._lock:
            if not self._latest["is_done"]:
                self._latest = next(self._charts)
            return self._latest


@functools.lru_cache(64)
def _chart(position: int, upcard: str, score: str, rules: Rules, trump: str) -> _FillingChart:
    return _FillingChart(Question(position, upcard, score, rules, trump))


def chart_routes(tables: Tables) -> APIRouter:
    router = APIRouter()

    @router.get("/games/{game_id}/chart")
    def chart(
        game_id: str,
        visitor: Visitor,
        seat: str,
        upcard: str,
        score: str,
        trump: str = "",
        target: int | None = None,
    ) -> Json:
        rules = tables.place(game_id, visitor).table.hand.rules
        if target is not None:
            rules = replace(rules, target=target)
        return _chart(position_of(seat, ""), upcard, score, rules, trump).improved()

    return router
