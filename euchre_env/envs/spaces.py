"""The observation and action spaces, and an observation in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from ..core.frame import ACTIONS
from ..core.layout import ACTION_LABELS, BLOCKS, OBSERVATION_SIZE, STATE_SIZE
from ..core.state import Array
from ..errors import ConfigError


def observation_space(flat: bool) -> spaces.Space[Any]:
    features = spaces.Box(0, 1, (OBSERVATION_SIZE,), np.float32)
    if flat:
        return features
    return spaces.Dict(
        {"observation": features, "action_mask": spaces.Box(0, 1, (ACTIONS,), np.int8)}
    )


def action_space() -> spaces.Space[Any]:
    return spaces.Discrete(ACTIONS)


def state_space() -> spaces.Box:
    return spaces.Box(0, 1, (STATE_SIZE,), np.float32)


def describe(observation: Array | Mapping[str, Array]) -> dict[str, dict[str, float]]:
    """One observation's non-zero entries, by block and label."""
    parts = observation if isinstance(observation, Mapping) else {"observation": observation}
    if (shape := np.shape(parts["observation"])) != (OBSERVATION_SIZE,):
        raise ConfigError(f"one observation has shape ({OBSERVATION_SIZE},), not {shape}")
    blocks = {b.name: (b.labels, parts["observation"][b.start : b.stop]) for b in BLOCKS}
    if "action_mask" in parts:
        blocks["action_mask"] = ACTION_LABELS, parts["action_mask"]
    return {
        name: {label: round(float(x), 3) for label, x in zip(labels, values, strict=True) if x}
        for name, (labels, values) in blocks.items()
        if values.any()
    }
