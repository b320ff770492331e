"""The policies of other libraries, as modules that give logits or values."""

import sys
from typing import Any

from torch import Tensor, nn

from euchre_env import AgentError

from . import sb3
from .modules import is_a

_OUTPUT_KEYS = ("logits", "probs", "action_value")


class _TianshouActor(nn.Module):
    """Its policy's `dist_fn` decides whether the network's outputs are logits or probabilities."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.policy: Any = policy

    def forward(self, observation: Tensor, state: Any = None) -> Any:
        if hasattr(self.policy, "dist_fn"):
            outputs, state = self.policy.actor(observation, state)
            return self.policy.dist_fn(outputs).logits, state
        outputs, state = self.policy.model(observation, state)
        return self.policy.compute_q_value(outputs, None), state


class _TensorDictActor(nn.Module):
    """Gives what a TorchRL actor would choose by, before it samples or takes the best."""

    def __init__(self, actor: Any) -> None:
        super().__init__()
        if is_a(actor, "torchrl.modules", "QValueActor"):
            actor = actor[0]  # the rest takes the best action, and may insist on one batch size
        is_sampler = is_a(actor, "tensordict.nn", "ProbabilisticTensorDictSequential")
        self.actor: Any = actor
        self.call = "get_dist_params" if is_sampler else "__call__"
        self.masks = [key for key in actor.in_keys if "mask" in str(key)]
        self.features = [key for key in actor.in_keys if key not in self.masks]
        outputs = [key for key in actor.out_keys if _last_name(key) in _OUTPUT_KEYS]
        if is_sampler:
            read = zip(actor[-1].dist_keys, actor[-1].in_keys, strict=True)
            outputs = [key for name, key in read if name in _OUTPUT_KEYS]
        self.outputs = outputs[:1] or actor.out_keys
        if len(self.features) != 1 or len(self.outputs) != 1:
            raise AgentError(
                f"a TorchRL module must read one observation and perhaps a mask, and write "
                f"{' or '.join(_OUTPUT_KEYS)}, but this reads {actor.in_keys} and writes "
                f"{actor.out_keys}; export the network inside it, or pass forward="
            )

    def forward(self, observation: Tensor, action_mask: Tensor) -> Any:
        given = {self.features[0]: observation} | dict.fromkeys(self.masks, action_mask != 0)
        written = getattr(self.actor, self.call)(sys.modules["tensordict"].TensorDict(given))
        return written[self.outputs[0]]


def _last_name(key: str | tuple[str, ...]) -> str:
    return key if isinstance(key, str) else key[-1]


def policy_in(thing: Any) -> Any:
    """The policy of a Tianshou or Stable-Baselines3 algorithm. Anything else is given back."""
    is_tianshous = is_a(thing, "tianshou.algorithm.algorithm_base", "Algorithm")
    return thing.policy if is_tianshous or sb3.is_model(thing) else thing


def actor_of(policy: Any) -> Any:
    """What gives the logits of a library's policy. Anything else is given back."""
    if is_a(policy, "tensordict.nn", "TensorDictModuleBase"):
        return _TensorDictActor(policy)
    actor: nn.Module | None
    if is_a(policy, "tianshou.algorithm.algorithm_base", "Policy"):
        is_known = hasattr(policy, "dist_fn") or hasattr(policy, "compute_q_value")
        actor = _TianshouActor(policy) if is_known else None
    elif sb3.is_policy(policy):
        actor = sb3.actor_of(policy)
    else:
        return policy
    if actor is None:
        raise AgentError(
            f"{type(policy).__name__} has no actor that we know; export it with "
            "forward=lambda policy, observation: ... to give the logits"
        )
    return actor
