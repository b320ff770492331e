"""A method's attributes as the named tensors of a checkpoint, and back.

Weights and optimizers' moments are tensors of their own, and all else is in an outline.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from euchre_env import ConfigError

from .outlines import Outline, Outliner, Rebuilder, UnsavableError

Parts = Mapping[str, nn.Module | Optimizer]  # by their places among the attributes
_MADE_IN_INIT, _LEFT_OUT = "_made_in_init", ["own"]


def note_new_instance(method: Any) -> None:
    """Note what `__init__` has made, which is all that resuming will have to start from."""
    _outlined(method, outliner := Outliner(method))
    setattr(method, _MADE_IN_INIT, outliner.needs)


def state_of(method: Any, is_strict: bool) -> dict[str, Tensor]:
    """An attribute that could not be restored whole is refused if `is_strict`, and else left out."""
    outliner = Outliner(method, getattr(method, _MADE_IN_INIT, None))
    outlines = _outlined(method, outliner, is_strict=is_strict)
    modules, optimizers = _modules_and_optimizers(outliner.parts)
    names: dict[Tensor, str] = {weight: name for name, weight in modules.named_parameters()}
    optimized = [[names.get(weight) for weight in weights_of([one])] for one in optimizers]
    tensors = outline_tensors({"attributes": outlines, "optimized": optimized}, outliner)
    tensors |= {f"modules/{name}": value for name, value in modules.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for index, state in optimizer.state_dict()["state"].items():
            moments = {key: value for key, value in state.items() if isinstance(value, Tensor)}
            tensors |= {f"optimizer/{number}/{index}/{key}": x for key, x in moments.items()}
    return tensors


def outline_tensors(outline: Mapping[str, Any], outliner: Outliner) -> dict[str, Tensor]:
    blocks = {"outline": bytearray(json.dumps(outline).encode()), "arrays": outliner.arrays}
    return {name: torch.from_numpy(np.frombuffer(x, np.uint8)) for name, x in blocks.items()}


def weights_of(optimizers: Sequence[Optimizer]) -> list[Tensor]:
    groups = (group for optimizer in optimizers for group in optimizer.param_groups)
    return [weight for group in groups for weight in group["params"]]


def restore_into(method: Any, tensors: Mapping[str, Tensor]) -> None:
    saved = json.loads(tensors["outline"].numpy().tobytes())
    _outlined(method, new := Outliner(method))
    layers = _modules_and_optimizers(new.parts)[0].modules()
    rebuilder = Rebuilder(method, layers, tensors["arrays"])
    left_out = {name for name, outline in saved["attributes"].items() if outline == _LEFT_OUT}
    for name, outline in saved["attributes"].items():
        if name not in left_out:
            setattr(method, name, rebuilder.rebuilt(outline, getattr(method, name, None)))

    _outlined(method, rebuilt := Outliner(method), left_out)
    parts = rebuilt.parts if "optimized" in saved else _outermost(method, rebuilt.parts)
    modules, optimizers = _modules_and_optimizers(parts)
    weights, states = {}, [optimizer.state_dict() for optimizer in optimizers]
    for name, value in tensors.items():
        match name.split("/", 3):
            case ["modules", *_]:
                weights[name.removeprefix("modules/")] = value
            case ["optimizer", number, index, key]:
                states[int(number)]["state"].setdefault(int(index), {})[key] = value
            case ["rates", number]:  # before format 4
                groups = states[int(number)]["param_groups"]
                for group, rate in zip(groups, value.tolist(), strict=False):
                    group["lr"] = rate
    try:
        modules.load_state_dict(weights)
    except RuntimeError as error:
        raise ConfigError(
            f"the checkpoint does not fit the networks of {type(method).__name__} "
            f"({' '.join(str(error).split()):.240}); resume with the code that it was trained with"
        ) from None
    for optimizer, names in zip(optimizers, saved.get("optimized", ()), strict=False):
        _point_at(optimizer, [name and modules.get_parameter(name) for name in names])
    for optimizer, state in zip(optimizers, states, strict=True):
        optimizer.load_state_dict(state)
        _lay_out_as_weights(optimizer)


def _point_at(optimizer: Optimizer, weights: list[Tensor | None]) -> None:
    """It may have been made anew since `__init__`, for another module. None keeps its own weight."""
    remaining = iter(weights)
    for group in optimizer.param_groups:
        pairs = zip(group["params"], remaining, strict=False)
        group["params"][:] = [own if weight is None else weight for own, weight in pairs]


def _outermost(method: Any, parts: Parts) -> Parts:
    """Before format 4, a checkpoint held only attributes, and the members of a list or a dict."""
    near = list(vars(method).values())
    for value in vars(method).values():
        if isinstance(value, dict | list | tuple):
            near += value.values() if isinstance(value, dict) else value
    return {path: part for path, part in parts.items() if any(part is one for one in near)}


def _outlined(
    method: Any, outliner: Outliner, left_out: Collection[str] = (), is_strict: bool = False
) -> dict[str, Outline]:
    outlines = dict.fromkeys(vars(method), _LEFT_OUT)
    for name, value in vars(method).items():
        if name in (_MADE_IN_INIT, *method.scratch, *left_out):
            continue
        try:
            outlines[name] = outliner.attribute(name, value)
        except UnsavableError as thing:
            if is_strict and not name.startswith("_"):
                raise ConfigError(
                    f'a checkpoint cannot keep "{name}" of {type(method).__name__}, which holds '
                    f'{thing}; write scratch = ["{name}"] in the class if resuming can do without '
                    "it, or else keep it with state() and restore()"
                ) from None
    return outlines


def _modules_and_optimizers(parts: Parts) -> tuple[nn.Module, list[Optimizer]]:
    modules = nn.Module()
    for path, part in parts.items():
        if isinstance(part, nn.Module):
            modules.add_module(path, part)
    return modules, [part for part in parts.values() if isinstance(part, Optimizer)]


def _lay_out_as_weights(optimizer: Optimizer) -> None:
    """A file keeps no strides, and a fused optimizer takes its state's to be those of the weight."""
    for weight, state in optimizer.state.items():
        for key, value in state.items():
            if getattr(value, "shape", None) == weight.shape and not weight.is_contiguous():
                state[key] = torch.empty_like(weight, dtype=value.dtype).copy_(value)
