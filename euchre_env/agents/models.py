"""Find the network that a name or a path stands for."""

import functools
from importlib.resources import files
from pathlib import Path

from ..errors import AgentError
from .checkpoints import POLICY, is_checkpoint, read_checkpoint
from .policy import Network


@functools.cache
def champion() -> Network:
    return Network.read(Path(str(files("euchre_models") / "champion.onnx")))


def load_network(name: str | Path) -> Network:
    """`champion`, an `.onnx` file, a checkpoint, or a run folder's latest policy."""
    if name == "champion":
        return champion()
    path = Path(name).expanduser()
    if not path.is_dir():
        return Network.read(path)
    if is_checkpoint(path):
        return Network(read_checkpoint(path)[1][POLICY], str(path))
    if not (path / POLICY).exists():
        raise AgentError(f"{path} is neither a checkpoint nor a run folder: it has no {POLICY}")
    return Network.read(path / POLICY)
