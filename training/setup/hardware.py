"""Where training runs: the device, the precision and the threads."""

import contextlib
import ctypes
import os
import platform
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor
from torch import distributed as dist

from euchre_env._util.errors import ConfigError
from euchre_env._util.threads import all_cores

from .config import Config
from .ranks import Ranks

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


def placement(name: str, gpus: int, environment: Mapping[str, str]) -> tuple[torch.device, str]:
    """This rank's device, and the backend. NCCL refuses ranks that share a GPU, and Windows lacks it."""
    if name != "cuda":
        return torch.device(name), "gloo"
    rank, ranks = int(environment.get("LOCAL_RANK", 0)), int(environment.get("LOCAL_WORLD_SIZE", 1))
    suits_nccl = ranks <= gpus and dist.is_nccl_available()
    return torch.device(f"cuda:{rank % gpus}"), "nccl" if suits_nccl else "gloo"


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _keep_freed_memory(most: int) -> None:
    """glibc hands large blocks back at once, and faulting them in again slows every update."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, most)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


class Hardware:
    def __init__(self, config: Config, ranks: Ranks) -> None:
        self.ranks, self.workers, self._threads = ranks, Workers(), config.threads
        ranks.longest_wait = config.longest_wait
        with ranks.together():
            backend = self._choose(config)
        is_nccl = ranks.count > 1 and not ranks.any(backend != "nccl")
        patience = timedelta(seconds=config.longest_wait)
        self._nccl = dist.new_group(backend="nccl", timeout=patience) if is_nccl else None

    def _choose(self, config: Config) -> str:
        name = "cpu" if config.device == "auto" else config.device
        if name.startswith("cuda") and not torch.cuda.is_available():
            raise ConfigError(f'device is "{name}", but torch finds no CUDA device; use "cpu"')
        self.device, backend = placement(name, torch.cuda.device_count(), os.environ)
        if config.precision == "bfloat16" and not _has_bfloat16(self.device):
            raise ConfigError('this hardware has no bfloat16; set precision to "auto" or "float32"')
        narrow = config.precision != "float32" and _has_bfloat16(self.device)
        self.dtype = torch.bfloat16 if narrow else torch.float32
        return backend

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Torch's threads, seed and device belong to the whole process, so they are put back."""
        gpus = [self.device] if self.device.type == "cuda" else []
        with ExitStack() as stack:
            stack.enter_context(torch.random.fork_rng(gpus))
            for gpu in gpus:
                stack.enter_context(torch.cuda.device(gpu))
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
            stack.callback(_keep_freed_memory, 2**26)  # the most that glibc keeps by itself
            _keep_freed_memory(2**30)
            yield

    @contextmanager
    def using_cores(self, shares_work: bool) -> Iterator[None]:
        """For a method's own jobs, or else within torch, where their number changes the rounding."""
        if shares_work:
            with self.workers.started(self._threads or cores_of_this_rank()):
                yield
        else:
            torch.set_num_threads(self._threads or 1)
            yield

    def seed(self, seed: int) -> None:
        """Unlike `torch.manual_seed`, this leaves the other GPUs' generators alone."""
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def sum_in_place(self, tensors: list[Tensor], scale: float = 1) -> None:
        """Replace each by its scaled sum over several processes, in one exchange."""
        if self.ranks.count > 1:
            sums = torch.cat([tensor.flatten() for tensor in tensors])
            if self._nccl:
                dist.all_reduce(sums, group=self._nccl)
            else:
                self.ranks.total(sums)
            pieces = sums.split([tensor.numel() for tensor in tensors])
            for tensor, piece in zip(tensors, pieces, strict=True):
                torch.mul(piece.view_as(tensor), scale, out=tensor)

    def average_gradients(self, weights: list[Tensor]) -> None:
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        self.sum_in_place(gradients, 1 / self.ranks.count)
