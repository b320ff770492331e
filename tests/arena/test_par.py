import json

import numpy as np
import pytest
from helpers import AMONG_RULES, ROOT, position

from euchre_env import Agent, AgentError, Traits, evaluate, load_agent, par
from euchre_env._util.intervals import estimate, ratio_estimate
from euchre_env.arena.departures import SOUTH
from euchre_env.arena.exploit import steadied
from euchre_env.arena.par import Measurement
from euchre_env.core.cards import ALONE, CALL, DEFEND_ALONE, PASS
from euchre_env.core.state import PLAYING
from euchre_env.game.position import state_of
from euchre_env.play.model import shipped
from euchre_env.search.rollouts import RolloutPolicy, model_policy
from euchre_env.search.twins import Effort, Twins
from euchre_env.toolkit import FAST, BatchAgent, Games, Tables, as_rules

RULES, TRUE_DEAL = load_agent("rules"), Effort(0, 0)
WITH_MEMORY = ROOT / "tests/stored/memory-2.onnx"


class NeverAlone(BatchAgent):
    traits = FAST

    def choose(self, seats):
        codes = RULES.choose(seats)
        return np.where((codes >= ALONE) & (codes < DEFEND_ALONE), codes - ALONE + CALL, codes)


class CarelessDefender(BatchAgent):
    """Plays any card to the second trick when it defends."""

    traits = FAST._replace(repeats=False)

    def choose(self, seats):
        games = seats.records
        slips = (games.phase == PLAYING) & (games.tricks.sum(1) == 1)
        slips &= (games.maker ^ games.to_act) & 1 == 1
        return np.where(slips, games.random_codes(), RULES.choose(seats))


class FirstCardDefender(BatchAgent):
    """What its first legal card costs depends on the trumps that the bid has promised."""

    traits = FAST

    def choose(self, seats):
        games = seats.records
        defends = (games.phase == PLAYING) & ((games.maker ^ games.to_act) & 1 == 1)
        return np.where(defends, games.legal_flags().argmax(1), RULES.choose(seats))


class Sulker(BatchAgent):
    """Passes whenever it may, for a hand after each that its side has lost."""

    traits = FAST._replace(remembers=True)

    def choose(self, seats):
        sulks = np.array([bool(kept) for kept in seats.recall(self)])
        return np.where(sulks & seats.records.legal_flags()[:, PASS], PASS, RULES.choose(seats))

    def see_endings(self, seats):
        seats.keep(self, seats.records.points * np.where(seats.seats & 1, -1, 1) < 0)


def on_the_same_deals(agent, games, rules="standard", others=RULES, seed=0):
    """By brute force: each game's points for the agent, less those of `rules` on each of its deals."""
    dealt = Games.new(as_rules(rules), np.arange(games) + seed)
    totals, hands = np.zeros(games), np.zeros(games, int)

    def after_hands(rows):
        again = dealt.take(rows)
        again.set_score(again.score - np.maximum(again.points[:, None] * [1, -1], 0))
        again.restart_hands()
        instead = Tables(again, [others, RULES], [0, 0, 1, 0])
        instead.memory = at_deal.branched(rows)
        instead.play()
        totals[rows] += dealt.points[rows] - again.points
        hands[rows] += 1
        at_deal.of(others)[rows] = tables.memory.of(others)[rows]
        return dealt.deal_next_hands(rows)

    tables = Tables(dealt, [others, agent], [0, 0, 1, 0])
    at_deal = tables.memory.snapshot()
    tables.play(after_hands=after_hands)
    return totals, hands


def measured(agent, games, effort, rules="standard", others=RULES, seed=0):
    """Each game's plain points against par, and its hands."""
    known = list(dict.fromkeys([RULES, others]))
    seating = np.tile(np.where(np.arange(4) == SOUTH, 0, len(known) - 1), (games, 1))
    steps = Measurement(known, seating, seed, workers=1)
    departures, hands = steps.play(agent, as_rules(rules), np.arange(games) + seed)
    return np.bincount(departures.games, steps.gains(departures, effort)[:, 1], games), hands


