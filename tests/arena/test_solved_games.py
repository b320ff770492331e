"""The figures for `tiny` come from a separate program, and OpenSpiel's algorithms confirm them."""

import io
import json
import random
import signal
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, bot, played

from euchre_env import (
    CFR,
    Agent,
    AgentError,
    ConfigError,
    Game,
    Policy,
    RefusalError,
    Strategy,
    Traits,
    evaluate,
    exploit,
    exploitability,
    game_trees,
    load_agent,
)
from euchre_env.game.notation import CODE_OF
from euchre_env.records import review
from euchre_env.toolkit import ENCODINGS, BatchAgent, SplitAgent, count_deals

DEALER_VALUE, UNIFORM = 0.722024, 0.837649
STORED = ROOT / "tests/stored/strategy-1.npz"
WEIGHTS = np.random.default_rng(0).normal(size=(ENCODINGS[3].size, ENCODINGS[3].actions)) / 4


def network(observations, masks):
    return observations @ WEIGHTS


class Disguised(BatchAgent):
    """Plays as another agent, but is not known to treat suits and seats alike."""

    def __init__(self, agent):
        self.choose, self.logits, self.traits = agent.choose, agent.logits, agent.traits


def test_tiny_has_its_known_size_and_uniform_play_its_known_exploitability(euchre):
    assert count_deals("tiny") == 1120
    assert sum(2 * (len(tree.player) - 2) for tree in game_trees("tiny")) == 48_628
    report = json.loads(euchre("exploit", "random", "--rules", "tiny", "--json")[1])
    assert (round(report["points_per_hand"], 6), report["exact"]) == (UNIFORM, True)
    assert f"exactly {UNIFORM} a hand under tiny" in euchre("exploit", "random", "--rules=tiny")[1]


def test_a_solved_game_is_saved_as_an_agent_that_mixes(euchre, refused):
    arguments = "solve", "--rules", "tiny", "--out", "solved", "--exploitability", 1e-5, "--json"
    solution = json.loads(euchre(*arguments)[1])
    assert solution["dealer_value"] == pytest.approx(DEALER_VALUE, abs=2e-6)
    assert 0 < solution["exploitability"] <= 1e-5
    report = json.loads(euchre("exploit", "solved", "--json")[1])
    assert report["points_per_hand"] == pytest.approx(solution["exploitability"], abs=1e-7)
    assert exploitability(Disguised(load_agent("solved"))) < 2e-5  # so with diamonds up too
    assert "already exists" in refused(*arguments)
    assert "strategy for tiny rules" in refused("eval", "solved", "rules", "--rules", "small")
    assert evaluate("solved", "rules", games=20, rules="tiny,target=3").mean > 0.4


@pytest.mark.release
def test_a_strategy_wins_in_matches_what_its_tree_says():
    trees, expected = game_trees("tiny"), 0
    policies = [t.normalised(np.random.default_rng(1).random(len(t.code)) ** 4) for t in trees]
    policies = [
        tree.normalised(p + 9 * (tree.code == 33)) for tree, p in zip(trees, policies, strict=True)
    ]
    for tree, policy in zip(trees, policies, strict=True):
        uniform = tree.reach(tree.normalised(np.ones(len(policy))))
        payoffs = tree.payoffs(uniform, 0) + tree.payoffs(uniform, 1)
        expected += tree.share * payoffs @ tree.reach(policy) / 2
    match = evaluate(Strategy.of(trees, policies), "random", deals=40_000, rules="tiny")
    assert abs(match.mean - expected) < match.ci95 < abs(expected) / 3


def test_a_state_shows_its_view_and_its_actions():
    tree = game_trees("tiny")[0]
    for state in range(2, len(tree.player), 97):
        view = tree.view(state)
        assert sorted(tree.actions(state)) == sorted(view.legal)
        assert (view.upcard, view.seat == view.dealer) == (tree.upcard, tree.player[state] == 0)
    with pytest.raises(ConfigError, match="sequences"):
        tree.reach(np.ones(3))


def test_an_array_that_is_no_policy_is_refused():
    tree = game_trees("tiny")[0]
    uniform = tree.normalised(np.ones(len(tree.code)))
    signed = uniform.copy()
    signed[2:4] += 2, -2  # which still add up to 1
    for wrong in uniform / 2, uniform * 0, uniform * np.nan, signed, tree.reach(uniform):
        for measure in tree.exploitability, tree.reach, lambda policy: tree.values(policy, 0):
            with pytest.raises(ConfigError, match="policy"):
                measure(wrong)
    for wrong in uniform, uniform * 0:
        with pytest.raises(ConfigError, match="not the other player's reach"):
            tree.payoffs(wrong, 0)
    with pytest.raises(ConfigError, match="0 or more"):
        tree.normalised(signed)
    assert tree.exploitability(uniform.astype(np.float32)) > 0.5


