from pathlib import Path
from typing import Annotated

import typer


def export(
    checkpoint: Annotated[str, typer.Argument(help="A checkpoint, a run folder, or champion.")],
    out: Annotated[Path, typer.Argument(help="The .onnx file to write.")],
) -> None:
    """Save a checkpoint's policy as an opponent."""
    from ..agents.models import load_network
    from ..errors import ConfigError
    from ..files import write_atomically

    if out.suffix != ".onnx":
        raise ConfigError(f"{out} should end in .onnx")
    write_atomically(out, load_network(checkpoint).model)
    print(f"Saved {out}")
