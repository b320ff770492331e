"""The results of `rate`, `compare` and `crossplay`."""

import csv
import io
import json
import math
import textwrap
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator
from rich import box
from rich.console import Console
from rich.table import Table

from .._util.arguments import checked
from .._util.files import PLOT_SIGNATURE, ReportFolder
from .._util.intervals import Estimate, places_for
from .._util.progress import printable
from ..game import Rules
from ..report.plots import NotebookFigure, as_png, short_label
from ..report.render import as_text, notebook_cell, paragraph, table_html
from .entrants import under

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CROSS_COLUMN_WIDTH = 7
_MOST_CROSSED_IN_A_CELL = 16


@dataclass(frozen=True)
class Rating:
    agent: str
    rating: float  # points a hand above the anchor
    ci95: float
    behind_best: float
    behind_best_ci95: float
    run: str | None
    training_seconds: float | None
    training_hands: int | None
    generation: int | None  # of an exported model: its place on the curve, failing its hands

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "generation"}


@dataclass(frozen=True)
class RatingResult:
    """The best comes first, in `ratings` and along both sides of `cross_table`."""

    ratings: list[Rating]
    cross_table: list[list[Estimate | None]]  # row against column
    anchor: str
    deals: int
    seed: int
    rules: Rules

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": 2,
            "anchor": self.anchor,
            "deals": self.deals,
            "seed": self.seed,
            "rules": self.rules.to_dict(),
            "ratings": [row.to_dict() for row in self.ratings],
            "cross_table": [
                [cell._asdict() if cell else None for cell in cells] for cells in self.cross_table
            ],
        }

    def plot(self) -> "Figure":
        pass

        return rating_plot(self)

    @checked
    def save(self, out: Path | None = None) -> Path:
        """Write the plot, JSON and CSV to a folder, by default a new one under `runs/`."""
        pass

        return save_report(self, out)

    @property
    def _heading(self) -> str:
        return f"Points a hand{under(self.rules)}, with joint 95% intervals"

    def _ranking(self) -> Table:
        table = Table("#", box=box.SIMPLE)
        table.add_column("agent", overflow="fold")
        table.add_column("rating", no_wrap=True)
        table.add_column("behind the best", no_wrap=True)
        for place, row in enumerate(self.ratings, 1):
            behind = str(Estimate(row.behind_best, row.behind_best_ci95)).removeprefix("+")
            table.add_row(
                str(place),
                printable(row.agent),
                "0 (the anchor)"
                if row.agent == self.anchor
                else str(Estimate(row.rating, row.ci95)),
                "" if place == 1 else behind,
            )
        return table

    def _crossed(self) -> Table:
        places = [str(place) for place in range(1, len(self.ratings) + 1)]
        widest = max(cell.ci95 for cells in self.cross_table for cell in cells if cell)
        title = f"Row against column (± {widest:.{places_for(widest)}f} or less)"
        table = Table("#", *places, box=box.SIMPLE, title=title, padding=0, min_width=len(title))
        for place, cells in zip(places, self.cross_table, strict=True):
            table.add_row(place, *(f"{cell.mean:+.3f}" if cell else "" for cell in cells))
        return table

    def show(self, console: Console) -> None:
        console.print(self._heading, soft_wrap=True)
        console.print(self._ranking())
        if _CROSS_COLUMN_WIDTH * len(self.ratings) + 5 <= console.width:
            console.print(self._crossed())

    def __repr__(self) -> str:
        return as_text(self.show)

    def _repr_html_(self) -> str:
        from ..report.plots import as_svg

        parts = [paragraph(self._heading), as_svg(self.plot()), table_html(self._ranking())]
        if len(self.ratings) <= _MOST_CROSSED_IN_A_CELL:
            parts.append(table_html(self._crossed()))
        return notebook_cell(*parts)


_WIDTH, _HEIGHT = 8, 5  # inches, as are the next two
_LINE = 0.22  # of a label or the legend
_MARGINS = 1
_COLOURS = 10  # in matplotlib's cycle; further runs differ in their markers
_MARKERS = "os^Dv*PX"
_LEGEND_COLUMNS = 2


