"""Figures over several runs."""

import json
import shutil

import numpy as np
import pytest
from helpers import ROOT, sets

from euchre_env import evaluate
from euchre_env._util.intervals import crossed_estimate, estimate


def coverage(interval, sizes, seed_spread):
    """Runs differ in strength, and share the luck of the deals on which they are all measured."""
    random, (ours, theirs), deals, covered = np.random.default_rng(0), sizes, 100, []
    for _ in range(2000):
        parts = [(seed_spread, (ours, 1, 1)), (seed_spread * (theirs > 1), (1, theirs, 1))]
        parts += [(2.5, (1, 1, deals)), (2, (ours, 1, deals)), (2, (ours, theirs, deals))]
        mean, ci95 = interval(sum(random.normal(0, spread, shape) for spread, shape in parts))
        covered.append(abs(mean) <= ci95)
    return np.mean(covered)


@pytest.mark.parametrize("sizes", [(5, 1), (3, 3), (5, 5)])
@pytest.mark.parametrize("seed_spread", [0.05, 0.5])
def test_the_interval_covers_the_luck_of_both_seeds_and_deals(sizes, seed_spread):
    assert 0.935 < coverage(crossed_estimate, sizes, seed_spread) < 0.99


def test_an_interval_over_seeds_alone_would_not():
    assert coverage(lambda points: estimate(points.mean((1, 2)), swing=0), (5, 1), 0.05) < 0.85


def test_a_copy_of_a_model_is_not_another_seed(euchre, tmp_path):
    def compared():
        return json.loads(euchre("compare", "set", "rules", "--deals", 100, "--json")[1])

    (tmp_path / "set").mkdir()
    for name in "champion.onnx", "champion-1.onnx":
        shutil.copy(ROOT / "models" / name, "set")
    before = compared()
    shutil.copy("set/champion.onnx", "set/copy.onnx")
    assert compared() == before


@pytest.mark.slow
@pytest.mark.release
def test_seeds_are_trained_compared_crossed_and_rated_as_one_folder(euchre, tmp_path):
    assert euchre("train", "quick", "--seeds", 2, "--out", "set", *sets("updates=2"))[0] == 0
    own = [evaluate(f"set/seed-{seed}", "rules", deals=200).mean for seed in (0, 1)]
    mixed = evaluate("set/seed-0", "rules", deals=200, first_partner="set/seed-1").mean
    assert own[0] != own[1]

    report = json.loads(euchre("compare", "set", "rules", "--deals", 200, "--json")[1])
    assert report["points_per_hand"] == pytest.approx(np.mean(own))
    assert report["ci95"] > abs(own[0] - own[1])
    warm = json.loads(euchre("compare", "set:temperature=1", "rules", "--deals", 500, "--json")[1])
    assert warm["first"] == ["set/seed-0:temperature=1", "set/seed-1:temperature=1"]
    report = json.loads(euchre("crossplay", "set", "--deals", 200, "--json")[1])
    assert np.allclose(report["matrix"], [[own[0], mixed], [mixed, own[1]]])
    assert (tmp_path / "runs/crossplay/crossplay.png").read_bytes().startswith(b"\x89PNG")
    report = json.loads(euchre("rate", "set", "--deals", 50, "--json")[1])
    assert len(report["ratings"]) == 3


@pytest.mark.release
def test_a_seed_that_did_not_finish_is_named(tiny_run, refused):
    for seed in 0, 1:
        shutil.copytree(tiny_run, f"set/seed-{seed}")
    shutil.rmtree("set/seed-1/checkpoints/0000004")
    assert "seed-1 did not finish" in refused("compare", "set", "rules")
