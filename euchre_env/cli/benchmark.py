import json
import sys
from typing import Annotated

import typer

from .options import AGENT_HELP, Json, OnIllegal, console, reserve_stdout


def benchmark(
    agent: Annotated[str, typer.Argument(help=f"A folder of seeds, or {AGENT_HELP}")],
    share: Annotated[
        float, typer.Option(help="For a slow agent, play only this share of the deals.")
    ] = 1,
    on_illegal: OnIllegal = "raise",
    as_json: Json = False,
) -> None:
    """Measure an agent on the fixed deals of the three tracks, and print a row for a table."""
    from ..arena import benchmark as tracks

    stdout = reserve_stdout() if as_json else sys.stdout
    result = tracks.benchmark(agent, share=share, on_illegal=on_illegal, progress=True)
    if as_json:
        print(json.dumps(result.to_dict()), file=stdout)
    else:
        result.show(console)