class _Scale(NamedTuple):
    label: str
    place: Callable[[Rating], Any]  # None where it is not known

    def fits(self, rows: Sequence[Rating]) -> bool:
        return all(self.place(row) is not None for row in rows)


def _minutes(row: Rating) -> float | None:
    return None if row.training_seconds is None else row.training_seconds / 60


_MINUTES = _Scale("minutes of training", _minutes)
_HANDS = _Scale("hands of training", lambda row: row.training_hands)
_GENERATIONS = _Scale("generation", lambda row: row.generation)


def _scales(runs: dict[str, list[Rating]]) -> dict[str, _Scale]:
    """Runs share an axis where they can: checkpoints are drawn by hands beside models that are."""
    own = {
        run: next(scale for scale in (_MINUTES, _HANDS, _GENERATIONS) if scale.fits(rows))
        for run, rows in runs.items()
    }
    if _HANDS in own.values():
        return {run: _HANDS if scale == _MINUTES else scale for run, scale in own.items()}
    return own


def _spread(places: list[float], gap: float) -> list[float]:
    """Rising places from 0 to 1, moved so that they are at least `gap` apart."""
    spread = list(places)
    for index in range(1, len(spread)):
        spread[index] = max(spread[index], spread[index - 1] + gap)
    ceiling = 1.0
    for index in reversed(range(len(spread))):
        spread[index] = min(spread[index], ceiling)
        ceiling = spread[index] - gap
    return spread


def _label_levels(axes: Axes, levels: list[Rating], gap: float) -> None:
    """In the margin, where they cover no curve."""
    low, high = axes.get_ylim()
    rising = sorted(levels, key=lambda row: row.rating)
    places = [(row.rating - low) / (high - low) for row in rising]
    for row, place, moved in zip(rising, places, _spread(places, gap), strict=True):
        axes.annotate(
            short_label(row.agent, 28),
            (1, place),
            (1.04, moved),
            xycoords="axes fraction",
            va="center",
            parse_math=False,
            arrowprops={"arrowstyle": "-", "color": "grey", "lw": 0.6, "relpos": (0, 0.5)},
        )


