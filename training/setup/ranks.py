"""The processes of one run under `torchrun`. Rank 0 leads: it alone reads and writes the run."""

import atexit
import functools
import os
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch import distributed as dist
from torch.distributed import PrefixStore, rendezvous  # type: ignore[attr-defined]

from euchre_env._util.errors import ConfigError

from .config import LONGEST_WAIT
from .roll_call import LostRankError, RollCall
from .stopping import StopRequest

_TIME_TO_JOIN = timedelta(minutes=10)
_NO_TIME_OUT = timedelta(days=7)  # the roll call decides when to give up


def this_launch() -> str:
    """A name that torchrun's restarts share, or none: that of the folder which it makes for logs."""
    error_file = os.getenv("TORCHELASTIC_ERROR_FILE")  # LAUNCH/attempt_N/RANK/error.json
    return Path(error_file).parents[2].name if error_file else ""


def _store_of_this_attempt(rank: int, count: int) -> Any:
    """Torchrun's store outlives a restart, and gloo would call the dead ranks' addresses in it.

    So the leader tells each rank a new prefix, under a key which that rank has just made up.
    """
    store = next(rendezvous("env://", timeout=_TIME_TO_JOIN))[0]
    name = secrets.token_hex(8)
    if rank:
        store.set(f"asks/{rank}", name)
        prefix = store.get(f"answer/{name}").decode()
        store.add(f"{prefix}/told", 1)
        return PrefixStore(prefix, store)
    deadline = time.monotonic() + _TIME_TO_JOIN.total_seconds()
    while store.add(f"{name}/told", 0) < count - 1:
        if time.monotonic() > deadline:
            raise LostRankError(f"not all {count} ranks joined within {_TIME_TO_JOIN}")
        for other in range(1, count):
            if store.check([f"asks/{other}"]):
                store.set(f"answer/{store.get(f'asks/{other}').decode()}", name)
        time.sleep(0.05)
    return PrefixStore(name, store)


@functools.cache
def _connection(rank: int, count: int) -> tuple[dist.ProcessGroup, RollCall]:
    """One for the process, which later runs use too."""
    is_ours = not dist.is_initialized()
    if is_ours:
        store = _store_of_this_attempt(rank, count)
        dist.init_process_group(
            "gloo", store=store, rank=rank, world_size=count, timeout=_TIME_TO_JOIN
        )
    group = dist.new_group(backend="gloo", timeout=_NO_TIME_OUT)
    roll_call = RollCall(group)

    @atexit.register
    def leave() -> None:
        if roll_call.is_broken:  # gloo would wait for the unfinished exchange, and cannot cancel it
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(2)
        roll_call.close()
        if is_ours and dist.is_initialized():
            dist.destroy_process_group()

    return group, roll_call


class Ranks:
    """These exchanges use the CPU, since they begin before the config has chosen a device."""

    def __init__(self) -> None:
        self.rank, self.count = int(os.getenv("RANK", "0")), int(os.getenv("WORLD_SIZE", "1"))
        self.leads = self.rank == 0
        self.stop = StopRequest()
        self.longest_wait = float(LONGEST_WAIT)
        if self.count > 1:
            self._group, self._roll_call = _connection(self.rank, self.count)

    def _exchange(self, begin: Callable[[], dist.Work]) -> None:
        self._roll_call.attend(begin, self.longest_wait, lambda: self.stop.is_made)

    def excused(self) -> AbstractContextManager[None]:
        """For slow work that this rank does alone, for which the others wait without a limit."""
        return self._roll_call.excused() if self.count > 1 else nullcontext()

    def total(self, values: Tensor) -> Tensor:
        """The sum over all ranks. The argument is overwritten."""
        if self.count > 1:
            self._exchange(lambda: dist.all_reduce(values, group=self._group, async_op=True))
        return values

    def any(self, flag: bool) -> bool:
        return bool(self.total(torch.tensor([int(flag)])).item())

    def leaders_number(self, value: float) -> float:
        return self.total(torch.tensor(value if self.leads else 0, dtype=torch.float64)).item()

    def broadcast(self, content: bytes, source: int = 0) -> bytes:
        """What that rank gave. Torch's own call for this uses pickle."""
        if self.count == 1:
            return content
        length = torch.tensor(len(content))
        self._exchange(lambda: dist.broadcast(length, source, self._group, async_op=True))
        if not length:
            return b""
        shared = torch.zeros(int(length), dtype=torch.uint8)
        if self.rank == source:
            shared.numpy()[:] = memoryview(content)
        self._exchange(lambda: dist.broadcast(shared, source, self._group, async_op=True))
        return shared.numpy().tobytes()

    @contextmanager
    def together(self) -> Iterator[None]:
        """If one rank fails within this, all stop and say why. It must hold no other exchange."""
        try:
            yield
        except Exception as error:
            self._first_complaint(str(error) or repr(error))
            raise
        if complaint := self._first_complaint(""):
            raise ConfigError(complaint)

    def _first_complaint(self, own: str) -> str:
        failed = torch.zeros(self.count)
        failed[self.rank] = bool(own)
        if not self.total(failed).any():
            return ""
        first = int(failed.argmax())
        return f"rank {first}: {self.broadcast(own.encode(errors='replace'), first).decode()}"
