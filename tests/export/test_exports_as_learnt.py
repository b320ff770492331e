"""An export plays as its model did in training, or is refused with the way out."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from helpers import plays_as
from torch import nn

from euchre_env import AgentError, Batch, ConfigError, Game, Policy, euchre_v0, evaluate, load_agent
from euchre_env.toolkit import load_model
from euchre_training import export_policy

HAND, GAME = "euchre_env/EuchreHand-v0", "euchre_env/Euchre-v0"
pytestmark = pytest.mark.slow
release = pytest.mark.release


@pytest.fixture(autouse=True)
def _same_weights():
    torch.manual_seed(0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.onnx"


def first_bids(rules="standard", **options):
    step = Batch(16, rules).reset(seed=0, options=options)
    return step.observation, step.action_mask


def logits_of(path, *position, **options):
    return load_model(path).run(*first_bids(*position, **options))


def assert_gives(path, call, *position):
    seen, masks = first_bids(*position)
    expected = torch.as_tensor(call(seen)).detach().numpy()
    assert logits_of(path, *position)[masks == 1] == pytest.approx(expected[masks == 1], abs=1e-3)


def sees_the_score(path):
    return not np.array_equal(logits_of(path), logits_of(path, score={"NS": 9, "EW": 3}))


def hands(**options):
    from euchre_env.sb3 import EuchreVecEnv

    options = {"episode": "hand", "partner": "random", "opponents": "random", **options}
    return EuchreVecEnv(8, **options)


def learnt(env):
    from sb3_contrib import MaskablePPO

    return MaskablePPO("MlpPolicy", env, n_steps=8, n_epochs=1, seed=0).learn(64)


def reloaded(model, folder, **options):
    model.save(folder / "model.zip")
    return type(model).load(folder / "model.zip", **options)


def predictions(model, normalise=lambda seen: seen):
    def choose(seen, masks):
        actions, _ = model.predict(normalise(seen), action_masks=masks, deterministic=True)
        return np.eye(34)[actions]

    return Policy(choose)


@pytest.mark.release
def test_a_module_of_single_hands_is_shown_only_the_score_and_rules_that_it_has_seen(path):
    net = nn.Linear(428, 34)
    export_policy(net, path, env=gymnasium.make(HAND, rules="target=5"))
    assert_gives(path, lambda seen: net(torch.tensor(seen)), "target=5")
    assert np.array_equal(logits_of(path, "target=5"), logits_of(path, "redeal"))
    assert not sees_the_score(path)
    assert load_model(path).metadata["model_format"] == "1"


@release
@pytest.mark.release
def test_every_target_that_was_drawn_is_still_shown(path):
    net = nn.Linear(428, 34)
    export_policy(net, path, env=Batch(1, "any", episode="hand", encoding=1))
    for rules in "target=5", "redeal", "target=15":
        assert_gives(path, lambda seen: net(torch.tensor(seen)), rules)
    assert not sees_the_score(path)


@release
@pytest.mark.parametrize("kind", ["gymnasium", "vector", "batch", "aec", "parallel"])
@pytest.mark.release
def test_hands_that_were_started_at_a_score_teach_scores(path, kind):
    env = {
        "gymnasium": lambda: gymnasium.make(HAND),
        "vector": lambda: gymnasium.make_vec(HAND, 2),
        "batch": lambda: Batch(2, episode="hand"),
        "aec": lambda: euchre_v0.env(episode="hand"),
        "parallel": lambda: euchre_v0.parallel_env(episode="hand"),
    }[kind]()
    env.reset(seed=0, options={"score": {"NS": 8, "EW": 9}})
    assert sees_the_score(export_policy(nn.Linear(428, 34), path, env=env))


@release
def test_a_saved_model_knows_its_task_helper_rules_and_episode(path):
    model = learnt(hands(task="calling", helper="champion-1", rules="redeal"))
    for loaded in reloaded(model, path.parent), reloaded(model, path.parent, env=hands()):
        file = load_model(export_policy(loaded, path, overwrite=True))
        assert (file.task, file.metadata["helper"]) == ("calling", "champion-1")
        assert file.metadata["rules"] == "redeal"
        assert not sees_the_score(path)
    with pytest.raises(ConfigError, match=r"task='calling', but env has 'full'.*pass task="):
        export_policy(loaded, path, env=hands(), overwrite=True)


@release
@pytest.mark.release
def test_a_model_that_went_on_to_whole_games_is_shown_the_score(path):
    model = learnt(hands())
    model.set_env(hands(episode="game"))
    model.learn(256)
    assert sees_the_score(export_policy(model, path))
    assert sees_the_score(export_policy(reloaded(model, path.parent), path, overwrite=True))


def test_a_saved_model_that_went_on_to_the_other_task_is_refused(path):
    model = learnt(hands(task="calling"))
    model.set_env(hands(task="play"))
    with pytest.raises(ConfigError, match="went on to the other part; pass task="):
        export_policy(reloaded(model.learn(64), path.parent), path)


@release
def test_a_change_that_is_refused_can_be_made_in_forward(path):
    env = wrappers.FlattenObservation(gymnasium.make(HAND, task="play"))
    model = reloaded(learnt(env), path.parent)
    with pytest.raises(AgentError, match=r"changed in a wrapper behind.*forward="):
        export_policy(model, path)

    def forward(policy, seen, mask):
        return policy.action_net(policy.mlp_extractor.forward_actor(torch.cat([mask, seen], 1)))

    export_policy(model, path, forward=forward, env=env.unwrapped)
    masks = torch.tensor(first_bids()[1]).float()
    assert_gives(path, lambda seen: forward(model.policy, torch.tensor(seen), masks))
    assert load_model(path).task == "play"


def test_a_model_that_does_not_say_what_it_learnt_is_refused(path):
    model = learnt(hands(task="calling"))
    model.action_space = gymnasium.spaces.Discrete(34)  # as earlier releases saved it
    for options in {}, {"env": hands()}:
        with pytest.raises(ConfigError, match=r"env=.* or task="):
            export_policy(reloaded(model, path.parent, **options), path)


def test_a_saved_model_does_not_hold_its_helpers_command(passer):
    env = gymnasium.make(HAND, task="calling", helper=passer)
    assert "exec" not in str(vars(env.action_space))
    env.close()


@pytest.mark.parametrize("name", ["MaskablePPO", "A2C", "DQN"])
def test_a_model_without_its_normaliser_is_refused(path, name):
    import stable_baselines3
    from stable_baselines3.common.vec_env import VecNormalize

    env = VecNormalize(hands(on_illegal="forfeit"))
    if name == "MaskablePPO":
        model = learnt(env)
    else:
        options = {"buffer_size": 99, "learning_starts": 8} if name == "DQN" else {}
        model = getattr(stable_baselines3, name)("MlpPolicy", env, seed=0, **options).learn(80)
    cases = [
        (reloaded(model, path.parent), None),
        (reloaded(model, path.parent, env=hands()), None),
        (reloaded(model, path.parent), hands()),
        (reloaded(model, path.parent), VecNormalize(hands())),
    ]
    for thing, given in cases if name == "A2C" else [*cases, (model.policy, None)]:
        with pytest.raises(AgentError, match=r"normalised .* VecNormalize\.load"):
            export_policy(thing, path, env=given)


@release
def test_a_saved_model_plays_whole_games_with_its_saved_normaliser(path):
    from stable_baselines3.common.vec_env import VecNormalize

    model = learnt(env := VecNormalize(hands()))
    env.save(path.parent / "statistics.pkl")
    restored = VecNormalize.load(path.parent / "statistics.pkl", hands())
    export_policy(reloaded(model, path.parent), path, env=restored)
    assert plays_as(path, predictions(model, env.normalize_obs))
    assert (evaluate(path, f"{path}:blind=true", games=10).samples == 0.5).all()
    with pytest.raises(AgentError, match="plain observations"):
        export_policy(reloaded(learnt(hands()), path.parent), path, env=env, overwrite=True)


@release
@pytest.mark.release
def test_a_model_under_gymnasiums_normaliser_is_not_shown_the_score(path):
    env = wrappers.NormalizeObservation(gymnasium.make(HAND, flat=True))
    assert not sees_the_score(export_policy(learnt(env), path))


def flat():
    return gymnasium.make(GAME, flat=True)


def gymnasiums_normaliser():
    (env := wrappers.NormalizeObservation(flat())).obs_rms.update(first_bids()[0])
    env.update_running_mean = False
    return env, env.observation


def the_vectors_normaliser():
    env = wrappers.vector.NormalizeObservation(gymnasium.make_vec(GAME, 16, flat=True))
    env.reset(seed=0)
    env.update_running_mean = False
    return env, env.observations


def tianshous_normaliser():
    from tianshou.env import DummyVectorEnv, VectorEnvNormObs

    (env := VectorEnvNormObs(DummyVectorEnv([flat]))).obs_rms.update(first_bids()[0][:4])
    return env, env.obs_rms.norm


def torchrls_normaliser():
    from torchrl.envs import ObservationNorm, RewardSum, TransformedEnv

    from euchre_env.torchrl import EuchreEnv

    env = TransformedEnv(EuchreEnv(2), ObservationNorm(-1.0, 2.0, in_keys=["observation"]))
    return env.append_transform(RewardSum()), lambda seen: 2 * seen - 1


def a_renaming():
    env = gymnasium.make(GAME)
    parts = env.observation_space
    space = gymnasium.spaces.Dict(obs=parts["observation"], mask=parts["action_mask"])

    def rename(seen):
        return {"obs": seen["observation"], "mask": seen["action_mask"]}

    return wrappers.TransformObservation(env, rename, space), lambda seen: seen


@release
@pytest.mark.parametrize(
    "wrapped",
    [
        gymnasiums_normaliser,
        the_vectors_normaliser,
        tianshous_normaliser,
        torchrls_normaliser,
        a_renaming,
    ],
)
@pytest.mark.release
def test_the_file_does_what_the_wrappers_did(path, wrapped):
    (env, change), net = wrapped(), nn.Sequential(nn.Linear(428, 34), nn.Tanh())
    export_policy(net, path, env=env)
    assert_gives(path, lambda seen: net(torch.tensor(change(seen)).float()))
    assert sees_the_score(path)


def test_any_other_change_to_observations_is_refused_by_name(path):
    from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack
    from torchrl.envs import SignTransform, TransformedEnv

    from euchre_env.torchrl import EuchreEnv

    def centred():
        return wrappers.TransformObservation(flat(), lambda seen: seen - 0.5, None)

    clipped = wrappers.TransformObservation(
        gymnasiums_normaliser()[0], lambda x: x.clip(-9, 9), None
    )
    for name, env in [
        ("TransformObservation", centred()),
        ("TransformObservation", DummyVecEnv([centred])),
        ("TransformObservation", gymnasium.vector.SyncVectorEnv([centred])),
        ("TransformObservation", clipped),
        ("FlattenObservation", wrappers.FlattenObservation(gymnasium.make(GAME))),
        ("FrameStackObservation", wrappers.FrameStackObservation(flat(), 2)),
        ("VecFrameStack", VecFrameStack(hands(), 2)),
        ("SignTransform", TransformedEnv(EuchreEnv(2), SignTransform(["observation"]))),
    ]:
        with pytest.raises(AgentError, match=f"changed in {name}.*forward="):
            export_policy(nn.Linear(428, 34), path, env=env)
    with pytest.raises(ConfigError, match="does not show what it teaches"):
        export_policy(nn.Linear(428, 34), path, env=HAND)


class Ending(nn.Module):
    def __init__(self, end):
        super().__init__()
        self.layer, self.end = nn.Linear(428, 34), end

    def forward(self, observation):
        return self.end(9 * self.layer(observation))


ENDINGS = {
    "softmax": lambda logits: logits.softmax(1),
    "log_softmax": lambda logits: logits.log_softmax(1),
    "distribution": lambda logits: torch.distributions.Categorical(logits=logits),
    "of probabilities": lambda x: (torch.distributions.Categorical(x.softmax(1)), x.sum(1)),
    "value first": lambda logits: (logits[:, :1], logits.softmax(1), None),
}


def assert_same_chances(agent, reference):
    view = Game(seed=0).view()
    assert agent.probabilities(view) == pytest.approx(reference.probabilities(view), abs=1e-3)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_policy_reads_any_ending_as_the_same_chances(ending):
    net = Ending(ENDINGS[ending])
    assert_same_chances(Policy(net), Policy(lambda seen, _: 9 * net.layer(torch.tensor(seen))))


@pytest.mark.parametrize(
    "ending", ["softmax", *(pytest.param(name, marks=release) for name in list(ENDINGS)[1:])]
)
def test_an_export_reads_any_ending_as_the_same_chances(path, ending):
    net = Ending(ENDINGS[ending])
    reference = Policy(lambda seen, _: 9 * net.layer(torch.tensor(seen)))
    assert_same_chances(load_agent(export_policy(net, path)), reference)


@release
def test_dropout_is_off_and_batch_norm_uses_its_statistics(path):
    net = nn.Sequential(nn.Linear(428, 34), nn.Dropout(), nn.BatchNorm1d(34))
    net(torch.rand(9, 428))
    export_policy(net, path)
    assert net.training
    assert_gives(path, lambda seen: net.eval()(torch.tensor(seen)))


@release
def test_a_module_that_mixes_the_rows_of_a_batch_is_refused(path):
    with pytest.raises(AgentError, match="rest of the batch"):
        export_policy(Ending(lambda logits: logits - logits.mean(0)), path)


@release
def test_tianshous_recurrent_network_keeps_its_memory(path):
    from tianshou.utils.net.common import Recurrent

    net = Recurrent(layer_num=2, state_shape=428, action_shape=34, hidden_layer_size=8)
    net.fc2.bias.data.zero_()

    def call(seen, _, state):
        logits, after = net(
            seen, {"hidden": torch.tensor(state[0]), "cell": torch.tensor(state[1])}
        )
        return logits, (after.hidden, after.cell)

    assert plays_as(export_policy(net, path), Policy(call, (np.zeros((2, 8), np.float32),) * 2))
    assert not plays_as(path, Policy(lambda seen, _: net(seen)[0]))
    with pytest.raises(AgentError, match="if it has a memory"):
        evaluate(Policy(net), "rules", deals=2)


class Counting(nn.Module):
    def forward(self, observation, state):
        return observation[:, :34] * state, state + 1


@release
@pytest.mark.parametrize(
    ("options", "after_a_hand"),
    [
        ({"show_endings": True}, 4),
        ({"skip_forced": True}, 3),
        ({"show_endings": True, "episode": "hand"}, 0),
    ],
)
@pytest.mark.release
def test_a_memory_lasts_as_long_as_it_did_in_training(path, options, after_a_hand):
    export_policy(Counting(), path, env=Batch(1, **options), initial_state=torch.zeros(1))
    seen, masks = first_bids()
    seen[0, :5] = 0  # a finished hand has no phase
    _, states = load_model(path).run(seen, masks, np.full((16, 1), 3))
    assert states[:2, 0].tolist() == [after_a_hand, 4]


def test_a_memory_that_learnt_from_forced_moves_is_refused(path):
    with pytest.raises(AgentError, match="show_endings=True"):
        export_policy(Counting(), path, env=Batch(1), initial_state=torch.zeros(1))


@release
@pytest.mark.parametrize("is_softmax", [False, True])
@pytest.mark.release
def test_a_tianshou_policy_knows_its_distribution_and_its_task(path, is_softmax):
    from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
    from tianshou.utils.net.common import Net
    from tianshou.utils.net.discrete import DiscreteActor

    trunk = Net(state_shape=(428,), hidden_sizes=[8])
    actor = DiscreteActor(preprocess_net=trunk, action_shape=34, softmax_output=is_softmax)
    space = gymnasium.make(HAND, task="play").action_space
    policy = DiscreteActorPolicy(actor=actor, action_space=space)
    assert load_model(export_policy(policy, path)).task == "play"
    assert_gives(path, lambda seen: policy.dist_fn(actor(seen)[0]).logits)


@release
@pytest.mark.release
def test_a_tianshou_algorithm_gives_its_values(path):
    from tianshou.algorithm.modelfree.c51 import C51, C51Policy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.utils.net.common import Net

    net = Net(state_shape=(428,), action_shape=34, hidden_sizes=[8], softmax=True, num_atoms=5)
    policy = C51Policy(model=net, action_space=gymnasium.make(HAND).action_space, num_atoms=5)
    export_policy(C51(policy=policy, optim=AdamOptimizerFactory()), path)
    assert_gives(path, lambda seen: (net(seen)[0] * policy.support).sum(2))


@release
@pytest.mark.parametrize("kind", ["sampler", "values"])
@pytest.mark.release
def test_a_torchrl_actor_exports_whole(path, kind):
    from tensordict.nn import TensorDictModule
    from torchrl.modules import MaskedCategorical, ProbabilisticActor, QValueActor

    from euchre_env.torchrl import EuchreEnv

    env, net = EuchreEnv(2, episode="hand"), nn.Linear(428, 34)
    if kind == "values":
        actor = QValueActor(net, spec=env.action_spec, action_mask_key="action_mask")
    else:
        actor = ProbabilisticActor(
            TensorDictModule(net, ["observation"], ["scores"]),
            in_keys={"logits": "scores", "mask": "action_mask"},
            distribution_class=MaskedCategorical,
            return_log_prob=True,
        )
    export_policy(actor, path, env=env)
    assert_gives(path, lambda seen: net(torch.tensor(seen)))
    assert not sees_the_score(path)
