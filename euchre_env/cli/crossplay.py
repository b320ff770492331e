import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import Json, Seed, TrainedRules, Workers, console, reserve_stdout


def crossplay(
    agents: Annotated[list[str], typer.Argument(help="Agents, or folders of runs or models.")],
    opponent: Annotated[str, typer.Option(help="Every pairing plays two of these.")] = "rules",
    deals: Annotated[int, typer.Option(help="Duplicate deals for each pairing.")] = 10_000,
    seed: Seed = 0,
    rules: TrainedRules = None,
    out: Annotated[
        Path | None, typer.Option(help="Folder for the report; by default a new one under runs/.")
    ] = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Seat every two agents as partners, to see whether they rely on private conventions."""
    from ..arena import seed_sets
    from ..arena.set_results import CROSSPLAY_REPORT

    stdout = reserve_stdout() if as_json else sys.stdout
    CROSSPLAY_REPORT.check(out)
    result = seed_sets.crossplay(
        agents,
        opponent=opponent,
        deals=deals,
        rules=rules,
        seed=seed,
        workers=workers,
        progress=True,
    )
    out = result.save(out)
    if as_json:
        print(json.dumps(result.to_dict()), file=stdout)
    else:
        result.show(console)
    print(f"The picture and JSON are in {out}", file=sys.stderr if as_json else sys.stdout)
