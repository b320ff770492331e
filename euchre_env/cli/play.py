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
    from .._util.files import suggested_command
    from .._util.outputs import check_output, save_output
    from ..agents.names import files_named, public_names
    from ..arena.trained_rules import rules_for
    from ..table.levels import built_in_label, load_level
    from ..table.people import HOST, find_person
    from ..table.store import Store
    from ..table.table_game import TableGame
    from ..table.terminal import Terminal

    store = Store(data)
    partner = partner or opponents
    with ExitStack() as stack:
        agents = {
            name: stack.enter_context(load_level(name, seed)) for name in {partner, opponents}
        }
        if record:
            models = (model for agent in agents.values() for model in agent.traits.models)
            read = [store.path, *files_named(partner), *files_named(opponents)]
            check_output(record, overwrite, read + [file for one in models for file in one.sources])
        chosen = rules_for(agents.values(), rules)
        with store.reading() as sql:
            table = TableGame.new("play", chosen, partner, opponents, seed, find_person(sql, HOST))
        try:
            Terminal(table, agents, store, console).play()
        finally:
            if record and table.finished_hands:
                shared = public_names([partner, opponents])
                text = table.record(lambda name: built_in_label(shared[name]))
                save_output(record, text, overwrite)
                print(f"Saved {record}; go over it with: {suggested_command('review', record)}")
