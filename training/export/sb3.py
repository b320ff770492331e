"""A Stable-Baselines3 model: the part that chooses, and what it shows of its training."""

from typing import Any

import torch
from torch import Tensor, nn

from euchre_env import AgentError
from euchre_env.toolkit import ENCODINGS

from .modules import is_a

_PLAIN_EXTRACTORS = ("FlattenExtractor", "CombinedExtractor")


class _Actor(nn.Module):
    """Subclasses say how the library's policy goes from its own observations to logits."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.policy: Any = policy
        self._is_dict = hasattr(policy.observation_space, "spaces")

    def seen(self, observation: Tensor, action_mask: Tensor) -> Any:
        parts = {"observation": observation, "action_mask": action_mask}
        return parts if self._is_dict else observation

    def logits(self, features: Tensor) -> Any:
        return self.policy.action_net(self.policy.mlp_extractor.forward_actor(features))


class _ActorCritic(_Actor):
    def forward(self, observation: Tensor, action_mask: Tensor) -> Any:
        return self.logits(self.policy.pi_features_extractor(self.seen(observation, action_mask)))


class _RecurrentActorCritic(_Actor):
    def forward(self, observation: Tensor, action_mask: Tensor, state: Any = None) -> Any:
        features = self.policy.pi_features_extractor(self.seen(observation, action_mask))
        remembered, state = self.policy.lstm_actor(features[None], state)
        return self.logits(remembered[0]), state


class _Values(_Actor):
    def forward(self, observation: Tensor, action_mask: Tensor) -> Any:
        return self.policy.q_net(self.seen(observation, action_mask))


class _Quantiles(_Actor):
    def forward(self, observation: Tensor, action_mask: Tensor) -> Any:
        return self.policy.quantile_net(self.seen(observation, action_mask)).mean(1)


_BY_NETWORK = {  # the first whose network a policy has
    "lstm_actor": _RecurrentActorCritic,
    "pi_features_extractor": _ActorCritic,
    "q_net": _Values,
    "quantile_net": _Quantiles,
}


def is_model(thing: Any) -> bool:
    return is_a(thing, "stable_baselines3.common.base_class", "BaseAlgorithm")


def is_policy(thing: Any) -> bool:
    """A Q-network, which has no optimizer, does not count: it gives its values as it is."""
    return is_a(thing, "stable_baselines3.common.policies", "BasePolicy") and bool(
        getattr(thing, "optimizer", None)
    )


def actor_of(policy: Any) -> nn.Module | None:
    return next((kind(policy) for name, kind in _BY_NETWORK.items() if hasattr(policy, name)), None)


def env_learnt_in(model: Any) -> Any:
    """None if it has been given an environment since it learnt, which clears its last observation."""
    is_new_to_it = model.num_timesteps and model._last_obs is None  # noqa: SLF001
    return None if is_new_to_it else model.env


def _last_observations(model: Any) -> list[Tensor]:
    """The last that its policy was given, and some from before `VecNormalize`, if it keeps them."""
    kept = [last for last in (model._last_obs, model._last_original_obs) if last is not None]  # noqa: SLF001
    features = (last.get("observation") if isinstance(last, dict) else last for last in kept)
    return [torch.as_tensor(each).float() for each in features if each is not None]


def _are_plain(observations: Tensor) -> bool:
    return bool(observations.min() >= 0 and observations.max() <= 1)


def observations_met(model: Any) -> Tensor | None:
    """Some from its latest learning, as the environment gave them."""
    return next(filter(_are_plain, _last_observations(model)), None)


def _adam_saw_changed_inputs(policy: Any) -> bool | None:
    """Adam's mean gradient for the first layer is a weighted sum of the inputs that it was given.

    An observation marks one dealer and one upcard, so unless inputs were scaled, those two blocks
    of the sum have the same total. This is None where the optimizer cannot tell.
    """
    passes_inputs_on = policy.features_extractor_class.__name__ in _PLAIN_EXTRACTORS
    if not passes_inputs_on or policy.optimizer.defaults.get("weight_decay"):
        return None
    for weight, state in policy.optimizer.state.items():
        for encoding in ENCODINGS.values():
            widths = (encoding.size,), (encoding.actions + encoding.size,)  # a Dict's mask is first
            if "exp_avg" in state and weight.shape[1:] in widths:
                inputs = state["exp_avg"][:, -encoding.size :]
                blocks = [b for b in encoding.blocks if b.name in ("dealer", "upcard")]
                one, other = (inputs[:, block.start : block.stop].sum(1) for block in blocks)
                return bool((one - other).norm() > 0.01 * (one.norm() + other.norm()))
    return None


def check_normaliser(thing: Any, is_normalised: bool) -> None:
    """A saved model, and a policy by itself, lack the `VecNormalize` that they learnt under."""
    was_changed = _adam_saw_changed_inputs(thing.policy if is_model(thing) else thing)
    if was_changed is None and is_model(thing) and not is_normalised:
        kept = _last_observations(thing)
        if thing._last_obs is not None:  # noqa: SLF001
            was_changed = not all(map(_are_plain, kept))
        else:  # without a replay buffer, only `VecNormalize` makes a model keep originals
            was_changed = bool(kept) and not hasattr(thing, "replay_buffer")
    if was_changed and not is_normalised:
        raise AgentError(
            "the model learnt from normalised observations, and does not hold the statistics; pass "
            "env=, with its VecNormalize as it was trained or from VecNormalize.load. For any other "
            "change to observations, make it in forward=lambda policy, observation: ..."
        )
    if was_changed is False and is_normalised:
        raise AgentError("the model learnt from plain observations; pass env= with no normaliser")
