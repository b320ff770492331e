"""A method gets the values, the views and the branches of the decisions that it has just played."""

import numpy as np
import pytest
import torch
from helpers import ROOT, played, position
from learners import learner_for

from euchre_env import AgentError, Batch, ConfigError, Policy, advise, load_agent
from euchre_env.records import review
from euchre_env.toolkit import CALLER, SIGNS, load_model
from euchre_training.run.folder import load_config

pytestmark = pytest.mark.slow
PASSER = f"py:{ROOT / 'tests/helpers.py'}:Passer"
REMEMBERER = f"py:{ROOT / 'tests/recurrent.py'}:make"


def learner_of(*overrides):
    config = load_config("expert-iteration", ["hands_per_update=24", "layers=8", *overrides])
    return learner_for(config)


def hands_and_network(*overrides):
    learner = learner_of(*overrides)
    return learner.play.deal(np.random.default_rng(0)), learner.method.policy()


def played_on(game, actions, players):
    """The finished hand, if these players go on one view at a time after these first actions."""
    game, actions = game.at(0, 0), list(actions)
    while not game.finished_hands:
        view = game.view()
        answer = players(view).act(view)  # even where it is overruled, so that memories advance
        game.apply(actions.pop(0) if actions else answer)
    return game.finished_hands[0]


def net_points(hand):
    return hand.points["NS"] - hand.points["EW"]


@pytest.mark.parametrize(
    "settings",
    [
        ["opponents=[self,rules,stranger-03]", "partners=[self,rules]", "rules=[standard,any]"],
        ["reward=points", "learn=calling", "helper=rules", "opponents=[self,stranger-03]"],
        ["rules=[small,two-handed]", "opponents=[self,rules]"],
        [f"opponents={REMEMBERER}", "encoding=1"],
    ],
    ids=["pools and mixed rules", "a helper", "two players", "a memory"],
)
def test_an_actions_value_is_what_the_same_players_would_have_made_of_it(settings):
    hands, network = hands_and_network(*settings)
    decisions = hands.play(lambda seen, _: network(seen), greedy=True, keep_memories=True)
    values = hands.action_values(decisions)
    assert torch.equal(values.isfinite(), decisions.masks)
    assert torch.equal(values.gather(1, decisions.actions[:, None])[:, 0], decisions.returns)

    own, differences = Policy(network, encoding=hands.encoding.version), 0
    for row, action in decisions.masks.nonzero()[:: int(decisions.masks.sum()) // 25].tolist():
        (game,), hand = decisions.branch([row]), decisions.hands[row]
        seated = [
            own if n == CALLER else load_agent(hands.others[n].name) for n in hands.seating[hand]
        ]

        def player_of(view, seated=seated):
            agent = seated["NESW".index(view.seat)]
            is_helped = hands.help and agent is own and view.phase in ("discard", "play")
            return hands.help.agent if is_helped else agent

        ending = played_on(game, [*game.actions, game.view().action_to_text(action)], player_of)
        reward = hands.payoffs[hand, net_points(ending)] * SIGNS["NESW".index(game.to_act)]
        assert values[row, action].item() == pytest.approx(reward, abs=1e-5)
        differences += int(values[row, action] != decisions.returns[row])
    assert differences


def test_a_pool_that_helps_keeps_its_member_in_the_roll_outs():
    hands, network = hands_and_network(
        "reward=points", "learn=calling", f"helper=pool:rules,{PASSER}", "hands_per_update=64"
    )
    asked = [set(), set()]
    for agent, deals in zip(hands.help.agent.agents, asked, strict=True):

        def choose(seats, choose=agent.choose, deals=deals):
            held = seats.records.dealt[seats.records.rows, seats.seats]
            deals.update(zip(held.tolist(), seats.seats.tolist(), strict=True))
            return choose(seats)

        agent.choose = choose
    hands.action_values(hands.play(lambda seen, _: network(seen), keep_memories=True))
    assert all(asked)
    assert not asked[0] & asked[1]


def test_only_what_is_wanted_is_rolled_out():
    hands, network = hands_and_network()
    decisions = hands.play(lambda seen, _: network(seen))
    every, is_even = hands.action_values(decisions), np.arange(len(decisions)) % 2 == 0
    some = hands.action_values(decisions, is_even)
    assert torch.equal(some[is_even].nan_to_num(9), every[is_even].nan_to_num(9))
    assert (some[~is_even].isfinite().sum(1) == 1).all()
    assert (hands.action_values(decisions, decisions.masks & False).isfinite().sum(1) == 1).all()
    with pytest.raises(ConfigError, match="True or False"):
        hands.action_values(decisions, np.arange(3))


def test_action_values_say_what_they_need():
    hands, network = hands_and_network(f"partners={REMEMBERER}", "encoding=1")
    decisions = hands.play(lambda seen, _: network(seen))
    with pytest.raises(ConfigError, match="keep_memories=True"):
        hands.action_values(decisions)
    with pytest.raises(ConfigError, match="play gave"):
        hands_and_network()[0].action_values(decisions)


@pytest.mark.parametrize("rules", ["standard", "small"])
def test_views_and_branches_speak_the_runs_encoding_and_change_nothing(rules):
    hands, network = hands_and_network(f"rules={rules}")
    decisions = hands.play(lambda seen, _: network(seen))
    before = decisions.games.data.copy()
    seen = [view.observation()["observation"] for view in decisions.views()]
    assert np.array_equal(seen, decisions.observations)
    assert decisions.views([]) == decisions.branch(np.zeros(len(decisions), bool)) == []

    batch = Batch.from_games(branches := decisions.branch(torch.arange(5)))
    assert np.array_equal(batch.current().observation, decisions.observations[:5])
    batch.step(batch.actions_from(hands.learner))
    branches[0].apply(hands.learner.act(branches[0].view()))
    assert np.array_equal(decisions.games.data, before)


def test_the_apprentice_prefers_the_best_mean_to_the_action_that_usually_wins():
    method = learner_of("temperature=0", "step_size=2").method
    before = torch.tensor([[0.5, 0.5]]).log()
    samples = torch.tensor([[0.0, 1], [0, 1], [0, 1], [0, -4]])  # the second's mean is -0.25
    logits = (before + 2 * samples.mean(0)).requires_grad_()
    log_policy = logits.log_softmax(1)
    (log_policy.exp() * (log_policy - method.expert(before, samples, 0))).sum().backward()
    assert logits.grad.abs().max() < 1e-5


def test_a_policy_advises_and_reviews_as_its_file_does():
    file = ROOT / "tests/stored/run-1"
    policy, view = Policy(load_model(file).run, temperature=3), position("call H").view()
    assert advise(view, model=policy, deals=20) == advise(view, model=file, deals=20)
    assert advise(view, model=policy, deals=20) != advise(view, deals=20)
    game = played("rules", rules="target=1")
    assert (
        review(game, model=policy, deals=4)["deals"] == review(game, model=file, deals=4)["deals"]
    )
    assert policy.temperature == 3


def test_a_module_advises_in_the_middle_of_its_training():
    network, view = learner_of().method.policy().train(), position().view()
    assert advise(view, model=Policy(network, encoding=2), deals=20)["best"] in view.legal
    assert network.training
    with pytest.raises(AgentError, match=r"Policy\(network\)"):
        advise(view, model=network)
    with pytest.raises(AgentError, match="has a memory"):
        advise(view, model=load_agent(REMEMBERER))
