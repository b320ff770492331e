import json
from pathlib import Path
from typing import Annotated

import typer

from .options import Json, Model, Seed, console


def review(
    file: Annotated[Path, typer.Argument(help="A game in Euchre Game Notation (.egn).")],
    annotate: Annotated[
        Path | None, typer.Option(help="Write a copy with the mistakes marked to this new file.")
    ] = None,
    model: Model = "champion",
    deals: Annotated[int, typer.Option(help="Sampled deals for each decision.")] = 800,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Grade every decision of a recorded game from what that seat knew."""
    from .. import records
    from .._util.files import check_new, write_atomically
    from ..records.reviewing.comments import annotated
    from ..records.reviewing.printing import print_review

    record = records.read_record(file)
    check_new(annotate)
    report = records.review(record, model=model, deals=deals, seed=seed, progress=True)
    if annotate:
        write_atomically(annotate, annotated(record, report))
    if as_json:
        print(json.dumps(report))
    else:
        print_review(record, report, console)
