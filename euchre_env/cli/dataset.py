from pathlib import Path
from typing import Annotated

import typer

from .options import AgentName, RulesOption, Seed


def dataset(
    agent: AgentName,
    out: Annotated[Path, typer.Option(help="The new .npz file to write.")],
    hands: Annotated[int, typer.Option("--hands", "--deals", help="Hands to play.")] = 1000,
    values: Annotated[
        int, typer.Option(help="Value every legal action by search on this many deals; 0 for none.")
    ] = 0,
    encoding: Annotated[int | None, typer.Option(help="By default 1, where that fits.")] = None,
    seed: Seed = 0,
    rules: RulesOption = "standard",
) -> None:
    """Save an agent's self-play as rows for imitation and offline learning."""
    from ..arena.datasets import save_dataset
    from ..game.rules import as_rules

    rows = save_dataset(agent, out, hands, as_rules(rules), seed, encoding, values)
    print(f"Saved {rows:,} decisions in {out}")
