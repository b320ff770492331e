"""Torch modules and tensors in a `Policy`. Whoever has one has imported torch, so we need not."""

import contextlib
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.errors import AgentError

# From tensors of observations and masks, to what a module takes before any state.
InputForm = Callable[[Any, Any], tuple[Any, ...]]
_SOFTMAX_ROUNDING = 5e-3  # enough for bfloat16


def input_forms(forward: Callable[..., Any], mask_place: int = 1) -> list[InputForm]:
    """Those to try, in order. Masks come as floats first, since a module that wants flags says so."""
    alone: list[InputForm] = [lambda seen, _: (seen,)]
    with_mask: list[InputForm] = [
        lambda seen, mask: (seen, mask.to(seen)),
        lambda seen, mask: (seen, mask != 0),
    ]
    in_dict: list[InputForm] = [
        lambda seen, mask: ({"observation": seen, "action_mask": mask.to(seen)},),
        lambda seen, mask: ({"observation": seen, "action_mask": mask != 0},),
    ]
    if _names_a_mask(forward, mask_place):
        return with_mask + alone + in_dict
    return alone + in_dict + with_mask


def _names_a_mask(forward: Callable[..., Any], place: int) -> bool:
    """Only its name tells a mask from any other argument that a call may leave out."""
    try:
        names = list(inspect.signature(forward).parameters)
    except ValueError:  # compiled code has no signature
        return False
    return len(names) > place and "mask" in names[place]


def without_value(answer: Any) -> Any:
    """The logits in a module's answer, which may hold values too, or be a distribution.

    Tianshou's networks give None for a state. Anything that may be a state is left in the answer.
    """
    if isinstance(answer, tuple | list):
        rest = [part for part in answer if part is not None and not _is_value(part)]
        return without_value(rest[0]) if len(rest) == 1 else answer
    return getattr(answer, "logits", answer)


def _is_value(part: Any) -> bool:
    return hasattr(part, "shape") and part.shape[1:] in ((), (1,))


def are_probabilities(outputs: Any) -> Any:
    """For each row of an array or a tensor, whether it is what a softmax gives."""
    return (outputs >= 0).all(1) & (abs(outputs.sum(1) - 1) < _SOFTMAX_ROUNDING)


def untracked(value: Any) -> Any:
    """A tensor as an array, wherever it lives and whether or not it has gradients."""
    if not hasattr(value, "detach"):
        return value
    tensor = value.detach().cpu()
    is_narrow = tensor.is_floating_point() and tensor.element_size() < 4  # NumPy has no bfloat16
    return (tensor.float() if is_narrow else tensor).numpy()


def on_arrays(fn: Callable[..., Any]) -> Callable[..., Any]:
    """A torch module as a function of NumPy batches. Any other function is given back."""
    torch = sys.modules.get("torch")
    return _ModuleCall(fn) if torch and isinstance(fn, torch.nn.Module) else fn


@contextlib.contextmanager
def _not_training(module: Any) -> Iterator[None]:
    modes = {layer: layer.training for layer in module.modules()}
    try:
        for layer in modes:
            layer.training = False
        with sys.modules["torch"].no_grad():
            yield
    finally:
        for layer, mode in modes.items():
            layer.training = mode


class _ModuleCall:
    """What the module takes is found at the first call, by trying each form."""

    def __init__(self, module: Any) -> None:
        self._module = module
        self._found: int | None = None

    def __call__(self, *arrays: Any) -> Any:
        forms = [*input_forms(self._module.forward), None]  # None stands for the arrays themselves
        errors = []
        with _not_training(self._module):
            if self._found is not None:
                return self._call(forms[self._found], *arrays)
            for number, form in enumerate(forms):
                try:
                    answer = self._call(form, *arrays)
                except Exception as error:  # a wrong form can raise anything
                    errors.append(error)
                else:
                    self._found = number
                    return answer
        telling = next((error for error in errors if not isinstance(error, TypeError)), errors[0])
        raise AgentError(
            f"{type(self._module).__name__} cannot be called with observations "
            f"{list(arrays[0].shape)} ({' '.join(str(telling).split()):.160}); "
            "give Policy a function (observations, masks) that calls it"
        ) from telling

    def _call(self, form: InputForm | None, observations: Array, masks: Array, *states: Any) -> Any:
        if form is None:
            return self._module(observations, masks, *states)
        inputs = form(self._tensor(observations), self._tensor(masks))
        answer = self._module(*inputs, *map(self._tensor, states))
        return answer if states else without_value(answer)

    def _tensor(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._tensor, value))
        tensor = sys.modules["torch"].from_numpy(np.asarray(value))
        weight = next(self._module.parameters(), None)
        if weight is None:
            return tensor
        return tensor.to(weight) if tensor.is_floating_point() else tensor.to(weight.device)
