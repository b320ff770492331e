"""A run's metrics, in `metrics.csv` and TensorBoard, and the picture of its learning curves."""

import csv
import io
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from euchre_env._util.files import write_atomically

STRENGTH, INTERVAL = "eval/points_per_hand", "eval/ci95"
_PANELS = {
    "Share of hands with each contract": "bids/",
    "Entropy (nats)": "/entropy",
    "Critic's squared error": "/value_loss",
}


class Metrics:
    def __init__(self, run: Path, resumed_at: int) -> None:
        self._run, self._path = run, run / "metrics.csv"
        self._pending: list[dict[str, float]] = []
        lines = self._path.read_text().splitlines(keepends=True) if self._path.exists() else []
        whole = [line for line in lines if line.endswith("\n")]  # a kill can cut the last one short
        kept = [line for line in whole[1:] if int(line.partition(",")[0]) <= resumed_at]
        write_atomically(self._path, "".join(whole[:1] + kept))
        self._has_header = bool(whole)
        self._events = run / f"events.out.tfevents.{len(list(run.glob('events.out.*'))):04}"
        self._write_event(Event(file_version="brain.Event:2"))
        self._write_event(Event(step=resumed_at + 1, session_log=SessionLog(status="START")))

    def _write_event(self, event: Event) -> None:
        # SummaryWriter writes on a thread, where a full disk could not stop the run cleanly.
        event.wall_time = time.time()
        with self._events.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())

    def add(self, values: dict[str, float]) -> None:
        self._pending.append(values)

    def write(self, clock: dict[str, float], evaluation: dict[str, float]) -> None:
        """One row: the mean of the updates since the last. `clock` starts with `updates`."""
        means = {key: np.mean([row[key] for row in self._pending]) for key in self._pending[0]}
        self._pending.clear()
        row = clock | {key: float(f"{value:.5g}") for key, value in (means | evaluation).items()}
        with self._path.open("a", newline="") as file:
            writer = csv.DictWriter(file, [*clock, *means, STRENGTH, INTERVAL], lineterminator="\n")
            if not self._has_header:
                writer.writeheader()
            writer.writerow(row)
        self._has_header = True
        values = [Summary.Value(tag=key, simple_value=value) for key, value in row.items()]
        self._write_event(Event(step=int(clock["updates"]), summary=Summary(value=values[1:])))

    def draw(self, opponent: str) -> None:
        with self._path.open(newline="") as file:
            rows = list(csv.DictReader(file))
        columns = {key: np.array([float(row[key] or "nan") for row in rows]) for key in rows[0]}
        minutes, measured = columns["seconds"] / 60, ~np.isnan(columns[STRENGTH])
        figure = Figure(figsize=(11, 7), layout="constrained")
        strength, *panels = figure.subplots(2, 2, sharex=True).flat
        points, half_widths = columns[STRENGTH][measured], columns[INTERVAL][measured]
        strength.errorbar(minutes[measured], points, half_widths, fmt="o-", ms=3, elinewidth=0.6)
        strength.set_title(
            f"Points a hand against {opponent}, with 95% intervals", parse_math=False
        )
        for axes, (title, mark) in zip(panels, _PANELS.items(), strict=True):
            for key in (key for key in columns if mark in key and columns[key].any()):
                label = key.replace(mark, "").replace("_", " ")
                axes.plot(minutes, columns[key], label=label, linewidth=0.8)
            axes.set_title(title)
            axes.legend(fontsize="small")
        for axes in figure.axes:
            axes.grid(alpha=0.3)
        figure.supxlabel("minutes of training")
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=100)
        write_atomically(self._run / "curves.png", picture.getvalue())
