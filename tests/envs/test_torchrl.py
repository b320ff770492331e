"""TorchRL's contract for an environment. Where it can be, it is read off CartPole."""

import copy
import pickle

import numpy as np
import pytest
import torch
from tensordict import TensorDict
from torchrl.collectors import Collector
from torchrl.envs import (
    ActionMask,
    GymEnv,
    RewardSum,
    SerialEnv,
    StepCounter,
    TransformedEnv,
    check_env_specs,
    step_mdp,
)

from euchre_env import Batch, ConfigError, IllegalActionError, euchre_v1
from euchre_env._util.seeds import seeds_for_games
from euchre_env.torchrl import EuchreEnv

pytestmark = pytest.mark.slow


def hands(count=4, seed=0, **options):
    (env := EuchreEnv(count, episode="hand", **options)).set_seed(seed)
    return env


def cartpoles(count=4):
    (env := SerialEnv(count, lambda: GymEnv("CartPole-v1"))).set_seed(0)
    return env


beside_cartpole = pytest.mark.parametrize("make", [cartpoles, hands])


def first_legal(position):
    return position.set("action", position["action_mask"].int().argmax(-1))


def are_legal(steps):
    return steps["action_mask"].gather(-1, steps["action"][..., None]).all()


@pytest.mark.parametrize("options", [{}, {"rules": "anything-goes", "copy": False, "threads": 2}])
def test_it_accepts_the_specs_and_sees_what_the_batch_does(options):
    check_env_specs(env := hands(8, **options))
    env.set_seed(3)
    steps, batch = env.rollout(60, break_when_any_done=False), Batch(8, episode="hand", **options)
    step = batch.reset(seed=3)
    for ours in steps.unbind(1):
        assert np.array_equal(ours["observation"], step.observation)
        assert np.array_equal(ours["state"], batch.state())
        assert np.array_equal(ours["agents", "is_to_act"].nonzero()[:, 1], step.to_act)
        step = batch.step(ours["action"].numpy())
        assert torch.equal(ours["next", "agents", "reward"][..., 0], torch.tensor(step.rewards))
    assert steps["next", "done"].sum() >= 16


@pytest.mark.parametrize("options", [{}, {"skip_forced": True}, {"on_illegal": "forfeit"}])
def test_an_episodes_last_observation_is_its_ending_as_the_last_mover_sees_it(options):
    def policy(position):
        env.rand_action(position)
        if "on_illegal" in options:
            position["action"][0] = 0
        return position

    env = hands(3, rules="any", **options)
    steps = env.rollout(
        60, policy, break_when_any_done=False, break_when_all_done=True, trust_policy=True
    )
    for row, seed in enumerate(seeds_for_games(0, 3)):
        (alone := euchre_v1.env("any", episode="hand", **options)).reset(seed)
        for step in steps[row]:
            mover = alone.agent_selection
            alone.step(step["action"].item())
            if step["next", "done"]:
                break
        ending = step["next"]
        assert alone.terminations[mover]
        assert np.array_equal(ending["observation"], alone.observe(mover)["observation"])
        assert np.array_equal(ending["state"], alone.state())
        assert (ending["to_act"], ending["action_mask"].sum()) == (step["to_act"], 1)
        assert env.rules[row] == alone.game.rules


def test_a_game_that_has_ended_must_be_reset():
    last = (env := hands()).rollout(60)[:, -1]
    with pytest.raises(IllegalActionError, match="has ended; reset it"):
        env.rand_step(step_mdp(last))
    assert not env.rand_step(env.maybe_reset(step_mdp(last)))["next", "done"].all()


def test_seeding_a_collector_leaves_its_episodes_whole_and_decides_the_next():
    def collected(seed):
        collector = Collector(hands(seed=9), first_legal, frames_per_batch=160, trust_policy=True)
        collector.set_seed(seed)
        return collector.next()

    unseeded, seeded, fresh = collected(None), collected(0), hands(seed=0).reset()
    for row in range(4):
        end = unseeded["next", "done"][row].int().argmax() + 1
        assert torch.equal(seeded["state"][row, :end], unseeded["state"][row, :end])
        assert torch.equal(seeded["state"][row, end], fresh["state"][row])


def test_a_partial_reset_takes_its_seed_and_options_and_leaves_the_other_games():
    env = hands(seed=1, skip_forced=True)
    last = step_mdp(env.rollout(60)[:, -1])
    chosen, options = last["done"][:, 0].clone(), {"score": {"NS": 3, "EW": 9}}
    env.set_seed(2)
    after = env.reset(last.clone().set("_reset", last["done"]), options=options)["state"]
    assert 0 < chosen.sum() < 4
    assert torch.equal(after[chosen], hands(seed=2).reset(options=options)["state"][chosen])
    assert torch.equal(after[~chosen], last["state"][~chosen])


@pytest.mark.parametrize("make", [lambda: GymEnv("CartPole-v1"), hands])
def test_reset_takes_a_seed_and_no_unknown_keyword(make):
    env = make()
    first, again, other = (env.reset(seed=seed)["observation"] for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    with pytest.raises(TypeError, match="sead"):
        env.reset(sead=1)


@beside_cartpole
def test_a_partial_step_leaves_the_other_games_as_they_are(make):
    def step(env, position, chosen):
        position = position.clone().set("action", actions).set("_step", torch.tensor(chosen))
        return step_mdp(env.step(position)).exclude("_step")

    env, twin = make(2), make(2)
    start = env.reset()
    actions = twin.rand_action(twin.reset())["action"]
    both, one = step(twin, start, [True, True]), step(env, start, [True, False])
    assert torch.equal(one["observation"][0], both["observation"][0])
    assert torch.equal(one["observation"][1], start["observation"][1])
    assert torch.equal(step(env, one, [False, True])["observation"], both["observation"])


def test_a_game_that_waits_needs_no_legal_action_and_is_not_paid():
    env = hands(2, on_illegal="forfeit")
    position = env.reset().update({"action": [0, 0], "_step": [True, False]})
    after = env.step(position)["next"]
    assert after["done"].tolist() == [[True], [False]]
    assert after["agents", "reward"].abs().sum((1, 2)).tolist() == [16, 0]


@pytest.mark.parametrize(
    "make",
    [
        hands,
        lambda: TransformedEnv(hands(), ActionMask()),
        lambda: TransformedEnv(hands(), StepCounter(7)),
        lambda: hands().to("cpu"),
        lambda: copy.deepcopy(hands()),
        lambda: pickle.loads(pickle.dumps(hands())),
    ],
)
def test_random_actions_are_legal_however_they_are_drawn(make):
    assert are_legal(make().rollout(30, break_when_any_done=False))
    assert are_legal(Collector(make(), frames_per_batch=120).next())


def test_the_spec_draws_any_shape_and_obeys_a_narrower_mask():
    position = (env := hands()).reset()
    drawn = TensorDict(action=env.action_spec.rand((5,)), batch_size=[5, 4])
    assert are_legal(drawn.update(position.expand(5, 4)))
    env.action_spec.update_mask(torch.arange(34) == 24)
    assert env.rand_action()["action"].tolist() == [24] * 4


def test_reward_sum_adds_up_each_seats_episode():
    env = TransformedEnv(hands(skip_forced=True), RewardSum())
    check_env_specs(env)
    after = Collector(env, frames_per_batch=200).next()["next"]
    assert after["done"].sum() >= 8
    assert torch.equal(after["agents", "episode_reward"], after["agents", "reward"])


def test_an_option_that_it_cannot_honour_is_refused():
    with pytest.raises(ConfigError, match="show_endings"):
        hands(show_endings=True)
