"""A method's attributes as the named tensors of a checkpoint, and back, without pickle.

The modules' weights are tensors of their own. All else is in an outline, which is JSON
and one block of bytes. Restoring fills in a new instance of the method, and keeps that one's objects
where it can, since optimizers and closures refer to them. What it could not rebuild is refused when
it is outlined.
"""

import functools
import io
import json
import logging
import random
import types
import zlib
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import Enum
from itertools import chain, repeat
from pathlib import PurePath
from typing import Any

import numpy as np
import torch
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.utils.tensorboard import SummaryWriter

from euchre_env import Agent, ConfigError
from euchre_env.toolkit import Encoding, Games, Model, public_label

from ..export.as_policy import copied
from ..setup.config import Config
from ..setup.hardware import Hardware

Outline = list[Any]  # a kind, and then what that kind needs
Needs = dict[str, Any]  # an array's has the array itself
Parts = dict[str, nn.Module | Optimizer]  # by their places among the attributes

# These hold nothing that is learnt, so those of a new instance serve as well.
_TOOLS = (
    *(Config, Encoding, Hardware, Agent, Model, torch.device, torch.dtype, np.dtype, np.ufunc),
    *(type, types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.ModuleType),
    *(functools.partial, range, slice, io.IOBase, logging.Logger, SummaryWriter),
)
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, torch.Size)}
_TABLES = {kind.__name__: kind for kind in (dict, Counter, OrderedDict, defaultdict)}
_DEFAULTS = {kind.__name__: kind for kind in (int, float, list, set, dict, deque, Counter)}
_LAZY = "a lazy layer"
_MADE_IN_INIT, _LEFT_OUT = "_made_in_init", ["own"]


def note_new_instance(method: Any) -> None:
    """Note what `__init__` has made, which is all that resuming will have to start from."""
    setattr(method, _MADE_IN_INIT, _surveyed(method).needs)


def state_of(method: Any, is_strict: bool) -> dict[str, Tensor]:
    """An attribute that could not be restored whole is refused if `is_strict`, and else left out."""
    outliner = Outliner(method, getattr(method, _MADE_IN_INIT, None))
    outlines = _outlined(method, outliner, is_strict=is_strict)
    modules, optimizers = _modules_and_optimizers(outliner.parts)
    names: dict[Tensor, str] = {weight: name for name, weight in modules.named_parameters()}
    optimized = [[names.get(weight) for weight in weights_of([one])] for one in optimizers]
    tensors = outline_tensors({"attributes": outlines, "optimized": optimized}, outliner)
    return tensors | {f"modules/{name}": value for name, value in modules.state_dict().items()}


def outline_tensors(outline: Mapping[str, Any], outliner: "Outliner") -> dict[str, Tensor]:
    blocks = {"outline": bytearray(json.dumps(outline).encode()), "arrays": outliner.arrays}
    return {name: torch.from_numpy(np.frombuffer(x, np.uint8)) for name, x in blocks.items()}


def weights_of(optimizers: Sequence[Optimizer]) -> list[Tensor]:
    groups = (group for optimizer in optimizers for group in optimizer.param_groups)
    return [weight for group in groups for weight in group["params"]]


def restore_into(method: Any, tensors: Mapping[str, Tensor]) -> None:
    """Fill in a new instance: first its attributes, and then the weights among them."""
    saved = json.loads(tensors["outline"].numpy().tobytes())
    layers = _modules_and_optimizers(_surveyed(method).parts)[0].modules()
    rebuilder = Rebuilder(method, layers, tensors["arrays"])
    left_out = {name for name, outline in saved["attributes"].items() if outline == _LEFT_OUT}
    for name, outline in saved["attributes"].items():
        if name not in left_out:
            setattr(method, name, rebuilder.rebuilt(outline, getattr(method, name, None)))

    parts = _surveyed(method, left_out).parts
    if "optimized" not in saved:
        parts = _outermost(method, parts)
    modules, optimizers = _modules_and_optimizers(parts)
    weights, states = {}, [optimizer.state_dict() for optimizer in optimizers]
    for name, value in tensors.items():
        match name.split("/", 3):
            case ["modules", *_]:
                weights[name.removeprefix("modules/")] = value
            case ["optimizer", number, index, key]:  # before format 4, as are the rates
                states[int(number)]["state"].setdefault(int(index), {})[key] = value
            case ["rates", number]:
                groups = states[int(number)]["param_groups"]
                for group, rate in zip(groups, value.tolist(), strict=False):
                    group["lr"] = rate
    try:
        modules.load_state_dict(weights)
    except RuntimeError as error:
        raise ConfigError(
            f"the checkpoint does not fit the networks of {type(method).__name__} "
            f"({' '.join(str(error).split()):.240}); resume with the code that it was trained with"
        ) from None
    for optimizer, names in zip(optimizers, saved.get("optimized", ()), strict=False):
        _point_at(optimizer, [name and modules.get_parameter(name) for name in names])
    for optimizer, state in zip(optimizers, states, strict=True):
        optimizer.load_state_dict(state)
        _lay_out_as_weights(optimizer)


