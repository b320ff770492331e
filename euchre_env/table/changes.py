"""Wake the requests that wait for a game to change. Any thread may announce one."""

import asyncio
import contextlib
from collections.abc import Iterator


class Changes:
    def __init__(self) -> None:
        self._waiting: dict[asyncio.Event, tuple[str, asyncio.AbstractEventLoop]] = {}
        self.is_closed = False

    @contextlib.contextmanager
    def watching(self, game_id: str) -> Iterator[asyncio.Event]:
        self._waiting[event := asyncio.Event()] = game_id, asyncio.get_running_loop()
        try:
            yield event
        finally:
            del self._waiting[event]

    def announce(self, game_id: str) -> None:
        for event, (watched, loop) in list(self._waiting.items()):
            if watched == game_id or self.is_closed:
                loop.call_soon_threadsafe(event.set)

    def close(self) -> None:
        """Let them all go, so that the server can stop."""
        self.is_closed = True
        self.announce("")
