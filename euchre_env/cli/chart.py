import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import Json, Model, Score, Seed, TrainedRules, Upcard


def chart(
    upcard: Upcard = "9H",
    seat: Annotated[
        str, typer.Option(help="first, second, third or dealer; or N, E, S or W with --dealer.")
    ] = "",
    dealer: Annotated[str, typer.Option(help="N, E, S or W; or me, left, partner or right.")] = "",
    score: Score = "0-0",
    trump: Annotated[str | None, typer.Option(help="Another suit, to chart round two.")] = None,
    rules: TrainedRules = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The HTML file to write; by default chart.html, or the next free name."),
    ] = None,
    model: Model = "champion",
    deals: Annotated[
        int | None,
        typer.Option(
            help="Deals for each kind of hand; by default, until its answers are settled."
        ),
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Chart which hands to pass, call or play alone, for a seat, an upcard and a score."""
    from .._util.progress import progress_bar
    from ..agents.pairs import load_guide_model
    from ..arena.calling_chart import calling_charts
    from ..arena.chart_page import CHART_REPORT, chart_page
    from ..arena.chart_question import Question, position_of
    from ..arena.trained_rules import rules_for

    CHART_REPORT.check(out)
    question = Question(position_of(seat, dealer), upcard, score, rules_for([model], rules), trump)
    with progress_bar("playing", 1) as show:
        for report in calling_charts(load_guide_model(model), question, deals, seed):
            show(report["progress"], "")
    out = CHART_REPORT.save(out, chart_page(report))
    if as_json:
        print(json.dumps(report))
    print(f"Saved {out}", file=sys.stderr if as_json else sys.stdout)
