"""What other libraries promise of an environment, against their own implementations."""

import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor

from euchre_env import Batch, euchre_v0, euchre_v1
from euchre_env.sb3 import EuchreVecEnv

GAME = "euchre_env/Euchre-v0"


def first_sight(env):
    shown = env.reset()
    return repr(env.view() if shown is None else pickle.dumps(shown[0]))


@pytest.mark.parametrize(
    "make",
    [
        euchre_v0.env,
        euchre_v1.parallel_env,
        partial(gymnasium.make, GAME),
        partial(gymnasium.make_vec, GAME, 2),
        partial(Batch, 2),
    ],
)
def test_copies_deal_differently_unless_they_were_seeded(make):
    env = make()
    assert len({first_sight(pickle.loads(pickle.dumps(env))) for _ in range(8)}) == 8
    env.reset(seed=1)
    assert first_sight(pickle.loads(pickle.dumps(env))) == first_sight(env)


def test_our_vec_env_equals_stable_baselines_own():
    options = {"flat": True, "rules": "target=8", "reward": "points", "render_mode": "rgb_array"}
    envs = EuchreVecEnv(4, **options), make_vec_env(GAME, 4, env_kwargs=options)
    envs[1]._seeds = list(envs[0].seed(5))
    for env in envs:
        env.set_options([{"score": {"NS": points, "EW": 0}} for points in (1, 3, 5, 7)])
        env.env_method("set_opponents", "random", indices=[1])
    assert np.array_equal(*(env.reset() for env in envs))
    assert [info["our_score"] for info in envs[0].reset_infos] == [1, 3, 5, 7]
    episodes = 0
    for step in range(80):
        for env in envs if step == 3 else ():
            env.env_method("reset", indices=[0])
        masks = [np.array(env.env_method("action_masks")) for env in envs]
        assert np.array_equal(*masks)
        steps = [env.step(masks[0].argmax(1)) for env in envs]
        for info in (*steps[0][3], *steps[1][3]):
            assert info.get("episode", {"t": 1}).pop("t") > 0
        np.testing.assert_equal(*steps)
        np.testing.assert_equal(*(env.reset_infos for env in envs))
        episodes += steps[0][2].sum()
    assert episodes > 4
    envs[0].set_attr("note", 7, indices=2)
    assert (envs[0].get_attr("note", 2), envs[0].has_attr("note")) == ([7], False)
    assert envs[0].env_is_wrapped(Monitor) == envs[1].env_is_wrapped(Monitor)


@pytest.mark.release
def test_stable_baselines_logs_our_episodes_as_it_does_cartpoles(capsys):
    envs = {PPO: make_vec_env("CartPole-v1", 4), MaskablePPO: EuchreVecEnv(4, episode="hand")}
    for algorithm, env in envs.items():
        algorithm("MlpPolicy", env, n_steps=32, n_epochs=1, verbose=1, seed=0).learn(128)
        assert {"ep_rew_mean", "ep_len_mean"} < set(capsys.readouterr().out.split())


@pytest.mark.parametrize("make", [gymnasium.make, partial(gymnasium.make_vec, num_envs=2)])
def test_setting_np_random_decides_the_deals(make):
    def dealt(seed):
        env = make(GAME)
        env.reset(seed=0)
        env.np_random = np.random.default_rng(seed)
        return first_sight(env)

    assert dealt(1) == dealt(1) != dealt(2)


def test_step_limits_partial_resets_and_calls_equal_gymnasiums_own():
    envs = [gymnasium.make_vec(GAME, 3, mode, max_episode_steps=4) for mode in (None, "sync")]
    shown = [env.reset(seed=[0, 1, 2]) for env in envs]
    for step in range(1, 7):
        actions = shown[0][0]["action_mask"].argmax(1)
        shown = [env.step(actions) for env in envs]
        assert data_equivalence(*shown)
        assert shown[0][3].tolist() == [step == 4] * 3
    mask = np.array([False, True, False])
    assert data_equivalence(*(env.reset(options={"reset_mask": mask}) for env in envs))
    assert envs[0].call("view") == envs[1].call("view")
    assert np.array_equal(envs[0].state(), envs[1].call("state"))
    assert envs[0].state() in envs[0].state_space


def test_a_vector_environment_draws_for_a_human(capsys):
    gymnasium.make_vec(GAME, 1, render_mode="human").reset(seed=0)
    vector = capsys.readouterr().out
    gymnasium.make(GAME, render_mode="human").reset(seed=0)
    assert vector == capsys.readouterr().out != ""
