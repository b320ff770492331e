"""Pieces that networks share."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from euchre_env.toolkit import Encoding

_ROW_BUCKET = 64


class Part(NamedTuple):
    """Calling or card play, where each has a network of its own."""

    name: str
    encoding: Encoding
    inputs: int  # it reads this much of the observation
    first_action: int
    actions: int

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def columns(self) -> slice:
        return slice(self.first_action, self.first_action + self.actions)


def parts_of(encoding: Encoding, read_all: bool = False) -> tuple[Part, Part]:
    cards, inputs = encoding.pass_action, encoding.size if read_all else encoding.calling_size
    calling = Part("calling", encoding, inputs, cards, encoding.actions - cards)
    return calling, Part("play", encoding, encoding.size, 0, cards)


class Head(nn.Linear):
    """A layer that gives logits or values. It starts at zero, and is always left to Adam."""

    def forward(self, features: Tensor) -> Tensor:
        if features.dtype != torch.bfloat16:
            return super().forward(features)
        # In bfloat16, rounding would swamp the small differences between actions.
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float())


def run(module: nn.Module, features: Tensor) -> Tensor:
    """Call a network in the precision of its input."""
    if features.dtype != torch.bfloat16:
        wide: Tensor = module(features)
        return wide.float()
    # oneDNN compiles a kernel for each new shape, which costs more than padding.
    padded = nn.functional.pad(features, (0, 0, 0, -len(features) % _ROW_BUCKET))
    with torch.autocast(features.device.type, torch.bfloat16):
        narrow: Tensor = module(padded)
    return narrow[: len(features)].float()


def hidden_weights(module: nn.Module) -> list[Tensor]:
    """Each once, though layers may share it. One that is computed, as a normalised one is, is not."""
    layers = [layer for layer in module.modules() if isinstance(layer, nn.Linear)]
    hidden = {layer.weight for layer in layers if not isinstance(layer, Head)}
    return [weight for weight in module.parameters() if weight in hidden]


def initialise(module: nn.Module) -> None:
    for weights in module.parameters():
        nn.init.zeros_(weights)
    for matrix in hidden_weights(module):
        nn.init.orthogonal_(matrix, 2**0.5)
        # Stored input by input, a small matrix is multiplied up to a third faster on a CPU.
        matrix.data = matrix.data.T.contiguous().T


class Tower(nn.Module):
    def __init__(self, inputs: int, widths: list[int], outputs: int) -> None:
        super().__init__()
        self.hidden = nn.ModuleList(nn.Linear(*pair) for pair in pairwise([inputs, *widths]))
        self.out = Head(widths[-1], outputs)
        initialise(self)

    def forward(self, features: Tensor) -> Tensor:
        for layer in self.hidden:
            features = layer(features).relu_()
        outputs: Tensor = self.out(features)
        return outputs
