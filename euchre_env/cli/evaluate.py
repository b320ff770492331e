import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import AgentName, Json, MixedRules, OnIllegal, Seed, Workers, reserve_stdout


def evaluate(
    first: AgentName,
    second: AgentName,
    deals: Annotated[int | None, typer.Option(help="Duplicate deals; 10,000 by default.")] = None,
    games: Annotated[int | None, typer.Option(help="Duplicate whole games instead.")] = None,
    seed: Seed = 0,
    rules: MixedRules = None,
    first_partner: Annotated[str | None, typer.Option(help="Partner FIRST with this.")] = None,
    second_partner: Annotated[str | None, typer.Option(help="Partner SECOND with this.")] = None,
    sequential: Annotated[
        bool, typer.Option("--sequential", help="Stop early once the answer is clear.")
    ] = False,
    margin: Annotated[float, typer.Option(help="Sequential: less than this is level.")] = 0.01,
    error_rate: Annotated[
        float, typer.Option(help="Sequential: chance of a wrong verdict.")
    ] = 0.05,
    record: Annotated[
        Path | None, typer.Option(help="Save each table as EGN in this folder.")
    ] = None,
    on_illegal: OnIllegal = "raise",
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Play a duplicate match, and report FIRST's result with its 95% interval."""
    from ..agents.names import public_names
    from ..arena import matches

    stdout = reserve_stdout() if as_json else sys.stdout
    names = [first, second, first_partner or first, second_partner or second]
    public = public_names(names)
    lineup = [public[name] for name in names]
    if deals is None and games is None:
        deals = 1_000_000 if sequential and not record else matches.DEFAULT_DEALS
    on_game = None
    if record:
        from ..records.egn.writing import match_recorder

        on_game = match_recorder(record, lineup, deals or games or 0)
    result = matches.evaluate(
        first,
        second,
        deals=deals,
        games=games,
        rules=rules,
        seed=seed,
        first_partner=first_partner,
        second_partner=second_partner,
        sequential=matches.Sequential(margin, error_rate) if sequential else None,
        workers=workers,
        on_game=on_game,
        progress=True,
        on_illegal=on_illegal,
    )
    sides = [a if a == b else f"{a} with {b}" for a, b in (lineup[::2], lineup[1::2])]
    if as_json:
        match = {"first": sides[0], "second": sides[1], "seed": seed}
        print(json.dumps(result.to_dict() | match | {"rules": result.rules.to_dict()}), file=stdout)
        return
    print(f"{sides[0]} against {sides[1]}: {result}")
    if result.verdict:
        verdicts = {
            "first": f"{sides[0]} is stronger",
            "second": f"{sides[1]} is stronger",
            "level": f"they are within {margin:g} of each other",
            "undecided": "still undecided",
        }
        print(f"Verdict, at an error rate of {100 * error_rate:g}%: {verdicts[result.verdict]}")
