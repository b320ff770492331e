from pathlib import Path
from typing import Annotated

import typer


def export(
    checkpoint: Annotated[str, typer.Argument(help="A checkpoint, a run folder, or champion.")],
    out: Annotated[Path, typer.Argument(help="The .onnx file to write.")],
) -> None:
    """Save a checkpoint's policy as an opponent."""
    from .._util.errors import ConfigError
    from .._util.files import write_atomically
    from ..agents.model import load_model

    if out.suffix != ".onnx":
        raise ConfigError(f"{out} should end in .onnx")
    if (model := load_model(checkpoint)).outside_files:
        raise ConfigError(f"{checkpoint} keeps its weights in {model.outside_files[0]}; copy both")
    write_atomically(out, model.content)
    print(f"Saved {out}")
