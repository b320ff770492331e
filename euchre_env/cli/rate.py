import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import Json, Seed, TrainedRules, Workers, console, reserve_stdout


def rate(
    agents: Annotated[list[str], typer.Argument(help="Agents, run folders, or folders of models.")],
    deals: Annotated[int, typer.Option(help="Duplicate deals per pair.")] = 10_000,
    anchor: Annotated[str, typer.Option(help="Joins the field, and is rated 0.")] = "rules",
    seed: Seed = 0,
    rules: TrainedRules = None,
    out: Annotated[
        Path | None, typer.Option(help="Folder for the report; by default a new one under runs/.")
    ] = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Rate agents or a run's checkpoints in a round robin."""
    from ..arena import ratings
    from ..arena.rating_files import RATING_REPORT

    stdout = reserve_stdout() if as_json else sys.stdout
    RATING_REPORT.check(out)
    result = ratings.rate(
        agents, anchor=anchor, deals=deals, rules=rules, seed=seed, workers=workers, progress=True
    )
    out = result.save(out)
    if as_json:
        print(json.dumps(result.to_dict()), file=stdout)
    else:
        result.show(console)
    print(f"The plot, JSON and CSV are in {out}", file=sys.stderr if as_json else sys.stdout)
