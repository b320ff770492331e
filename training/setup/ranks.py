"""The processes of one run under `torchrun`, and stopping them. Rank 0 alone reads and writes.

Torch has one time-out for an exchange, which cannot tell a frozen rank from a slow evaluation, names
no rank, and lets no signal through. So each rank posts a heartbeat, and a wait is judged by those.
"""

import atexit
import functools
import math
import os
import secrets
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch import distributed as dist
from torch.distributed import PrefixStore, rendezvous  # type: ignore[attr-defined]

from euchre_env._util.errors import ConfigError, EuchreError
from euchre_env._util.progress import warn
from euchre_env._util.signals import stop_signals

from .config import LONGEST_WAIT

# Waits are counted in beats, not read from a clock, so that a job may be suspended as a whole.
BEAT = 1.0  # seconds
_FIRST_WARNING = 15  # beats; each later warning comes after twice as many
_LONGEST_SILENCE = 60
_LONGEST_WHEN_STOPPING = 15  # torchrun kills a rank 30 seconds after asking it to stop
_TIME_TO_JOIN = timedelta(minutes=10)
_NO_TIME_OUT = timedelta(days=7)  # the heartbeats decide when to give up
_SAME_REQUEST_SECONDS = 5  # a launcher passes on a Ctrl-C that its ranks have already had


class LostRankError(EuchreError):
    """Another rank has died or hangs, so no exchange can finish."""


class Ranks:
    """Exchanges among the ranks. They use the CPU, as they begin before a device is chosen."""

    def __init__(self) -> None:
        self.rank, self.count = int(os.getenv("RANK", "0")), int(os.getenv("WORLD_SIZE", "1"))
        self.leads = self.rank == 0
        self.stop = StopRequest()
        self.longest_wait = float(LONGEST_WAIT)
        if self.count > 1:
            self._link = _link(self.rank, self.count)

    def total(self, values: Tensor, is_patient: bool = False) -> Tensor:
        """Sum the values over all ranks, in place. A patient wait lasts while the others live."""
        if self.count > 1:
            longest = math.inf if is_patient else self.longest_wait
            self._link.exchange(dist.all_reduce, values, longest, self.stop)
        return values

    def any(self, flag: bool) -> bool:
        return bool(self.total(torch.tensor([int(flag)])).item())

    def broadcast(self, content: bytes, source: int = 0) -> bytes:
        """Return what the `source` rank gave. Torch's own call for this uses pickle."""
        if self.count == 1:
            return content
        send, length = functools.partial(dist.broadcast, src=source), torch.tensor(len(content))
        self._link.exchange(send, length, self.longest_wait, self.stop)
        if not length:
            return b""
        shared = torch.zeros(int(length), dtype=torch.uint8)
        if self.rank == source:
            shared.numpy()[:] = memoryview(content)
        self._link.exchange(send, shared, self.longest_wait, self.stop)
        return shared.numpy().tobytes()

    @contextmanager
    def together(self, is_slow: bool = False) -> Iterator[None]:
        """If one rank fails within this, all stop and say why. It must hold no other exchange.

        For work that `is_slow`, such as an evaluation, the ranks wait beyond `longest_wait`.
        """
        try:
            yield
        except Exception as error:
            self._first_complaint(str(error) or repr(error), is_slow)
            raise
        if complaint := self._first_complaint("", is_slow):
            raise ConfigError(complaint)

    def _first_complaint(self, own: str, is_patient: bool) -> str:
        failed = torch.zeros(self.count)
        failed[self.rank] = bool(own)
        if not self.total(failed, is_patient).any():
            return ""
        first = int(failed.argmax())
        return f"rank {first}: {self.broadcast(own.encode(errors='replace'), first).decode()}"


class Abandoned(KeyboardInterrupt):
    """Work that can be done again later was cut short by a request to stop."""


class StopRequest:
    """Ctrl-C or a like signal, which is noted so that the run can save before it stops."""

    is_made = _may_abandon = False
    _made_at = 0.0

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


