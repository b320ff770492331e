"""The route for the calling chart."""

import functools

from fastapi import APIRouter

from ..agents.model import shipped
from ..arena.calling_chart import calling_chart, position_of
from ..game.rules import as_rules
from .play_routes import Tables
from .scenes import Json

_CHART_DEALS = 250


@functools.lru_cache(64)
def _chart(position: int, upcard: str, score: str, rules: str, trump: str) -> Json:
    return calling_chart(shipped(), position, upcard, score, as_rules(rules), trump, _CHART_DEALS)


def chart_routes(tables: Tables) -> APIRouter:
    router = APIRouter()

    @router.get("/games/{game_id}/chart")
    def chart(game_id: str, seat: str, upcard: str, score: str, trump: str = "") -> Json:
        rules = str(tables.store.load(game_id).hand.rules)
        return _chart(position_of(seat, ""), upcard, score, rules, trump)

    return router