def _point_at(optimizer: Optimizer, weights: list[Tensor | None]) -> None:
    """It may have been made anew since `__init__`, for another module. None keeps its own weight."""
    remaining = iter(weights)
    for group in optimizer.param_groups:
        pairs = zip(group["params"], remaining, strict=False)
        group["params"][:] = [own if weight is None else weight for own, weight in pairs]


def _outermost(method: Any, parts: Parts) -> Parts:
    """Before format 4, a checkpoint held only attributes, and the members of a list or a dict."""
    near = list(vars(method).values())
    for value in vars(method).values():
        if isinstance(value, dict | list | tuple):
            near += value.values() if isinstance(value, dict) else value
    return {path: part for path, part in parts.items() if any(part is one for one in near)}


def _outlined(
    method: Any, outliner: "Outliner", left_out: Collection[str] = (), is_strict: bool = False
) -> dict[str, Outline]:
    outlines = dict.fromkeys(vars(method), _LEFT_OUT)
    for name, value in vars(method).items():
        if name in (_MADE_IN_INIT, *method.scratch, *left_out):
            continue
        try:
            outlines[name] = outliner.attribute(name, value)
        except UnsavableError as thing:
            if is_strict and not name.startswith("_"):
                raise ConfigError(
                    f'a checkpoint cannot keep "{name}" of {type(method).__name__}, which holds '
                    f'{thing}; write scratch = ["{name}"] in the class if resuming can do without '
                    "it, or else keep it with state() and restore()"
                ) from None
    return outlines


def _surveyed(method: Any, left_out: Collection[str] = ()) -> "Outliner":
    outliner = Outliner(method)
    _outlined(method, outliner, left_out)
    return outliner


def _modules_and_optimizers(parts: Parts) -> tuple[nn.Module, list[Optimizer]]:
    modules = nn.Module()
    for path, part in parts.items():
        if isinstance(part, nn.Module):
            modules.add_module(path, part)
    return modules, [part for part in parts.values() if isinstance(part, Optimizer)]


def _lay_out_as_weights(optimizer: Optimizer) -> None:
    """A file keeps no strides, and a fused optimizer takes its state's to be those of the weight."""
    for weight, state in optimizer.state.items():
        for key, value in state.items():
            if getattr(value, "shape", None) == weight.shape and not weight.is_contiguous():
                state[key] = torch.empty_like(weight, dtype=value.dtype).copy_(value)


class UnsavableError(Exception):
    """Its text says what could not be restored."""


