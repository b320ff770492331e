"""The result of the benchmark."""

from dataclasses import dataclass
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from .._util.displays import as_text, notebook_cell, paragraph, table_html
from .._util.intervals import Estimate
from .._util.progress import printable

_MEANINGS = {
    "partnership": "both seats against champion-2",
    "strangers": "one seat among strangers, against par",
    "transfer": "the same under house rules",
}
_ROW_LEGEND = "A row for a table, with the agent, its number of runs and the three tracks:"


@dataclass(frozen=True)
class Track:
    result: Estimate | None  # points a hand; None if the agent cannot play it
    by_run: list[float]
    told_search: Estimate | None
    cannot_play: str | None = None  # the reason

    def __str__(self) -> str:
        return str(self.result or "cannot play")

    def to_dict(self) -> dict[str, Any]:
        unplayed = {"points_per_hand": None, "ci95": None}
        figure = self.result.as_points_per_hand() if self.result else unplayed
        told = {"told_search": self.told_search.as_points_per_hand()} if self.told_search else {}
        return {**figure, "by_run": self.by_run, "cannot_play": self.cannot_play, **told}


@dataclass(frozen=True)
class BenchmarkResult:
    version: int
    agent: str
    runs: list[str]
    share: float  # of the benchmark's deals
    tracks: dict[str, Track]
    illegal_share: float  # of its answers, which were replaced at random
    met_test_strangers: bool  # in training, which the benchmark does not allow

    @property
    def row(self) -> str:
        """For a Markdown table whose columns are the agent, its seeds and the three tracks."""
        name = printable(self.agent).replace("|", r"\|").replace("`", "'")
        part = f", on {100 * self.share:g}% of the deals" if self.share < 1 else ""
        if self.illegal_share:
            part += f", with {100 * self.illegal_share:.2g}% of its answers illegal"
        if self.met_test_strangers:
            part += ", trained with the test strangers"
        cells = [f"`{name}`{part}", len(self.runs), *self.tracks.values()]
        return f"| {' | '.join(map(str, cells))} |"

    def to_dict(self) -> dict[str, Any]:
        tracks = {name: track.to_dict() for name, track in self.tracks.items()}
        return vars(self) | {"tracks": tracks, "row": self.row}

    def _table(self) -> Table:
        table = Table("Track", "", "Points a hand", "Told search", box=box.SIMPLE_HEAD)
        for name, track in self.tracks.items():
            table.add_row(name, _MEANINGS[name], str(track), str(track.told_search or ""))
        return table

    def _notes(self) -> list[str]:
        over = f"the deals and {len(self.runs)} runs" if len(self.runs) > 1 else "the deals"
        notes = [f"Intervals are 95%, over {over}."]
        notes.append(
            "The told search knows who sits in each seat, and shows what there is to gain."
        )
        if self.met_test_strangers:
            notes.append(
                "It met the test strangers in training, so it cannot be set beside others."
            )
        for name, track in self.tracks.items():
            if track.cannot_play:
                notes.append(f"It cannot play {name}: {printable(track.cannot_play)}.")
        return notes

    @property
    def _title(self) -> str:
        return f"Benchmark version {self.version}: {printable(self.agent)}"

    def show(self, console: Console) -> None:
        console.print(self._title, self._table(), sep="\n")
        console.print(*self._notes(), "", _ROW_LEGEND, self.row, sep="\n", soft_wrap=True)

    def __repr__(self) -> str:
        return as_text(self.show)

    def _repr_html_(self) -> str:
        notes = map(paragraph, [*self._notes(), self.row])
        return notebook_cell(paragraph(self._title), table_html(self._table()), *notes)
