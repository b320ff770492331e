"""Intervals cover the truth, in simulations of the cases in which Student's alone does not."""

import base64
import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from euchre_env import Rules, crossplay, evaluate, rate
from euchre_env._util.intervals import (
    Estimate,
    _student,
    anytime_half_width,
    crossed_estimate,
    estimate,
    share_estimate,
)
from euchre_env.arena import exploit
from euchre_env.arena.tournament.round_robin import Result, RoundRobin

# How often each result came in 10,000 duplicate deals of champion against champion-1.
CLOSE_MATCH = np.repeat(np.arange(-2.5, 3, 0.5), [4, 14, 359, 52, 254, 8451, 338, 72, 437, 15, 4])


def coverage_of_rare(interval, swing, chance, count):
    """Exact, for samples that are `swing` with this chance and else zero."""
    covered = 0
    for events in range(int(stats.binom.ppf(0.9999, count, chance)) + 1):
        mean, ci95 = interval(np.repeat([swing, 0.0], [events, count - events]))
        if abs(mean - swing * chance) <= ci95:
            covered += stats.binom.pmf(events, count, chance)
    return covered


def sequential(samples):
    return samples.mean(), anytime_half_width(samples)


def over_three_seeds(samples):
    return crossed_estimate(np.tile(samples, (3, 1, 1)))


@pytest.mark.parametrize("interval", [estimate, sequential, over_three_seeds])
@pytest.mark.parametrize("swing", [1, -4])
def test_a_rare_one_sided_difference_is_covered(interval, swing):
    for chance, count in itertools.product([1 / 50, 1 / 1000], [2, 10, 100, 300, 1000, 3200]):
        assert coverage_of_rare(interval, swing, chance, count) >= 0.93


@pytest.mark.parametrize("chance", [0.001, 0.02, 0.2, 0.5, 0.98])
def test_a_percentage_is_covered(chance):
    for count in 2, 5, 10, 30, 160:
        assert coverage_of_rare(share_estimate, 1, chance, count) >= 0.93


@pytest.mark.parametrize("deals", [2, 10, 50, 400])
def test_a_short_close_match_is_covered(deals):
    draws = np.random.default_rng(0).choice(CLOSE_MATCH, (1000, deals))
    covered = [abs(mean - CLOSE_MATCH.mean()) <= ci95 for mean, ci95 in map(estimate, draws)]
    assert np.mean(covered) >= 0.93


def test_a_long_match_keeps_the_ordinary_width():
    assert estimate(CLOSE_MATCH).ci95 == pytest.approx(1.96 * stats.sem(CLOSE_MATCH), rel=0.01)


@pytest.mark.parametrize("degrees", [1, 2, 3, 9, 1000])
@pytest.mark.parametrize("error_rate", [0.05, 0.0005])
def test_the_critical_value_is_students_or_errs_on_the_safe_side(degrees, error_rate):
    assert 0.995 < _student(degrees, error_rate) / stats.t.isf(error_rate / 2, degrees) < 1.3


def test_a_narrow_interval_is_not_printed_as_none():
    assert str(Estimate(0.2126, 0.014)) == "+0.213 ± 0.014"
    assert str(estimate(np.zeros(100_000))) == "+0.00000 ± 0.00012"
    assert Estimate(1, 0.00015).as_percentage() == "100.000% ± 0.015%"
    shut_out = replace(evaluate("rules", "random", games=2), mean=1, ci95=0.0003)
    assert "100.00% ± 0.03%" in str(shut_out)


def test_a_stage_with_rare_mistakes_is_covered():
    def first_stage(gains):
        by_stage = np.zeros((len(gains), len(exploit.STAGES)))
        by_stage[:, 0] = 2 * gains
        return exploit._regret(by_stage)["by_stage"]["round one"].values()

    for swing, count in itertools.product([0.05, 0.5], [16, 100, 400]):
        assert coverage_of_rare(first_stage, swing, 1 / 50, count) >= 0.93


@pytest.fixture
def equal_agents(monkeypatch):
    """Eight names, whose matches are drawn from a population with a mean of zero."""
    random, population = np.random.default_rng(0), np.r_[CLOSE_MATCH, -CLOSE_MATCH]

    def play(lineup, rules, seeds, workers):
        yield SimpleNamespace(results=random.choice(population, len(seeds)))

    def play_part(self, part, *_):
        doubled = 2 * random.choice(population, part.deals.stop - part.deals.start)
        points = base64.b64encode(doubled.astype(np.int8))
        return Result(key=part.key, points=points, counts=[{}, {}], faults=[None, None])

    monkeypatch.setattr("euchre_env.arena.match.play_duplicates", play)
    monkeypatch.setattr(RoundRobin, "_play", play_part)
    return [f"stranger-{number:02}" for number in range(1, 9)]


@pytest.mark.release
def test_a_rating_report_seldom_tells_equal_agents_apart(equal_agents):
    def is_wrong(report):
        figures = [(row["rating"], row["ci95"]) for row in report["ratings"]]
        figures += [(row["behind_best"], row["behind_best_ci95"]) for row in report["ratings"]]
        figures += [cell.values() for cells in report["cross_table"] for cell in cells if cell]
        return any(abs(mean) > ci95 for mean, ci95 in figures)

    options = {"anchor": equal_agents[0], "deals": 1000, "rules": Rules()}
    reports = (rate(equal_agents, **options).to_dict() for _ in range(100))
    assert sum(map(is_wrong, reports)) <= 7


def test_a_cross_play_matrix_holds_as_a_whole(equal_agents):
    options = {"opponent": "rules", "deals": 1000, "rules": Rules()}
    reports = (crossplay(equal_agents, **options).to_dict() for _ in range(100))
    assert sum((np.abs(report["matrix"]) > report["ci95"]).any() for report in reports) <= 7