class Outliner:
    """Outlines values, and collects their arrays, and the modules and optimizers among them.

    `needs` are what restoring will take from a new instance. Given the needs that one has `made`,
    any other is refused.
    """

    def __init__(self, method: object, made: Needs | None = None) -> None:
        self._made, self.needs = made, Needs()
        self.arrays, self.parts = bytearray(), dict[str, nn.Module | Optimizer]()
        self._seen = {id(method): (0, method)}  # each is held, so that no other takes its id
        self._unfinished: list[int] = []

    def attribute(self, name: str, value: Any) -> Outline:
        """Outline one attribute. If it is refused, it leaves no trace."""
        before = dict(self._seen), dict(self.parts), len(self.arrays)
        try:
            return self._outline(value, name)
        except UnsavableError:
            self._seen, self.parts, used = before
            del self.arrays[used:], self._unfinished[:]
            raise

    def _need(self, need: str, thing: str) -> None:
        self.needs[need] = None
        if self._made is not None and need not in self._made:
            raise UnsavableError(f"{thing} that __init__ did not make")

    def _outline(self, value: Any, path: str) -> Outline:
        if isinstance(value, Enum):
            return ["enum", _name_of(type(value)), value.name]
        if isinstance(value, np.generic):
            return ["scalar", self._array(np.array(value))]
        if isinstance(value, str):
            return self._text(value, path)
        if isinstance(value, PurePath):
            self._need(f"{path} = {value}", "a path")
            return ["own"]
        if isinstance(value, int | float | None):
            return ["plain", value]
        if isinstance(value, _TOOLS):
            name = getattr(value, "__name__", type(value).__name__)
            self._need(f"{path}: {name}", f"a {type(value).__name__}")
            return ["own"]
        if isinstance(value, nn.Module | Optimizer):
            self.parts[path] = value
        return self._contents(value, path) if isinstance(value, tuple) else self._once(value, path)

    def _text(self, value: str, path: str) -> Outline:
        """A text that is private, and is as `__init__` set it, stays out of the checkpoint."""
        need = f"{path} = {value}"
        if self._made is None:
            self.needs[need] = None
        elif need in self._made and public_label(value, path) != value:
            return ["own"]
        return ["plain", value]

    def _once(self, value: Any, path: str) -> Outline:
        """An object that several places share is outlined in the first."""
        if id(value) in self._unfinished:
            raise UnsavableError(f"a {type(value).__name__} that contains itself")
        if id(value) in self._seen:
            return ["same", self._seen[id(value)][0]]
        number = len(self._seen)
        self._seen[id(value)] = number, value
        self._unfinished.append(id(value))
        contents = self._contents(value, path)
        self._unfinished.pop()
        return ["first", number, contents]

    def _members(self, values: Iterable[Any], path: str) -> list[Outline]:
        return [self._outline(member, f"{path}_{number}") for number, member in enumerate(values)]

    def _fields(self, fields: Mapping[str, Any], path: str) -> dict[str, Outline]:
        return {name: self._outline(value, f"{path}_{name}") for name, value in fields.items()}

    def _contents(self, value: Any, path: str) -> Outline:
        kind = type(value)
        if isinstance(value, Games):
            return ["games", self._outline(value.data, path)]
        if isinstance(value, Tensor) and value.requires_grad and value.is_leaf:
            self._need(f"{path}: weight {list(value.shape)}", "a weight")
            return ["weight", self._array(value), self._outline(value.grad, f"{path}_grad")]
        if isinstance(value, Tensor | np.ndarray):
            # One that `__init__` made is filled in where it lies, since others may be views of it.
            need = f"{path}: array"
            self.needs[need] = value
            is_original = bool(self._made and self._made.get(need) is value)
            return ["in place", self._array(value)] if is_original else self._array(value)
        if isinstance(value, nn.Module):
            return self._module(value, path)
        if accessors := _getter_and_setter(value):
            sizes = [len(group["params"]) for group in getattr(value, "param_groups", ())]
            self._need(f"{path}: {kind.__name__} {sizes}", f"an object, {kind.__name__},")
            return ["state", self._outline(accessors[0](), f"{path}_state")]
        if kind in _TABLES.values():
            maker = getattr(value, "default_factory", None)
            if maker and maker not in _DEFAULTS.values():
                self._need(f"{path}: defaultdict", "a defaultdict")
            keys, members = self._members(value, f"{path}_key"), self._members(value.values(), path)
            return ["table", kind.__name__, keys, members, getattr(maker, "__name__", "")]
        if kind in _COLLECTIONS.values():
            return ["collection", kind.__name__, self._members(value, path)]
        if kind is deque:
            return ["deque", value.maxlen, self._members(value, path)]
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return ["named tuple", _name_of(kind), self._members(value, path)]
        return ["object", _name_of(kind), self._fields(_fields_of(value), path)]

    def _block(self, content: bytes) -> list[int]:
        self.arrays += content
        return [len(self.arrays) - len(content), len(self.arrays)]

    def _array(self, value: Any) -> Outline:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return ["array", self._block(value.tobytes()), dtype_to_descr(value.dtype), value.shape]
        if isinstance(value, np.ndarray) or value.layout != torch.strided:
            raise UnsavableError("an array of objects, or a sparse tensor")
        flat = torch.empty(value.numel(), dtype=value.dtype).copy_(value.detach().reshape(-1))
        block = self._block(flat.view(torch.uint8).numpy().tobytes())
        dtype = str(value.dtype).removeprefix("torch.")
        return ["tensor", block, dtype, value.shape, value.device.type == "cpu"]

    def _module(self, module: nn.Module, path: str) -> Outline:
        """All that its `state_dict` lacks. One that is added later will be copied from its like."""
        layout = _layout_of(module)
        if layout == _LAZY:
            self.needs[f"{path}: {_LAZY}"] = None
        elif layout not in _EMPTY and f"{path}: {_LAZY}" not in (self._made or ()):
            self._need(layout, f"a kind of layer, {layout:.80},")
        persistent = module.state_dict(keep_vars=True)
        settings = {
            name: value
            for name, value in chain(vars(module).items(), module.named_buffers(recurse=False))
            if isinstance(value, int | float | np.ndarray | Tensor)
            and not (name[0] == "_" or name in persistent or getattr(value, "requires_grad", False))
        }
        weights = module.named_parameters(recurse=False)
        gradients = {name: (weight.requires_grad, weight.grad) for name, weight in weights}
        children = {name: self._once(x, f"{path}_{name}") for name, x in _children(module).items()}
        fields = self._fields(settings, path), self._fields(gradients, path)
        return ["module", layout, _looks_of(module), *fields, children]


