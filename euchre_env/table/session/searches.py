"""How much the table takes on at once, and the one queue for hints, charts, reviews and par."""

import asyncio
import threading
import time
from collections.abc import Hashable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

from fastapi import Request

from ..._util.errors import EuchreError
from ..._util.threads import all_cores

# A browser has six connections for all its tabs, and these two limits leave one for moves.
WAITS_PER_BROWSER = 3
SEARCHES_PER_PERSON = 2

MOST_WAITS = 400
MOST_SEARCHES = 100
MOST_THINKING_GAMES = 64


class BusyError(EuchreError):
    """The same request may well succeed in a moment."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the table is busy: {cause}")


# The one queue for hints, charts, reviews and par. It works only on what a request is waiting for.
#
# A job is an iterator that takes one short step at a time. It gives None until it gives its result.
# People take turns by the step, so a long review keeps nobody's hint waiting.

Result = TypeVar("Result")
Job = Iterator[Result | None]


class Kind(IntEnum):
    """In the order in which one person's searches are served: the shortest first."""

    HINT = 0
    CHART = 1
    REVIEW = 2
    PAR = 3


@dataclass(eq=False)
class Search:
    """Its outcome is that of its first job. Spare threads work ahead on the others.

    Jobs with the same key are one job, whoever asks.
    """

    person: str
    kind: Kind
    jobs: dict[Hashable, Job[Any]]
    outcome: Future[Any] = field(default_factory=Future)


async def _disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


class Searches:
    def __init__(self, threads: int | None = None) -> None:
        """By default, one core is left for the tables."""
        self._changed = threading.Condition()
        self._waiting: list[Search] = []  # newest first
        self._served_at: dict[str, float] = {}  # by person
        self._running: set[Hashable] = set()
        self._half_done: dict[Hashable, Job[Any]] = {}  # to go on with if anyone asks again
        self._is_closed = False
        self.threads = [
            threading.Thread(target=self._work, daemon=True)
            for _ in range(threads or max(1, all_cores() - 1))
        ]
        for thread in self.threads:
            thread.start()

    async def result(
        self,
        request: Request,
        person: str,
        kind: Kind,
        jobs: Mapping[Hashable, Job[Result]],
        patience: float | None = None,
    ) -> Result | None:
        """That of the first job, or None after `patience` seconds or once the page has gone."""
        self.add(search := Search(person, kind, dict(jobs)))
        outcome = asyncio.wrap_future(search.outcome)
        gone = asyncio.create_task(_disconnection(request))
        try:
            await asyncio.wait([outcome, gone], timeout=patience, return_when="FIRST_COMPLETED")
            return outcome.result() if outcome.done() else None
        finally:
            self.drop(search)
            outcome.cancel()
            gone.cancel()

    def add(self, search: Search) -> None:
        """Past a person's limit, the one of theirs that would be served last is turned away."""
        with self._changed:
            if self._is_closed or len(self._waiting) >= MOST_SEARCHES:
                raise BusyError("too many searches are waiting")
            self._waiting.insert(0, search)
            own = [other for other in self._waiting if other.person == search.person]
            for extra in sorted(own, key=lambda other: other.kind)[SEARCHES_PER_PERSON:]:
                self._fail(extra, BusyError("your other searches come first"))
            self._changed.notify_all()

    def drop(self, search: Search) -> None:
        with self._changed:
            if search in self._waiting:
                self._waiting.remove(search)

    def close(self) -> None:
        """The threads end once they have finished their steps."""
        with self._changed:
            self._is_closed = True
            for search in list(self._waiting):
                self._fail(search, BusyError("it is stopping"))
            self._changed.notify_all()

    def _fail(self, search: Search, error: Exception) -> None:
        self._waiting.remove(search)
        search.outcome.set_exception(error)

    def _work(self) -> None:
        while taken := self._take():
            key, job = taken
            try:
                result = next(job)
            except Exception as error:  # the request that waits for it raises it again
                self._after_failure(key, error)
            else:
                self._after_step(key, job, result)

    def _take(self) -> tuple[Hashable, Job[Any]] | None:
        """The next job of whoever was served longest ago, or None once the queue is closed."""

        def turn(search: Search) -> tuple[float, Kind]:
            return self._served_at.get(search.person, 0), search.kind

        with self._changed:
            while not self._is_closed:
                for search in sorted(self._waiting, key=turn):
                    for key, job in search.jobs.items():
                        if key not in self._running:
                            self._running.add(key)
                            self._served_at[search.person] = time.perf_counter()
                            return key, self._half_done.pop(key, job)
                self._changed.wait()
        return None

    def _waiting_for(self, key: Hashable) -> list[Search]:
        return [search for search in self._waiting if key in search.jobs]

    def _after_failure(self, key: Hashable, error: Exception) -> None:
        with self._changed:
            self._running.remove(key)
            for search in self._waiting_for(key):
                self._fail(search, error)

    def _after_step(self, key: Hashable, job: Job[Any], result: object) -> None:
        with self._changed:
            self._running.remove(key)
            if result is None:
                self._half_done[key] = job
                if len(self._half_done) > MOST_SEARCHES + len(self.threads):
                    del self._half_done[next(iter(self._half_done))]
                self._changed.notify_all()
                return
            for search in self._waiting_for(key):
                if key == next(iter(search.jobs)):
                    self._waiting.remove(search)
                    search.outcome.set_result(result)
                del search.jobs[key]
