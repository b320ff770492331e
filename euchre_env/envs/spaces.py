"""The observation and action spaces, and an observation in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from .._util.arrays import Array
from .._util.errors import ConfigError
from ..encoding import ENCODINGS, Encoding
from .tasks import Lesson


def observation_space(encoding: Encoding, flat: bool) -> spaces.Space[Any]:
    features = spaces.Box(0, 1, (encoding.size,), np.float32)
    if flat:
        return features
    return spaces.Dict(
        {"observation": features, "action_mask": spaces.Box(0, 1, (encoding.actions,), np.int8)}
    )


def action_space(encoding: Encoding, lesson: Lesson) -> spaces.Space[Any]:
    space: spaces.Space[Any] = spaces.Discrete(encoding.actions)
    vars(space)["lesson"] = lesson
    return space


def state_space(encoding: Encoding) -> spaces.Box:
    return spaces.Box(0, 1, (encoding.state_size,), np.float32)


def describe(observation: Array | Mapping[str, Array]) -> dict[str, dict[str, float]]:
    """One observation's non-zero entries, by block and label."""
    parts = observation if isinstance(observation, Mapping) else {"observation": observation}
    by_shape = {(encoding.size,): encoding for encoding in ENCODINGS.values()}
    if (shape := np.shape(parts["observation"])) not in by_shape:
        raise ConfigError(
            f"one observation has shape {' or '.join(map(str, by_shape))}, not {shape}"
        )
    encoding = by_shape[shape]
    blocks = {b.name: (b.labels, parts["observation"][b.start : b.stop]) for b in encoding.blocks}
    if "action_mask" in parts:
        blocks["action_mask"] = encoding.action_labels, parts["action_mask"]
    return {
        name: {label: round(float(x), 3) for label, x in zip(labels, values, strict=True) if x}
        for name, (labels, values) in blocks.items()
        if values.any()
    }
