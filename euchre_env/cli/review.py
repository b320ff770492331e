import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import Json, Model, Overwrite, Seed, console


def review(
    file: Annotated[
        Path, typer.Argument(help="A game in Euchre Game Notation (.egn), or a folder of them.")
    ],
    annotate: Annotated[
        Path | None,
        typer.Option(help="Write a copy with the mistakes marked to this file or folder."),
    ] = None,
    overwrite: Overwrite = False,
    model: Model = "champion",
    deals: Annotated[int, typer.Option(help="Sampled deals for each decision.")] = 800,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Grade every decision of a recorded game from what that seat knew."""
    from .. import records
    from .._util.outputs import check_output, save_output
    from .._util.progress import printable
    from ..agents.pairs import load_guide_model
    from ..records.record import check_has_deals
    from ..records.reviewing.comments import annotated
    from ..records.reviewing.display import FolderReview
    from ..records.reviewing.folders import folder_report, records_in
    from ..records.reviewing.printing import print_review

    is_folder = file.is_dir()
    games = (
        records_in(file)
        if is_folder
        else {file.name: check_has_deals(records.read_record(file), file)}
    )
    copies = {name: annotate / name if is_folder else annotate for name in games if annotate}
    model_files = load_guide_model(model).sources if annotate else []
    for name, copy in copies.items():
        source = file / name if is_folder else file
        check_output(copy, overwrite, [source, *model_files])
    reports = {}
    for number, (name, record) in enumerate(games.items(), 1):
        if is_folder:
            heading = printable(f"{name}, game {number} of {len(games)}")
            print(f"\n{heading}", file=sys.stderr if as_json else sys.stdout, flush=True)
        reports[name] = records.review(record, model=model, deals=deals, seed=seed, progress=True)
        if annotate:
            save_output(copies[name], annotated(record, reports[name]), overwrite)
        if not as_json:
            print_review(record, reports[name], console)
    if as_json:
        print(json.dumps(folder_report(reports) if is_folder else reports[file.name]))
    elif is_folder:
        print()
        FolderReview(folder_report(reports)).show(console)
