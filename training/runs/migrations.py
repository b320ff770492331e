"""The state of an older checkpoint, in today's format."""

import json
from collections import deque
from typing import Any

import torch
from torch import Tensor

from euchre_env._util.checkpoints import Manifest
from euchre_env.toolkit import POINTS, win_chances

from ..methods.outlines import Outliner
from ..methods.saving import outline_tensors

_CONTAINERS = {"list": list, "tuple": tuple, "deque": deque, "dict": dict}


def upgraded(tensors: dict[str, Tensor], saved: Manifest) -> dict[str, Tensor]:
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
    """Each attribute had tensors of its own, named for its kind."""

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
    """They never learnt, so the optimizers hold nothing for them, but they did take up numbers."""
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
