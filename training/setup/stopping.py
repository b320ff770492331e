"""Signals as a request to stop, so that the update in hand ends and is saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from euchre_env._util.signals import stop_signals


class Abandoned(KeyboardInterrupt):
    """Work that can be done again later was cut short by a request to stop."""


class StopRequest:
    def __init__(self) -> None:
        self.is_made, self._may_abandon = False, False

    @contextmanager
    def listening(self) -> Iterator[None]:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in stop_signals():
                    stack.callback(signal.signal, number, signal.signal(number, self._hear))
            yield

    def _hear(self, *_: object) -> None:
        self.is_made = True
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
