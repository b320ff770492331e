from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from .options import AGENT_HELP, Data, DealSeed, RulesOption, console


def play(
    opponents: Annotated[str, typer.Option(help=f"beginner, {AGENT_HELP}")] = "champion",
    partner: Annotated[str | None, typer.Option(help="By default the same as OPPONENTS.")] = None,
    rules: RulesOption = "standard",
    seed: DealSeed = None,
    record: Annotated[Path | None, typer.Option(help="Save the game to this new EGN file.")] = None,
    data: Data = None,
) -> None:
    """Play a game in the terminal."""
    from .._util.files import check_new, write_atomically
    from ..game.rules import as_rules
    from ..table.levels import load_level
    from ..table.store import Store
    from ..table.table_game import TableGame
    from ..table.terminal import Terminal

    check_new(record)
    table = TableGame.new("play", as_rules(rules), partner or opponents, opponents, seed)
    with ExitStack() as stack:
        names = {table.partner, table.opponents}
        agents = {name: stack.enter_context(load_level(name, seed)) for name in names}
        try:
            Terminal(table, agents, Store(data), console).play()
        finally:
            if record and table.finished_hands:
                write_atomically(record, table.record())
                print(f"Saved {record}; go over it with: euchre review {record}")
