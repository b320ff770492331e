import json
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from .._util.progress import printable
from .options import Data, Json, console


def stats(
    reset: Annotated[bool, typer.Option("--reset", help="Start from zero, after asking.")] = False,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Show your statistics from the table and the terminal game."""
    from ..table.database import Database
    from ..table.statistics import LABELS, reset_statistics, statistics

    database = Database(data)
    if reset and typer.confirm("Reset all your statistics to zero?", err=True):
        reset_statistics(database)
    report = statistics(database)
    if as_json:
        print(json.dumps(report))
        return
    columns = [("all", report["total"]), *report["by_opponent"].items()]
    table = Table("against", box=box.SIMPLE)
    for name, _ in columns:
        table.add_column(printable(name), justify="right", overflow="fold")
    for key, label in LABELS.items():
        unit = "%" if key.startswith("percent") else ""
        table.add_row(label, *("-" if c[key] is None else f"{c[key]}{unit}" for _, c in columns))
    console.print(table)
