"""What each decision should teach, by a critic that values every legal action."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from euchre_env._util.arrays import Array
from euchre_env.toolkit import kernel

from ..two_networks import subsampling_weights
from .config import PPOConfig
from .critic import Critic

_LEAST_CHANCE = 0.15
_DOUBT = 0.1  # an unlikely action still matters to the anchor
_CHUNK = 2048  # rows per call, so that the critic's activations stay in cache


class Choices(NamedTuple):
    """One part's decisions, in the order they were made, cut down to its actions."""

    hands: Array
    signs: Array  # 1 for N-S and -1 for E-W
    legal: Array
    log_policy: Array
    actions: Array
    charges: Array
    is_settled: Array  # whether the hand's points were already certain


@dataclass
class Rollout:
    choices: Choices
    observations: Tensor
    critic_inputs: Tensor


class Targets(NamedTuple):
    returns: Array  # what the critic should have said of the action taken
    advantages: Array  # per action, by the critic
    gains: Array  # per action: its advantage times its probability
    weights: Array  # how many decisions each stands for; 0 for those left out


class _Settings(NamedTuple):
    trace_decay: float
    thrift: float
    surprise: float
    uses_all_actions: bool


@torch.inference_mode()
def targets_for(
    config: PPOConfig, critic: Critic, made: Rollout, ahead: Array, random: np.random.Generator
) -> Targets:
    """`ahead[hand]` is the return to N-S of all that follows, and is carried back in place."""
    values = torch.cat(list(map(critic, made.critic_inputs.split(_CHUNK)))).cpu().numpy()
    returns, stakes = np.empty((2, len(values)), np.float32)
    advantages, gains = np.zeros((2, *values.shape), np.float32)
    settings = _Settings(
        float(config.trace_decay),
        float(config.thrift),
        float(config.surprise),
        config.advantage == "all-actions",
    )
    _trace_back(made.choices, values, settings, ahead, returns, advantages, gains, stakes)
    weights = subsampling_weights(torch.from_numpy(stakes), config.focus, _LEAST_CHANCE, random)
    return Targets(returns, advantages, gains, weights.numpy())


@kernel
def _trace_back(
    made: Choices,
    values: Array,
    settings: _Settings,
    ahead: Array,
    returns: Array,
    advantages: Array,
    gains: Array,
    stakes: Array,
) -> None:
    """Expected-SARSA(lambda) returns, last decision first, and what follows from them."""
    for row in range(len(values) - 1, -1, -1):
        hand, sign, legal = made.hands[row], made.signs[row], made.legal[row]
        expected = expected_charge = 0.0
        for action in range(len(legal)):
            if legal[action]:
                chance = math.exp(made.log_policy[row, action])
                expected += chance * values[row, action]
                expected_charge += chance * made.charges[row, action]
        returns[row] = sign * ahead[hand]
        # Subtracting the value of the action taken, not of the state, removes the noise of its draw.
        error = returns[row] - values[row, made.actions[row]]
        ahead[hand] = sign * (expected + settings.trace_decay * error)

        # Once the points are settled, any difference between actions is the critic's error.
        is_open, total_gain, widest = not made.is_settled[row], 0.0, 0.0
        for action in range(len(legal)):
            if not legal[action]:
                continue
            saving = settings.thrift * (expected_charge - made.charges[row, action])
            advantage = saving + (values[row, action] - expected if is_open else 0)
            if settings.uses_all_actions:
                known, correction = advantage, settings.surprise * error
            else:
                known, correction = saving, returns[row] - expected
            gain = math.exp(made.log_policy[row, action]) * known
            if is_open and action == made.actions[row]:
                gain += correction
            advantages[row, action], gains[row, action] = advantage, gain
            total_gain, widest = total_gain + abs(gain), max(widest, abs(advantage))
        stakes[row] = total_gain + _DOUBT * widest