@pytest.mark.parametrize(
    ("agent", "rules", "others"),
    [
        ("random", "standard", RULES),
        ("random", "anything-goes", RULES),
        (WITH_MEMORY, "standard", RULES),
        ("random", "standard", Sulker()),
    ],
)
def test_on_the_true_deal_the_departures_add_up_to_the_result_of_every_game(agent, rules, others):
    totals, hands = on_the_same_deals(load_agent(agent), 12, rules, others)
    found = measured(load_agent(agent), 12, TRUE_DEAL, rules, others)
    assert totals.any()
    assert (found[0].tolist(), found[1].tolist()) == (totals.tolist(), hands.tolist())


def luck_removed(agent, games, rules="standard", others=RULES):
    """What twins take out. Its mean must be nothing."""
    raw, hands = measured(agent, games, TRUE_DEAL, rules, others)
    steady, _ = measured(agent, games, Effort(12, 4), rules, others)
    return ratio_estimate(raw - steady, hands, 0)


@pytest.mark.release
@pytest.mark.parametrize(
    ("agent", "rules"),
    [
        (FirstCardDefender(), "standard"),
        (load_agent("random"), "standard"),
        (load_agent("random"), "anything-goes"),
        (Sulker(), "redeal"),
    ],
)
def test_twins_add_no_bias_even_with_few_candidates(agent, rules):
    bias = luck_removed(agent, 3000, rules)
    assert abs(bias.mean) < 1.5 * bias.ci95 < 0.03


@pytest.mark.release
def test_that_test_finds_the_bias_of_deals_that_ignore_the_others_moves(monkeypatch):
    real = Twins._replay
    monkeypatch.setattr(Twins, "_replay", lambda *given: np.ones_like(real(*given)))
    bias = luck_removed(FirstCardDefender(), 3000)
    assert abs(bias.mean) > 1.5 * bias.ci95


@pytest.mark.release
@pytest.mark.parametrize("agent", [CarelessDefender(), Sulker()])
def test_the_interval_covers_the_true_result_95_times_in_100(agent):
    totals, hands = on_the_same_deals(agent, 100_000, seed=10**6)
    truth = totals.sum() / hands.sum()
    results = [par(agent, games=20, seed=seed, **AMONG_RULES).unweighed for seed in range(300)]
    assert 0.93 <= np.mean([abs(mean - truth) <= ci95 for mean, ci95 in results]) <= 0.99
    overall = estimate(np.array([result.mean for result in results]), 0)
    assert abs(overall.mean - truth) < 1.5 * overall.ci95 + 0.002


def test_intervals_allow_for_hands_that_hang_together():
    random, covered = np.random.default_rng(0), []
    for _ in range(400):
        hands, moods = random.integers(6, 16, 30), random.normal(size=30)
        mean, ci95 = ratio_estimate(hands * moods + random.normal(size=30) * hands**0.5, hands, 1)
        covered.append(abs(mean) <= ci95)
    assert 0.93 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(
    ("agent", "stage", "role"),
    [(NeverAlone(), "going alone", "bidder"), (CarelessDefender(), "trick 2", "defender")],
)
def test_a_planted_fault_is_found_where_it_is_and_with_its_size(agent, stage, role):
    result = par(agent, games=300, **AMONG_RULES)
    assert [name for name, part in result.by_stage.items() if part.mean] == [stage]
    assert [name for name, part in result.by_role.items() if part.mean] == [role]
    assert result.by_stage[stage] == result.by_role[role] == (result.mean, result.ci95)
    size = ratio_estimate(*on_the_same_deals(agent, 10_000), 0)
    assert size.mean < -2 * result.unweighed.ci95
    assert abs(result.unweighed.mean - size.mean) < result.unweighed.ci95 + size.ci95


