"""Networks as other libraries make them, exported or seated without a change."""

import gymnasium
import numpy as np
import pytest
import torch
from helpers import plays_as
from torch import nn

from euchre_env import AgentError, ConfigError, Policy, evaluate
from euchre_env.toolkit import ENCODINGS, load_model
from euchre_training import export_policy

pytestmark = pytest.mark.slow
release = pytest.mark.release


@pytest.fixture(autouse=True)
def _same_weights():
    torch.manual_seed(0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.onnx"


def by_hand(call, initial_state=None, **options):
    """The reference: `call` has tensors, and we convert them here."""

    @torch.no_grad()
    def on_arrays(*arrays):
        answer = call(*map(torch.tensor, arrays))
        return answer.numpy() if initial_state is None else [part.numpy() for part in answer]

    return Policy(on_arrays, initial_state, **options)


def choosing(choose):
    """The agent that takes the actions which a library's own function gives."""
    return Policy(lambda observations, masks: np.eye(34)[choose(observations, masks)])


def hands(count=8, **options):
    from euchre_env.sb3 import EuchreVecEnv

    return EuchreVecEnv(count, episode="hand", opponents="random", partner="random", **options)


@release
@pytest.mark.parametrize("is_normalised", [False, True])
def test_maskable_ppo_exports_straight_after_learning(path, is_normalised):
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import VecNormalize

    env = VecNormalize(hands()) if is_normalised else hands()
    model = MaskablePPO("MlpPolicy", env, n_steps=8, n_epochs=1, seed=0).learn(64)

    def predict(observations, masks):
        seen = env.normalize_obs(observations) if is_normalised else observations
        return model.predict(seen, action_masks=masks, deterministic=True)[0]

    export_policy(model if is_normalised else model.policy, path)
    assert plays_as(path, choosing(predict))
    assert all(weight.requires_grad for weight in model.learn(64).policy.parameters())


@release
@pytest.mark.release
def test_a_multi_input_policy_reads_the_dict_observation(path):
    from sb3_contrib import MaskablePPO

    env = gymnasium.make("euchre_env/EuchreHand-v0")
    model = MaskablePPO("MultiInputPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(64)

    def predict(observations, masks):
        seen = {"observation": observations, "action_mask": masks}
        return model.predict(seen, action_masks=masks, deterministic=True)[0]

    assert plays_as(export_policy(model.policy, path), choosing(predict))


@release
@pytest.mark.parametrize("name", ["PPO", "A2C", "DQN", "QRDQN"])
@pytest.mark.release
def test_the_unmasked_algorithms_take_their_best_legal_action(path, name):
    import sb3_contrib
    import stable_baselines3

    kind = getattr(sb3_contrib if name == "QRDQN" else stable_baselines3, name)
    policy = kind("MlpPolicy", hands(), **{"buffer_size": 8} if "DQN" in name else {}).policy
    values = {
        "DQN": lambda seen: policy.q_net(seen),
        "QRDQN": lambda seen: policy.quantile_net(seen).mean(1),
    }.get(name, lambda seen: policy.get_distribution(seen).distribution.logits)
    assert plays_as(export_policy(policy, path), by_hand(lambda seen, _: values(seen)))


@release
@pytest.mark.release
def test_recurrent_ppo_keeps_its_memory(path):
    from sb3_contrib import RecurrentPPO

    env = hands(show_endings=True)
    model = RecurrentPPO("MlpLstmPolicy", env, policy_kwargs={"lstm_hidden_size": 8})

    def call(seen, _, state):
        before = tuple(part[None].contiguous() for part in state.unbind(1))
        choice, after = model.policy.get_distribution(seen, before, torch.zeros(len(seen)))
        return choice.distribution.logits, torch.stack([part[0] for part in after], 1)

    assert plays_as(export_policy(model, path), by_hand(call, np.zeros((2, 8), np.float32)))


@release
@pytest.mark.release
def test_a_tianshou_network_exports_as_it_is(path):
    from tianshou.utils.net.common import Net

    net = Net(state_shape=(428,), action_shape=34, hidden_sizes=[8])
    reference = by_hand(lambda seen, _: net(seen)[0])
    assert plays_as(export_policy(net, path), reference)
    assert plays_as(Policy(net), reference)


@release
@pytest.mark.release
def test_a_torchrl_module_exports_as_it_is(path):
    from tensordict.nn import TensorDictModule
    from torchrl.modules import MLP

    net = MLP(428, 34, num_cells=[8])
    module = TensorDictModule(net, in_keys=["observation"], out_keys=["logits"])
    assert plays_as(export_policy(module, path), by_hand(lambda seen, _: net(seen)))


class ReadsBoth(nn.Module):
    """Its logits depend on the mask, so a mask that is lost shows."""

    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(428 + 34, 34)

    def logits(self, observation, mask):
        return self.layer(torch.cat([observation, 9 * mask], 1))


class ReadsDict(ReadsBoth):
    def forward(self, seen):
        return self.logits(seen["observation"], seen["action_mask"])


class TakesMask(ReadsBoth):
    def forward(self, observation, legal):
        return self.logits(observation, legal).masked_fill(~legal, -torch.inf)


class MayTakeMask(ReadsBoth):
    def forward(self, observation, mask=None):
        mask = torch.ones(len(observation), 34) if mask is None else mask
        return self.logits(observation, mask), observation.sum(1)


READERS = [ReadsDict, TakesMask, MayTakeMask]


@pytest.mark.parametrize("kind", READERS)
def test_a_module_that_reads_the_mask_is_a_policy(kind):
    module = kind()
    assert plays_as(Policy(module), by_hand(module.logits))


@release
@pytest.mark.parametrize("kind", READERS)
@pytest.mark.release
def test_a_module_that_reads_the_mask_exports(path, kind):
    module = kind()
    assert plays_as(export_policy(module, path), by_hand(module.logits))


class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell, self.out = nn.GRUCell(428, 8), nn.Linear(8, 34, bias=False)

    def forward(self, observation, state):
        state = self.cell(observation, state)
        return self.out(state), state


@pytest.mark.release
def test_a_gru_cell_whose_state_is_required_keeps_its_memory(path):
    module, blank = Cell(), np.zeros(8, np.float32)
    reference = by_hand(lambda seen, _, state: module(seen, state), blank)
    assert plays_as(export_policy(module, path), reference)
    assert plays_as(Policy(module, blank), reference)
    assert not plays_as(path, by_hand(lambda seen, _: module(seen, None)[0]), deals=40)


@release
@pytest.mark.release
def test_a_scripted_cell_that_torch_cannot_export_is_refused_and_still_plays(path):
    module, blank = Cell(), np.zeros(8, np.float32)
    scripted = torch.jit.script(module)
    with pytest.raises(AgentError, match="as it was before scripting"):
        export_policy(scripted, path)
    assert plays_as(Policy(scripted, blank), Policy(module, blank))


@release
@pytest.mark.parametrize(
    "wrap",
    [torch.jit.script, torch.compile, lambda net: torch.jit.trace(net, torch.zeros(1, 428))],
    ids=["scripted", "compiled", "traced"],
)
@pytest.mark.release
def test_a_compiled_module_exports(path, wrap):
    net = nn.Sequential(nn.Linear(428, 8), nn.ReLU(), nn.Linear(8, 34))
    assert plays_as(export_policy(wrap(net), path), by_hand(lambda seen, _: net(seen)))


def test_a_policy_plays_a_module_in_training_and_leaves_it_so():
    layer = nn.Linear(428, 34)
    module, reference = nn.Sequential(layer, nn.Dropout()), by_hand(lambda seen, _: layer(seen))
    assert plays_as(Policy(module), reference)
    assert module[1].training
    assert plays_as(Policy(lambda seen, _: layer(torch.tensor(seen))), reference)


def second_encoding():
    return nn.Linear(ENCODINGS[2].size, ENCODINGS[2].actions)


def test_a_policy_that_is_given_the_wrong_encoding_is_told_the_right_one():
    module = second_encoding()
    for fn in module, lambda seen, _: module(torch.tensor(seen)):
        with pytest.raises(AgentError, match=r"reads encoding 2 .* encoding=2"):
            evaluate(Policy(fn), "rules", deals=2)
    assert plays_as(Policy(module, encoding=2), by_hand(lambda seen, _: module(seen), encoding=2))


@release
def test_an_export_finds_the_encoding(path):
    assert load_model(export_policy(second_encoding(), path)).encoding.version == 2


def test_what_cannot_be_exported_is_refused_by_name(path):
    with pytest.raises(AgentError, match="428 for encoding 1"):
        export_policy(nn.Linear(5, 34), path)
    with pytest.raises(ConfigError, match="should be a torch module"):
        export_policy("champion", path)
    with pytest.raises(AgentError, match="Linear cannot be called"):
        evaluate(Policy(nn.Linear(5, 34)), "rules", deals=2)
    assert not path.exists()
