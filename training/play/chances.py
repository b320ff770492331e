"""The softmax over legal actions. They are few, so a kernel that skips the rest beats torch's."""

import math

import numpy as np

from euchre_env._util.arrays import Array
from euchre_env.toolkit import kernel

from ..export.as_policy import ILLEGAL

_LOWEST_LEGAL = ILLEGAL / 2


def policy_of(logits: Array, masks: Array) -> tuple[Array, Array]:
    """The log-probabilities, and the chances with which to draw."""
    log_policy, chances = np.empty(masks.shape, np.float32), np.zeros(masks.shape, np.float32)
    _write_policies(np.ascontiguousarray(logits), masks, log_policy, chances)
    return log_policy, chances


@kernel
def write_log_policy(logits: Array, legal: Array, out: Array) -> None:
    highest, total = _LOWEST_LEGAL, 0.0
    for action in range(len(legal)):
        out[action] = ILLEGAL
        if legal[action]:
            out[action] = _LOWEST_LEGAL if logits[action] < _LOWEST_LEGAL else logits[action]
            highest = max(highest, out[action])
    for action in range(len(legal)):
        if legal[action]:
            total += math.exp(out[action] - highest)
    log_total = math.log(total)
    for action in range(len(legal)):
        if legal[action]:
            out[action] = out[action] - highest - log_total


@kernel
def _write_policies(logits: Array, masks: Array, log_policy: Array, chances: Array) -> None:
    for row in range(len(logits)):
        write_log_policy(logits[row], masks[row], log_policy[row])
        for action in range(masks.shape[1]):
            if masks[row, action]:
                chance = math.exp(log_policy[row, action])
                # If the network has diverged, any legal action is played; the loss then stops the run.
                chances[row, action] = 1 if math.isnan(chance) else chance
