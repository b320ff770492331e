import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import Json, Model, Overwrite, Seed, console


def _name_of_copy(game: str) -> str:
    return game if game.lower().endswith(".egn") else f"{game.replace('#', '-')}.egn"


def review(
    file: Annotated[
        Path, typer.Argument(help="A record (.egn, .egnb, .emn or .ptn), or a folder of them.")
    ],
    annotate: Annotated[
        Path | None,
        typer.Option(
            help="Write an EGN copy with the mistakes marked: a folder for several games."
        ),
    ] = None,
    overwrite: Overwrite = False,
    model: Model = "champion",
    deals: Annotated[int, typer.Option(help="Deals to start with, for each decision.")] = 500,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Grade every decision of a recorded game from what that seat knew."""
    from .. import records
    from .._util.errors import ConfigError
    from .._util.outputs import check_output, save_output
    from .._util.progress import printable
    from ..agents.names import files_named
    from ..agents.pairs import load_guide_model
    from ..records.egn.converting import in_egn
    from ..records.reviewing.comments import annotated
    from ..records.reviewing.display import FolderReview
    from ..records.reviewing.folders import folder_report, is_one_game, records_in
    from ..records.reviewing.printing import print_review

    games = records_in(file)
    are_several = not is_one_game(file, games)
    copies = {
        name: annotate / _name_of_copy(name) if are_several else annotate
        for name in games
        if annotate
    }
    model_files = [*load_guide_model(model).sources, *files_named(model)] if annotate else []
    copied: dict[str, str] = {}
    for name, copy in copies.items():
        source = file / copy.name if file.is_dir() else file
        check_output(copy, overwrite, [source, *model_files])
        if (other := copied.setdefault(copy.name.casefold(), name)) != name:
            raise ConfigError(f"{other} and {name} would both be copied to {copy}; rename one")
    reports = {}
    for number, (name, record) in enumerate(games.items(), 1):
        if are_several:
            heading = printable(f"{name}, game {number} of {len(games)}")
            print(f"\n{heading}", file=sys.stderr if as_json else sys.stdout, flush=True)
        reports[name] = records.review(record, model=model, deals=deals, seed=seed, progress=True)
        if annotate:
            save_output(copies[name], annotated(in_egn(record), reports[name]), overwrite)
        if not as_json:
            print_review(record, reports[name], console)
    if as_json:
        print(json.dumps(folder_report(reports) if are_several else reports[file.name]))
    elif are_several:
        print()
        FolderReview(folder_report(reports)).show(console)
