"""Copying and unwrapping torch modules as they are found in the middle of training."""

import copy
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from torch import Tensor, nn
from torch.jit import ScriptModule
from torch.overrides import TorchFunctionMode

Module = TypeVar("Module", bound=nn.Module)


class _DetachingCopies(TorchFunctionMode):
    """Torch refuses to copy a computed tensor, which a module may keep from its last call."""

    def __torch_function__(
        self, function: Callable[..., Any], _: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        if function is Tensor.__deepcopy__ and not arguments[0].is_leaf:
            return arguments[0].detach().clone()
        return function(*arguments, **(options or {}))


def copied(module: Module) -> Module:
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


def is_a(thing: Any, module: str, name: str) -> bool:
    """Whether it is of a library's class, without importing a library that may not be installed."""
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], name))