class Rebuilder:
    """Makes values from their outlines, for a method whose `__init__` has made these modules."""

    def __init__(self, method: Any, layers: Iterable[nn.Module], arrays: Tensor) -> None:
        self._method, self._arrays, self._layers = method, arrays, [*layers, *_EMPTY.values()]
        self._shared: dict[int, Any] = {0: method}
        self._filled: dict[int, Any] = {}
        self._class = functools.cache(self._find_class)

    def rebuilt(self, outline: Outline, own: Any) -> Any:
        """`own` is what the new instance has in that place."""
        match outline:
            case ["own"]:
                return own
            case ["plain", value]:
                return value
            case ["enum", kind, name]:
                return self._class(*kind)[name]
            case ["same", number]:
                return self._shared[number]
            case ["first", number, contents]:
                own = None if id(own) in self._filled else own  # two places no longer share it
                self._filled[id(own)] = own
                self._shared[number] = self.rebuilt(contents, own)
                return self._shared[number]
            case ["state", state]:
                getter, setter = _getter_and_setter(own) or _misfit("an optimizer or the like")
                setter(self.rebuilt(state, getter()))
                return own
            case ["module", layout, looks, *contents]:
                if not (isinstance(own, nn.Module) and _layout_of(own) in (layout, _LAZY)):
                    alike = [x for x in self._layers if _layout_of(x) == layout] or _misfit(layout)
                    own = copied(max(alike, key=lambda layer: _looks_of(layer) == looks))
                return self._module(own, *contents)
            case ["games" | "in place" | "scalar" | "array" | "tensor" | "weight", *_]:
                return self._array(outline, own)
        return self._container(outline, own)

    def _members(self, outlines: list[Outline], own: Any) -> list[Any]:
        members = own.values() if isinstance(own, dict) else own
        owns = list(members) if isinstance(own, dict | list | tuple | deque) else []
        return list(map(self.rebuilt, outlines, chain(owns, repeat(None))))

    def _container(self, outline: Outline, own: Any) -> Any:
        match outline:
            case ["named tuple", name, members]:
                return tuple.__new__(self._class(*name), self._members(members, own))
            case ["collection", "list", members] if isinstance(own, list):
                own[:] = self._members(members, own)
            case ["collection", name, members]:
                return _COLLECTIONS[name](self._members(members, own))
            case ["deque", limit, members]:
                members = self._members(members, own)
                if not (isinstance(own, deque) and limit in (None, own.maxlen)):
                    return deque(members, limit)
                own.clear()
                own.extend(members)
            case ["table", name, keys, members, maker]:
                if not isinstance(own, _TABLES[name]):
                    own = defaultdict(_DEFAULTS[maker]) if maker else _TABLES[name]()
                keys, members = self._members(keys, list(own)), self._members(members, own)
                own.clear()
                own.update(dict(zip(keys, members, strict=True)))
            case ["object", name, fields]:
                if type(own).__qualname__ != name[1]:
                    own = self._class(*name).__new__(self._class(*name))
                for key, field in fields.items():
                    object.__setattr__(own, key, self.rebuilt(field, getattr(own, key, None)))
        return own

    def _array(self, outline: Outline, own: Any) -> Any:
        match outline:
            case ["games", data]:
                return Games(self.rebuilt(data, getattr(own, "data", None)))
            case ["in place", array]:
                saved = self._array(array, own)
                if getattr(own, "shape", None) != saved.shape:
                    return saved
                if (own != saved).any():  # a constant may be read-only
                    own[...] = saved
                return own
            case ["scalar", array]:
                return self._array(array, None)[()]
            case ["array", [start, end], dtype, shape]:
                content = self._arrays[start:end].numpy()
                return np.ndarray(shape, descr_to_dtype(dtype), content).copy()
            case ["tensor", [start, end], dtype, shape, is_on_cpu]:
                tensor = torch.empty(shape, dtype=getattr(torch, dtype))
                tensor.view(-1).view(torch.uint8).copy_(self._arrays[start:end])
                if isinstance(own, Tensor) and own.requires_grad and own.is_leaf:
                    own.data.copy_(tensor)  # in place, as an optimizer holds it
                    return own
                return tensor if is_on_cpu else tensor.to(self._method.device)
            case ["weight", value, gradient]:
                weight = self._array(value, own).requires_grad_()
                _set_gradient(weight, self.rebuilt(gradient, None))
                return weight

    def _module(self, own: nn.Module, settings: Any, gradients: Any, children: Any) -> nn.Module:
        for name, setting in settings.items():
            mine = getattr(own, name, None)
            is_computed = getattr(mine, "requires_grad", False)
            setattr(own, name, self.rebuilt(setting, None if is_computed else mine))
        for name, pair in gradients.items():
            weight = own.get_parameter(name)
            weight.requires_grad, gradient = self.rebuilt(pair, None)
            if gradient is not None and isinstance(weight, nn.UninitializedParameter):
                weight.materialize(gradient.shape)
            _set_gradient(weight, gradient)
        made = _children(own)
        own._modules.clear()  # noqa: SLF001  no public call drops a child of any module
        for name, child in children.items():
            own.add_module(name, self.rebuilt(child, made.get(name)))
        return own

    def _find_class(self, module: str, name: str, fields: str) -> Any:
        """Among those that exist already, so that a checkpoint imports nothing.

        A file's module is named after its place, which may have changed. The newest is the likeliest.
        """
        classes: list[type] = [object]
        for kind in classes:
            children: list[type] = type.__subclasses__(kind)
            classes += [child for child in children if child.__base__ is kind]
        named = (kind for kind in reversed(classes) if kind.__qualname__ == name)
        alike = [kind for kind in named if _name_of(kind)[2] == fields]
        homes = {type(self._method).__module__: 1, module: 2}
        return max(alike or _misfit(f"the class {name}"), key=lambda k: homes.get(k.__module__, 0))


