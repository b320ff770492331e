"""Any torch module, with or without a memory, in the form that a model file has.

What a module takes is found by calling it in each of the known forms.
"""

import copy
import functools
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.jit import ScriptModule
from torch.overrides import TorchFunctionMode

from euchre_env import AgentError
from euchre_env.toolkit import (
    ENCODINGS,
    Encoding,
    InputForm,
    are_probabilities,
    input_forms,
    without_value,
)

from .lesson import AsTaught

ILLEGAL = -1e9
Module = TypeVar("Module", bound=nn.Module)
Forward = Callable[..., Any] | None
_PROBE = 37  # rows: a size that no layer is likely to have, so it shows which axis is the batch
_WRONG_CALL = (TypeError, ValueError, AttributeError, RuntimeError, LookupError, AssertionError)


class UnreadableError(AgentError):
    """The module cannot read this encoding, though it may read another."""


class MaskedPolicy(nn.Module):
    """`forward(observation, action_mask)` gives logits, with ILLEGAL where the mask is zero."""


class Plain(MaskedPolicy):
    """A module without a memory, which is called with its inputs in its own `form`."""

    def __init__(
        self,
        module: nn.Module,
        call: Forward,
        form: InputForm,
        actions: int,
        taught: AsTaught | None,
    ) -> None:
        super().__init__()
        self.module, self.call, self.form, self.actions = module, call, form, actions
        self.taught, self.gives_probabilities = taught, False

    def ask(self, observation: Tensor, action_mask: Tensor, *state: Any) -> Any:
        if self.taught:
            observation, action_mask = self.taught(observation, action_mask)
        inputs = *self.form(observation, action_mask), *state
        return self.call(self.module, *inputs) if self.call else self.module(*inputs)

    def mask(self, logits: Any, action_mask: Tensor) -> Tensor:
        if not isinstance(logits, Tensor) or logits.shape[1:] != (self.actions,):
            gave = list(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise AgentError(
                f"the module must give a tensor [batch, {self.actions}], not {gave}; "
                "pass forward=lambda module, observation: ... to pick out the logits"
            )
        if self.gives_probabilities:
            logits = logits.clamp(min=torch.finfo(torch.float32).tiny).log()
        return torch.where(action_mask != 0, logits, ILLEGAL)

    def forward(self, observation: Tensor, action_mask: Tensor) -> Any:
        return self.mask(without_value(self.ask(observation, action_mask)), action_mask)


class Recurrent(Plain):
    """Its state, a tensor or a tuple or dict of them with the batch on any axis, travels as one row."""

    def __init__(self, plain: Plain, state: Any) -> None:
        """`state` is the first, for a batch of `_PROBE`."""
        super().__init__(plain.module, plain.call, plain.form, plain.actions, plain.taught)
        self._like = _mapped(state, lambda _: None)
        self._layout = []  # for each part: the batch's axis, and the shape of the rest
        for part in _parts(state):
            axis = part.shape.index(_PROBE)
            self._layout.append((axis, part.movedim(axis, 0).shape[1:]))
        self.initial = self._packed(state)[0]

    def _packed(self, state: Any) -> Tensor:
        rows = [
            part.movedim(axis, 0).reshape(-1, shape.numel()).float()
            for part, (axis, shape) in zip(_parts(state), self._layout, strict=True)
        ]
        return torch.cat(rows, 1)

    def _unpacked(self, state: Tensor) -> Any:
        pieces = state.split([shape.numel() for _, shape in self._layout], 1)
        parts = iter(
            piece.reshape(-1, *shape).movedim(0, axis).contiguous()
            for piece, (axis, shape) in zip(pieces, self._layout, strict=True)
        )
        return _mapped(self._like, lambda _: next(parts))

    def forward(self, observation: Tensor, action_mask: Tensor, state: Tensor) -> Any:  # type: ignore[override]
        answer = self.ask(observation, action_mask, self._unpacked(state))
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise AgentError("a module with a memory must give (logits, next state)")
        after = self._packed(answer[1])
        if self.taught:
            after = self.taught.remembered(observation, self.initial, state, after)
        return self.mask(without_value(answer[0]), action_mask), after


@torch.no_grad()
def as_policy(
    module: nn.Module,
    encoding: Encoding,
    forward: Forward = None,
    initial_state: Any = None,
    taught: AsTaught | None = None,
) -> MaskedPolicy:
    """Wrap a module so that it takes and gives what a model file does."""
    if isinstance(module, MaskedPolicy) and not taught:
        return module
    observation = torch.rand(_PROBE, encoding.size, generator=torch.Generator().manual_seed(0))
    mask, errors = torch.ones(_PROBE, encoding.actions, dtype=torch.int8), []
    for form in input_forms(forward, 2) if forward else input_forms(module.forward):
        plain = Plain(module, forward, form, encoding.actions, taught)
        try:
            return _in_form(plain, observation, mask, initial_state)
        except AgentError:
            raise
        except _WRONG_CALL as error:
            errors.append(error)
    telling = next((error for error in errors if not isinstance(error, TypeError)), errors[0])
    sizes = " or ".join(f"{each.size} for encoding {each.version}" for each in ENCODINGS.values())
    raise UnreadableError(
        f"the module must take observations [batch, {encoding.size}], alone, with their masks or in "
        f"a dict ({' '.join(str(telling).split()):.160}); they have {sizes}. "
        "Pass initial_state= if it has a memory, or forward="
    ) from telling


def _in_form(plain: Plain, observation: Tensor, mask: Tensor, initial_state: Any) -> Plain:
    """With a memory if it has one. A module that takes another form raises its own error."""
    ask = functools.partial(plain.ask, observation, mask)
    starts: list[tuple[Any, ...]] = [()]  # with no state, the module makes its own
    if not has_script(plain.module):  # TorchScript is broken for good by a None for a tensor
        starts.append((None,))
    starts += [(blank,) for blank in _blank_states(plain.module)]
    for start in starts:
        state = _state_given_back(ask, *start)
        if state is not None:
            break
    if initial_state is not None:
        state = _for_probe(initial_state, state)
    elif state is not None:
        state = _mapped(state, torch.zeros_like)
        if not _are_close(ask(state)[0], ask(*start)[0], 1e-5):
            raise _memory_lost()
    elif plain.call and _state_given_back(functools.partial(plain.module, observation)) is not None:
        raise _memory_lost()
    else:
        plain.gives_probabilities = bool(are_probabilities(plain(observation, mask)).all())
        return plain
    recurrent = Recurrent(plain, state)
    outputs, _ = recurrent(observation, mask, recurrent.initial.repeat(_PROBE, 1))
    recurrent.gives_probabilities = bool(are_probabilities(outputs).all())
    if plain.taught and not plain.taught.lesson["skips_forced"]:
        raise AgentError(
            "the module's memory learnt from forced moves, which a match never shows it; train "
            "it with show_endings=True, or pass env= made so to export it all the same"
        )
    return recurrent


def _parts(state: Any) -> list[Any]:
    if hasattr(state, "keys"):  # a dict, or Tianshou's Batch
        return [state[key] for key in sorted(state.keys())]
    return list(state) if isinstance(state, tuple | list) else [state]


def _mapped(state: Any, change: Callable[[Any], Any]) -> Any:
    parts = tuple([change(part) for part in _parts(state)])
    if hasattr(state, "keys"):
        return dict(zip(sorted(state.keys()), parts, strict=True))
    return parts if isinstance(state, tuple | list) else parts[0]


def _state_given_back(ask: Callable[..., Any], *state: Any) -> Any:
    """The second thing that a module gives, if handing it back changes the logits."""
    with suppress(*_WRONG_CALL):
        logits, after = answer = ask(*state)
        has_batch = all(_PROBE in part.shape for part in _parts(after))
        if isinstance(answer, tuple | list) and has_batch:
            is_like_state = not state or state[0] is None or _shapes(after) == _shapes(state[0])
            is_read = is_like_state and not _are_close(ask(after)[0], logits, 0)
            return after if is_read else None
    return None


def _are_close(one: Any, other: Any, tolerance: float) -> bool:
    return torch.allclose(without_value(one), without_value(other), tolerance, tolerance)


def _shapes(state: Any) -> list[torch.Size]:
    return [part.shape for part in _parts(state)]


def _blank_states(module: nn.Module) -> Iterator[Any]:
    """Zeros for its recurrent layers, in the layouts that a module is likely to take them in."""
    stacked, flat = list[Tensor](), list[Tensor]()
    for layer in module.modules():
        kind = getattr(layer, "original_name", type(layer).__name__)  # a scripted layer has that
        if kind.removesuffix("Cell") in ("RNN", "GRU", "LSTM"):
            sizes: Any = layer
            for _ in range(2 if kind.startswith("LSTM") else 1):
                row = torch.zeros(_PROBE, sizes.hidden_size)
                flat.append(row)
                stacked.append(row if "Cell" in kind else row.repeat(sizes.num_layers, 1, 1))
    for parts in (stacked, flat) if flat else ():
        yield parts[0] if len(parts) == 1 else tuple(parts)


def _for_probe(initial_state: Any, given_back: Any) -> Any:
    """One seat's state for the whole probe: batch first, unless the module shows another axis."""
    one_seat = _mapped(initial_state, torch.as_tensor)
    batch_first = _mapped(one_seat, lambda part: part.float().expand(_PROBE, *part.shape))
    if given_back is None:
        return batch_first
    shapes = iter(part.shape for part in _parts(given_back))

    def laid_out(part: Tensor) -> Tensor:
        shape = next(shapes)
        axis = shape.index(_PROBE)
        return part.reshape(_PROBE, *shape[:axis], *shape[axis + 1 :]).movedim(0, axis)

    return _mapped(batch_first, laid_out)


def _memory_lost() -> AgentError:
    return AgentError(
        "the module takes a hidden state, which this export would lose; let it give "
        "(logits, state), and pass initial_state, or forward=lambda module, observation, state: ..."
    )


class _DetachingCopies(TorchFunctionMode):
    """Torch refuses to copy a computed tensor, which a module may keep from its last call."""

    def __torch_function__(
        self, function: Callable[..., Any], _: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        if function is Tensor.__deepcopy__ and not arguments[0].is_leaf:
            return arguments[0].detach().clone()
        return function(*arguments, **(options or {}))


def copied(module: Module) -> Module:
    """Return a deep copy of a module, even of one that is in the middle of training."""
    with _DetachingCopies():
        return copy.deepcopy(module)


def uncompiled(module: nn.Module) -> nn.Module:
    """Without the wrappers of `torch.compile`. It changes the module, so give it a copy."""
    module = getattr(module, "_orig_mod", module)
    for name, child in module.named_children():
        if (inner := uncompiled(child)) is not child:
            setattr(module, name, inner)
    return module


def has_script(module: nn.Module) -> bool:
    return any(isinstance(layer, ScriptModule) for layer in module.modules())
