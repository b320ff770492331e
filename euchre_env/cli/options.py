"""Options that several commands share, and where they print."""

import os
import sys
from pathlib import Path
from typing import Annotated, TextIO

import typer
from rich.console import Console

console = Console(markup=False, highlight=False, emoji=False)

AGENT_HELP = (
    "random, rules, pimc, champion, champion-2, champion-1, master, an .onnx file, a checkpoint, "
    "a run, py:FILE:NAME, exec:COMMAND, or a pool: strangers, strangers-test, pool:rules@3,champion"
)
AgentName = Annotated[str, typer.Argument(help=AGENT_HELP)]
RulesOption = Annotated[
    str,
    typer.Option(
        help="standard, redeal, maker-takes, british or anything-goes, with any changes: "
        "redeal,target=5,joker=true"
    ),
]
TrainedRules = Annotated[
    str | None,
    typer.Option(
        help="standard, redeal, maker-takes, british or anything-goes, with any changes: "
        "redeal,target=5. By default, those that the models were trained for."
    ),
]
MixedRules = Annotated[
    list[str] | None,
    typer.Option(
        help="standard, redeal, maker-takes, british or anything-goes, with any changes: "
        "redeal,target=5. Repeat it to draw among several sets, or give any to draw every "
        "setting. By default, those that the models were trained for."
    ),
]
Seed = Annotated[int, typer.Option(help="Decides the deals.", min=0)]
DealSeed = Annotated[int | None, typer.Option(help="Repeats the same deals.", min=0)]
Model = Annotated[str, typer.Option(help="The policy that guides the search: a model, or A+B.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Workers = Annotated[int | None, typer.Option(help="Threads; by default one per core.")]
OnIllegal = Annotated[
    str,
    typer.Option(help="At an illegal answer: raise, to stop, or random, to count it and play on."),
]
Data = Annotated[Path | None, typer.Option(help="Folder of the statistics database.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a config key.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]
Upcard = Annotated[str, typer.Option(help="The card turned up.")]
Score = Annotated[str, typer.Option(help="Your side's points, then theirs.")]


def reserve_stdout() -> TextIO:
    """Stdout, for output that a program reads. Whatever else is printed from now on goes to stderr."""
    reserved = sys.stdout
    if reserved is sys.__stdout__:  # C libraries and child processes write to its descriptor
        reserved = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8", newline="\n")
        os.dup2(2, 1)
    sys.stdout = sys.stderr
    return reserved
