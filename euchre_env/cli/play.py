from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from .options import AGENT_HELP, Data, DealSeed, Overwrite, TrainedRules, console


def play(
    opponents: Annotated[str, typer.Option(help=f"beginner, {AGENT_HELP}")] = "champion",
    partner: Annotated[str | None, typer.Option(help="By default the same as OPPONENTS.")] = None,
    rules: TrainedRules = None,
    seed: DealSeed = None,
    record: Annotated[Path | None, typer.Option(help="Save the game to this EGN file.")] = None,
    overwrite: Overwrite = False,
    data: Data = None,
) -> None:
    """Play a game in the terminal."""
    from .._util.outputs import check_output, save_output
    from ..arena.trained_rules import rules_for
    from ..table.levels import load_level
    from ..table.people import HOST, find_person
    from ..table.store import Store
    from ..table.table_game import TableGame
    from ..table.terminal import Terminal

    store = Store(data)
    if record:
        check_output(record, overwrite, [store.path])
    partner = partner or opponents
    with ExitStack() as stack:
        agents = {
            name: stack.enter_context(load_level(name, seed)) for name in {partner, opponents}
        }
        chosen = rules_for(agents.values(), rules)
        with store.reading() as sql:
            table = TableGame.new("play", chosen, partner, opponents, seed, find_person(sql, HOST))
        try:
            Terminal(table, agents, store, console).play()
        finally:
            if record and table.finished_hands:
                save_output(record, table.record(), overwrite)
                print(f"Saved {record}; go over it with: euchre review {record}")
