"""The one way in which work is spread over threads."""

import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")
_Task = tuple[Future[Any], Callable[..., Any], tuple[Any, ...]]

# A wait must wake now and then, or it could miss Ctrl-C. A signal may be delivered to any thread,
# but only the main one runs Python's handler, and nothing wakes it for that. On Windows no signal
# ends a wait.
WAKE_SECONDS = 0.1
_SECONDS_TO_STOP = 1  # for the jobs in hand, after Ctrl-C


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _wait_for(future: Future[Any]) -> None:
    while not future.done():
        wait([future], WAKE_SECONDS)


class Threads:
    """A pool of up to `count` threads, which start when needed and end when it is dropped.

    Unlike those of a `ThreadPoolExecutor` they are daemons, so a job that hangs cannot keep the
    program from ending. The pool may also be copied, pickled, and used after a fork.
    """

    def __init__(self, count: int = 1, initializer: Callable[[], object] | None = None) -> None:
        self.count, self._initializer = count, initializer
        self._lock, self._process = threading.Lock(), 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self.count, self._initializer)

    def submit(self, work: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """Queue one call."""
        with self._lock:
            if self._process != os.getpid():  # a forked child has none of its parent's threads
                self._process, self._started = os.getpid(), 0
                self._tasks: SimpleQueue[_Task | None] = SimpleQueue()
                weakref.finalize(self, self._tasks.put, None).atexit = False
            if self._started < self.count:
                self._started += 1
                serving = self._tasks, self._initializer
                threading.Thread(target=_serve, args=serving, daemon=True).start()
        future: Future[Result] = Future()
        self._tasks.put((future, work, arguments))
        return future

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
        """Return `work(job)` for each job, in order. Give the longest jobs first.

        The calling thread is one of the `count`, so this is for work that cannot hang.
        """
        all_jobs = list(jobs)
        waiting = iter(range(len(all_jobs)))  # which gives each number to one thread
        results: list[Any] = [None] * len(all_jobs)

        def work_through() -> None:
            try:
                for number in waiting:
                    results[number] = work(all_jobs[number])
            finally:
                list(waiting)  # after an error, nobody starts another job

        helpers = [self.submit(work_through) for _ in range(min(self.count, len(results)) - 1)]
        try:
            work_through()
        finally:
            errors = [helper.exception() for helper in helpers if not helper.cancel()]
        for error in filter(None, errors):
            raise error
        return results

    def stream(
        self, work: Callable[[Job], Result], jobs: Iterable[Job], on_end: Callable[[], object]
    ) -> Generator[Result, None, None]:
        """Yield `work(job)` for each job, in order, while the threads work a few jobs ahead.

        However the stream ends, the jobs that have not begun are dropped. Then `on_end` is called,
        which can tell the others to stop, and those are waited for.
        """
        pending: deque[Future[Result]] = deque()
        most_pending = 2 * self.count if self.count > 1 else 1

        def next_result() -> Result:
            _wait_for(pending[0])
            return pending.popleft().result()

        is_interrupted = False
        try:
            for job in jobs:
                pending.append(self.submit(work, job))
                if len(pending) >= most_pending:
                    yield next_result()
            while pending:
                yield next_result()
        except KeyboardInterrupt:
            is_interrupted = True
            raise
        finally:
            begun = [future for future in pending if not future.cancel()]
            on_end()
            if is_interrupted:
                wait(begun, _SECONDS_TO_STOP)  # and no longer, since a job may hang
            else:
                for future in begun:
                    _wait_for(future)


def _serve(tasks: SimpleQueue[_Task | None], initializer: Callable[[], object] | None) -> None:
    if initializer:
        initializer()
    while task := tasks.get():
        _run(*task)
        del task  # which may be all that keeps the pool alive
    tasks.put(None)  # for the next thread


def _run(future: Future[Any], work: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)
