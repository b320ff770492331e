"""Signals as a request to stop, so that the update in hand ends and is saved."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from euchre_env._util.signals import stop_signals

_SAME_REQUEST_SECONDS = 5  # a launcher passes on a Ctrl-C that its ranks have already had


class Abandoned(KeyboardInterrupt):
    """Work that can be done again later was cut short by a request to stop."""


class StopRequest:
    def __init__(self) -> None:
        self.is_made, self._may_abandon = False, False
        self._made_at = 0.0

    @contextmanager
    def listening(self) -> Iterator[None]:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in stop_signals():
                    stack.callback(signal.signal, number, signal.signal(number, self._hear))
            yield

    def _hear(self, *_: object) -> None:
        if not self.is_made:
            self.is_made, self._made_at = True, time.monotonic()
        elif time.monotonic() - self._made_at > _SAME_REQUEST_SECONDS:
            raise KeyboardInterrupt  # the update may be hung, so the last checkpoint has to do
        if self._may_abandon:
            self._may_abandon = False
            raise Abandoned

    def check(self) -> None:
        if self.is_made:
            raise Abandoned

    @contextmanager
    def abandoning(self) -> Iterator[None]:
        """Within this, a request raises `Abandoned` at once. So does one that came before."""
        self._may_abandon = True
        try:
            self.check()
            yield
        finally:
            self._may_abandon = False
