"""A network in an `.onnx` file as an agent."""

from pathlib import Path

import numpy as np

from ..core.bulk import codes_of, observations_of, sample_actions
from ..core.frame import ACTIONS
from ..core.layout import OBSERVATION_SIZE, OBSERVATION_VERSION
from ..core.state import Array, States
from ..errors import AgentError, ConfigError
from .base import Agent

MODEL_FORMAT = 1
MOST_MODEL_BYTES = 2**30
_CHUNK = 1024  # rows per call, so that the activations stay in cache
_TYPES = {
    "tensor(int8)": np.int8,
    "tensor(bool)": np.bool_,
    "tensor(float)": np.float32,
    "tensor(int64)": np.int64,
}


class Network:
    """An ONNX model: `observation` and `action_mask` in, `logits` out. Safe to share by threads."""

    def __init__(self, model: bytes, name: str) -> None:
        import onnxruntime

        self.model, self.name = model, name
        options = onnxruntime.SessionOptions()
        # Callers spread work over cores themselves, and results must not depend on thread count.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise AgentError(
                f"{name} is not a readable ONNX model; it may be truncated or damaged ({_brief(error)})"
            ) from None
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        for key, known in (
            ("observation_version", OBSERVATION_VERSION),
            ("model_format", MODEL_FORMAT),
        ):
            if key not in self.metadata:
                raise AgentError(
                    f'{name} has no "{key}" in its metadata; export it with euchre_training.export_policy'
                )
            if self.metadata[key] != str(known):
                raise AgentError(
                    f"{name} has {key} {self.metadata[key]:.20}, but this release reads {known}; "
                    "upgrade euchre-env"
                )
        self._types = {i.name: _TYPES.get(i.type, np.float32) for i in self._session.get_inputs()}
        self.logits(np.zeros((2, OBSERVATION_SIZE), np.float32), np.ones((2, ACTIONS), np.int8))

    @classmethod
    def read(cls, path: Path) -> "Network":
        try:
            if path.stat().st_size > MOST_MODEL_BYTES:
                raise AgentError(f"{path} is over the limit of 1 GiB for a model")
            return cls(path.read_bytes(), str(path))
        except OSError as error:
            raise AgentError(f"cannot read {path}: {error.strerror}") from None

    def logits(self, observations: Array, masks: Array) -> Array:
        """Logits, with minus infinity for illegal actions."""
        given = {"observation": observations, "action_mask": masks}
        try:
            feed: dict[str, Array] = {
                name: given[name].astype(kind, copy=False) for name, kind in self._types.items()
            }
            (logits,) = self._session.run(["logits"], feed)
        except Exception as error:
            raise AgentError(
                f"{self.name} must take observation [batch, {OBSERVATION_SIZE}] and action_mask "
                f"[batch, {ACTIONS}] and give logits ({_brief(error)})"
            ) from None
        if logits.shape != masks.shape:
            raise AgentError(f"{self.name} gives logits of shape {logits.shape}, not {masks.shape}")
        masked = np.where(masks, logits, -np.inf)
        if not np.isfinite(masked.max(1)).all():
            raise AgentError(
                f"{self.name} gives logits that are not finite; its weights are damaged"
            )
        return masked

    def logits_of(self, games: States, rows: Array) -> Array:
        """The logits of the seats to act, each from its own observation."""
        out = np.empty((len(rows), ACTIONS), np.float32)
        for start in range(0, len(rows), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            out[chunk] = self.logits(*observations_of(games, rows[chunk]))
        return out

    def __reduce__(self) -> tuple[type["Network"], tuple[bytes, str]]:
        return Network, (self.model, self.name)


def _brief(error: Exception) -> str:
    return " ".join(str(error).rsplit(" : ", 1)[-1].split())[:160]


def softmax(logits: Array) -> Array:
    weights: Array = np.exp(logits - logits.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    return weights


class PolicyAgent(Agent):
    """Plays the network's likeliest action, or samples when `temperature` is above zero."""

    def __init__(self, network: Network, seed: int | None = None, temperature: float = 0) -> None:
        super().__init__(seed)
        if not 0 <= temperature <= 100:
            raise ConfigError(f"temperature must be from 0 to 100, not {temperature}")
        self._network, self._temperature = network, temperature

    def _choose(self, views: States) -> Array:
        rows = np.arange(len(views))
        logits = self._network.logits_of(views, rows)
        actions = logits.argmax(1)
        if self._temperature:
            sample_actions(views, rows, softmax(logits / self._temperature), actions)
        return codes_of(views, rows, actions)