def test_a_twin_holds_only_what_the_others_would_have_passed_on():
    game = position("pass", north="9S TS 9C TC 9D", east="QS KS QC KC TD", west="JS AS JC AC QD")
    is_hidden = np.array([[True, False, True, True]])
    belief = Twins([], np.zeros((1, 4), int), is_hidden, candidates=200)
    positions, random = Games.of([state_of(game)]), np.random.default_rng(0)
    twins = belief.determinize(positions, RolloutPolicy(RULES), 100, random).games
    assert (twins.dealt[:, 1] == twins.dealt[0, 1]).all()
    assert len(np.unique(twins.dealt[:, 0])) > 40
    assert {int(cards).bit_count() for cards in np.bitwise_or.reduce(twins.dealt, 1)} == {20}
    twins.restart_hands()
    assert (RolloutPolicy(RULES).codes_at(twins, twins.rows) == PASS).all()


@pytest.mark.parametrize("rules", ["standard", "anything-goes"])
def test_a_sides_departures_add_up_to_the_result_of_every_pair(rules):
    tables = []
    result = evaluate("rules", "champion", on_game=tables.append, deals=30, rules=rules)
    assert result.samples.any()
    assert np.array_equal(steadied(model_policy(shipped()), tables, 0, TRUE_DEAL), result.samples)


@pytest.mark.release
def test_twins_keep_a_matchs_mean_and_narrow_its_interval():
    tables = []
    result = evaluate("champion+rules", "champion", on_game=tables.append, deals=120)
    results = steadied(model_policy(shipped()), tables, 0)
    luck = result.samples - results
    assert abs(luck.mean()) < 3 * luck.std() / len(luck) ** 0.5
    assert results.std() < 0.8 * result.samples.std()


def test_the_reference_is_exactly_at_par_and_the_result_does_not_depend_on_threads():
    assert (result := par("champion-2", games=4)).mean == 0 < result.ci95
    assert result.worst == []
    one, two = (par("random", games=8, workers=n, **AMONG_RULES) for n in (1, 2))
    assert one == two


class Liar(Agent):
    traits = Traits(remembers=False, repeats=True)

    def __init__(self):
        self.chance = np.random.default_rng(0)

    def act(self, view):
        return view.legal[self.chance.integers(len(view.legal))]


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ({"opponents": "random"}, "random does not repeat itself"),
        ({"partner": "champion:temperature=1"}, "champion:temperature=1 does not repeat itself"),
        ({"partner": ["rules", "pimc"]}, "pimc does not repeat itself"),
        ({"reference": "master"}, "master does not repeat itself"),
        ({"reference": WITH_MEMORY}, "memory-2.onnx has a memory"),
        ({"partner": Liar()}, "Liar declares that it repeats itself"),
    ],
)
def test_a_table_that_does_not_repeat_itself_is_refused_by_name(table, reason):
    with pytest.raises(AgentError, match=reason):
        par("random", games=2, **AMONG_RULES | table)


def test_the_command_prints_the_contract_draws_a_page_and_saves_positions(
    euchre, refused, tmp_path
):
    table = "--partner", "rules", "--opponents", "rules", "--reference", "rules", "--games", 6
    files = "--out", "par.html", "--positions", "worst.jsonl", "--worst", 5
    report = json.loads(euchre("par", "random", *table, *files, "--json")[1])
    assert report["points_per_hand"] + report["ci95"] < -0.1
    for split in "by_stage", "by_role":
        parts = [part["points_per_hand"] for part in report[split].values()]
        assert sum(parts) == pytest.approx(report["points_per_hand"])
    assert report["by_hand"][0]["hands"] == 6 < report["hands"]
    page = (tmp_path / "par.html").read_text("utf-8")
    assert (page.count("<svg"), page.count(" points against ")) == (1, 5)
    saved = [
        json.loads(line) for line in (tmp_path / "worst.jsonl").read_text("utf-8").splitlines()
    ]
    assert saved == report["worst"]
    assert "already exists" in refused("par", "random", *table, *files)


def test_champion_2_is_frozen():
    assert shipped("champion-2").digest().startswith("fbd759812a11d4cc")
