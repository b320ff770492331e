"""Modules that users bring, to the trainer and to the exporter."""

import numpy as np
import onnx
import pytest
import torch
from helpers import ROOT, TINY, last_state, same_tensors
from torch import nn

from euchre_env import AgentError, ConfigError, Game, Policy, StorageError, evaluate, load_agent
from euchre_env._util.checkpoints import checkpoints_of
from euchre_env.play.model import load_model
from euchre_training import export_policy, train

SMALL = f"py:{ROOT / 'tests/nets.py'}:Small"


@pytest.mark.release
def test_an_own_network_trains_resumes_exactly_and_plays(tmp_path):
    settings = [*TINY, "updates=3", "checkpoint_seconds=0"]
    policy = train("quick", tmp_path, overrides=settings, network=SMALL)
    whole, (first, *_, last) = last_state(tmp_path), checkpoints_of(tmp_path)
    assert evaluate(policy, first, deals=50).samples.any()
    last.rename(tmp_path / "set aside")
    train("quick", tmp_path, resume=True)
    assert same_tensors(last_state(tmp_path), whole)
    with pytest.raises(AgentError, match="set network to that"):  # a file never chooses code to run
        train("quick", tmp_path / "next", overrides=[*settings, f"init={policy}"])


def test_a_network_of_the_wrong_shape_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(ConfigError, match=r"must give logits \[batch, 34\]"):
        train("quick", tmp_path / "run", network=lambda inputs, _: nn.Linear(inputs, 3))
    assert not (tmp_path / "run").exists()


def test_any_module_exports_to_an_opponent(tmp_path):
    module = nn.Sequential(nn.Linear(428, 8), nn.LayerNorm(8), nn.Linear(8, 35))
    with pytest.raises(AgentError, match=r"\[batch, 34\]"):
        export_policy(module, tmp_path / "mine.onnx")
    export_policy(module, tmp_path / "mine.onnx", forward=lambda net, seen: net(seen)[:, :34])
    with pytest.raises(StorageError, match="overwrite=True"):
        export_policy(module, tmp_path / "mine.onnx")
    seen = Game(seed=0).view().observation()
    logits = load_model(tmp_path / "mine.onnx").run(*(array[None] for array in seen.values()))
    expected, legal = module(torch.tensor(seen["observation"])).detach(), seen["action_mask"] == 1
    assert logits[0, legal] == pytest.approx(expected[:34][legal].numpy(), abs=1e-4)
    assert onnx.load(tmp_path / "mine.onnx").opset_import[0].version == 20


@pytest.mark.release
def test_a_model_with_its_weights_in_another_file_plays(tmp_path):
    model = onnx.load(ROOT / "models/champion-1.onnx")
    onnx.save(
        model, tmp_path / "split.onnx", save_as_external_data=True, location="split.onnx.data"
    )
    assert not evaluate(tmp_path / "split.onnx", "champion-1", deals=50).samples.any()
    (tmp_path / "split.onnx.data").unlink()
    with pytest.raises(AgentError, match=r"\.data file"):
        load_agent(tmp_path / "split.onnx")


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell, self.out = nn.LSTM(428, 8), nn.Linear(8, 34, bias=False)

    def forward(self, observation, state=None):
        features, state = self.cell(observation[None], state)
        return self.out(features[0]), state


@pytest.mark.release
def test_a_module_with_an_optional_state_is_exported_with_its_memory(tmp_path):
    torch.manual_seed(0)
    module = Remembering()

    @torch.no_grad()
    def call(observations, _, states):
        given = tuple(torch.tensor(part)[None] for part in states)
        logits, after = module(torch.tensor(observations), given)
        return logits.numpy(), tuple(part[0].numpy() for part in after)

    blank = (np.zeros(8, np.float32),) * 2
    forgetful = Policy(lambda seen, _: module(torch.tensor(seen))[0].detach().numpy())
    path = export_policy(module, tmp_path / "memory.onnx")
    assert not evaluate(path, Policy(call, blank), deals=40).samples.any()
    assert evaluate(path, forgetful, deals=40).samples.any()
    with pytest.raises(AgentError, match="has a memory"):
        load_agent(f"{path}:deals=8")
    with pytest.raises(AgentError, match="hidden state"):
        export_policy(module, path, overwrite=True, forward=lambda net, seen: net(seen)[0])


class Tied(nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.read, self.out = nn.Linear(inputs, 8), nn.Linear(8, actions)
        self.again = nn.Sequential(layer := nn.Linear(8, 8), nn.ReLU(), layer, nn.Linear(8, 8))
        self.again[-1].weight = layer.weight

    def forward(self, observation):
        return self.out(self.again(self.read(observation)))


def normalised(inputs, actions):
    old_style, new_style = nn.utils.spectral_norm, nn.utils.parametrizations.spectral_norm
    return nn.Sequential(
        old_style(nn.Linear(inputs, 8)), nn.ReLU(), new_style(nn.Linear(8, actions))
    )


@pytest.mark.release
@pytest.mark.parametrize("network", [Tied, normalised])
def test_shared_and_normalised_layers_train_and_resume_exactly(tmp_path, network):
    settings = [*TINY, "updates=2", "checkpoint_seconds=0"]
    train("quick", tmp_path, overrides=settings, network=network)
    whole, (first, last) = last_state(tmp_path), checkpoints_of(tmp_path)
    assert load_model(first).content != load_model(last).content
    last.rename(tmp_path / "set aside")
    train("quick", tmp_path, resume=True)
    assert same_tensors(last_state(tmp_path), whole)


def test_a_network_that_cannot_be_exported_is_met_before_anything_is_written(tmp_path):
    class Noisy(nn.Linear):
        def forward(self, observation):
            logits = super().forward(observation)
            return logits + torch.rand_like(logits)

    with pytest.raises(AgentError, match="is its output random"):
        train("quick", tmp_path / "run", overrides=[*TINY, "updates=99"], network=Noisy)
    assert not (tmp_path / "run").exists()
