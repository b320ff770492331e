"""A user's module as a network: from the whole observation to a logit for every action."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from euchre_env._util.errors import ConfigError
from euchre_env._util.python_names import PREFIX, python_object
from euchre_env.encoding import ENCODINGS

from .parts import Part

Maker = Callable[..., nn.Module]
_GIVEN: dict[str, Maker] = {}  # as objects, which may be local and so have no importable name


def name_of(make: Maker) -> str:
    if isinstance(make, nn.Module) or not callable(make):
        raise ConfigError(
            f"network is a name, or a class or function that makes a module, not {make!r:.60}"
        )
    name = f"{PREFIX}{make.__module__}:{getattr(make, '__qualname__', type(make).__name__)}"
    _GIVEN[name] = make
    return name


class _Own(nn.Module):
    def __init__(self, name: str, make: Maker, part: Part) -> None:
        super().__init__()
        sizes, self._columns = (part.encoding.size, part.encoding.actions), part.columns
        wanted = inspect.signature(make).parameters.values()
        try:
            self.module = make(*sizes[: sum(p.default is p.empty for p in wanted)])
            logits = self.module.eval()(torch.zeros(3, sizes[0]))
        except Exception as error:
            raise ConfigError(
                f"{name} must be made from (inputs, actions), or from nothing, and take "
                f"observations [batch, {sizes[0]}]: {error!r:.200}"
            ) from error
        if (gave := getattr(logits, "shape", type(logits).__name__)) != (3, sizes[1]):
            raise ConfigError(f"{name} must give logits [batch, {sizes[1]}], not {gave}")

    def forward(self, observation: Tensor) -> Tensor:
        logits: Tensor = self.module(observation)[:, self._columns]
        return logits


def adapted(name: str) -> Any:
    make = _GIVEN.get(name) or python_object(name)

    def network(part: Part, _widths: list[int]) -> nn.Module:
        return _Own(name, make, part)

    network.encodings = getattr(make, "encodings", tuple(ENCODINGS))  # type: ignore[attr-defined]
    return network
