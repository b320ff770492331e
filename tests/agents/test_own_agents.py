"""Agents that users bring: classes, functions on arrays, and those with a memory."""

import json

import gymnasium
import numpy as np
import pytest
from helpers import any_rules, seeds, somewhere
from hypothesis import given, settings

from euchre_env import Agent, AgentError, Batch, Game, Policy, evaluate, load_agent
from euchre_env.play.model import shipped


class First(Agent):
    def act(self, view):
        return view.legal[0]


def test_defining_act_is_enough():
    assert not evaluate(First(), First, deals=20).samples.any()
    assert First().probabilities(Game(seed=0).view())["pass"] == 1
    with pytest.raises(TypeError, match="must define act"):
        type("Idle", (Agent,), {})()


@settings(max_examples=150)
@given(any_rules, seeds)
def test_the_mask_and_the_legal_actions_have_one_order(rules, seed):
    view = (game := somewhere(rules, seed)).view()
    assert game.legal_actions() == view.legal == view.to_dict()["legal"]
    for encoding in None, 2:
        allowed = np.flatnonzero(view.observation(encoding)["action_mask"])
        texts = [view.action_to_text(action, encoding) for action in allowed]
        assert texts == (view.in_encoding(encoding) if encoding else view).legal
        assert [view.action_from_text(text, encoding) for text in texts] == list(allowed)


def test_an_integer_answer_is_refused_with_the_way_out():
    class Integers(Agent):
        def act(self, view):
            return view.observation()["action_mask"].argmax()

    with pytest.raises(AgentError, match="action_to_text"):
        evaluate(Integers(), "rules", deals=2)


@pytest.mark.parametrize("name", ["champion", "champion-1"])
def test_a_policy_around_a_models_weights_plays_as_the_model_does(name):
    policy = Policy(shipped(name).run, encoding=shipped(name).encoding.version)
    ours, built_in = (evaluate(agent, "rules", deals=300).samples for agent in (policy, name))
    assert ours.any()
    assert np.array_equal(ours, built_in)
    view = somewhere(None, 3).view()
    chances = policy.probabilities(view)
    assert max(chances, key=chances.get) == load_agent(name).act(view)
    assert sum(chances.values()) == pytest.approx(1)


def diarists():
    class Diarist(Agent):
        def __init__(self):
            self.views, self.endings = [], []
            made.append(self)

        def act(self, view):
            self.views.append(view)
            return view.legal[0]

        def end_hand(self, view):
            self.endings.append(view)

    made = []
    return Diarist, made


def test_a_class_gets_an_instance_for_each_table_and_seat_and_sees_each_hand_end():
    (diarist, made), tables = diarists(), []
    evaluate(diarist, "rules", games=3, rules="target=4", on_game=tables.append)
    assert len(made) == 3 * 2 * 2
    assert all(len({view.seat for view in each.views + each.endings}) == 1 for each in made)
    seen = sorted([view.tricks for view in each.endings] for each in made)
    assert seen == sorted([hand.tricks for hand in game.finished_hands] for game in tables * 2)


def test_an_environment_makes_fresh_instances_for_each_episode():
    diarist, made = diarists()
    env = gymnasium.make("euchre_env/EuchreHand-v0", opponents=diarist)
    for seed in range(3):
        observation, over = env.reset(seed=seed)[0], False
        while not over:
            observation, _, over, _, _ = env.step(observation["action_mask"].argmax())
    assert [len(each.endings) for each in made] == [1] * 6


def test_a_policys_state_stays_with_its_table_and_seat():
    """The state is the cards held at the last call, which can only shrink or gain the upcard."""
    calls = []

    def remember(observations, masks, states):
        held = (observations[:, 5:29] > 0).sum(1)
        calls.extend(zip(states[:, 0], states[:, 1], held, strict=True))
        return np.zeros(masks.shape), np.stack([states[:, 0] + 1, held], 1)

    evaluate(Policy(remember, initial_state=np.zeros(2)), "rules", deals=40)
    counts, before, held = np.array(calls).T
    assert (counts == 0).sum() == 40 * 2 * 2
    assert ((held <= before) | (held == 6))[counts > 0].all()
    assert (held == 0).sum() > 120  # the last trick is seen, but by those who sat out


def test_a_batch_keeps_memory_until_an_episode_ends_and_copies_it_with_a_branch():
    diarist, made = diarists()
    batch = Batch(1, episode="hand")
    batch.reset(seed=0)
    batch.step(batch.actions_from(diarist))
    branch = batch.take([0])
    while not branch.step(branch.actions_from(diarist)).terminated[0]:
        pass
    assert (len(made[0].views), made[0].endings) == (1, [])
    assert [len(each.endings) for each in made[1:]] == [1] * 3
    branch.actions_from(diarist)
    assert len(made) == 5


def test_a_py_name_works_in_commands(euchre, refused, tmp_path):
    source = "class Last:\n    def act(self, view):\n        return view.legal[-1]\n"
    (tmp_path / "nets.py").write_text(source + "def make():\n    return Last()\n")
    match = "eval", "py:nets.py:make", "py:nets.py:Last", "--deals", 20, "--json"
    assert json.loads(euchre(*match)[1])["points_per_hand"] == 0
    assert 'did you mean "make"' in refused("eval", "py:nets.py:mak", "rules")
    assert "no file at net.py" in refused("eval", "py:net.py:make", "rules")


@pytest.mark.parametrize(
    ("name", "kind"), [("ppo.zip", "Stable-Baselines3"), ("net.pt", "PyTorch")]
)
def test_another_librarys_file_is_named_with_the_way_to_seat_it(tmp_path, name, kind):
    (tmp_path / name).write_bytes(b"PK")
    with pytest.raises(AgentError, match=f"{kind}.*export_policy"):
        load_agent(tmp_path / name)
