import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import AgentName, Json, Seed, reserve_stdout


def score(
    agent: AgentName,
    positions: Annotated[Path, typer.Argument(help="A file such as par --positions writes.")],
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Ask an agent for its move in each saved position, and say how well it did."""
    from ..arena.position_scores import score_positions

    stdout = reserve_stdout() if as_json else sys.stdout
    result = score_positions(agent, positions, seed=seed, progress=True)
    print(json.dumps(result.to_dict()) if as_json else result, file=stdout)
    if result.failed and not as_json:
        print(f"It fails in positions {', '.join(str(number + 1) for number in result.failed)}.")
