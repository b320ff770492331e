"""The routes for statistics, past games, their records and reviews."""

import json
from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from .._util.cores import all_cores
from .._util.errors import StorageError
from ..agents.model import champion
from ..records.record import Record, contents_of, parse_record
from ..records.reviewing.comments import comment_on, luck_and_skill
from ..records.reviewing.report import DEFAULT_DEALS, report_of, review_deals
from .scenes import Json, replay
from .statistics import LABELS, reset_statistics, statistics
from .store import Store


def _review_lines(record: Record) -> Iterator[str]:
    """JSON lines: progress after each deal, then the report."""
    deals: list[Json] = []
    workers = max(1, all_cores() - 1)  # a core is left for the tables
    for deal in review_deals(record, champion(), DEFAULT_DEALS, 0, workers):
        deals.append(deal)
        yield json.dumps({"done": len(deals), "of": len(record.points)}) + "\n"
    report = report_of(record, deals)
    for deal, read in zip(deals, contents_of(record).deals, strict=True):
        deal["frames"] = replay(read.positions())
        deal["problems"] = list(map(str, read.problems))
        for move in deal["moves"]:
            move["comment"] = comment_on(move) if move.get("better") else None
    report["summary"] = luck_and_skill(report, "North-South")
    yield json.dumps({"report": report}) + "\n"


def history_routes(store: Store) -> APIRouter:
    router = APIRouter()

    def streamed(record: Record) -> Response:
        return StreamingResponse(_review_lines(record), media_type="application/x-ndjson")

    @router.get("/statistics")
    def read_statistics() -> Json:
        return statistics(store) | {"labels": LABELS}

    @router.delete("/statistics")
    def reset() -> Json:
        reset_statistics(store)
        return read_statistics()

    @router.get("/games")
    def past_games(skip: Annotated[int, Query(ge=0, lt=2**31)] = 0) -> list[Json]:
        return store.past_games(skip)

    @router.get("/games/{game_id}/record")
    def download(game_id: str) -> Response:
        table = store.load(game_id)
        disposition = f'attachment; filename="euchre-{table.started[:10]}-{table.id[:6]}.egn"'
        headers = {"Content-Disposition": disposition}
        return Response(table.record(), media_type="application/json", headers=headers)

    @router.post("/games/{game_id}/review")
    def review_game(game_id: str) -> Response:
        return streamed(parse_record(store.load(game_id).record().encode()))

    @router.post("/review")
    async def review_upload(request: Request) -> Response:
        try:
            return streamed(await run_in_threadpool(parse_record, await request.body()))
        except StorageError as error:
            return Response(json.dumps({"error": f"this file cannot be read: {error}"}), 400)

    return router
