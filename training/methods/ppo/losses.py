"""PPO's losses, with a critic that values every legal action.

The actor's loss is, summed over a decision's legal actions, with `ratio = new chance / old chance`:

    - min(ratio * gain, clip(ratio) * gain)             the policy's
    + bonus * chance * log(chance)                      less its entropy
    + anchor * (temperature * log(chance) - advantage)²

Few actions are legal, so one kernel gives its gradient in a fraction of the time that autograd takes.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from euchre_env._util.arrays import Array
from euchre_env.toolkit import kernel

from ...play.chances import write_log_policy
from ..base import Loss
from .targets import Choices, Rollout, Targets

_TERMS = "policy_loss", "entropy", "anchor_loss", "kl"  # the last is from the policy that played
_POLICY, _ENTROPY, _ANCHOR, _KL = range(len(_TERMS))
_HIGHEST_LOG_RATIO = 10.0


class Shaping(NamedTuple):
    clip: float
    bonus: float
    anchor: float
    temperature: float


class Sample(NamedTuple):
    """The rows that one shard gives to one gradient step."""

    rollout: Rollout
    targets: Targets
    rows: Array


def actor_loss(logits: Tensor, samples: Sequence[Sample], shaping: Shaping, count: float) -> Loss:
    """These samples' share of a mean over `count` decisions. The tensor has the loss's gradient."""
    now, terms = logits.detach().contiguous().cpu().numpy(), np.zeros(len(_TERMS))
    slopes, log_policy, start = np.zeros_like(now), np.empty(now.shape[1], np.float32), 0
    for rollout, targets, rows in samples:
        own = slice(start, start + len(rows))
        _write_slopes(
            now[own], rollout.choices, targets, rows, shaping, count, log_policy, slopes[own], terms
        )
        start = own.stop
    stand_in = logits.flatten() @ torch.from_numpy(slopes.ravel()).to(logits.device)
    return stand_in, dict(zip(_TERMS, terms.tolist(), strict=True))


def critic_loss(values: Tensor, samples: Sequence[Sample], count: float) -> Loss:
    """The squared error for the action taken, as a share of a mean over `count` decisions."""
    by_sample = [
        (rollout.choices.actions[rows], targets.returns[rows], targets.weights[rows] / count)
        for rollout, targets, rows in samples
    ]
    actions, returns, weights = (
        torch.from_numpy(np.concatenate(column)).to(values.device)
        for column in zip(*by_sample, strict=True)
    )
    errors = values.gather(1, actions[:, None])[:, 0] - returns
    loss = errors.square() @ weights
    return loss, {"value_loss": loss.item()}


@kernel
def _write_slopes(
    logits: Array,
    made: Choices,
    targets: Targets,
    rows: Array,
    shaping: Shaping,
    count: float,
    log_policy: Array,
    slopes: Array,
    terms: Array,
) -> None:
    """The loss's derivative by each logit."""
    for index, row in enumerate(rows):
        legal, weight, total_slope = made.legal[row], targets.weights[row] / count, 0.0
        write_log_policy(logits[index], legal, log_policy)
        for action in range(len(legal)):
            if not legal[action]:
                continue
            new, old = log_policy[action], made.log_policy[row, action]
            chance, gain = math.exp(new), targets.gains[row, action]
            ratio = math.exp(min(new - old, _HIGHEST_LOG_RATIO))
            clipped = min(max(ratio, 1 - shaping.clip), 1 + shaping.clip)
            # The policy gradient fades with an action's chance, so a rare bid would never come back.
            # The anchor ties every log-probability loosely to its advantage, however small it is.
            misfit = shaping.temperature * new - targets.advantages[row, action]
            terms[_POLICY] -= weight * min(ratio * gain, clipped * gain)
            terms[_ENTROPY] -= weight * chance * new
            terms[_ANCHOR] += weight * misfit**2
            terms[_KL] += weight * math.exp(old) * (old - new)

            slope = shaping.bonus * chance * (new + 1)
            slope += 2 * shaping.anchor * shaping.temperature * misfit
            if ratio * gain <= clipped * gain and new - old < _HIGHEST_LOG_RATIO:
                slope -= ratio * gain
            slopes[index, action] = weight * slope
            total_slope += weight * slope
        for action in range(len(legal)):  # from slopes by log-probability, through the softmax
            if legal[action]:
                slopes[index, action] -= math.exp(log_policy[action]) * total_slope
