"""The threads among which a method shares out its work."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import torch

from euchre_env._util.cores import all_cores

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores_of_this_rank() -> int:
    return max(all_cores() // int(os.getenv("LOCAL_WORLD_SIZE", "1")), 1)


class Workers:
    """Each job is done whole by one thread, so no result depends on how many there are."""

    def __init__(self) -> None:
        self.count = 1
        self._pool: ThreadPoolExecutor | None = None

    @contextlib.contextmanager
    def started(self, count: int) -> Iterator[None]:
        """The calling thread is one of them."""
        with ThreadPoolExecutor(count, "trainer", torch.set_num_threads, (1,)) as self._pool:
            self.count = count
            try:
                yield
            finally:
                self.count = 1

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
        """The results, in order. Give the longest jobs first. Torch's modes stay with each thread."""
        listed, lock = list(jobs), threading.Lock()
        waiting, results = deque(enumerate(listed)), dict[int, Result]()

        def next_job() -> tuple[int, Job] | None:
            with lock:
                return waiting.popleft() if waiting else None

        def work_through() -> None:
            for number, job in iter(next_job, None):
                results[number] = work(job)

        others = min(self.count, len(listed)) - 1
        helping = [self._pool.submit(work_through) for _ in range(others)] if self._pool else []
        try:
            work_through()
        finally:
            with lock:
                waiting.clear()  # after an error, nobody starts another job
            wait(helping)
        for thread in helping:
            thread.result()
        return [results[number] for number in range(len(listed))]
