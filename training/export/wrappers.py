"""What the wrappers around an environment do to observations: an export does it too, or refuses."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from euchre_env import AgentError
from euchre_env._util.arrays import Array
from euchre_env.toolkit import Encoding

from .modules import is_a

_INNER = ("venv", "env", "base_env", "_env")  # where each library's wrappers keep what they wrap


class Normalisation(nn.Module):
    def __init__(self, mean: Any, spread: Any, limit: float | None = None) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.as_tensor(mean).float().cpu().clone())
        self.spread = nn.Buffer(torch.as_tensor(spread).float().cpu().clone())
        self.limit = limit

    def forward(self, values: Tensor) -> Tensor:
        scaled = (values - self.mean) / self.spread
        return scaled.clamp(-self.limit, self.limit) if self.limit else scaled


Scales = dict[str, list[Normalisation]]  # in order, for "observation" and for "action_mask"


def layers_of(env: Any) -> list[Any]:
    """The environment and its wrappers, from the inside out. Of many in one process, the first."""
    own = getattr(env, "__dict__", {})  # wrappers pass on attributes that they lack
    own = own | own.get("_modules", {})
    inner = [own.get(name) for name in _INNER]
    inner += own.get("envs", [])[:1]
    inner += [vars(worker).get("env") for worker in own.get("workers", [])[:1]]
    wrapped = next((each for each in inner if each is not None), None)
    return [env] if wrapped is None else [*layers_of(wrapped), env]


def scales_of(env: Any, encoding: Encoding) -> Scales:
    """The normalisers among its wrappers. Any other change to an observation is refused."""
    scales: Scales = {"observation": [], "action_mask": []}
    for depth, layer in enumerate(layers_of(env)):
        if found := _normalisers_in(layer):
            for key, scale in found:
                scales["action_mask" if key == "action_mask" else "observation"].append(scale)
        elif _changes_observations(layer, encoding, is_innermost=depth == 0):
            name = type(layer).__name__
            raise _cannot_repeat(name if depth else f"a wrapper behind this {name}")
    return scales


def _cannot_repeat(wrapper: str) -> AgentError:
    return AgentError(
        f"observations are changed in {wrapper}, which an export cannot repeat; make "
        "that change in forward=lambda module, observation: ..., and pass env= without wrappers"
    )


def _normalisers_in(layer: Any) -> list[tuple[str, Normalisation]]:
    """Those of Gymnasium, Stable-Baselines3, Tianshou and TorchRL, with the key that each scales."""
    if is_a(layer, "torchrl.envs", "TransformedEnv"):
        return [("observation", scale) for scale in _normalisers_among(layer.transform)]
    own = vars(layer)
    if "obs_rms" not in own or not own.get("norm_obs", True):
        return []
    by_key = layer.obs_rms if isinstance(layer.obs_rms, dict) else {"observation": layer.obs_rms}
    found = []
    for key, running in by_key.items():
        is_tianshous = hasattr(running, "clip_max")
        epsilon = running.eps if is_tianshous else layer.epsilon
        limit = running.clip_max if is_tianshous else own.get("clip_obs")
        if running.count >= 1:  # a new one has no statistics
            found.append((key, Normalisation(running.mean, np.sqrt(running.var + epsilon), limit)))
    return found


def _normalisers_among(transforms: Any) -> Iterator[Normalisation]:
    from torchrl.envs import Compose, ObservationNorm, RenameTransform

    for each in transforms if isinstance(transforms, Compose) else [transforms]:
        if isinstance(each, Compose):
            yield from _normalisers_among(each)
        elif "observation" not in (each.in_keys or ()) or isinstance(each, RenameTransform):
            continue
        elif not isinstance(each, ObservationNorm) or each.out_keys != each.in_keys:
            raise _cannot_repeat(type(each).__name__)
        elif each.standard_normal:
            yield Normalisation(each.loc, each.scale)
        else:
            yield Normalisation(-each.loc / each.scale, 1 / each.scale)


def _space_of(layer: Any) -> Any:
    return getattr(layer, "single_observation_space", getattr(layer, "observation_space", None))


def _changes_observations(layer: Any, encoding: Encoding, is_innermost: bool) -> bool:
    if isinstance(space := _space_of(layer), spaces.Space):
        parts = space.values() if isinstance(space, spaces.Dict) else [space]
        boxes = [part for part in parts if isinstance(part, spaces.Box)]
        features = [box for box in boxes if box.shape == (encoding.size,)]
        if not features:
            return True
        if is_innermost:  # a saved model, or other processes, whose wrappers show only in the space
            return not any((part.low == 0).all() and (part.high == 1).all() for part in features)
    change = getattr(type(layer), "observation", getattr(type(layer), "observations", None))
    if is_innermost or not callable(change) or "obs_rms" in vars(layer):
        return False
    (probe := copy.deepcopy(layer.env.observation_space)).seed(0)
    sample = probe.sample()
    if isinstance(probe, spaces.Box) and not probe.is_bounded():
        sample *= 100  # normalised entries can be as large, and a wrapper may clip them
    before, after = _by_width(copy.deepcopy(sample)), _by_width(change(layer, sample))
    kept = [width for width in before if width in after]
    return not all(np.allclose(before[width], after[width], 1e-2, 1e-3) for width in kept)


def _by_width(observation: Any) -> dict[tuple[int, ...], Array]:
    """Its arrays by their last dimension, since a wrapper may rename them."""
    parts = observation.values() if isinstance(observation, Mapping) else [observation]
    return {np.shape(part)[-1:]: np.asarray(part) for part in parts}
