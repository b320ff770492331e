"""The routes of a game in play, its hints and its chart."""

import asyncio
import contextlib
import functools
from dataclasses import asdict, replace

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from ..._util.errors import IllegalActionError
from ...arena.chart import Question, calling_charts, position_of
from ...coach.advice import options_for
from ...core.settings import MOST_TARGET
from ...game import Hand, Rules, View
from ...game.notation import SEATS
from ...game.position import state_of
from ...play.model import shipped
from ..session.game import TableGame
from ..session.presence import Wait
from ..session.scenes import Json, replay
from ..session.searches import MOST_SEARCHES, BusyError, Job, Kind
from ..session.seating import Place
from ..store.store import UnknownGameError, note_latest, save_change
from .tables import Tables
from .visitors import Visitor

_LONGEST_WAIT = 10  # seconds, so that a connection which has died silently is noticed


class Turn(BaseModel):
    version: int


class Move(Turn):
    action: str = Field(max_length=40)


class Decision(BaseModel):
    review: str = Field(max_length=64)
    deal: int
    move: int
    back: str = Field("", pattern=r"^[\w=&-]{0,200}$")  # the query of the page's address there


def _finished(table: TableGame, number: int) -> Hand:
    if not 0 <= number < len(table.finished_hands):
        raise UnknownGameError("only a finished hand can be shown or replayed")
    return table.hands[number]


def playing_routes(tables: Tables) -> APIRouter:
    router = APIRouter(prefix="/games/{game_id}")
    store, players, presence = tables.store, tables.players, tables.presence

    @router.get("")
    def state(game_id: str, visitor: Visitor) -> Json:
        return tables.state(tables.arrive(game_id, visitor))

    async def await_change(
        request: Request, wait: Wait, place: Place, pace: str, stamp: str
    ) -> None:
        """Who is here changes with nobody to announce it, so it is looked at every second."""
        for _ in range(_LONGEST_WAIT):
            if presence.is_closed or await request.is_disconnected():
                return
            tables.look(place)
            if tables.computers.is_kept_waiting(place.table):
                raise BusyError("computers are thinking at too many games")
            if place.stamp(tables.surroundings(place, pace)) != stamp:
                return
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(wait.woken.wait(), 1)
                return

    @router.get("/next")
    async def next_states(
        request: Request, game_id: str, visitor: Visitor, stamp: str, after: int
    ) -> Json:
        """The positions `after` a version, once the game's stamp is another, or after a while."""
        cookies = request.app.state.cookies
        wait = Wait(game_id, cookies.browser_of(request))
        with presence.waiting(wait):
            place, pace = await run_in_threadpool(
                lambda: (tables.arrive(game_id, visitor), tables.pace)
            )
            await await_change(request, wait, place, pace, stamp)

        def states() -> list[Json]:
            now = tables.place(game_id, cookies.caller(request))  # who may have been signed out
            return now.states(tables.surroundings(now, tables.pace), after)

        should_rest = wait.must_yield or presence.is_closed
        if presence.is_closed:
            return {"states": [], "should_rest": should_rest}
        return {"states": await run_in_threadpool(states), "should_rest": should_rest}

    @router.post("/move")
    def make_move(game_id: str, visitor: Visitor, move: Move) -> Json:
        place = tables.place_to_move(game_id, visitor, move.version)
        place.table.apply(move.action, place.person.id)
        with store.transaction() as sql:
            save_change(sql, place.table)
            if place.table.kind == "play":
                note_latest(sql, place.person.id, game_id)
        store.on_change(game_id)
        tables.computers.show_ending(place.table)
        return tables.state(place)

    @router.post("/deal")
    def next_hand(game_id: str, visitor: Visitor, turn: Turn) -> Json:
        place = tables.place(game_id, visitor, turn.version)
        if place.viewer and not place.is_seated:
            raise IllegalActionError("only someone who has a seat can deal")
        place.table.deal_next()
        store.save(place.table)
        return tables.state(place)

    @router.post("/retry")
    def retry(game_id: str, visitor: Visitor) -> Json:
        tables.computers.retry((place := tables.place(game_id, visitor)).table)
        return tables.state(place)

    @router.get("/hands/{number}")
    def finished_hand(game_id: str, visitor: Visitor, number: int) -> Json:
        place = tables.place(game_id, visitor)
        positions, names = state_of(_finished(place.table, number)).replay(), place.names_in(number)
        return {"frames": replay(positions, place.viewer, names), "names": names}

    def practise(place: Place, position: Hand, seat: str, back: str = "") -> Json:
        """`back` is the review that leaving returns to."""
        table = place.table
        sides = (
            table.computer_for(place.seat),
            table.computer_for("E" if place.seat in "NS" else "N"),
        )
        partner, opponents = (players.find(name) or "champion" for name in sides)
        practice = table.practice(position, seat, partner, opponents, place.person)
        if back:
            practice.origin = f"{(table.origin or table.id).partition('?')[0]}?{back}"
        store.add(practice)
        return tables.state(Place(practice, place.caller, players))

    @router.post("/hands/{number}/practice")
    def replay_deal(game_id: str, visitor: Visitor, number: int) -> Json:
        place = tables.place(game_id, visitor)
        start = next(state_of(_finished(place.table, number)).replay())
        return practise(place, Hand(start), place.seat)

    @router.post("/practice")
    def play_on(game_id: str, visitor: Visitor, decision: Decision) -> Json:
        place = tables.place(game_id, visitor)
        position = tables.reviews.position(decision.review, decision.deal, decision.move)
        return practise(place, position, SEATS[state_of(position).to_act], decision.back)

    @router.post("/reviews")
    def start_review(game_id: str, visitor: Visitor) -> Json:
        place = tables.place(game_id, visitor)
        table = place.table
        movers = [
            [
                table.mover_name(seat, mover, place.label_of)
                for (seat, _), mover in zip(hand.history, made, strict=True)
            ]
            for hand, made in zip(table.finished_hands, table.movers, strict=False)
        ]
        key = tables.reviews.add(table.record(place.label_of).encode(), movers)
        return {"key": key, "seat": place.seat}

    return router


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
