"""A learner that ignores the mask is noticed."""

import gymnasium
import numpy as np
import pettingzoo
import pytest
from helpers import needs_pettingzoos_registry
from pettingzoo.test import parallel_seed_test
from stable_baselines3.common.env_checker import check_env

from euchre_env import Batch, IllegalActionError, euchre_v0

GAME, HAND = "euchre_env/Euchre-v0", "euchre_env/EuchreHand-v1"


def single(name=GAME, **options):
    (env := gymnasium.make(name, **options)).reset(seed=0)

    def step(action):
        *_, terminated, _, info = env.step(action)
        if terminated:
            env.reset()
        return info["forfeit"]

    return step


def vector(**options):
    (envs := gymnasium.make_vec(GAME, 8, **options)).reset(seed=0)
    return lambda action: envs.step(np.full(8, action))[-1]["forfeit"].any()


def turn_by_turn(**options):
    (env := pettingzoo.make("aec", GAME, **options)).reset(seed=0)

    def step(action):
        env.step(action)
        is_forfeit = env.last()[-1]["forfeit"]
        env.reset()
        return is_forfeit

    return step


def all_at_once(**options):
    (env := pettingzoo.make("parallel", GAME, **options)).reset(seed=0)

    def step(action):
        infos = env.step(dict.fromkeys(env.agents, action))[-1]
        env.reset()
        return infos["player_1"]["forfeit"]

    return step


def batch(on_illegal="tolerate"):
    (games := Batch(8, on_illegal=on_illegal)).reset(seed=0)
    return lambda action: games.step(np.full(8, action)) and games.forfeited.any()


in_pettingzoo = [
    pytest.param(make, marks=needs_pettingzoos_registry) for make in (turn_by_turn, all_at_once)
]
each_kind = pytest.mark.parametrize("make", [single, vector, *in_pettingzoo, batch])
DEFEND_ALONE = 33  # never legal under standard rules


@each_kind
@pytest.mark.parametrize("action", [999, 34, -1])
def test_an_action_outside_the_space_raises(make, action):
    with pytest.raises(IllegalActionError, match="from 0 to 33"):
        make(on_illegal="forfeit")(action)


@each_kind
def test_a_forfeit_shows_and_a_learner_that_does_little_else_is_stopped(make):
    step = make()
    assert step(DEFEND_ALONE)
    with pytest.raises(IllegalActionError, match=r"most episodes.*action_mask"):
        for _ in range(120):
            step(DEFEND_ALONE)


@each_kind
def test_forfeits_that_were_asked_for_go_on(make):
    step = make(on_illegal="forfeit")
    assert sum(step(DEFEND_ALONE) for _ in range(240)) >= 120


def test_a_learner_that_slips_now_and_then_is_not_stopped():
    envs, random, forfeits = gymnasium.make_vec(HAND, 256), np.random.default_rng(0), 0
    observations, info = envs.reset(seed=0)
    assert not info["forfeit"].any()
    for _ in range(100):
        slips = random.random(256) < 0.03
        actions = np.where(slips, 62, observations["action_mask"].argmax(1))
        observations, *_, info = envs.step(actions)
        assert not (info["forfeit"] & ~slips).any()
        forfeits += info["forfeit"].sum()
    assert forfeits > 100 + 256


def test_an_episode_that_is_played_out_is_no_forfeit():
    (env := euchre_v0.env(episode="hand", on_illegal="tolerate")).reset(seed=0)
    for _ in env.agent_iter():
        observation, _, terminated, _, info = env.last()
        assert not info["forfeit"]
        env.step(None if terminated else observation["action_mask"].argmax())


@pytest.mark.filterwarnings("ignore::UserWarning")
@needs_pettingzoos_registry
def test_checkers_that_ignore_the_mask_still_pass():
    check_env(gymnasium.make(HAND, flat=True))
    parallel_seed_test(lambda: pettingzoo.make("parallel", GAME))
