"""Pieces that networks share."""

from itertools import pairwise

import torch
from torch import Tensor, nn

_ROW_BUCKET = 64


class Head(nn.Linear):
    """A layer that gives logits or values. It starts at zero, and Muon leaves it to Adam."""

    def forward(self, features: Tensor) -> Tensor:
        if features.dtype != torch.bfloat16:
            return super().forward(features)
        # In bfloat16, rounding would swamp the small differences between actions.
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float())


def run(module: nn.Module, features: Tensor) -> Tensor:
    """Call a network in the precision of its input."""
    rows, narrow = len(features), features.dtype == torch.bfloat16
    if narrow:  # oneDNN compiles a kernel for each new shape, which costs more than padding
        features = nn.functional.pad(features, (0, 0, 0, -rows % _ROW_BUCKET))
    with torch.autocast(features.device.type, torch.bfloat16, enabled=narrow):
        outputs: Tensor = module(features)
    return outputs[:rows].float()


def hidden_weights(module: nn.Module) -> list[Tensor]:
    layers = (layer for layer in module.modules() if isinstance(layer, nn.Linear))
    return [layer.weight for layer in layers if not isinstance(layer, Head)]


def initialise(module: nn.Module) -> None:
    for weights in module.parameters():
        nn.init.zeros_(weights)
    for matrix in hidden_weights(module):
        nn.init.orthogonal_(matrix, 2**0.5)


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