class _Heartbeat(NamedTuple):
    beats: int = 0
    exchanges: int = 0  # that the rank has come to


class _Link:
    """The group of all ranks, and a thread that trades heartbeats through the launcher's store."""

    def __init__(self) -> None:
        self._group = dist.new_group(backend="gloo", timeout=_NO_TIME_OUT)
        self._rank, self._heard = self._group.rank(), [_Heartbeat()] * self._group.size()
        self._exchanges = 0
        self._is_broken = False  # an exchange was left unfinished, and no other can follow it
        self._has_ended = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
        self._thread.start()
        atexit.register(self._close)

    def _beat(self) -> None:
        store, beats = self._group.get_group_store(), 0
        keys = [f"heartbeat/{rank}" for rank in range(len(self._heard))]
        with suppress(dist.DistError):  # the store has gone with its machine, and all fall silent
            while not self._has_ended.is_set():
                beats += 1
                store.set(keys[self._rank], f"{beats} {self._exchanges}")
                if store.check(keys):
                    posted = store.multi_get(keys)
                    self._heard = [_Heartbeat(*map(int, text.split())) for text in posted]
                self._has_ended.wait(BEAT)

    def _close(self) -> None:
        if self._is_broken:  # gloo would wait for the unfinished exchange, and cannot cancel it
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(2)
        self._has_ended.set()
        self._thread.join(BEAT)

    def exchange(
        self, collective: Callable[..., Any], values: Tensor, longest: float, stop: StopRequest
    ) -> None:
        if self._is_broken:
            raise LostRankError(f"rank {self._rank} has lost the other ranks")
        self._exchanges += 1
        self._is_broken = True
        try:
            self._wait(collective(values, group=self._group, async_op=True), longest, stop)
        except RuntimeError as error:  # which is all that gloo raises
            raise LostRankError(f"rank {self._rank} lost a rank that has ended") from error
        self._is_broken = False

    def _wait(self, work: dist.Work, longest: float, stop: StopRequest) -> None:
        """Wait a beat at a time, so that signals are heard in between."""
        before, silences = self._heard, [0] * len(self._heard)
        beats, warn_at = 0, _FIRST_WARNING
        while not _finishes_in_a_beat(work):
            beats, heard = beats + 1, self._heard
            for rank, heartbeat in enumerate(heard):
                is_silent = rank != self._rank and heartbeat.beats == before[rank].beats
                silences[rank] = silences[rank] + 1 if is_silent else 0
            before, silence = heard, max(silences)
            late = [rank for rank, each in enumerate(heard) if each.exchanges < self._exchanges]
            if silence >= _FIRST_WARNING:
                waited, limit = silence, _LONGEST_SILENCE * BEAT
                whom = f"rank {silences.index(silence)}, which shows no sign of life"
            elif longest == math.inf:
                continue
            else:
                waited, limit = beats, longest
                whom = f"rank {late[0]}, which is alive but busy" if late else "the network"
            if stop.is_made:
                limit = min(limit, _LONGEST_WHEN_STOPPING * BEAT)
            report = f"rank {self._rank} waited {waited * BEAT:g} seconds for {whom}"
            if waited * BEAT >= limit:
                raise LostRankError(report)
            if waited >= warn_at:
                warn(f"{report}; it gives up after {limit:g}")
                warn_at *= 2


def _finishes_in_a_beat(work: dist.Work) -> bool:
    with suppress(RuntimeError):  # it is the same for a time-out as for a failure
        work.wait(timedelta(seconds=BEAT))
    return work.is_completed() and work.wait()


@functools.cache
def _link(rank: int, count: int) -> _Link:
    """One for the process, which later runs use too."""
    if not dist.is_initialized():
        store = _store_of_this_attempt(rank, count)
        dist.init_process_group(
            "gloo", store=store, rank=rank, world_size=count, timeout=_TIME_TO_JOIN
        )
        atexit.register(lambda: dist.is_initialized() and dist.destroy_process_group())
    return _Link()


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
