"""Turn a torch policy into an `.onnx` opponent, and one of our own exports back into an actor."""

import contextlib
import copy
import io
import json
import logging
import warnings
from collections.abc import Callable, Mapping
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from euchre_env.agents.policy import MODEL_FORMAT, Network
from euchre_env.agents.simple import RulesAgent
from euchre_env.arena.tables import play_out
from euchre_env.core.bulk import observations_of
from euchre_env.core.frame import ACTIONS
from euchre_env.core.layout import OBSERVATION_SIZE, OBSERVATION_VERSION
from euchre_env.core.state import Array
from euchre_env.errors import AgentError
from euchre_env.files import write_atomically
from euchre_env.rules import Rules
from euchre_env.states import new_games, spread_seeds

from .network import CARD_PHASES, ILLEGAL, PARTS, PLAY, Actor, Part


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
    policy = _Masked(copy.deepcopy(module).cpu().float(), forward).eval()
    example = tuple(map(torch.from_numpy, _real_positions()))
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
            dynamo=True,
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, which name the author's files
    provenance = {"source": type(module).__name__, **(metadata or {})}
    write_atomically(Path(path), _sealed(program.model_proto, policy, provenance))
    return Path(path)


class _Masked(nn.Module):
    def __init__(
        self, module: nn.Module, call: Callable[[nn.Module, Tensor], Tensor] | None = None
    ) -> None:
        super().__init__()
        self.module, self._call = module, call

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        logits = self._call(self.module, observation) if self._call else self.module(observation)
        if not isinstance(logits, Tensor) or logits.shape[1:] != (ACTIONS,):
            gave = list(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise AgentError(
                f"the module must give a tensor [batch, {ACTIONS}], not {gave}; "
                "pass forward=lambda module, observation: ... to pick out the logits"
            )
        return torch.where(action_mask != 0, logits, ILLEGAL)


def _real_positions() -> tuple[Array, Array]:
    games, seen = new_games(Rules.preset("maker-takes"), spread_seeds(16, 0)), []
    seating = np.zeros((len(games), 4), int)
    play_out(games, [RulesAgent()], seating, lambda *at: seen.append(observations_of(*at)))
    observations, masks = map(np.concatenate, zip(*seen, strict=True))
    return observations, masks


def _sealed(model: onnx.ModelProto, policy: _Masked, provenance: Mapping[str, str]) -> bytes:
    versions = {
        "model_format": str(MODEL_FORMAT),
        "observation_version": str(OBSERVATION_VERSION),
        "euchre_env": version("euchre-env"),
    }
    onnx.helper.set_model_props(model, {**provenance, **versions})
    content: bytes = model.SerializeToString()
    observations, masks = _real_positions()
    with torch.no_grad():
        expected = policy(torch.from_numpy(observations), torch.from_numpy(masks)).numpy()
    got = Network(content, "the export").logits(observations, masks)
    if not np.allclose(got[masks != 0], expected[masks != 0], rtol=1e-3, atol=1e-3):
        raise AgentError("the export's logits differ from the module's; is its output random?")
    return content


def _tower_text(part: Part, depth: int) -> str:
    """Run one network on its own rows alone, which more than pays for the gathering."""
    name, stop = part.name, part.first_action + part.actions
    lines = [
        f"{name}_found = NonZero ({'card_phase' if part is PLAY else 'bid_phase'})",
        f"{name}_rows = Transpose ({name}_found)",
        f"{name}_width = Constant <value = int64[1] {{{part.inputs}}}> ()",
        f"{name}_picked = GatherND (observation, {name}_rows)",
        f"{name}_0 = Slice ({name}_picked, zero, {name}_width, one)",
    ]
    for layer in range(depth):
        weights = f"{name}_hidden_{layer}_weight, {name}_hidden_{layer}_bias"
        lines.append(f"{name}_sum_{layer} = Gemm <transB = 1> ({name}_{layer}, {weights})")
        lines.append(f"{name}_{layer + 1} = Relu ({name}_sum_{layer})")
    return (
        "\n".join(lines)
        + f"""
        {name}_out = Gemm <transB = 1> ({name}_{depth}, {name}_out_weight, {name}_out_bias)
        {name}_first = Constant <value = int64[1] {{{part.first_action}}}> ()
        {name}_stop = Constant <value = int64[1] {{{stop}}}> ()
        {name}_blank = Slice (mask, {name}_first, {name}_stop, one)
        {name}_logits = ScatterND ({name}_blank, {name}_rows, {name}_out)
    """
    )


def actor_to_onnx(actor: Actor, provenance: Mapping[str, str]) -> bytes:
    actor = copy.deepcopy(actor).cpu()
    towers = "".join(_tower_text(part, len(actor.shape[f"{part.name}_layers"])) for part in PARTS)
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17], producer_name: "euchre-env">
        policy (float[batch, {OBSERVATION_SIZE}] observation, int8[batch, {ACTIONS}] action_mask)
            => (float[batch, {ACTIONS}] logits)
        <int64[1] zero = {{0}}, int64[1] one = {{1}}, float illegal = {{{ILLEGAL:.1f}}},
         int64[1] first_flag = {{{CARD_PHASES[0]}}}, int64[1] last_flag = {{{CARD_PHASES[1]}}}>
        {{
            mask = Cast <to = 1> (action_mask)
            legal = Cast <to = 9> (action_mask)
            flags = Slice (observation, first_flag, last_flag, one)
            flag = ReduceSum <keepdims = 0> (flags, one)
            card_phase = Cast <to = 9> (flag)
            bid_phase = Not (card_phase)
            {towers}
            unmasked = Concat <axis = 1> (play_logits, calling_logits)
            logits = Where (legal, unmasked, illegal)
        }}
    """)
    for name, weights in actor.state_dict().items():
        model.graph.initializer.append(
            onnx.numpy_helper.from_array(weights.numpy(), name.replace(".", "_"))
        )
    return _sealed(model, _Masked(actor), {**provenance, "actor": json.dumps(actor.shape)})


def actor_from_onnx(network: Network) -> Actor:
    if "actor" not in network.metadata:
        raise AgentError(
            f"{network.name} did not come from `euchre train`, which cannot continue it"
        )
    actor = Actor(**json.loads(network.metadata["actor"]))
    stored = {
        tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in onnx.load_model_from_string(network.model).graph.initializer
    }
    actor.load_state_dict({name: stored[name.replace(".", "_")] for name in actor.state_dict()})
    return actor