def _curves(runs: dict[str, list[Rating]], levels: list[Rating], unit: str) -> Figure:
    scales = _scales(runs)
    height = max(_HEIGHT, _MARGINS + _LINE * len(levels))
    legend_height = _LINE * math.ceil(len(runs) / _LEGEND_COLUMNS)
    figure = NotebookFigure(figsize=(_WIDTH, height + legend_height), layout="constrained")
    used = list(dict.fromkeys(scales.values()))
    row_of_axes = figure.subplots(1, len(used), sharey=True, squeeze=False)[0]
    panels = dict(zip(used, row_of_axes, strict=True))
    curves = []
    for number, (run, rows) in enumerate(runs.items()):
        points = sorted((scales[run].place(row), row.rating, row.ci95) for row in rows)
        marker = _MARKERS[number // _COLOURS % len(_MARKERS)]
        look = {"marker": marker, "color": f"C{number % _COLOURS}", "capsize": 3}
        curves.append(panels[scales[run]].errorbar(*zip(*points, strict=True), **look))
    for scale, axes in panels.items():
        for row in levels:
            axes.axhline(row.rating, color="grey", linestyle="--", linewidth=0.8)
        axes.set_xlabel(scale.label)
        axes.grid(alpha=0.3)
        if scale != _MINUTES:
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    row_of_axes[0].set_ylabel(unit, parse_math=False)
    _label_levels(row_of_axes[-1], levels, _LINE / (height - _MARGINS))
    # The names go in afterwards, since matplotlib leaves out a label that starts with "_".
    blanks = ["run"] * len(runs)
    legend = figure.legend(curves, blanks, loc="outside lower center", ncols=_LEGEND_COLUMNS)
    for label, run in zip(legend.get_texts(), runs, strict=True):
        label.set(text=short_label(run, 36), parse_math=False)
    return figure


def _dots(rows: list[Rating], unit: str) -> Figure:
    height = max(_HEIGHT / 2, _MARGINS + _LINE * len(rows))
    figure = NotebookFigure(figsize=(_WIDTH, height), layout="constrained")
    axes, places = figure.subplots(), range(len(rows), 0, -1)
    half_widths = [row.ci95 for row in rows]
    axes.errorbar([row.rating for row in rows], places, xerr=half_widths, fmt="o", capsize=3)
    axes.set_yticks(places, [short_label(row.agent, 40) for row in rows], parse_math=False)
    axes.set_ylim(0.5, len(rows) + 0.5)
    axes.set_xlabel(unit, parse_math=False)
    axes.grid(alpha=0.3)
    return figure


def rating_plot(result: RatingResult) -> Figure:
    above = f"points a hand above {short_label(result.anchor, 28)}"
    rules = textwrap.wrap(under(result.rules).strip().replace(",", ", "), 50)
    unit = "\n".join([above, *rules, "with joint 95% intervals"])
    runs: defaultdict[str, list[Rating]] = defaultdict(list)
    for row in result.ratings:
        if row.run is not None:
            runs[row.run].append(row)
    if not runs:
        return _dots(result.ratings, unit)
    levels = [row for row in result.ratings if row.run is None]
    return _curves(dict(sorted(runs.items())), levels, unit)


RATING_REPORT = ReportFolder(
    "a rating report",
    Path("runs/ratings"),
    {
        "ratings.json": rb'\{\s*"version": \d+,\s*"anchor": ',
        "ratings.csv": rb"agent,rating,ci95,behind_best,",
        "cross_table.csv": rb"agent,",
        "ratings.png": PLOT_SIGNATURE,
    },
)


def _as_csv(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    for row in rows:
        # A spreadsheet would run a name that starts like a formula.
        cells = (
            f"'{c}" if isinstance(c, str) and c.startswith(tuple("=+-@\t\r")) else c for c in row
        )
        csv.writer(text).writerow(cells)
    return text.getvalue()


def save_report(result: RatingResult, folder: Path | None) -> Path:
    report = result.to_dict()
    rows = report["ratings"]
    names = [row["agent"] for row in rows]
    cross = [
        [name, *(cell and cell["mean"] for cell in cells)]
        for name, cells in zip(names, report["cross_table"], strict=True)
    ]
    contents: dict[str, bytes | str] = {
        "ratings.json": json.dumps(report, indent=2),
        "ratings.csv": _as_csv([list(rows[0]), *(list(row.values()) for row in rows)]),
        "cross_table.csv": _as_csv([["agent", *names], *cross]),
        "ratings.png": as_png(result.plot()),
    }
    return RATING_REPORT.save(folder, contents)


CROSSPLAY_REPORT = ReportFolder(
    "a cross-play report",
    Path("runs/crossplay"),
    {"crossplay.json": rb'\{\s*"version": \d+,\s*"agents": \[', "crossplay.png": PLOT_SIGNATURE},
)


@dataclass(frozen=True)
class CompareResult:
    """`mean` is the first set's points a hand against the second."""

    mean: float
    ci95: float  # half the interval's width, over both seeds and deals
    titles: tuple[str, str]  # the two sets as they were given
    first: list[str]
    second: list[str]
    matrix: list[list[float]]  # each of `first` against each of `second`
    deals: int
    seed: int
    rules: Rules

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": 1,
            "points_per_hand": self.mean,
            "ci95": self.ci95,
            "first": self.first,
            "second": self.second,
            "matrix": self.matrix,
            "deals": self.deals,
            "seed": self.seed,
            "rules": self.rules.to_dict(),
        }

    def _lines(self) -> list[str]:
        ours, theirs = map(printable, self.titles)
        sizes = {ours: len(self.first), theirs: len(self.second)}
        lines = [
            f"{ours} against {theirs}: {Estimate(self.mean, self.ci95)} points a hand"
            f"{under(self.rules)}",
            f"{len(self.first)} by {len(self.second)} runs, on {self.deals:,} duplicate deals.",
        ]
        return lines + [
            f"{title} is one agent, so the interval says nothing of its other seeds."
            for title, size in sizes.items()
            if size == 1
        ]

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        table = Table("", *self.second, title="Row against column")
        for name, row in zip(self.first, self.matrix, strict=True):
            table.add_row(name, *(f"{points:+.3f}" for points in row))
        return notebook_cell(*map(paragraph, self._lines()), table_html(table))


@dataclass(frozen=True)
class CrossplayResult:
    """Points a hand as partners against two of `opponent`, with joint intervals."""

    agents: list[str]
    opponent: str
    matrix: list[list[float]]
    ci95: list[list[float]]  # of each cell
    self_play: Estimate
    cross_play: Estimate
    gap: Estimate
    deals: int
    seed: int
    rules: Rules

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": 1,
            "agents": self.agents,
            "opponent": self.opponent,
            "matrix": self.matrix,
            "ci95": self.ci95,
            "self_play": self.self_play._asdict(),
            "cross_play": self.cross_play._asdict(),
            "gap": self.gap._asdict(),
            "deals": self.deals,
            "seed": self.seed,
            "rules": self.rules.to_dict(),
        }

    def plot(self) -> "Figure":
        pass

        return crossplay_plot(self)

    @checked
    def save(self, out: Path | None = None) -> Path:
        """Write the picture and JSON to a folder, by default a new one under `runs/`."""
        from ..report.plots import as_png

        contents: dict[str, bytes | str] = {
            "crossplay.json": json.dumps(self.to_dict(), indent=2),
            "crossplay.png": as_png(self.plot()),
        }
        return CROSSPLAY_REPORT.save(out, contents)

    def _summary(self) -> dict[str, Estimate]:
        return {"With itself": self.self_play, "With another": self.cross_play, "Gap": self.gap}

    def show(self, console: Console) -> None:
        console.print(f"Points a hand as partners{under(self.rules)}", soft_wrap=True)
        numbers = [str(number) for number in range(1, len(self.agents) + 1)]
        table = Table("#", "agent", *numbers, box=box.SIMPLE)
        for number, name, row in zip(numbers, self.agents, self.matrix, strict=True):
            table.add_row(number, printable(name), *(f"{points:+.3f}" for points in row))
        console.print(table)
        for title, figure in self._summary().items():
            console.print(f"{title + ':':14}{figure}", soft_wrap=True)

    def __repr__(self) -> str:
        return as_text(self.show, columns=len(self.agents))

    def _repr_html_(self) -> str:
        from ..report.plots import as_svg

        table = Table("", "points a hand")
        for title, figure in self._summary().items():
            table.add_row(title, str(figure))
        return notebook_cell(as_svg(self.plot()), table_html(table))


def crossplay_plot(result: CrossplayResult) -> Figure:
    names, matrix = [short_label(name, 28) for name in result.agents], np.array(result.matrix)
    side = 3.2 + 0.6 * len(names)
    figure = NotebookFigure(figsize=(side + 1.5, side), layout="constrained")
    axes = figure.subplots()
    widest = np.max(result.ci95)
    span = max(np.ptp(matrix), 10 * widest)  # so that noise does not look like a pattern
    axes.imshow(matrix, cmap="Blues", vmin=matrix.max() - span, vmax=matrix.max())
    for (row, column), points in np.ndenumerate(matrix):
        colour = "white" if points > matrix.max() - 0.4 * span else "black"
        axes.text(column, row, f"{points:+.3f}", ha="center", va="center", color=colour, size=9)
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    interval = f"± {widest:.{places_for(widest)}f} or less{under(result.rules)}"
    title = f"Points a hand as partners against {short_label(result.opponent, 28)}\n({interval})"
    figure.suptitle(title, parse_math=False, size=11)
    return figure
