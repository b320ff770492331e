"""Work on several threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from typing import Any, TypeVar

from .signals import wait_for_any


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


Item = TypeVar("Item")
Result = TypeVar("Result")


class SideBySide:
    """Its threads are daemons. Python would wait at exit for those of a `ThreadPoolExecutor`."""

    def __init__(self, limit: int, slots: threading.Semaphore | None = None) -> None:
        self._limit, self._slots = limit, slots or threading.Semaphore(limit)
        self._stopped: Future[Any] = Future()

    def twin(self) -> "SideBySide":
        """It shares the limit, and is stopped on its own."""
        return SideBySide(self._limit, self._slots)

    def __reduce__(self) -> tuple[Any, ...]:
        return SideBySide, (self._limit,)

    def map(
        self, work: Callable[[Item, threading.Event], Result], items: Sequence[Item]
    ) -> list[Result]:
        """`work(item, unwanted)` for each. After an error or `stop`, `unwanted` is set."""
        futures: list[Future[Result]] = [Future() for _ in items]
        jobs, unwanted = deque(zip(items, futures, strict=True)), threading.Event()

        def serve() -> None:
            while True:
                with self._slots:
                    if unwanted.is_set() or self._stopped.done():
                        return
                    try:
                        item, future = jobs.popleft()
                    except IndexError:
                        return
                    try:
                        future.set_result(work(item, unwanted))
                    except BaseException as error:
                        unwanted.set()
                        future.set_exception(error)

        try:
            for _ in range(min(self._limit, len(items))):
                threading.Thread(target=serve, daemon=True).start()
            pending = set(futures)
            while pending:
                done = wait_for_any([*pending, self._stopped])
                for future in done:
                    future.result()  # raises the first error at once
                pending -= done
        finally:
            unwanted.set()
        return [future.result() for future in futures]

    def stop(self) -> None:
        """For good. Whoever waits in `map` gets a `CancelledError`, and no new work starts."""
        if not self._stopped.done():
            self._stopped.set_exception(CancelledError())