def _misfit(thing: str) -> Any:
    raise ConfigError(
        f"the checkpoint holds {thing:.120}, which the method no longer makes; "
        "resume with the code that it was trained with"
    )


def _set_gradient(weight: Tensor, gradient: Tensor | None) -> None:
    """In the weight's layout. A method may add gradients up over several updates."""
    if gradient is not None:
        weight.grad = torch.empty_like(weight).copy_(gradient)


def _name_of(kind: type) -> list[str]:
    return [kind.__module__, kind.__qualname__, " ".join(getattr(kind, "_fields", ()))]


def _getter_and_setter(value: Any) -> tuple[Callable[[], Any], Callable[[Any], Any]] | None:
    """For an object that gives and takes its own state, such as a scheduler or a generator."""
    if isinstance(value, np.random.Generator):
        source = value.bit_generator
        return lambda: source.state, functools.partial(setattr, source, "state")
    if isinstance(value, random.Random):
        return value.getstate, value.setstate
    if isinstance(value, np.random.RandomState | torch.Generator):
        return value.get_state, value.set_state
    return (value.state_dict, value.load_state_dict) if hasattr(value, "load_state_dict") else None


def _fields_of(value: Any) -> dict[str, Any]:
    """The attributes of an object that consists of nothing else, as one written in Python does."""
    refusal = UnsavableError(f"a {type(value).__name__}")
    try:
        maker, arguments, _, *items = value.__reduce_ex__(2)
    except (TypeError, ValueError, RuntimeError):
        raise refusal from None
    is_plain = maker.__name__ == "__newobj__" and arguments == (type(value),)
    is_in_python = hasattr(value, "__dict__") or hasattr(value, "__slots__")
    if any(items) or not ((is_plain and is_in_python) or type(value) is types.SimpleNamespace):
        raise refusal
    state: Any = object.__getstate__(value) or {}
    return {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else state  # with slots


def _children(module: nn.Module) -> dict[str, nn.Module]:
    """Unlike `named_children`, this lists a layer as often as it is used."""
    return {name: x for name, x in module._modules.items() if x is not None}  # noqa: SLF001


def _layout_of(module: nn.Module) -> str:
    """What two modules share if one can take the other's weights, their children aside."""
    weights = [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]
    if any(nn.parameter.is_lazy(weight) for _, weight in weights):
        return _LAZY
    shapes = {name: list(weight.size()) for name, weight in sorted(weights)}
    return f"{type(module).__name__} {shapes}"


def _looks_of(module: nn.Module) -> int:
    return zlib.crc32(repr(module).encode())


_EMPTY = {_layout_of(empty): empty for empty in (nn.ModuleList(), nn.ModuleDict(), nn.Sequential())}