@pytest.mark.release
def test_a_network_is_judged_as_it_plays_and_one_suit_stands_for_all():
    greedy, mixing = Policy(network), Policy(network, temperature=1, cutoff=0.1)
    figures = [exploitability(agent) for agent in (greedy, mixing)]
    assert abs(figures[0] - figures[1]) > 0.01
    assert figures == pytest.approx([exploitability(Disguised(one)) for one in (greedy, mixing)])
    assert exploitability(Policy(network, temperature=1e-4)) == pytest.approx(figures[0], abs=1e-3)


@pytest.mark.release
def test_the_greedy_half_of_a_pair_stays_greedy():
    def paired(temperature):
        return SplitAgent(load_agent("random"), Policy(network, temperature=temperature))

    assert exploitability(paired(0)) == pytest.approx(exploitability(paired(1e-4)), abs=1e-3)


@pytest.mark.release
def test_a_pool_keeps_its_member_for_the_whole_hand():
    trees = game_trees("tiny")
    policies = [
        [tree.normalised(np.random.default_rng(seed).random(len(tree.code)) ** 8) for tree in trees]
        for seed in (0, 1)
    ]
    by_hand = by_move = 0
    for tree, one, other in zip(trees, *policies, strict=True):
        by_hand += tree.exploitability(tree.normalised(3 * tree.reach(one) + tree.reach(other))) / 4
        by_move += tree.exploitability(tree.normalised(3 * one + other)) / 4
    pool = {Strategy.of(trees, policies[0]): 3, Strategy.of(trees, policies[1]): 1}
    assert exploitability(pool) == pytest.approx(by_hand) != pytest.approx(by_move, abs=1e-3)


class FirstLegal(Agent):
    def act(self, view):
        return view.legal[0]


class Declared(FirstLegal):
    traits = Traits(remembers=False, repeats=True)


class Boaster(FirstLegal):
    def probabilities(self, view):
        return dict.fromkeys(view.legal, 1 / len(view.legal))


class Dice(Agent):
    def __init__(self):
        self.random = random.Random(0)

    def act(self, view):
        return self.random.choice(view.legal)


class OpenDice(Dice):
    probabilities = Boaster.probabilities


class RareDice(Dice):
    def act(self, view):
        is_rare = view.upcard == "AD" and set(view.hand) == {"JH", "QH", "KD"}
        return super().act(view) if is_rare else view.legal[0]


class DeclaredDice(Dice):
    traits = Declared.traits


class Counter(Agent):
    moves = 0

    def act(self, view):
        self.moves += 1
        return view.legal[-1 if self.moves > 1 else 0]


@pytest.mark.parametrize(
    "agent",
    [
        pytest.param(Dice, marks=pytest.mark.release),
        DeclaredDice,
        pytest.param(Counter, marks=pytest.mark.release),
        Policy(lambda seen, _, state: (seen @ WEIGHTS, state), np.zeros(1)),
        Policy(lambda _, masks: np.random.normal(size=masks.shape)),
    ],
)
def test_no_figure_is_called_exact_for_an_agent_whose_chances_are_unknown(agent):
    with pytest.raises(AgentError, match="has a memory"):
        exploitability(agent)


@pytest.mark.release
def test_an_agent_that_declares_nothing_is_judged_by_what_it_does(tmp_path):
    first_legal = exploitability(Declared)
    assert abs(first_legal - UNIFORM) > 0.01
    assert exploitability(FirstLegal) == exploitability(Boaster) == first_legal
    assert exploitability(bot(tmp_path, "answer(request['legal'][0])")) == first_legal
    assert round(exploitability(OpenDice), 6) == UNIFORM
    with pytest.raises(AgentError, match="mixes without giving"):
        exploitability(RareDice)


@pytest.mark.release
def test_every_seat_and_suit_of_an_uneven_agent_counts():
    class Uneven(Declared):
        rules = load_agent("rules")

        def act(self, view):
            is_careless = view.dealer == "E" and view.upcard[1] == "D"
            return view.legal[0] if is_careless else self.rules.act(view)

    sound, careless = exploitability("rules"), exploitability(Declared)
    assert exploitability(Uneven) == pytest.approx((3 * sound + careless) / 4, abs=0.03)


@pytest.mark.release
def test_an_agent_whose_chances_are_unknown_gets_a_lower_bound(capsys):
    report = exploit(Dice, "tiny", seconds=0, deals=500)
    assert "only a lower bound" in capsys.readouterr().err
    assert not report["exact"]
    assert 0 < report["points_per_hand"] - report["ci95"] < UNIFORM


@pytest.mark.parametrize(
    ("agent", "rules", "hands"),
    [
        (STORED, "tiny", 40),
        pytest.param("random", "tiny", 600, marks=pytest.mark.release),
        pytest.param("pool:rules@3,random", "tiny,pick_up=maker", 600, marks=pytest.mark.release),
        pytest.param(
            "rules", "tiny,lowest_rank=10,stick_the_dealer=false", 600, marks=pytest.mark.release
        ),
    ],
)
def test_sampled_hands_cover_the_exact_figure(agent, rules, hands):
    report = exploit(agent, rules, hands=hands)
    assert (report["exact"], report["hands"]) == (False, hands)
    exact = exploitability(agent, rules)
    assert abs(report["points_per_hand"] - exact) < report["ci95"] < 0.05 + exact / 8


