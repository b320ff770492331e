import json
import sys
from typing import Annotated

import typer

from .options import Json, Seed, TrainedRules, Workers, reserve_stdout

RunSet = Annotated[str, typer.Argument(help="A folder of runs or models, or one agent.")]


def compare(
    first: RunSet,
    second: RunSet,
    deals: Annotated[int, typer.Option(help="Duplicate deals for each pair of runs.")] = 10_000,
    seed: Seed = 0,
    rules: TrainedRules = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Set two sets of runs against each other, with an interval over both seeds and deals."""
    from ..arena import seed_sets

    stdout = reserve_stdout() if as_json else sys.stdout
    result = seed_sets.compare(
        first, second, deals=deals, rules=rules, seed=seed, workers=workers, progress=True
    )
    print(json.dumps(result.to_dict()) if as_json else result, file=stdout)
