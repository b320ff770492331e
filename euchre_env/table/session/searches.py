"""The one queue for hints, charts, reviews and par. It works only on what a request waits for.

A job is an iterator that takes one short step at a time, and gives None until it gives its result.
People take turns by the step, so a long review keeps nobody's hint waiting.
"""

import functools
import itertools
import threading
import time
from collections.abc import Hashable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

from ..._util.errors import EuchreError
from ..._util.threads import all_cores
from ...arena.chart import Question, calling_charts, position_of
from ...coach.advice import advise
from ...coach.analysis import HINT_DEALS
from ...game import Rules, View
from ...play.model import shipped

MOST_SEARCHES = 100
SEARCHES_PER_PERSON = 2

Result = TypeVar("Result")
Job = Iterator[Result | None]


class BusyError(EuchreError):
    """The same request may well succeed in a moment."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the table is busy: {cause}")


class Priority(IntEnum):
    """The order in which one person's searches are served: the shortest first."""

    HINT = 0
    CHART = 1
    REVIEW = 2
    PAR = 3


@dataclass(eq=False)
class Search:
    """What a request waits for: the result of its first job. Spare threads work ahead on the rest.

    Jobs with the same key are one job, whoever asks.
    """

    person: str
    priority: Priority
    jobs: dict[Hashable, Job[Any]]
    outcome: Future[Any] = field(default_factory=Future)


class Searches:
    def __init__(self, threads: int | None = None) -> None:
        threads = threads or max(1, all_cores() - 1)  # one core is left for the games
        self._changed = threading.Condition()
        self._waiting: list[Search] = []  # newest first
        self._served_at: dict[str, float] = {}  # by person
        self._running: set[Hashable] = set()
        self._half_done: dict[Hashable, Job[Any]] = {}  # to go on with if anyone asks again
        self._is_closed = False
        self.threads = [threading.Thread(target=self._work, daemon=True) for _ in range(threads)]
        for thread in self.threads:
            thread.start()

    def add(self, search: Search) -> None:
        """Queue a search. Past a person's limit, the one of theirs that is last is turned away."""
        with self._changed:
            if self._is_closed or len(self._waiting) >= MOST_SEARCHES:
                raise BusyError("too many searches are waiting")
            self._waiting.insert(0, search)
            own = [other for other in self._waiting if other.person == search.person]
            for extra in sorted(own, key=lambda other: other.priority)[SEARCHES_PER_PERSON:]:
                self._fail(extra, BusyError("your other searches come first"))
            self._changed.notify_all()

    def drop(self, search: Search) -> None:
        with self._changed:
            if search in self._waiting:
                self._waiting.remove(search)

    def close(self) -> None:
        """Let the threads end once they have finished their steps."""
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
                with self._changed:
                    self._running.remove(key)
                    for search in self._waiting_for(key):
                        self._fail(search, error)
            else:
                self._after_step(key, job, result)

    def _take(self) -> tuple[Hashable, Job[Any]] | None:
        """Take the next job of whoever was served longest ago, or None once the queue is closed."""

        def turn(search: Search) -> tuple[float, Priority]:
            return self._served_at.get(search.person, 0), search.priority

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


def hint_for(view: View) -> Job[list[dict[str, Any]]]:
    yield advise(view, deals=HINT_DEALS)["actions"]


def _ending_on_the_last(charts: Iterator[Result]) -> Iterator[Result]:
    for chart in charts:
        yield chart
    yield from itertools.repeat(chart)


@functools.lru_cache(MOST_SEARCHES)
def charts_for(rules: Rules, seat: str, upcard: str, score: str, trump: str) -> Job[dict[str, Any]]:
    """Give ever better calling charts. Whoever asks next goes on from the last one."""
    question = Question(position_of(seat, ""), upcard, score, rules, trump)
    return _ending_on_the_last(calling_charts(shipped(), question))
