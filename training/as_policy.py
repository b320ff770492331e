"""Any torch module, with or without a memory, in the form that a model file has."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from euchre_env._util.errors import AgentError
from euchre_env.encoding import Encoding

from .actor import ILLEGAL

Forward = Callable[..., Any] | None
_PROBE = 37  # rows: a size that no layer is likely to have, so it shows which axis is the batch


class Masked(nn.Module):
    def __init__(self, module: nn.Module, call: Forward, actions: int) -> None:
        super().__init__()
        self.module, self._call, self._actions = module, call, actions

    def ask(self, *inputs: Any) -> Any:
        return self._call(self.module, *inputs) if self._call else self.module(*inputs)

    def mask(self, logits: Any, action_mask: Tensor) -> Tensor:
        if not isinstance(logits, Tensor) or logits.shape[1:] != (self._actions,):
            gave = list(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise AgentError(
                f"the module must give a tensor [batch, {self._actions}], not {gave}; "
                "pass forward=lambda module, observation: ... to pick out the logits"
            )
        return torch.where(action_mask != 0, logits, ILLEGAL)

    def forward(self, observation: Tensor, action_mask: Tensor) -> Any:
        return self.mask(self.ask(observation), action_mask)


class Recurrent(Masked):
    """Its state, a tensor or a tuple of them with the batch on any axis, travels as one row."""

    def __init__(self, plain: Masked, state: Any) -> None:
        """`state` is the first, for a batch of `_PROBE`."""
        super().__init__(plain.module, plain._call, plain._actions)  # noqa: SLF001
        self._is_tuple = not isinstance(state, Tensor)
        self._axes = [part.shape.index(_PROBE) for part in _parts(state)]
        self._shapes = [
            p.movedim(a, 0).shape[1:] for p, a in zip(_parts(state), self._axes, strict=True)
        ]
        self.initial = self._packed(state)[0]

    def _packed(self, state: Any) -> Tensor:
        parts = zip(_parts(state), self._axes, self._shapes, strict=True)
        return torch.cat([p.movedim(a, 0).reshape(-1, s.numel()).float() for p, a, s in parts], 1)

    def forward(self, observation: Tensor, action_mask: Tensor, state: Tensor) -> Any:  # type: ignore[override]
        pieces = state.split([shape.numel() for shape in self._shapes], 1)
        laid_out = zip(pieces, self._axes, self._shapes, strict=True)
        parts = tuple(p.reshape(-1, *s).movedim(0, a).contiguous() for p, a, s in laid_out)
        answer = self.ask(observation, parts if self._is_tuple else parts[0])
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise AgentError("a module with a memory must give (logits, next state)")
        return self.mask(answer[0], action_mask), self._packed(answer[1])


def _parts(state: Any) -> list[Any]:
    return list(state) if isinstance(state, tuple | list) else [state]


def _like(state: Any, change: Callable[[Tensor], Tensor]) -> Any:
    parts = tuple(change(torch.as_tensor(part)) for part in _parts(state))
    return parts if isinstance(state, tuple | list) else parts[0]


def _inputs_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    listed = inspect.signature(function).parameters.values()
    return [each for each in listed if each.kind <= each.POSITIONAL_OR_KEYWORD]


def _state_given_back(ask: Callable[..., Any], observation: Tensor) -> Any:
    """The second thing that a module gives, if handing it back changes the logits."""
    try:
        logits, state = answer = ask(observation)
        is_state = isinstance(answer, tuple | list) and all(
            _PROBE in p.shape for p in _parts(state)
        )
        return state if is_state and not torch.equal(ask(observation, state)[0], logits) else None
    except (TypeError, ValueError, AttributeError, RuntimeError):
        return None


@torch.no_grad()
def as_policy(
    module: nn.Module, forward: Forward, encoding: Encoding, initial_state: Any
) -> Masked:
    plain = Masked(module, forward, encoding.actions).eval()
    observation = torch.rand(_PROBE, encoding.size, generator=torch.Generator().manual_seed(0))
    state = _state_given_back(plain.ask, observation)
    if initial_state is not None:
        first = _like(initial_state, lambda part: part.float().expand(_PROBE, *part.shape))
        if state is not None:  # the module shows where it wants the batch
            shapes = iter(part.shape for part in _parts(state))
            first = _like(first, lambda part: _laid_out(part, next(shapes)))
        return Recurrent(plain, first).eval()
    if state is not None:
        zeros = _like(state, torch.zeros_like)
        if torch.allclose(plain.ask(observation, zeros)[0], plain.ask(observation)[0], atol=1e-6):
            return Recurrent(plain, zeros).eval()
    inputs = _inputs_of(module.forward)[1:]
    has_cell = any(isinstance(layer, nn.RNNBase | nn.RNNCellBase) for layer in module.modules())
    is_named = any(word in each.name for each in inputs for word in ("hidden", "memory"))
    if (has_cell and inputs) or is_named or _state_given_back(module, observation) is not None:
        raise AgentError(
            "the module takes a hidden state, which this export would lose; let it give "
            "(logits, state), and pass initial_state, or forward=lambda module, observation, state: ..."
        )
    return plain


def _laid_out(batch_first: Tensor, shape: torch.Size) -> Tensor:
    axis = shape.index(_PROBE)
    return batch_first.reshape(_PROBE, *shape[:axis], *shape[axis + 1 :]).movedim(0, axis)
