import copy
import hashlib
import pickle

import numpy as np
import pettingzoo
import pytest
from helpers import BASIC_PRESETS, ROOT, position
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

from euchre_env import IllegalActionError, euchre_v0, euchre_v1

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def play_out(env, choose=lambda legal: legal[-1]):
    totals = dict.fromkeys(env.agents, 0)
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        totals[agent] += reward
        over = terminated or truncated
        env.step(None if over else choose(np.flatnonzero(observation["action_mask"])))
    return list(totals.values())


@pytest.mark.parametrize("rules", BASIC_PRESETS)
@pytest.mark.parametrize("options", [{}, {"episode": "hand", "skip_forced": True}, {"flat": True}])
def test_pettingzoos_own_tests_pass(rules, options):
    api_test(euchre_v0.env(rules, **options), num_cycles=300)
    seed_test(lambda: euchre_v0.env(rules, **options))
    parallel_api_test(euchre_v0.parallel_env(rules, **options), num_cycles=300)
    parallel_seed_test(lambda: euchre_v0.parallel_env(rules, on_illegal="forfeit", **options))


def test_it_is_in_the_registry():
    api_test(pettingzoo.make("aec", "euchre_env/Euchre-v0"))
    parallel_api_test(pettingzoo.make("parallel", "euchre_env/EuchreHand-v0"))


@pytest.mark.parametrize("options", [{}, {"reward": "points"}, {"episode": "hand"}])
def test_all_four_seats_are_paid_even_one_that_sits_out(options):
    env = euchre_v0.env(**options)
    for seed in range(20):
        env.reset(seed=seed)
        totals, score = play_out(env), env.game.score
        lead = score["NS"] - score["EW"] if options else np.sign(score["NS"] - score["EW"])
        assert lead
        assert totals == [lead, -lead, lead, -lead]


def test_endless_pass_outs_end_in_truncation():
    env = euchre_v0.env("redeal")
    env.reset(seed=0)
    for _ in range(8 * 50):
        env.step(env.action_from_text("pass"))
    assert all(env.truncations.values())
    assert not any(env.terminations.values())


def test_an_illegal_action_raises_or_forfeits():
    deal = {"hands": position().dealt, "upcard": "9H", "dealer": "W"}
    strict, lenient = euchre_v0.env(), euchre_v0.env(episode="hand", on_illegal="forfeit")
    strict.reset(options=deal)
    with pytest.raises(IllegalActionError, match="time to bid"):
        strict.step(0)
    assert (strict.agent_selection, strict.game.actions) == ("player_0", [])
    lenient.reset(options=deal)
    lenient.step(0)
    assert play_out(lenient) == [-4, 4, -4, 4]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_game(clone):
    env = euchre_v0.env(reward="points")
    env.reset(seed=1)
    env.step(env.action_from_text("pass"))
    other = clone(env)
    assert play_out(other) == play_out(env)
    assert other.game.score == env.game.score


def test_rendering(capsys):
    frames = {}
    for mode in "ansi", "rgb_array", "human":
        env = euchre_v0.env(render_mode=mode)
        env.reset(seed=0)
        before = env.render()
        for _ in range(6):
            env.step(np.flatnonzero(env.last()[0]["action_mask"])[-1])
        frames[mode] = before, env.render()
    assert "trick 1" in frames["ansi"][1]
    assert frames["ansi"][1] in capsys.readouterr().out
    assert frames["rgb_array"][0].shape == (540, 720, 3)
    assert not np.array_equal(*frames["rgb_array"])


def playthrough(version, presets):
    for rules in presets:
        env = version.env(f"{rules},target=5", reward="points")
        env.reset(seed=7)
        for step, agent in enumerate(env.agent_iter()):
            observation, reward, terminated, _, _ = env.last()
            everything = np.concatenate([*observation.values(), env.state()])
            digest = hashlib.sha256(everything.tobytes()).hexdigest()[:8]
            legal = np.flatnonzero(observation["action_mask"])
            action = None if terminated else legal[0 if step % 3 else step % len(legal)]
            text = "" if terminated else env.action_to_text(action)
            yield f"{rules} {agent} {digest} {reward:+.0f} {action} {text}".strip()
            env.step(action)


VERSIONS = {
    "v0": (euchre_v0, BASIC_PRESETS),
    "v1": (euchre_v1, ["british,lowest_rank=7", "anything-goes"]),
}


@pytest.mark.parametrize("name", VERSIONS)
def test_each_version_behaves_as_it_was_released(name):
    """If this fails, trained models and seeds no longer mean the same: that needs a new version."""
    stored = ROOT / f"tests/stored/playthrough-{name}.txt"
    assert list(playthrough(*VERSIONS[name])) == stored.read_text().splitlines()
