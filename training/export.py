"""Turn a torch policy into an `.onnx` opponent, and one of our own exports back into an actor."""

import contextlib
import copy
import functools
import io
import json
import logging
import warnings
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from euchre_env import __version__
from euchre_env._util.arrays import Array
from euchre_env._util.errors import AgentError
from euchre_env._util.files import write_atomically
from euchre_env._util.seeds import spread_seeds
from euchre_env.agents.club import RulesAgent
from euchre_env.agents.model import MODEL_FORMAT, Model
from euchre_env.arena.playout import play_out
from euchre_env.core.games import Games
from euchre_env.encoding import ENCODINGS, Encoding
from euchre_env.game import Rules

from .actor import ILLEGAL, Actor


def export_policy(
    module: nn.Module,
    path: str | PathLike[str],
    *,
    forward: Callable[[nn.Module, Tensor], Tensor] | None = None,
    metadata: Mapping[str, str] | None = None,
) -> Path:
    """Save any torch module as an opponent, after checking the file against the module.

    `module(observation)` must give a logit or value for each integer action. For a module with
    another signature, pass `forward(module, observation)`.
    """
    encoding = ENCODINGS[1]
    policy = _Masked(copy.deepcopy(module).cpu().float(), forward, encoding.actions).eval()
    provenance = {"source": type(module).__name__, **(metadata or {})}
    write_atomically(Path(path), _sealed(_traced(policy, encoding), policy, encoding, provenance))
    return Path(path)


class _Masked(nn.Module):
    def __init__(
        self, module: nn.Module, call: Callable[[nn.Module, Tensor], Tensor] | None, actions: int
    ) -> None:
        super().__init__()
        self.module, self._call, self._actions = module, call, actions

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        logits = self._call(self.module, observation) if self._call else self.module(observation)
        if not isinstance(logits, Tensor) or logits.shape[1:] != (self._actions,):
            gave = list(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise AgentError(
                f"the module must give a tensor [batch, {self._actions}], not {gave}; "
                "pass forward=lambda module, observation: ... to pick out the logits"
            )
        return torch.where(action_mask != 0, logits, ILLEGAL)


def _real_positions(encoding: Encoding) -> tuple[Array, ...]:
    games, seen = Games.new(Rules.preset("maker-takes"), spread_seeds(16, 0)), []
    seating = np.zeros((len(games), 4), int)
    play_out(games, [RulesAgent()], seating, lambda *at: seen.append(encoding.observations(*at)))
    return tuple(map(np.concatenate, zip(*seen, strict=True)))


def _traced(policy: nn.Module, encoding: Encoding, optimize: bool = True) -> onnx.ModelProto:
    example = tuple(map(torch.from_numpy, _real_positions(encoding)))
    with torch.no_grad():
        policy(*example)  # so that a wrong module fails with its own error, not the exporter's
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        program = torch.onnx.export(
            policy,
            example,
            input_names=["observation", "action_mask"],
            output_names=["logits"],
            dynamic_shapes=({0: "batch"}, {0: "batch"}),
            optimize=optimize,
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, which name the author's files
    model: onnx.ModelProto = program.model_proto
    return model


def _sealed(
    model: onnx.ModelProto, policy: nn.Module, encoding: Encoding, provenance: Mapping[str, str]
) -> bytes:
    versions = {"model_format": str(MODEL_FORMAT), "observation_version": str(encoding.version)}
    onnx.helper.set_model_props(model, {**provenance, **versions, "euchre_env": __version__})
    content: bytes = model.SerializeToString()
    observations, masks = _real_positions(encoding)
    with torch.no_grad():
        expected = policy(torch.from_numpy(observations), torch.from_numpy(masks)).numpy()
    got = Model(content, "the export").logits(observations, masks)
    if not np.allclose(got[masks != 0], expected[masks != 0], rtol=1e-3, atol=1e-3):
        raise AgentError("the export's logits differ from the module's; is its output random?")
    return content


@functools.cache
def _graph_of(shape: str) -> onnx.ModelProto:
    """Tracing takes seconds, so it is done once. Unoptimized, it keeps each weight by its name."""
    with torch.random.fork_rng([]):
        actor = Actor(**json.loads(shape)).eval()
    return _traced(actor, actor.encoding, optimize=False)


def actor_to_onnx(actor: Actor, provenance: Mapping[str, str]) -> bytes:
    actor, shape = copy.deepcopy(actor).cpu().eval(), json.dumps(actor.shape)
    model, weights = copy.deepcopy(_graph_of(shape)), actor.state_dict()
    for stored in model.graph.initializer:
        if stored.name in weights:
            stored.CopyFrom(onnx.numpy_helper.from_array(weights[stored.name].numpy(), stored.name))
    return _sealed(model, actor, actor.encoding, {**provenance, "actor": shape})


def actor_from_onnx(model: Model) -> Actor:
    if "actor" not in model.metadata:
        raise AgentError(f"{model.name} did not come from `euchre train`, which cannot continue it")
    actor = Actor(**json.loads(model.metadata["actor"]))
    stored = {  # some files have underscores for the dots
        tensor.name.replace(".", "_"): torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in onnx.load_model_from_string(model.content).graph.initializer
    }
    actor.load_state_dict({name: stored[name.replace(".", "_")] for name in actor.state_dict()})
    return actor
