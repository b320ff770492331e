"""The routes of a game in play. Each loads the game, changes it once, and saves it.

The host reaches a game by its id, and a friend by a link's token. Both get the same routes.
"""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated
from weakref import WeakValueDictionary

from fastapi import APIRouter, Depends
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from .._util.errors import IllegalActionError
from ..agents.model import shipped
from ..coach.advice import options_for
from ..game import Hand
from ..game.notation import SEATS
from ..game.position import state_of
from . import invitations
from .changes import Changes
from .levels import Players
from .places import Place, public_label, stamp_of, table_state
from .preferences import saved_settings
from .reviews import Reviews
from .scenes import Json, replay
from .store import StaleError, Store, UnknownGameError
from .table_game import HUMAN, TableGame

_LONGEST_WAIT = 20  # seconds, so that a connection which has died silently is noticed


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


class Tables:
    """What the routes share."""

    def __init__(self, store: Store, players: Players, reviews: Reviews, changes: Changes) -> None:
        self.store, self.players, self.reviews, self.changes = store, players, reviews, changes
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._locks_lock = threading.Lock()

    def lock_of(self, game_id: str) -> threading.Lock:
        """Every page at a table asks for a computer's move, and only the first may reach the agent."""
        with self._locks_lock:
            return self._locks.setdefault(game_id, threading.Lock())

    def state(self, table: TableGame, place: Place) -> Json:
        pace = saved_settings(self.store, self.players).pace
        return table_state(table, place, self.players) | {"pace": pace}

    def load(self, place: Place, turn: Turn | None = None, is_own: bool = False) -> TableGame:
        table = self.store.load(place.game_id)
        if turn and table.version != turn.version:
            raise StaleError("the game has moved on")
        if is_own and not table.is_turn_of(place.seat):
            raise IllegalActionError("it is not your turn")
        return table

    def apply(self, table: TableGame, place: Place, action: str) -> Json:
        table.apply(action)
        self.store.save(table)
        if table.hand.phase == "over":
            for seat in SEATS:
                if computer := table.computer_at(seat):
                    self.players.show_ending(computer, table.view(seat), table.id)
        return self.state(table, place)

    def practise(self, place: Place, position: Hand, seat: str, back: str = "") -> Json:
        """The reply has the new game's `address`. `back` is the review that leaving returns to."""
        table = self.load(place)
        computers = (
            self.players.find(name) or "champion" for name in (table.partner, table.opponents)
        )
        practice = table.practice(position, seat, *computers)
        if back:
            practice.origin = f"{(table.origin or table.id).partition('?')[0]}?{back}"
        self.store.add(practice, in_browser=True)
        token = place.token and invitations.offer(self.store, practice.id, HUMAN)
        state = self.state(practice, Place(practice.id, HUMAN, token))
        return state | {"address": f"seat/{token}" if token else practice.id}


def playing_routes(tables: Tables, locate: Callable[[str], Place]) -> APIRouter:
    router, here = APIRouter(), Depends(locate)
    store, players = tables.store, tables.players

    @router.get("")
    def state(place: Annotated[Place, here]) -> Json:
        return tables.state(tables.load(place), place)

    @router.get("/next")
    async def next_state(place: Annotated[Place, here], stamp: str) -> Json:
        """Once it is no longer the one with this stamp, or after a while."""
        with tables.changes.watching(place.game_id) as changed, contextlib.suppress(TimeoutError):
            table = await run_in_threadpool(tables.load, place)
            if stamp_of(table) == stamp and not tables.changes.is_closed:
                await asyncio.wait_for(changed.wait(), _LONGEST_WAIT)
        # The seat may have been taken back meanwhile.
        return await run_in_threadpool(lambda: state(locate(place.token or place.game_id)))

    @router.post("/move")
    def human_move(place: Annotated[Place, here], move: Move) -> Json:
        reply = tables.apply(tables.load(place, move, is_own=True), place, move.action)
        if not place.token:
            store.note_latest(place.game_id)
        return reply

    @router.post("/step")
    def computer_move(place: Annotated[Place, here], turn: Turn) -> Json:
        with tables.lock_of(place.game_id):
            table = tables.load(place, turn)
            if table.computer_to_act is None:
                raise IllegalActionError("no computer player is to act")
            action = players.act(table.computer_to_act, table.view(), table.id)
            return tables.apply(table, place, action)

    @router.post("/deal")
    def next_hand(place: Annotated[Place, here], turn: Turn) -> Json:
        (table := tables.load(place, turn)).deal_next()
        store.save(table)
        return tables.state(table, place)

    @router.post("/hint")
    def hint(place: Annotated[Place, here], turn: Turn) -> list[Json]:
        view = tables.load(place, turn, is_own=True).view()
        return list(map(asdict, options_for(shipped(), view)))

    @router.get("/hands/{number}")
    def finished_hand(place: Annotated[Place, here], number: int) -> list[Json]:
        positions = state_of(_finished(table := tables.load(place), number)).replay()
        return replay(positions, place.viewer(table), place.names(table))

    @router.post("/hands/{number}/practice")
    def replay_deal(place: Annotated[Place, here], number: int) -> Json:
        start = next(state_of(_finished(tables.load(place), number)).replay())
        return tables.practise(place, Hand(start), place.seat)

    @router.post("/practice")
    def play_on(place: Annotated[Place, here], decision: Decision) -> Json:
        position = tables.reviews.position(decision.review, decision.deal, decision.move)
        seat = SEATS[state_of(position).to_act]
        return tables.practise(place, position, seat, decision.back)

    @router.post("/reviews")
    def start_review(place: Annotated[Place, here]) -> Json:
        record = tables.load(place).record(public_label if place.token else players.label)
        return {"key": tables.reviews.add(record.encode())}

    return router