@pytest.mark.release
def test_two_handed_is_sampled_alike_on_any_number_of_threads():
    one, two = (exploit("rules", "two-handed", hands=2, workers=count) for count in (1, 2))
    assert one == two
    assert one["low_estimate"] == one["high_estimate"] > 0  # as nothing is thinned


@pytest.mark.parametrize("rules", ["two-handed", "standard", "small,lowest_rank=9"])
def test_a_game_that_is_too_large_is_not_solved(refused, rules):
    assert "too large" in refused("solve", "--rules", rules)


@pytest.mark.release
def test_ctrl_c_saves_the_strategy_so_far(euchre, monkeypatch):
    iterate = CFR.iterate
    monkeypatch.setattr(CFR, "iterate", lambda *given: (signal.raise_signal(2), iterate(*given)))
    status, printed, _ = euchre("solve", "--exploitability", 1e-9, "--json")
    assert status == 130
    assert exploitability("strategy.npz") == pytest.approx(
        json.loads(printed)["exploitability"], 1e-3
    )


def test_a_strategy_of_format_1_plays_as_it_did():
    assert exploitability(STORED) == pytest.approx(0.000396, abs=1e-6)
    view = Game("tiny", seed=0).view()
    assert sum(load_agent(STORED).probabilities(view).values()) == pytest.approx(1)
    with pytest.raises(RefusalError, match="cannot play standard"):
        load_agent(STORED).act(Game(seed=0).view())


def test_a_strategy_guides_advice_and_is_named_where_a_model_is_needed(euchre, refused):
    position = "--hand", "JH JD AH", "--upcard", "QH", "--dealer", "me", "--actions", "pass"
    advising = "advise", *position, "--rules", "tiny", "--deals", 20, "--json", "--model"
    assert json.loads(euchre(*advising, STORED)[1])["best"] == "call H"
    assert "solved strategy" in refused(*advising, f"{STORED}+rules")


@pytest.mark.release
def test_a_strategy_guides_a_review():
    assert review(played("rules", rules="tiny,target=1"), model=STORED, deals=8)["players"]


def changed(**members):
    with np.load(STORED) as file:
        np.savez(content := io.BytesIO(), **(dict(file) | members))
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (lambda: STORED.read_bytes()[:5000], "truncated"),
        (lambda: changed(strategy_format=2), "upgrade"),
        (lambda: changed(codes=np.zeros((3, 4), np.int8)), "do not fit"),
        (lambda: changed(rules='{"players": 2, "hand_size": 3, "lowest_rank": 11}'), "lacks"),
    ],
)
def test_a_damaged_or_newer_strategy_is_refused(refused, content, complaint):
    Path("bad.npz").write_bytes(content())
    status_line = refused("eval", "bad.npz", "random", "--rules", "small", "--deals", 10)
    assert complaint in status_line


@pytest.mark.release
def test_openspiels_own_algorithms_find_the_same_figures():
    """With one upcard, as OpenSpiel takes minutes over a whole game that is written in Python."""
    import pyspiel

    from euchre_env.openspiel import AgentPolicy, EuchreGame, EuchreState

    class KingUp(EuchreState):
        def chance_outcomes(self):
            return super().chance_outcomes() if self.history() else [(CODE_OF["KD"], 1.0)]

    class OneUpcard(EuchreGame):
        def new_initial_state(self):
            return KingUp(self)

    trees, game = game_trees("tiny"), OneUpcard({"rules": "tiny"})
    policies = [t.normalised(np.random.default_rng(0).random(len(t.code)) ** 4) for t in trees]
    policy, table = AgentPolicy(game, Strategy.of(trees, policies)), {}

    def tabulate(state):
        if not state.is_chance_node() and not state.is_terminal():
            table[state.information_state_string()] = [*policy.action_probabilities(state).items()]
        for action in state.legal_actions():
            tabulate(state.child(action))

    tabulate(game.new_initial_state())
    cached, kings = pyspiel.convert_to_cached_tree(game), trees[2]
    figure = pyspiel.exploitability(cached, table)
    assert figure == pytest.approx(kings.exploitability(policies[2]), abs=1e-6)

    ours, theirs = CFR("tiny"), pyspiel.CFRPlusSolver(cached)
    ours.run(1e-6)
    for _ in range(20):
        theirs.evaluate_and_update_policy()
    _, value = pyspiel.expected_returns(
        cached.new_initial_state(), theirs.average_policy(), -1, True
    )
    assert value == pytest.approx(kings.values(ours.policies()[2], 0)[0], abs=0.005)
