"""The processes of one run under `torchrun`, and stopping them. Rank 0 alone reads and writes."""

import atexit
import functools
import os
import secrets
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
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


# Waits are counted in beats, not read from a clock, so that a job may be suspended as a whole.
BEAT = 1.0  # seconds
_FIRST_WARNING = 15  # beats; each later warning comes after twice as many
_LONGEST_SILENCE = 60
_LONGEST_WHEN_STOPPING = 15  # torchrun kills a rank 30 seconds after asking it to stop


class LostRankError(EuchreError):
    """Another rank has died or hangs, so no exchange can finish."""


class Sign(NamedTuple):
    beats: int = 0
    exchanges: int = 0  # that the rank has come to
    is_excused: int = 0


class RollCall:
    """A thread posts this rank's sign in the launcher's store, and reads those of the others."""

    def __init__(self, group: dist.ProcessGroup) -> None:
        self._store, self._rank = group.get_group_store(), group.rank()
        self._signs = [Sign()] * group.size()
        self._exchanges, self._is_excused = 0, False
        self._has_ended = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="roll call", daemon=True)
        self.is_broken = False  # an exchange was left unfinished, and no other can follow it
        self._thread.start()

    def _beat(self) -> None:
        keys, beats = [f"sign/{rank}" for rank in range(len(self._signs))], 0
        with suppress(dist.DistError):  # the store has gone with its machine, and all fall silent
            while not self._has_ended.is_set():
                beats += 1
                own = Sign(beats, self._exchanges, int(self._is_excused))
                self._store.set(keys[self._rank], " ".join(map(str, own)))
                if self._store.check(keys):
                    posted = self._store.multi_get(keys)
                    self._signs = [Sign(*map(int, sign.split())) for sign in posted]
                self._has_ended.wait(BEAT)

    def close(self) -> None:
        self._has_ended.set()
        self._thread.join(BEAT)

    @contextmanager
    def excused(self) -> Iterator[None]:
        """However long this takes, the others wait, as long as this rank shows signs of life."""
        self._is_excused = True
        try:
            yield
        finally:
            self._is_excused = False

    def attend(
        self, begin: Callable[[], dist.Work], longest: float, is_stopping: Callable[[], bool]
    ) -> None:
        """Begin an exchange, and wait for it in short spells, between which signals are heard."""
        if self.is_broken:
            raise LostRankError(f"rank {self._rank} has lost the other ranks")
        self._exchanges += 1
        self.is_broken = True
        try:
            self._wait(begin(), longest, is_stopping)
        except RuntimeError as error:  # which is all that gloo raises
            raise LostRankError(f"rank {self._rank} lost a rank that has ended") from error
        self.is_broken = False

    def _wait(self, work: dist.Work, longest: float, is_stopping: Callable[[], bool]) -> None:
        before, silences = self._signs, [0] * len(self._signs)
        overdue, warn_at = 0, _FIRST_WARNING
        while not _finishes_in_a_beat(work):
            signs = self._signs
            for rank, sign in enumerate(signs):
                is_silent = rank != self._rank and sign.beats == before[rank].beats
                silences[rank] = silences[rank] + 1 if is_silent else 0
            before, silence = signs, max(silences)
            late = [rank for rank, sign in enumerate(signs) if sign.exchanges < self._exchanges]
            is_excused = bool(late) and all(signs[rank].is_excused for rank in late)
            overdue = 0 if is_excused else overdue + 1
            if silence >= _FIRST_WARNING:
                waited, limit = silence, _LONGEST_SILENCE * BEAT
                whom = f"rank {silences.index(silence)}, which shows no sign of life"
            else:
                waited, limit = overdue, longest
                whom = f"rank {late[0]}, which is alive but busy" if late else "the network"
            if is_stopping():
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
