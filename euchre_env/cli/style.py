from pathlib import Path
from typing import Annotated

import typer

from .options import AGENT_HELP, RulesOption, Seed


def style(
    agents: Annotated[list[str], typer.Argument(help=AGENT_HELP)],
    out: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("style.html"),
    deals: Annotated[int, typer.Option(help="Hands for each agent.", max=10**6)] = 20_000,
    seed: Seed = 0,
    rules: RulesOption = "standard",
) -> None:
    """Show how agents bid and play, side by side, in one HTML file."""
    from .._util.files import check_writable, write_atomically
    from ..arena.matches import match_seeds
    from ..arena.style import study
    from ..arena.style_page import style_page
    from ..game.rules import as_rules

    check_writable(out)
    styles = study(agents, as_rules(rules), match_seeds(deals, seed))
    write_atomically(out, style_page(styles, as_rules(rules)))
    print(f"Saved {out}")
