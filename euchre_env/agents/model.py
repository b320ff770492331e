"""A network in an `.onnx` file, and the names and paths that stand for one."""

import functools
from importlib.resources import files
from pathlib import Path

import numpy as np

from .._util.arrays import Array
from .._util.checkpoints import POLICY, is_checkpoint, read_checkpoint
from .._util.errors import AgentError
from ..core.games import Games
from ..encoding import ENCODINGS

MODEL_FORMAT = 1
MOST_MODEL_BYTES = 2**30
_CHUNK = 1024  # rows per call, so that the activations stay in cache
_TYPES = {
    "tensor(int8)": np.int8,
    "tensor(bool)": np.bool_,
    "tensor(float)": np.float32,
    "tensor(int64)": np.int64,
}


class Model:
    """An ONNX model: `observation` and `action_mask` in, `logits` out. Safe to share by threads."""

    def __init__(self, content: bytes, name: str) -> None:
        import onnxruntime

        self.content, self.name = content, name
        options = onnxruntime.SessionOptions()
        # Callers spread work over cores themselves, and results must not depend on thread count.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise AgentError(
                f"{name} is not a readable ONNX model; it may be truncated or damaged ({_brief(error)})"
            ) from None
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        for key, known in (
            ("observation_version", list(ENCODINGS)),
            ("model_format", [MODEL_FORMAT]),
        ):
            if key not in self.metadata:
                raise AgentError(
                    f'{name} has no "{key}" in its metadata; export it with euchre_training.export_policy'
                )
            if self.metadata[key] not in map(str, known):
                raise AgentError(
                    f"{name} has {key} {self.metadata[key]:.20}, but this release reads "
                    f"{' and '.join(map(str, known))}; upgrade euchre-env"
                )
        encoding = self.encoding = ENCODINGS[int(self.metadata["observation_version"])]
        self._types = {i.name: _TYPES.get(i.type, np.float32) for i in self._session.get_inputs()}
        self.logits(
            np.zeros((2, encoding.size), np.float32), np.ones((2, encoding.actions), np.int8)
        )

    @classmethod
    def read(cls, path: Path) -> "Model":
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
                f"{self.name} must take observation [batch, {self.encoding.size}] and action_mask "
                f"[batch, {self.encoding.actions}] and give logits ({_brief(error)})"
            ) from None
        if logits.shape != masks.shape:
            raise AgentError(f"{self.name} gives logits of shape {logits.shape}, not {masks.shape}")
        masked = np.where(masks, logits, -np.inf)
        if not np.isfinite(masked.max(1)).all():
            raise AgentError(
                f"{self.name} gives logits that are not finite; its weights are damaged"
            )
        return masked

    def logits_of(self, games: Games, rows: Array) -> Array:
        """The logits of the seats to act, each from its own observation."""
        out = np.empty((len(rows), self.encoding.actions), np.float32)
        for start in range(0, len(rows), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            out[chunk] = self.logits(*self.encoding.observations(games, rows[chunk]))
        return out

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes, str]]:
        return Model, (self.content, self.name)


def _brief(error: Exception) -> str:
    return " ".join(str(error).rsplit(" : ", 1)[-1].split())[:160]


@functools.cache
def champion() -> Model:
    return Model.read(Path(str(files("euchre_models") / "champion.onnx")))


def load_model(name: str | Path) -> Model:
    """`champion`, an `.onnx` file, a checkpoint, or a run folder's latest policy."""
    if name == "champion":
        return champion()
    path = Path(name).expanduser()
    if not path.is_dir():
        return Model.read(path)
    if is_checkpoint(path):
        return Model(read_checkpoint(path)[1][POLICY], str(path))
    if not (path / POLICY).exists():
        raise AgentError(f"{path} is neither a checkpoint nor a run folder: it has no {POLICY}")
    return Model.read(path / POLICY)
