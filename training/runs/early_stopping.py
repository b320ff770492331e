"""Ending a run before its budget is spent: at its callback's wish, or on a plateau."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ..setup.config import Config
from .curves import INTERVAL, STRENGTH, Row

Callback = Callable[[dict[str, float]], object]


class Watcher:
    """An error of the callback stops the run too. It is kept, to be raised once the run is saved."""

    def __init__(self, callback: Callback | None) -> None:
        self._callback, self.wants_to_stop = callback, False
        self.error: Exception | None = None

    def show(self, metrics: Row) -> None:
        if self._callback is None:
            return
        try:
            answer = self._callback(metrics)
        except Exception as error:
            answer, self.error = False, error
        self.wants_to_stop = answer is False or answer is np.False_


def is_evaluation_due(config: Config, before: float, now: float) -> bool:
    """Whether the count of hands has reached another multiple of `eval_every`."""
    return now // config.eval_every > before // config.eval_every


def has_levelled_off(config: Config, rows: Iterable[Row]) -> bool:
    """Whether `patience` evaluations have passed since the last clear gain.

    A gain is clear if it is larger than its 95% interval. It is measured from the last clear one,
    so that small steps add up and a lucky evaluation does not raise the bar. All comes from the
    log, and with `eval_every` the evaluation of a stop is left out, so resuming changes nothing.
    """
    level, waited, counted_at = -math.inf, 0, 0.0
    for row in rows:
        if STRENGTH not in row:
            continue
        if config.eval_every and not is_evaluation_due(config, counted_at, row["hands"]):
            continue
        counted_at = row.get("hands", 0)
        waited += 1
        if row[STRENGTH] - level > row[INTERVAL]:
            level, waited = row[STRENGTH], 0
    return 0 < config.patience <= waited


def by_merit(checkpoints: list[Path], rows: Iterable[Row], patience: int) -> list[Path]:
    """The one that is the run's policy comes first: the newest or, with `patience`, the strongest."""
    strengths = {row["updates"]: row[STRENGTH] for row in rows if patience and STRENGTH in row}
    updates = {folder: int(folder.name) for folder in checkpoints}
    merits = {folder: (strengths.get(count, -math.inf), count) for folder, count in updates.items()}
    return sorted(checkpoints, key=merits.__getitem__, reverse=True)
