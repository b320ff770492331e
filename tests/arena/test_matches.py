import csv
import json
import shutil

import numpy as np
import pytest
from helpers import Passer

from euchre_env import Sequential, evaluate
from euchre_env._util.intervals import estimate


@pytest.fixture(scope="module")
def population():
    """Real results of duplicate deals, as lumpy and heavy-tailed as they come, centred on zero."""
    samples = evaluate("champion", "rules", deals=5000).samples
    return samples - samples.mean()


def test_an_agent_draws_exactly_with_itself():
    result = evaluate("rules", "rules", deals=200)
    assert not result.samples.any()
    assert str(result) == "+0.000 ± 0.060 points a hand (200 duplicate deals)"
    assert evaluate("rules", "rules", games=20).mean == 0.5


@pytest.mark.parametrize(("unit", "count"), [("deals", 2100), ("games", 280)])
@pytest.mark.slow
def test_the_result_does_not_depend_on_the_workers(unit, count):
    def samples(count, **options):
        return evaluate("rules+random", "champion", **{unit: count}, **options).samples

    one, three = (samples(count, workers=n, seed=4) for n in (1, 3))  # of several chunks
    assert np.array_equal(one, three)
    assert not np.array_equal(samples(40, seed=4), samples(40, seed=5))


def test_a_shut_out_still_has_an_interval():
    result = evaluate("champion", "random", games=30)
    assert (result.mean, result.ci95) == (1, pytest.approx(0.1, abs=0.001))


def test_stopping_settled_hands_early_changes_no_result():
    whole = evaluate("champion", "random", deals=300, on_game=lambda game: None)
    assert np.array_equal(whole.samples, evaluate("champion", "random", deals=300).samples)


def test_partners_and_split_agents_take_their_own_turns():
    tables = []
    evaluate(
        "rules", "rules", first_partner=Passer(), deals=50, rules="redeal", on_game=tables.append
    )
    assert {game.maker for game in tables[::2]} - {None} == set("NEW")
    assert {game.maker for game in tables[1::2]} - {None} == set("NES")
    tables.clear()
    evaluate("rules+random", "rules", deals=50, on_game=tables.append)
    assert [game.maker for game in tables[::2]] == [game.maker for game in tables[1::2]]
    assert [game.actions for game in tables[::2]] != [game.actions for game in tables[1::2]]


@pytest.mark.parametrize("deals", [400, 2000])
@pytest.mark.slow
def test_intervals_cover_the_truth_95_times_in_100(population, deals):
    draws = np.random.default_rng(0).choice(population, (4000, deals))
    covered = np.mean([abs(mean) <= ci95 for mean, ci95 in map(estimate, draws)])
    assert covered == pytest.approx(0.95, abs=0.011)


def verdicts(population, lead, margin):
    rule, random, found = Sequential(margin, 0.05), np.random.default_rng(1), []
    for _ in range(400):
        samples = random.choice(population, 20_000) + lead
        looks = (rule.verdict(samples[: int(count)]) for count in np.geomspace(100, 20_000, 60))
        found.append(next((verdict for verdict in looks if verdict != "undecided"), "undecided"))
    return np.array(found)


def test_the_sequential_mode_keeps_its_error_rate(population):
    assert np.isin(verdicts(population, 0, 0), ["first", "second"]).mean() <= 0.05
    at_the_margin = verdicts(population, 0.05, 0.05)
    assert np.isin(at_the_margin, ["level", "second"]).mean() <= 0.05
    assert (at_the_margin == "first").mean() > 0.9


def test_a_clear_match_stops_early(euchre):
    report = json.loads(euchre("eval", "random", "rules", "--sequential", "--json")[1])
    assert report["verdict"] == "second"
    assert report["deals"] < 5000


def test_eval_prints_json(euchre):
    assert (
        json.loads(euchre("eval", "rules", "random", "--deals", 200, "--json")[1])[
            "points_per_hand"
        ]
        > 1
    )
    assert (
        json.loads(euchre("eval", "rules", "random", "--games", 50, "--json")[1])["win_rate"] > 0.9
    )


def rate(euchre, *agents):
    status, out, err = euchre("rate", *agents, "--deals", 300, "--json")
    assert status == 0
    return json.loads(out), err


@pytest.mark.slow
def test_ratings_rank_agents_and_keep_formulas_out_of_the_csv(euchre, tiny_run, tmp_path):
    shutil.copy(tiny_run / "policy.onnx", "=1+1.onnx")
    report, _ = rate(euchre, "random", "champion", "=1+1.onnx")
    assert [row["agent"] for row in report["ratings"]][:2] == ["champion", "rules"]
    with (tmp_path / "runs/ratings/ratings.csv").open() as file:
        assert "'=1+1.onnx" in [row["agent"] for row in csv.DictReader(file)]


def test_a_damaged_checkpoint_is_named_and_the_rest_are_rated(euchre, tiny_run, tmp_path):
    shutil.copytree(tiny_run, "run")
    (tmp_path / "run/checkpoints/0000002/policy.onnx").write_bytes(b"damaged")
    report, warnings = rate(euchre, "run")
    assert "0000002 is damaged" in warnings
    assert sorted(row["training_hands"] or 0 for row in report["ratings"]) == [0, 64, 192, 256]
    assert (tmp_path / "runs/ratings/ratings.png").read_bytes().startswith(b"\x89PNG")


def test_the_style_report_is_one_file_in_which_names_stay_text(euchre, tiny_run, tmp_path):
    shutil.copy(tiny_run / "policy.onnx", "<b>.onnx")
    assert euchre("style", "rules", "<b>.onnx", "--deals", 500)[0] == 0
    page = (tmp_path / "style.html").read_text("utf-8")
    assert "&lt;b&gt;.onnx" in page
    assert "<b>" not in page
    assert "<svg" in page
    assert "src=" not in page


ADVISE = ["advise", "--hand", "jh, jd ah 10♥ ace of spades", "--dealer", "south", "--deals", 200]


def test_advise_values_every_action(euchre):
    report = json.loads(
        euchre(*ADVISE, "--upcard", "KH", "--actions", "pass pass pass", "--json")[1]
    )
    assert [option["action"] for option in report["actions"]] == ["alone H", "call H", "pass"]
    assert report["actions"][0]["points"] > 3.5
    assert sum(option["probability"] for option in report["actions"]) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ([*ADVISE, "--upcard", "JH"], "JH is dealt twice"),
        ([*ADVISE, "--upcard", "KH"], "W is to act"),
        (["eval", "rules", "randon"], 'did you mean "random"'),
        (["eval", "rules", "random", "--deals", 0], "deals must be from 2"),
        (["eval", "rules", "random", "--rules", "redael"], 'did you mean "redeal"'),
        (["eval", "rules"], "Missing argument"),
    ],
)
def test_a_mistake_gets_one_line(refused, arguments, reason):
    assert reason in refused(*arguments)
