"""Who is looking at which game, and the pages that wait for one to change."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from .searches import BusyError

MOST_WAITS = 400
# A browser has six connections for all its tabs. With SEARCHES_PER_PERSON, one is left for moves.
WAITS_PER_BROWSER = 3

Whereabouts = Literal["here", "behind", "elsewhere", "lost"]
_GRACE = 4  # seconds without a sign of a page, which covers a reload


@dataclass(eq=False)
class Wait:
    """A page's request for the next change to a game."""

    game: str
    browser: str
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)
    must_yield: bool = False  # its connection, to a newer tab of the same browser

    def wake(self) -> None:
        self.loop.call_soon_threadsafe(self.woken.set)


class Presence:
    """The pages that are open. Waits begin and end in the event loop; any thread may do the rest."""

    def __init__(self) -> None:
        self._waits: list[Wait] = []  # oldest first
        self._sightings: dict[str, dict[str, float]] = {}  # times, by person and then by game
        self._next_games: dict[str, str] = {}  # that which each game's players have gone on to
        self._calls: dict[str, tuple[float, str]] = {}  # by person: when and where last waited for
        self._started = time.monotonic()
        self.is_closed = False

    @contextlib.contextmanager
    def waiting(self, wait: Wait) -> Iterator[None]:
        if len(self._waits) >= MOST_WAITS:
            raise BusyError("too many pages are open")
        self._waits.append(wait)
        try:
            tabs = [other for other in self._waits if other.browser == wait.browser]
            for older in tabs[:-WAITS_PER_BROWSER]:
                older.must_yield = True
                older.wake()
            yield
        finally:
            self._waits.remove(wait)

    def _recent(self, person: str) -> dict[str, float]:
        since, sightings = time.monotonic() - _GRACE, self._sightings.get(person, {})
        return {game: seen for game, seen in sightings.items() if seen > since}

    def see(self, person: str, game_id: str) -> None:
        self._sightings[person] = self._recent(person) | {game_id: time.monotonic()}

    def go_on(self, game_id: str, next_id: str) -> None:
        """Note that whoever still looks at the one game is on their way to the other."""
        self._next_games[game_id] = next_id

    def wait_for(self, person: str, game_id: str) -> None:
        """Note that it is that person's turn, and that someone else is looking on."""
        self._calls[person] = time.monotonic(), game_id

    def waiting_for(self, person: str) -> str | None:
        """Give the game at which others wait for that person, who is not looking at it."""
        when, game_id = self._calls.get(person, (0, None))
        is_fresh = time.monotonic() < when + _GRACE / 2  # a waiting page renews it every second
        return game_id if is_fresh and game_id not in self._recent(person) else None

    def whereabouts(self, person: str, game_id: str) -> Whereabouts:
        recent = self._recent(person)
        if game_id in recent or time.monotonic() < self._started + _GRACE:
            return "here"
        if not recent:
            return "lost"
        return "behind" if game_id in map(self._next_games.get, recent) else "elsewhere"

    def announce(self, game_id: str | None) -> None:
        """Wake those who wait at that game, or everyone."""
        for wait in list(self._waits):
            if game_id in (None, wait.game):
                wait.wake()

    def close(self) -> None:
        """Let them all go, so that the server can stop."""
        self.is_closed = True
        self.announce(None)
