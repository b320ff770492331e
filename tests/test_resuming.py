"""What a run does after a kill, a slip of the user's, or a busy machine."""

import csv
import json
import shutil
import time

import pytest
from helpers import last_state, same_tensors, sets

from euchre_training.hardware import placement
from euchre_training.learner import Learner

RESUME = "train", "quick", "--out", "run", "--resume"


@pytest.fixture
def run(tiny_run, euchre, tmp_path):
    return shutil.copytree(tiny_run, tmp_path / "run")


def evaluated_updates(run):
    with (run / "metrics.csv").open() as file:
        return [int(row["updates"]) for row in csv.DictReader(file) if row["eval/points_per_hand"]]


def test_a_resumed_run_keeps_its_own_settings(run, tiny_run, euchre):
    shutil.rmtree(run / "checkpoints/0000004")
    assert euchre(*RESUME)[0] == 0
    assert json.loads((run / "config.json").read_text())["seconds"] == 0
    assert same_tensors(last_state(run), last_state(tiny_run))


def test_resuming_nothing_is_shouted(euchre):
    status, _, warning = euchre(*RESUME, *sets("updates=1"))
    assert (status, "NOTHING TO RESUME" in warning) == (0, True)


def test_resuming_completes_what_a_kill_cut_short(run, euchre):
    log = run / "metrics.jsonl"
    log.write_text(log.read_text()[:-20])
    for name in "metrics.csv", "curves.png":
        (run / name).rename(run / f".{name}.partial")
    assert euchre(*RESUME)[0] == 0
    assert evaluated_updates(run) == [1, 2, 3, 4]
    assert (run / "curves.png").exists()
    assert not list(run.rglob("*partial"))


def test_metrics_saved_by_a_spreadsheet_are_kept_and_block_nothing(run, euchre):
    saved = (run / "metrics.csv").read_text().replace(",", ";").replace(".", ",")
    (run / "metrics.csv").write_text(saved)
    assert euchre(*RESUME, "--set", "updates=5")[0] == 0
    assert evaluated_updates(run) == [1, 2, 3, 4, 5]
    assert (run / "metrics-edited.csv").read_text() == saved


def test_metrics_that_cannot_be_written_do_not_stop_training(run, euchre):
    (run / "metrics.csv").unlink()
    (run / "metrics.csv").mkdir()  # as unwritable as a file that Windows has locked
    status, _, warning = euchre(*RESUME, "--set", "updates=5")
    assert (status, "training goes on" in warning) == (0, True)
    assert (run / "checkpoints/0000005").exists()


def test_compiling_is_off_the_clock_and_a_starved_run_says_so(euchre, monkeypatch, tmp_path):
    now, rehearse, late = time.monotonic, Learner.rehearse, []
    monkeypatch.setattr(time, "monotonic", lambda: now() + sum(late))
    monkeypatch.setattr(Learner, "rehearse", lambda learner: (late.append(1000), rehearse(learner)))
    warning = euchre("train", "quick", "--out", "run", *sets("seconds=0.01"))[2]
    assert "starved" in warning
    manifest = next(tmp_path.glob("run/checkpoints/*/checkpoint.json"))
    assert json.loads(manifest.read_text())["seconds"] < 1000


@pytest.mark.parametrize(
    ("gpus", "ranks", "rank", "place"),
    [(1, 4, 3, ("cuda:0", "gloo")), (2, 4, 3, ("cuda:1", "gloo")), (2, 2, 1, ("cuda:1", "nccl"))],
)
def test_ranks_share_the_gpus_that_there_are(gpus, ranks, rank, place):
    device, backend = placement("cuda", gpus, {"LOCAL_RANK": rank, "LOCAL_WORLD_SIZE": ranks})
    assert (str(device), backend) == place
