from pathlib import Path
from typing import Annotated

import typer

from .options import Overwrite


def export(
    checkpoint: Annotated[
        str, typer.Argument(help="A checkpoint, a run, a model, or A+B: A calls and B plays.")
    ],
    out: Annotated[Path, typer.Argument(help="The .onnx file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Save a checkpoint's policy, or one's calling with another's play, as an opponent."""
    from .._util.errors import ConfigError
    from .._util.outputs import check_output, save_output
    from ..agents.model import load_model
    from ..agents.names import files_named, split_pair

    if out.suffix != ".onnx":
        raise ConfigError(f"{out} should end in .onnx")
    check_output(out, overwrite, files_named(checkpoint))
    if names := split_pair(checkpoint):
        from euchre_training.export.pairs import pair_model

        model = pair_model(*names)
    elif not (model := load_model(checkpoint)).is_self_contained():
        raise ConfigError(f"{checkpoint} keeps its weights in a file beside it; copy both")
    save_output(out, model.content, overwrite, model.sources)
    print(f"Saved {out}")
