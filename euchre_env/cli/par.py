import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import (
    AgentName,
    Json,
    MixedRules,
    OnIllegal,
    Overwrite,
    Seed,
    Workers,
    reserve_stdout,
)

_PAR = "champion-2"
_SHOWN, _SAVED = 12, 200


def par(
    agent: AgentName,
    partner: Annotated[str, typer.Option(help="It must repeat itself.")] = _PAR,
    opponents: Annotated[str, typer.Option(help="They must repeat themselves.")] = _PAR,
    reference: Annotated[str, typer.Option(help="The player whose result is par.")] = _PAR,
    games: Annotated[int, typer.Option(help="Whole games, of about eleven hands each.")] = 200,
    seed: Seed = 0,
    rules: MixedRules = None,
    positions: Annotated[
        Path | None, typer.Option(help="Save the costliest positions in this file.")
    ] = None,
    worst: Annotated[
        int | None,
        typer.Option(help=f"At most this many positions: {_SHOWN}, or {_SAVED} with --positions."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Draw the result in this HTML file.")] = None,
    overwrite: Overwrite = False,
    on_illegal: OnIllegal = "raise",
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Measure one seat against what a reference would score there, and say where the points go."""
    from .._util.errors import ConfigError
    from .._util.outputs import check_output
    from ..agents.names import files_named
    from ..arena.par import measure
    from ..arena.par.page import PAR_REPORT, par_page
    from ..game.saved_positions import write_positions

    stdout = reserve_stdout() if as_json else sys.stdout
    if out and positions and out.resolve() == positions.resolve():
        raise ConfigError("--out and --positions need a file each")
    if out:
        PAR_REPORT.check(out)
    if positions:
        inputs = [f for name in (agent, partner, opponents, reference) for f in files_named(name)]
        check_output(positions, overwrite, inputs)
    if worst is None:
        worst = _SAVED if positions else _SHOWN
    result = measure.par(
        *(agent, partner, opponents, reference, games),
        rules=rules,
        seed=seed,
        worst=worst,
        workers=workers,
        progress=True,
        on_illegal=on_illegal,
    )
    print(json.dumps(result.to_dict() | {"seed": seed}) if as_json else result, file=stdout)
    if out:
        print(f"Saved {PAR_REPORT.save(out, par_page(result))}", file=sys.stderr)
    if positions and result.worst:
        write_positions(result.worst, positions, overwrite=overwrite)
        print(f"Saved {len(result.worst):,} positions in {positions}", file=sys.stderr)
    elif positions:
        print(f"No move cost points, so {positions} was not written.", file=sys.stderr)
