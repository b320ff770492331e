import copy
import hashlib
import pickle
from operator import attrgetter, methodcaller

import numpy as np
import pettingzoo
import pytest
from helpers import BASIC_PRESETS, ROOT, needs_pettingzoos_registry, position
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
from pettingzoo.test.example_envs import generated_agents_env_v0
from pettingzoo.utils.env_logger import EnvLogger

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
    # In PettingZoo's earlier versions, this checker does not look for a mask in `info`.
    on_illegal = "forfeit" if "flat" in options else "raise"
    parallel_api_test(
        euchre_v0.parallel_env(rules, on_illegal=on_illegal, **options), num_cycles=300
    )
    parallel_seed_test(lambda: euchre_v0.parallel_env(rules, on_illegal="forfeit", **options))


@needs_pettingzoos_registry
def test_it_is_in_the_registry():
    api_test(pettingzoo.make("aec", "euchre_env/Euchre-v0"))
    parallel_api_test(pettingzoo.make("parallel", "euchre_env/EuchreHand-v0"))


def refusal(env, call):
    with pytest.raises((AssertionError, AttributeError)) as raised:
        call(env)
    return isinstance(raised.value, AssertionError), str(raised.value)


@pytest.mark.parametrize(
    "call",
    [
        *map(methodcaller, ["agent_iter", "state", "render", "last"]),
        *map(attrgetter, ["agents", "agent_selection", "rewards", "terminations", "infos"]),
        methodcaller("step", 0),
        methodcaller("observe", "player_0"),
        lambda env: (env.reset(), list(env.agent_iter(2))),  # with no step between two agents
    ],
)
def test_a_call_out_of_order_is_refused_as_pettingzoo_refuses_it(call):
    assert refusal(euchre_v0.env(), call) == refusal(generated_agents_env_v0.env(), call)


@pytest.mark.parametrize("make", [euchre_v0.env, euchre_v0.parallel_env])
def test_no_deal_is_shown_before_the_first_reset(make):
    for call in attrgetter("game"), methodcaller("view"), methodcaller("action_from_text", "pass"):
        assert "reset" in refusal(make(), call)[1]


def test_a_step_after_the_last_draws_pettingzoos_warning():
    (env := euchre_v0.env(episode="hand")).reset(seed=0)
    play_out(env)
    EnvLogger.flush()
    env.step(None)
    assert "step() called after all agents" in EnvLogger.mqueue[0]


def test_agent_iter_stops_at_its_limit_and_can_be_walked_again():
    (env := euchre_v0.env()).reset(seed=0)
    turns = env.agent_iter(2)
    for _ in range(2):
        assert len([env.step(env.action_from_text("pass")) for _ in turns]) == 2


@pytest.mark.release
def test_tianshou_gets_the_mask_and_a_flat_vector():
    from tianshou.env import PettingZooEnv

    (flat := euchre_v0.env(flat=True)).reset(seed=0)
    features, *_, info = flat.last()
    seen, _ = PettingZooEnv(euchre_v0.env()).reset(seed=0)
    assert np.array_equal(seen["obs"], features)
    assert np.array_equal(seen["mask"], info["action_mask"])
    for on_illegal, reason in ("raise", "not possible now"), ("tolerate", "action_mask"):
        env = PettingZooEnv(euchre_v0.env(flat=True, on_illegal=on_illegal))
        with pytest.raises(IllegalActionError, match=reason):
            for _ in range(200):
                env.step(env.reset()[0]["mask"].index(True))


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
    assert "Trick 1" in frames["ansi"][1]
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
    assert list(playthrough(*VERSIONS[name])) == stored.read_text("utf-8").splitlines()
