"""The routes for statistics, past games, their records and reviews."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from .._util.errors import ConfigError, EuchreError
from .play_routes import Tables
from .scenes import Json
from .statistics import LABELS, reset_statistics, statistics

Count = Annotated[int, Query(ge=0, lt=2**31)]


def history_routes(tables: Tables) -> APIRouter:
    router, store, label = APIRouter(), tables.store, tables.players.label

    @router.get("/statistics")
    def read_statistics() -> Json:
        report = statistics(store)
        names = {
            key: "Friends" if key == "friends" else label(key) for key in report["by_opponent"]
        }
        return report | {"labels": LABELS, "names": names}

    @router.delete("/statistics")
    def reset() -> Json:
        reset_statistics(store)
        return read_statistics()

    @router.get("/games")
    def past_games(skip: Count = 0) -> list[Json]:
        return [game | {"against": label(game["opponents"])} for game in store.past_games(skip)]

    @router.get("/games/{game_id}/record")
    def download(game_id: str) -> Response:
        table = store.load(game_id)
        disposition = f'attachment; filename="euchre-{table.started[:10]}-{table.id[:6]}.egn"'
        headers = {"Content-Disposition": disposition}
        return Response(table.record(label), media_type="application/json", headers=headers)

    @router.post("/reviews")
    async def upload(request: Request, name: str = "An uploaded game") -> Json:
        try:
            keys = await run_in_threadpool(tables.reviews.upload, await request.body(), name)
        except EuchreError as error:
            raise ConfigError(f"this file cannot be read: {error}") from None
        return {"key": keys[0], "games": len(keys)}

    @router.get("/uploads")
    def uploads(skip: Count = 0) -> list[Json]:
        return tables.reviews.uploads(skip)

    @router.get("/reviews/{key}")
    def so_far(key: str, have: Count = 0) -> Json:
        return tables.reviews.report(key, have)

    return router
