import json
import math
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.bar import Bar
from rich.table import Table

from .._util.progress import printable, progress_bar
from .options import Data, Json, console

if TYPE_CHECKING:
    from ..table.store import Store

_COURSE_ROWS, _BAR_WIDTH = 8, 24


def _against_par(store: "Store") -> dict[str, Any]:
    """Each hand's result is kept at once, so an interrupt loses nothing."""
    from ..table.par_hands import counted_hands, measure, unmeasured
    from ..table.par_report import par_report
    from ..table.people import HOST

    waiting = unmeasured(store, hands := counted_hands(store, HOST))
    with progress_bar("against par", len(waiting), visible=bool(waiting)) as show:
        for done, hand in enumerate(waiting):
            show(done, f"{done:,} of {len(waiting):,} hands")
            measure(store, hand, served={})
    return par_report(store, hands)


def _course_table(course: list[dict[str, Any]]) -> Table:
    """Each bar runs from par to the figure."""
    from ..table.par_report import PARTS, in_hundredths

    shown = course[:: -math.ceil(len(course) / _COURSE_ROWS)][::-1]
    means = [point["total"]["points_per_hand"] for point in shown]
    low, high = min(0, *means), max(0, *means)
    table = Table("Up to hand", "Day", PARTS["total"], "Distance from par", box=box.SIMPLE)
    for point, mean in zip(shown, means, strict=True):
        bar = Bar(high - low or 1, min(mean, 0) - low, max(mean, 0) - low, width=_BAR_WIDTH)
        day = datetime.fromisoformat(point["date"]).astimezone().date()
        table.add_row(f"{point['hand']:,}", str(day), in_hundredths(point["total"]), bar)
    return table


def _print_par(report: dict[str, Any]) -> None:
    from ..table.par_report import in_words

    words = in_words(report)
    table = Table("Against par", box=box.SIMPLE)
    for label in words["parts"].values():
        table.add_column(label, justify="right")
    for row in words["rows"]:
        table.add_row(*row, style="bold" if row[0] == "You" else None)
    console.print(words["headline"], table, sep="\n")
    if report["course"]:
        console.print(words["course"], _course_table(report["course"]), sep="\n")
    console.print(words["meaning"], words["reading"], words["left_out"], sep="\n\n")


def stats(
    reset: Annotated[bool, typer.Option("--reset", help="Start from zero, after asking.")] = False,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Show your statistics from the table and the terminal game, and your result against par."""
    from ..table.people import HOST
    from ..table.statistics import LABELS, reset_statistics, statistics
    from ..table.store import Store

    store = Store(data)
    if reset and typer.confirm("Reset all your statistics to zero?", err=True):
        reset_statistics(store, HOST)
    report = statistics(store, HOST)
    if as_json:
        print(json.dumps(report | {"par": _against_par(store)}))
        return
    columns = [("all", report["total"]), *report["by_opponent"].items()]
    table = Table("against", box=box.SIMPLE)
    for name, _ in columns:
        table.add_column(printable(name), justify="right", overflow="fold")
    for key, label in LABELS.items():
        unit = "%" if key.startswith("percent") else ""
        table.add_row(label, *("-" if c[key] is None else f"{c[key]}{unit}" for _, c in columns))
    console.print(table)
    _print_par(_against_par(store))
