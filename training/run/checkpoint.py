"""Save, find, prune and upgrade the checkpoints of a run."""

import filecmp
import json
import shutil
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from euchre_env._util.checkpoints import (
    CHECKPOINTS,
    MANIFEST,
    POLICY,
    STATE,
    Manifest,
    checkpoints_of,
    ends_a_run,
    read_checkpoint,
    sha256,
)
from euchre_env._util.errors import StorageError
from euchre_env._util.files import rename, unused_path, write_atomically
from euchre_env._util.progress import warn
from euchre_env.toolkit import POINTS, win_chances

from ..methods.saving import Outliner, outline_tensors

_CONTAINERS = {"list": list, "tuple": tuple, "deque": deque, "dict": dict}


def packed(tensors: dict[str, Tensor]) -> bytes:
    """The tensors as safetensors. Each is copied, as that format refuses tied weights."""
    copies = {name: value.detach().cpu().contiguous().clone() for name, value in tensors.items()}
    return safetensors.torch.save(copies)


def save(run: Path, manifest: Manifest, tensors: dict[str, Tensor], policy: bytes) -> None:
    """Write a checkpoint, whose folder takes its name only once it is whole."""
    contents = {STATE: packed(tensors), POLICY: policy}
    manifest.sha256 = {name: sha256(content) for name, content in contents.items()}
    manifest.sha256[MANIFEST] = manifest.checksum()
    contents[MANIFEST] = manifest.model_dump_json(indent=2).encode()
    partial = run / CHECKPOINTS / "partial"
    try:
        for name, content in contents.items():
            write_atomically(partial / name, content)
        rename(partial, partial.with_name(f"{manifest.updates:07}"))
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def publish(run: Path, ranked: list[Path]) -> None:
    """Make the first sound one of these checkpoints the run's policy."""
    for folder in ranked:
        try:
            policy = read_checkpoint(folder)[1][POLICY]
        except StorageError as error:
            warn(f"{error}; it is passed over")
        else:
            write_atomically(run / POLICY, policy)
            return


def latest(run: Path) -> tuple[Manifest, dict[str, bytes]] | None:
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
            rename(bad, unused_path(bad.with_suffix(".damaged")))
        return found
    if damaged:
        raise StorageError(f"no checkpoint can be resumed: {next(iter(damaged.values()))}")
    return None


def _ends_a_run(folder: Path) -> bool:
    try:
        return ends_a_run(folder)
    except StorageError:
        return False


def prune(run: Path, keep: int, best: Path) -> None:
    """Keep the last two. Of the others, drop those that leave the smallest gap in the run.

    The `best`, and those on which the run finished before it was resumed, stay and are not counted.
    """
    *earlier, newest = checkpoints_of(run)
    folders = [*(one for one in earlier if one != best and not _ends_a_run(one)), newest]
    while len(folders) > keep:
        steps = [0, *(int(folder.name) for folder in folders)]
        index = min(range(len(folders) - 2), key=lambda i: steps[i + 2] - steps[i])
        # Renamed first, so that a kill cannot leave half a checkpoint.
        shutil.rmtree(run / CHECKPOINTS / "pruned", ignore_errors=True)
        with suppress(PermissionError):  # open in another program on Windows; it goes next time
            shutil.rmtree(rename(folders.pop(index), run / CHECKPOINTS / "pruned"))


def restore_policy(run: Path, policy: bytes) -> None:
    """Make this the run's policy. The one there is set aside, unless a checkpoint holds it too."""
    path = run / POLICY
    if path.is_file():
        held = (folder / POLICY for folder in checkpoints_of(run))
        if not any(filecmp.cmp(path, other, shallow=False) for other in held if other.is_file()):
            kept = rename(path, unused_path(run / "policy-before-resume.onnx"))
            warn(f"no checkpoint holds {path}, so it is kept as {kept.name}")
    write_atomically(path, policy)


def upgraded(tensors: dict[str, Tensor], saved: Manifest) -> dict[str, Tensor]:
    """The tensors of a checkpoint of any format, as today's would hold them."""
    if saved.format < 2:  # it counted only the points that a hand can score under standard rules
        counted = tensors["outcomes"]
        tensors["outcomes"] = counted.new_zeros(*counted.shape[:-1], len(POINTS))
        tensors["outcomes"][..., win_chances.STANDARD_POINTS] = counted
    if saved.format < 3:
        tensors |= {"schedule": torch.zeros(2), "number/updates": torch.tensor(saved.updates)}
        if saved.config.get("method") == "playouts":
            tensors = _without_critics(tensors)
    if saved.format < 4:
        tensors |= _outline_of_attributes(tensors)
    return tensors


def _outline_of_attributes(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Before format 4, each attribute had tensors of its own, named for its kind."""

    def value_of(name: str, kind: str, content: Any) -> Any:
        if kind in _CONTAINERS:
            return _CONTAINERS[kind](value_of(name, *member) for member in content)
        if kind == "plain":
            return content
        leaf = tensors[f"leaf/{name}/{content}"]
        return leaf.numpy() if kind == "array" else leaf

    values: dict[str, Any] = {}
    for key, tensor in tensors.items():
        match key.split("/"):
            case ["tensor", name]:
                values[name] = tensor
            case ["array", name]:
                values[name] = tensor.numpy()
            case ["number", name]:
                values[name] = tensor.item()
            case ["outline", name]:
                values[name] = value_of(name, *json.loads(tensor.numpy().tobytes()))
    outliner, outlines = Outliner(tensors), {}
    for name, value in values.items():
        outline = outliner.attribute(name, value)
        is_scheduler = isinstance(value, dict) and bool({"last_epoch", "_last_lr"} & value.keys())
        outlines[name] = ["state", outline] if is_scheduler else outline
    return outline_tensors({"attributes": outlines}, outliner)


def _without_critics(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Play-outs had critics that never learnt, but took up numbers among the optimizers' weights."""
    kept, numbers = {}, dict[str, list[int]]()
    places = [name.split("/") for name in tensors if name.startswith("optimizer/")]
    for _, optimizer, index, _ in places:
        numbers[optimizer] = sorted({*numbers.get(optimizer, []), int(index)})
    for name, value in tensors.items():
        match name.split("/"):
            case ["optimizer", optimizer, index, key]:
                kept[f"optimizer/{optimizer}/{numbers[optimizer].index(int(index))}/{key}"] = value
            case _ if "_critic." not in name:
                kept[name] = value
    return kept
