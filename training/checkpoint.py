"""Save, find and prune the checkpoints of a run."""

import shutil
from collections.abc import Callable
from pathlib import Path

import safetensors.torch
from torch import Tensor

from euchre_env._util.checkpoints import (
    CHECKPOINTS,
    MANIFEST,
    POLICY,
    STATE,
    Manifest,
    checkpoints_of,
    read_checkpoint,
    sha256,
)
from euchre_env._util.errors import StorageError
from euchre_env._util.files import write_atomically


def save(run: Path, manifest: Manifest, tensors: dict[str, Tensor], policy: bytes) -> None:
    """The folder takes its name only once it is whole."""
    state = safetensors.torch.save(
        {name: value.cpu().contiguous() for name, value in tensors.items()}
    )
    contents = {STATE: state, POLICY: policy}
    manifest.sha256 = {name: sha256(content) for name, content in contents.items()}
    manifest.sha256[MANIFEST] = manifest.checksum()
    contents[MANIFEST] = manifest.model_dump_json(indent=2).encode()
    partial = run / CHECKPOINTS / "partial"
    try:
        for name, content in contents.items():
            write_atomically(partial / name, content)
        partial.rename(partial.with_name(f"{manifest.updates:07}"))
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    write_atomically(run / POLICY, policy)


def latest(run: Path, warn: Callable[[str], None]) -> tuple[Manifest, dict[str, bytes]] | None:
    """The last sound checkpoint. Damaged ones after it are renamed, never deleted."""
    damaged: dict[Path, StorageError] = {}
    for folder in reversed(checkpoints_of(run)):
        try:
            found = read_checkpoint(folder)
        except StorageError as error:
            damaged[folder] = error
            continue
        for bad, problem in damaged.items():
            warn(f"{problem}; going back to {folder.name}")
            earlier = len(list(bad.parent.glob(f"{bad.name}.damaged*")))
            bad.rename(bad.with_suffix(f".damaged{earlier or ''}"))
        return found
    if damaged:
        raise StorageError(f"no checkpoint can be resumed: {next(iter(damaged.values()))}")
    return None


def prune(run: Path, keep: int) -> None:
    """Keep the last two. Of the others, drop those that leave the smallest gap in the run."""
    folders = checkpoints_of(run)
    while len(folders) > keep:
        steps = [0, *(int(folder.name) for folder in folders)]
        index = min(range(len(folders) - 2), key=lambda i: steps[i + 2] - steps[i])
        # Renamed first, so that a kill cannot leave half a checkpoint.
        shutil.rmtree(run / CHECKPOINTS / "pruned", ignore_errors=True)
        shutil.rmtree(folders.pop(index).rename(run / CHECKPOINTS / "pruned"))
