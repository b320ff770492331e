"""The Muon optimizer, in the hardware's precision and shared among processes.

Torch's own always works in bfloat16, which is several times slower on a CPU that must emulate it.
"""

from typing import Any

import torch
from torch import Tensor

from ...setup.hardware import Hardware

_MOMENTUM = 0.9
_NEWTON_SCHULZ_STEPS = 5
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315  # Jordan et al., 2024
_NEGLIGIBLE = 1e-9
_ADAM_STEP_SIZE = 0.2  # matching it lets both optimizers share a learning rate


def _orthogonalized(matrix: Tensor) -> Tensor:
    """The same singular vectors, with every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalized(matrix.T).T
    # An idle unit's momentum decays into subnormal numbers, which some CPUs multiply very slowly.
    matrix = (matrix / matrix.norm().clamp(min=1e-7)).hardshrink(_NEGLIGIBLE)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        square = matrix @ matrix.T
        higher_terms = square.addmm(square, square, beta=_CUBIC, alpha=_QUINTIC)
        matrix = matrix.addmm(higher_terms, matrix, beta=_LINEAR)
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: list[dict[str, Any]], hardware: Hardware) -> None:
        super().__init__(groups, {})
        self._hardware = hardware

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        hardware = self._hardware
        pairs = [(weight, group) for group in self.param_groups for weight in group["params"]]
        pairs = [pair for pair in pairs if pair[0].grad is not None]
        pairs.sort(key=lambda pair: -pair[0].numel())  # so that ranks and threads get like shares
        for weight, _ in pairs:
            if not self.state[weight]:
                self.state[weight]["momentum_buffer"] = torch.zeros_like(weight)

        def direction_of(number: int) -> Tensor:
            weight = pairs[number][0]
            momentum = self.state[weight]["momentum_buffer"].lerp_(weight.grad, 1 - _MOMENTUM)
            # Every process has the same gradients, so each need work out only its share.
            if number % hardware.ranks.count != hardware.ranks.rank:
                return torch.zeros_like(weight)
            ahead = weight.grad.lerp(momentum, _MOMENTUM)
            return _orthogonalized(ahead.to(hardware.dtype)).to(weight.dtype)

        directions = hardware.workers.map(direction_of, range(len(pairs)))
        hardware.sum_in_place(directions)
        for (weight, group), direction in zip(pairs, directions, strict=True):
            size = group["lr"] * _ADAM_STEP_SIZE * max(weight.shape) ** 0.5
            weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction, alpha=size)
