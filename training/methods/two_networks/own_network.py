"""A user's module as a network: from the whole observation to a logit for every action."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from euchre_env import ConfigError
from euchre_env._util.python_names import python_object
from euchre_env.toolkit import ENCODINGS

from ...export.modules import copied
from ...networks.pieces import Part

Maker = Callable[[int, int], nn.Module]


class _Own(nn.Module):
    def __init__(self, name: str, make: Maker, part: Part) -> None:
        super().__init__()
        sizes, self._columns = (part.encoding.size, part.encoding.actions), part.columns
        try:
            self.module = copied(make(*sizes))  # so that it shares no layer with another run
            logits = self.module.eval()(torch.zeros(3, sizes[0]))
        except Exception as error:
            raise ConfigError(
                f"{name} must be made from (inputs, actions), and take "
                f"observations [batch, {sizes[0]}]: {error!r:.200}"
            ) from error
        if (gave := getattr(logits, "shape", type(logits).__name__)) != (3, sizes[1]):
            raise ConfigError(f"{name} must give logits [batch, {sizes[1]}], not {gave}")

    def forward(self, observation: Tensor) -> Tensor:
        logits: Tensor = self.module(observation)[:, self._columns]
        return logits


def adapted(name: str) -> Any:
    make = python_object(name)

    def network(part: Part, _widths: list[int]) -> nn.Module:
        return _Own(name, make, part)

    network.encodings = getattr(make, "encodings", tuple(ENCODINGS))  # type: ignore[attr-defined]
    network.thread_safe = getattr(make, "thread_safe", False)  # type: ignore[attr-defined]
    return network
