"""Who is looking at which game, and the computers' moves in it."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..._util.errors import EuchreError
from ...game.notation import SEATS
from ..store.store import StaleError, Store
from .game import TableGame
from .levels import Players
from .searches import MOST_THINKING_GAMES, MOST_WAITS, WAITS_PER_BROWSER, BusyError

Whereabouts = Literal["here", "behind", "practising", "elsewhere", "lost"]
_GRACE = 4  # seconds without a sign of a page, which covers a reload


@dataclass(eq=False)
class Wait:
    game: str
    browser: str
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)
    must_yield: bool = False  # its connection, to a newer tab of the same browser

    def wake(self) -> None:
        self.loop.call_soon_threadsafe(self.woken.set)


@contextlib.contextmanager
def _listed(lists: dict[str, list[Wait]], key: str, wait: Wait) -> Iterator[None]:
    lists.setdefault(key, []).append(wait)
    try:
        yield
    finally:
        lists[key].remove(wait)
        if not lists[key]:
            del lists[key]


class _Sighting(NamedTuple):
    time: float
    is_practice: bool


class Presence:
    """Waits begin and end in the event loop. Any thread may do the rest."""

    def __init__(self) -> None:
        self._by_game: dict[str, list[Wait]] = {}
        self._by_browser: dict[str, list[Wait]] = {}
        self._sightings: dict[str, dict[str, _Sighting]] = {}  # by person, then by game
        self._next_games: dict[str, str] = {}  # that which each game's players have gone on to
        self._calls: dict[str, tuple[float, str]] = {}  # by person: when and where last waited for
        self._started = time.monotonic()
        self.is_closed = False

    @contextlib.contextmanager
    def waiting(self, wait: Wait) -> Iterator[None]:
        if sum(map(len, self._by_game.values())) >= MOST_WAITS:
            raise BusyError("too many pages are open")
        with _listed(self._by_game, wait.game, wait), _listed(self._by_browser, wait.browser, wait):
            for older in self._by_browser[wait.browser][:-WAITS_PER_BROWSER]:
                older.must_yield = True
                older.wake()
            yield

    def _recent(self, person: str) -> dict[str, _Sighting]:
        since, sightings = time.monotonic() - _GRACE, self._sightings.get(person, {})
        return {game: seen for game, seen in sightings.items() if seen.time > since}

    def see(self, person: str, game_id: str, is_practice: bool = False) -> None:
        sighting = _Sighting(time.monotonic(), is_practice)
        self._sightings[person] = self._recent(person) | {game_id: sighting}

    def go_on(self, game_id: str, next_id: str) -> None:
        """Note that whoever still looks at the one game is on their way to the other."""
        self._next_games[game_id] = next_id

    def wait_for(self, person: str, game_id: str) -> None:
        """Note that it is that person's turn, and that someone else is looking on."""
        self._calls[person] = time.monotonic(), game_id

    def waiting_for(self, person: str) -> str | None:
        """The game at which others wait for that person, who is not looking at it."""
        when, game_id = self._calls.get(person, (0, None))
        is_fresh = time.monotonic() < when + _GRACE / 2  # a waiting page renews it every second
        return game_id if is_fresh and game_id not in self._recent(person) else None

    def whereabouts(self, person: str, game_id: str) -> Whereabouts:
        recent = self._recent(person)
        if game_id in recent or time.monotonic() < self._started + _GRACE:
            return "here"
        if not recent:
            return "lost"
        if game_id in map(self._next_games.get, recent):
            return "behind"
        last = max(recent.values(), key=lambda sighting: sighting.time)
        return "practising" if last.is_practice else "elsewhere"

    def announce(self, game_id: str | None) -> None:
        """Wake those who wait at that game, or everyone."""
        for game in [game_id] if game_id else list(self._by_game):
            for wait in list(self._by_game.get(game, ())):
                wait.wake()

    def close(self) -> None:
        """Let them all go, so that the server can stop."""
        self.is_closed = True
        self.announce(None)


# Saving a move takes longer than these players do to make one, so a run of theirs is saved at once.
_QUICK_LEVELS = ("beginner", "rules", "champion")


class Computers:
    def __init__(self, store: Store, players: Players) -> None:
        self._store, self._players = store, players
        self._lock = threading.Lock()
        self._changed: set[str] = set()  # the games that their threads should look at again
        self._threads: dict[str, threading.Thread] = {}
        self._troubles: dict[str, str] = {}
        self._is_closed = False

    def trouble_at(self, game_id: str) -> str | None:
        """Why play has stopped there."""
        return self._troubles.get(game_id)

    def retry(self, table: TableGame) -> None:
        self._troubles.pop(table.id, None)
        self._store.on_change(table.id)
        self.play_on(table)

    def _has_work(self, table: TableGame) -> bool:
        return table.computer_to_act is not None and table.id not in self._troubles

    def _has_room(self, game_id: str) -> bool:
        return game_id in self._threads or len(self._threads) < MOST_THINKING_GAMES

    def is_kept_waiting(self, table: TableGame) -> bool:
        """For a thread. It gets one when its page next looks and there is one to spare."""
        return self._has_work(table) and not self._has_room(table.id)

    def play_on(self, table: TableGame) -> None:
        """In a thread of that game's own, so that a slow agent holds up no other table."""
        if not self._has_work(table):
            return
        with self._lock:
            if self._is_closed or not self._has_room(table.id):
                return
            self._changed.add(table.id)
            if table.id not in self._threads:
                thread = threading.Thread(target=self._run, args=[table.id], daemon=True)
                self._threads[table.id] = thread
                thread.start()

    def close(self) -> None:
        """The threads end once they have made their moves."""
        self._is_closed = True

    @property
    def threads(self) -> list[threading.Thread]:
        with self._lock:
            return list(self._threads.values())

    def _run(self, game_id: str) -> None:
        while self._takes_up(game_id):
            try:
                while not self._is_closed and self._move(self._store.load(game_id)):
                    pass
            except StaleError:
                self._changed.add(game_id)
            except Exception as error:  # a user's agent may raise anything
                is_ours = isinstance(error, EuchreError)
                self._troubles[game_id] = (
                    str(error) if is_ours else f"{type(error).__name__}: {error}"
                )
                self._store.on_change(game_id)

    def _takes_up(self, game_id: str) -> bool:
        with self._lock:
            if game_id not in self._changed or game_id in self._troubles:
                del self._threads[game_id]
            self._changed.discard(game_id)
            return game_id in self._threads

    def _move(self, table: TableGame) -> bool:
        """Gives whether a computer is to act again."""
        if table.computer_to_act is None:
            return False
        loaded_version = table.version
        while computer := table.computer_to_act:
            table.apply(self._players.act(computer, table.view(), table.id))
            if table.computer_to_act not in _QUICK_LEVELS:
                break
        self._store.save(table, changes=table.version - loaded_version)
        self.show_ending(table)
        return table.computer_to_act is not None

    def show_ending(self, table: TableGame) -> None:
        for seat in SEATS if table.hand.phase == "over" else ():
            if computer := table.computer_at(seat):
                self._players.show_ending(computer, table.view(seat), table.id)
