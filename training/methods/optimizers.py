"""Optimizers for hidden layers, which treat each layer's weights as a matrix."""

from typing import Any

import torch
from torch import Tensor

from ..setup.hardware import Hardware

_MOMENTUM = 0.9
_NEGLIGIBLE = 1e-9

_NEWTON_SCHULZ_STEPS = 5
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315  # Jordan et al., 2024
_ADAM_STEP_SIZE = 0.2  # matching it lets Muon and Adam share a learning rate

_MEMORY = 0.99  # of SOAP's second moments, per step
_LONGEST_REFRESH = 64  # steps


class MatrixOptimizer(torch.optim.Optimizer):
    """Steps each matrix in a direction of its own, with the matrices shared among threads."""

    def __init__(self, groups: list[dict[str, Any]], hardware: Hardware) -> None:
        super().__init__(groups, {})
        self._hardware = hardware

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        pairs = [(weight, group) for group in self.param_groups for weight in group["params"]]
        pairs = [pair for pair in pairs if pair[0].grad is not None]
        pairs.sort(key=lambda pair: -pair[0].numel())  # so that ranks and threads get like shares
        for weight, _ in pairs:
            if not self.state[weight]:
                self.state[weight] = self._first_state(weight)

        @torch.no_grad()  # which holds for one thread alone
        def share_of(number: int) -> Tensor:
            return self._share_of_direction(pairs[number][0], number)

        directions = self._hardware.learners.map(share_of, range(len(pairs)))
        self._hardware.sum_in_place(directions)
        for (weight, group), direction in zip(pairs, directions, strict=True):
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(direction, alpha=group["lr"] * self._step_size(weight))

    def _first_state(self, weight: Tensor) -> dict[str, Tensor]:
        raise NotImplementedError

    def _share_of_direction(self, weight: Any, number: int) -> Tensor:
        """This rank's term of the sum that is the direction for the matrix of this number."""
        raise NotImplementedError

    def _step_size(self, weight: Tensor) -> float:
        raise NotImplementedError


class Muon(MatrixOptimizer):
    """Momentum, orthogonalised in the hardware's precision.

    Torch's own always works in bfloat16, which is several times slower on a CPU that emulates it.
    """

    def _first_state(self, weight: Tensor) -> dict[str, Tensor]:
        return {"momentum_buffer": torch.zeros_like(weight)}

    def _share_of_direction(self, weight: Any, number: int) -> Tensor:
        ranks = self._hardware.ranks
        momentum = self.state[weight]["momentum_buffer"].lerp_(weight.grad, 1 - _MOMENTUM)
        # Every process has the same gradients, so each need work out only some of the matrices.
        if number % ranks.count != ranks.rank:
            return torch.zeros_like(weight)
        ahead = weight.grad.lerp(momentum, _MOMENTUM)
        return _orthogonalized(ahead.to(self._hardware.dtype)).to(weight.dtype)

    def _step_size(self, weight: Tensor) -> float:
        return float(_ADAM_STEP_SIZE * max(weight.shape) ** 0.5)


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


class Soap(MatrixOptimizer):
    """Adam in the eigenbases of the gradients' covariances (Vyas and others, 2024, arXiv 2409.11321)."""

    def _first_state(self, weight: Tensor) -> dict[str, Tensor]:
        state = {"step": torch.zeros(())}
        state |= {name: weight.new_zeros(weight.shape) for name in ("mean", "square")}
        for side, size in zip(("left", "right"), weight.shape, strict=True):
            state[f"{side}_covariance"] = weight.new_zeros(size, size)
            state[f"{side}_basis"] = torch.eye(size).to(weight)
        return state

    def _share_of_direction(self, weight: Any, number: int) -> Tensor:
        state, gradient = self.state[weight], weight.grad
        step = int(state["step"].add_(1))
        state["left_covariance"].addmm_(gradient, gradient.T, beta=_MEMORY)
        state["right_covariance"].addmm_(gradient.T, gradient, beta=_MEMORY)
        # The bases change fastest at first, so they are found twice in each doubling of the steps.
        if not step % min(2 ** max(step.bit_length() - 2, 0), _LONGEST_REFRESH):
            _refresh_bases(state)
        left, right = state["left_basis"], state["right_basis"]
        rotated = left.T @ gradient @ right
        mean = state["mean"].lerp_(rotated, 1 - _MOMENTUM)
        square = state["square"].lerp_(rotated.square_(), 1 - _MEMORY)
        spread = (square / (1 - _MEMORY**step)).sqrt_().add_(_NEGLIGIBLE)
        direction: Tensor = left @ (mean / spread) @ right.T
        return direction

    def _step_size(self, weight: Tensor) -> float:
        """The ranks' mean is taken, since unlike CPUs may find unlike bases."""
        return 1 / self._hardware.ranks.count


def _refresh_bases(state: dict[str, Tensor]) -> None:
    """Find the eigenvectors again, and carry Adam's moments over to them."""
    turns = []
    for side in "left", "right":
        basis = _eigenvectors(state[f"{side}_covariance"])
        turns.append(state[f"{side}_basis"].T @ basis)
        state[f"{side}_basis"] = basis
    left, right = turns
    state["mean"] = left.T @ state["mean"] @ right
    state["square"] = left.square().T @ state["square"] @ right.square()


def _eigenvectors(covariance: Tensor) -> Tensor:
    """Idle units and inputs are left out: they are about half, and can make LAPACK give NaN."""
    variances, basis = covariance.diag(), torch.eye(len(covariance)).to(covariance)
    (active,) = (variances > _NEGLIGIBLE * variances.max()).nonzero(as_tuple=True)
    block = active[:, None], active
    basis[block] = torch.linalg.eigh(covariance[block].double()).eigenvectors.to(basis)
    return basis.hardshrink(_NEGLIGIBLE)
