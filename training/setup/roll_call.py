"""Waiting for other ranks without hanging: each gives signs of life, and a missing one is named."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import NamedTuple

from torch import distributed as dist

from euchre_env._util.errors import EuchreError
from euchre_env._util.progress import warn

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
