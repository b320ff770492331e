import json
from pathlib import Path
from typing import Annotated

import typer

from .options import Json, Model, RulesOption, Score, Seed, Upcard


def chart(
    upcard: Upcard = "9H",
    seat: Annotated[
        str, typer.Option(help="first, second, third or dealer; or N, E, S or W with --dealer.")
    ] = "",
    dealer: Annotated[str, typer.Option(help="N, E, S or W; or me, left, partner or right.")] = "",
    score: Score = "0-0",
    trump: Annotated[str | None, typer.Option(help="Another suit, to chart round two.")] = None,
    rules: RulesOption = "standard",
    out: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("chart.html"),
    model: Model = "champion",
    deals: Annotated[int, typer.Option(help="Deals for each kind of hand.")] = 1000,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Chart which hands to pass, call or play alone, for a seat, an upcard and a score."""
    from .._util.files import check_writable, write_atomically
    from ..agents.model import load_model
    from ..arena.calling_chart import calling_chart, position_of
    from ..arena.chart_page import chart_page
    from ..game.rules import as_rules

    check_writable(out)
    question = position_of(seat, dealer), upcard, score, as_rules(rules), trump
    report = calling_chart(load_model(model), *question, deals, seed, progress=True)
    write_atomically(out, chart_page(report))
    print(json.dumps(report) if as_json else f"Saved {out}")
