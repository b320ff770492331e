"""A method's attributes as the named tensors of a checkpoint, and back."""

import json
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

_SEQUENCES = {"list": list, "tuple": tuple, "deque": deque}


def state_of(method: object) -> dict[str, Tensor]:
    modules, optimizers = _modules_and_optimizers(method)
    tensors = {f"modules/{name}": value for name, value in modules.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        rates = [float(group["lr"]) for group in optimizer.param_groups if "lr" in group]
        tensors[f"rates/{number}"] = torch.tensor(rates, dtype=torch.float64)
        for index, state in optimizer.state_dict()["state"].items():
            for key, value in state.items():
                tensors[f"optimizer/{number}/{index}/{key}"] = torch.as_tensor(value)
    for name, value in vars(method).items():
        if isinstance(value, Tensor):
            tensors[f"tensor/{name}"] = value
        elif isinstance(value, np.ndarray | np.number | int | float):
            kind = "array" if isinstance(value, np.ndarray) else "number"
            tensors[f"{kind}/{name}"] = torch.from_numpy(np.array(value))
        elif isinstance(value, dict | list | tuple | deque | LRScheduler) and name[0] != "_":
            leaves: list[Tensor] = []
            with suppress(TypeError):  # it holds modules, optimizers or other objects
                plain = value.state_dict() if isinstance(value, LRScheduler) else value
                outline = bytearray(json.dumps(_outline(plain, leaves)).encode())
                tensors[f"outline/{name}"] = torch.frombuffer(outline, dtype=torch.uint8)
                tensors |= {f"leaf/{name}/{number}": leaf for number, leaf in enumerate(leaves)}
    return tensors


def restore_into(method: object, tensors: Mapping[str, Tensor], device: torch.device) -> None:
    modules, optimizers = _modules_and_optimizers(method)
    weights, states = {}, [optimizer.state_dict() for optimizer in optimizers]
    for full_name, value in tensors.items():
        match full_name.split("/"):
            case ["modules", key]:
                weights[key] = value
            case ["optimizer", number, index, key]:
                states[int(number)]["state"].setdefault(int(index), {})[key] = value
            case ["rates", number]:
                groups = states[int(number)]["param_groups"]
                for group, rate in zip(groups, value.tolist(), strict=False):
                    group["lr"] = rate
            case ["tensor", name] if getattr(getattr(method, name, None), "requires_grad", False):
                getattr(method, name).data.copy_(value)  # in place, as an optimizer holds it
            case ["tensor", name]:
                own = getattr(method, name, None)
                setattr(method, name, value.to(device if own is None else own.device))
            case ["array", name]:
                setattr(method, name, value.numpy())
            case ["number", name]:
                setattr(method, name, value.item())
            case ["outline", name]:
                outline = json.loads(value.numpy().tobytes())
                own = getattr(method, name, None)
                setattr(method, name, _refilled(own, _rebuilt(outline, name, tensors, device)))
    modules.load_state_dict(weights)
    for optimizer, state in zip(optimizers, states, strict=True):
        optimizer.load_state_dict(state)
        _lay_out_as_weights(optimizer)


def _lay_out_as_weights(optimizer: Optimizer) -> None:
    """A file keeps no strides, and a fused optimizer takes its state's to be those of the weight."""
    for weight, state in optimizer.state.items():
        for key, value in state.items():
            if value.shape == weight.shape and not weight.is_contiguous():
                state[key] = torch.empty_like(weight, dtype=value.dtype).copy_(value)


def _outline(value: Any, leaves: list[Tensor]) -> Any:
    """Nested containers as JSON, with their tensors and arrays moved to `leaves`."""
    if isinstance(value, Tensor | np.ndarray) and not getattr(value, "requires_grad", False):
        leaves.append(torch.as_tensor(value))
        kind = "array" if isinstance(value, np.ndarray) else f"{value.device.type} tensor"
        return [kind, len(leaves) - 1]
    if isinstance(value, dict):
        return ["dict", [_outline(pair, leaves) for pair in value.items()]]
    if type(value) in _SEQUENCES.values():
        return [type(value).__name__, [_outline(member, leaves) for member in value]]
    if isinstance(value, np.generic | int | float | str | None):
        return ["plain", value.item() if isinstance(value, np.generic) else value]
    raise TypeError


def _rebuilt(outline: Any, name: str, tensors: Mapping[str, Tensor], device: torch.device) -> Any:
    kind, content = outline
    if kind == "plain":
        return content
    if kind == "dict" or kind in _SEQUENCES:
        members = (_rebuilt(member, name, tensors, device) for member in content)
        return _SEQUENCES.get(kind, dict)(members)
    leaf = tensors[f"leaf/{name}/{content}"]
    return leaf.numpy() if kind == "array" else leaf if kind == "cpu tensor" else leaf.to(device)


def _refilled(own: Any, saved: Any) -> Any:
    """The method's own object where it can be, so that a deque keeps its limit, a dict its kind."""
    if isinstance(own, LRScheduler):
        own.load_state_dict(saved)
    elif isinstance(own, dict):
        own.clear()
        own.update(saved)
    elif isinstance(own, deque):
        own.clear()
        own.extend(saved)
    else:
        return saved
    return own


def _modules_and_optimizers(method: object) -> tuple[nn.Module, list[Optimizer]]:
    """Those in a list or a dict count too."""
    modules, optimizers = nn.Module(), []
    for name, value in vars(method).items():
        members = {name: value}
        if isinstance(value, dict | list | tuple):
            inner = value.values() if isinstance(value, dict) else value
            members = {f"{name}_{number}": member for number, member in enumerate(inner)}
        for key, member in members.items():
            if isinstance(member, nn.Module):
                modules.add_module(key, member)
            elif isinstance(member, Optimizer):
                optimizers.append(member)
    return modules, optimizers
