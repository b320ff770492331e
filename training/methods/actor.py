"""The actor, which sees one seat's observation: a network for each part, ours or a user's."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from euchre_env import ConfigError
from euchre_env._util.user_code import PREFIX, python_object
from euchre_env.toolkit import ENCODINGS

from ..export.as_policy import ILLEGAL, MaskedPolicy
from ..export.modules import copied
from ..networks import network_class
from ..networks.pieces import Part, parts_of, run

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


def network_maker(name: str) -> Any:
    return adapted(name) if name.startswith(PREFIX) else network_class(name)


class Actor(MaskedPolicy):
    def __init__(
        self,
        calling_layers: list[int],
        play_layers: list[int],
        network: str = "perceptron",
        encoding: int = 1,
        calling_network: str = "",
    ) -> None:
        super().__init__()
        self.shape: dict[str, Any] = {"calling_layers": calling_layers, "play_layers": play_layers}
        self.shape |= {"network": network, "encoding": encoding}
        if calling_network:
            self.shape["calling_network"] = calling_network
        self.encoding = ENCODINGS[encoding]
        self._is_own = network.startswith(PREFIX)
        self.is_thread_safe: bool = getattr(network_maker(network), "thread_safe", True)
        self.parts = parts_of(self.encoding, self._is_own)
        for part in self.parts:
            make = network_maker(self.shape.get(f"{part.name}_network", network))
            self.add_module(part.name, make(part, self.shape[f"{part.name}_layers"]))

    def part_logits(self, part: Part, observations: Tensor, dtype: torch.dtype) -> Tensor:
        """For every action, with zeros for those of the other part."""
        logits = run(self.get_submodule(part.name), observations[:, : part.inputs].to(dtype))
        return nn.functional.pad(
            logits, (part.first_action, self.encoding.actions - part.columns.stop)
        )

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        """Masked logits. Each network runs on its own rows alone, which pays for the gathering."""
        mask, logits = action_mask.float(), []
        if self._is_own:  # not every module can be exported for a number of rows that may be zero
            logits = [self.get_submodule(part.name)(observation) for part in reversed(self.parts)]
            return torch.where(mask > 0, torch.cat(logits, 1), ILLEGAL)
        for part in reversed(self.parts):
            blank = mask[:, part.columns]
            rows = blank.sum(1).nonzero()[:, 0]
            seen = observation.index_select(0, rows)[:, : part.inputs]
            logits.append(blank.index_put((rows,), self.get_submodule(part.name)(seen)))
        return torch.where(mask > 0, torch.cat(logits, 1), ILLEGAL)
