"""What a run does after a kill, a slip of the user's, or a busy machine."""

import csv
import errno
import io
import json
import shutil
import signal
import time

import pytest
from helpers import last_state, same_tensors, sets

from euchre_env._util.checkpoints import checkpoints_of
from euchre_training import train
from euchre_training.run import monitor
from euchre_training.run import train as setting_up
from euchre_training.run.learner import Learner
from euchre_training.setup.hardware import placement
from euchre_training.setup.ranks import StopRequest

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


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("deleted", [[], ["policy.onnx"]])
def test_a_run_without_its_checkpoints_is_refused_with_the_way_on(run, refused, deleted):
    shutil.rmtree(run / "checkpoints")
    for name in deleted:
        (run / name).unlink()
    before = files_in(run)
    assert "init=" in refused(*RESUME)
    assert files_in(run) == before


def test_a_mistyped_folder_is_refused(refused, tmp_path):
    assert "no folder run" in refused(*RESUME)
    assert "no folder run" in refused(*RESUME, "--seeds", 2)
    assert not (tmp_path / "run").exists()
    (tmp_path / "run").mkdir()
    (tmp_path / "run/config.json").write_text('{"name": "another program"}')
    assert "not a run folder" in refused(*RESUME)


@pytest.mark.release
def test_a_job_that_is_restarted_before_its_first_checkpoint_starts_again(
    tiny_run, euchre, tmp_path
):
    (tmp_path / "run").mkdir()
    for name in "config.json", "source.json":
        shutil.copy(tiny_run / name, "run")
    assert euchre(*RESUME)[0] == 0
    assert same_tensors(last_state(tmp_path / "run"), last_state(tiny_run))


def test_going_back_keeps_the_policy_and_the_metrics_that_no_checkpoint_holds(run, euchre):
    policy, log = ((run / name).read_bytes() for name in ("policy.onnx", "metrics.jsonl"))
    shutil.rmtree(run / "checkpoints/0000004")
    assert euchre(*RESUME, "--set", "updates=3")[0] == 0
    assert (run / "policy-before-resume.onnx").read_bytes() == policy
    kept = (run / "metrics-before-resume.jsonl").read_text().splitlines()
    assert json.loads(kept[-1]).items() >= json.loads(log.splitlines()[-1]).items()


@pytest.mark.release
def test_the_checkpoint_that_a_run_finished_on_stays(run):
    train("quick", run, overrides=["updates=8", "keep_checkpoints=2"], resume=True)
    assert [int(folder.name) for folder in checkpoints_of(run)] == [4, 7, 8]


@pytest.mark.release
def test_an_extension_restarts_the_schedules_and_resumes_exactly(run, monkeypatch):
    places, update = [], Learner.update
    monkeypatch.setattr("euchre_training.run.train._rehearse", lambda *_: None)
    monkeypatch.setattr(Learner, "update", lambda *at: (places.append(at[1]), update(*at))[1])
    train("quick", run, overrides=["updates=8"], resume=True)
    assert places == [0, 0.25, 0.5, 0.75]
    whole = last_state(run)
    for number in 7, 8:
        shutil.rmtree(run / f"checkpoints/{number:07}")
    train("quick", run, resume=True)
    assert same_tensors(last_state(run), whole)


HANG_UP = getattr(signal, "SIGHUP", None) or signal.SIGBREAK


@pytest.mark.parametrize(
    ("during", "number"),
    [
        ("an update", signal.SIGTERM),
        ("an evaluation", signal.SIGINT),
        pytest.param("an update", signal.SIGINT, marks=pytest.mark.release),
        pytest.param("an update", HANG_UP, marks=pytest.mark.release),
        pytest.param("an evaluation", signal.SIGTERM, marks=pytest.mark.release),
        pytest.param("an evaluation", HANG_UP, marks=pytest.mark.release),
    ],
)
def test_a_signal_saves_and_stops_at_once(run, euchre, monkeypatch, number, during):
    signal.signal(number, signal.default_int_handler)  # the tests themselves may run under nohup
    update, evaluate = Learner.update, monitor.strength

    def signalled_update(learner, *arguments):
        metrics = update(learner, *arguments)
        if learner.updates == 5:
            signal.raise_signal(number)
        return metrics

    def signalled_evaluation(*arguments):
        if len(checkpoints_of(run)) == 5:
            signal.raise_signal(number)
            pytest.fail("the evaluation went on")
        return evaluate(*arguments)

    with monkeypatch.context() as patch:
        if during == "an update":
            patch.setattr(Learner, "update", signalled_update)
        else:
            patch.setattr(monitor, "strength", signalled_evaluation)
        patch.setattr("sys.stderr", ClosedTerminal())
        assert euchre(*RESUME, "--set", "updates=6")[0] == 130
    assert int(checkpoints_of(run)[-1].name) == 5
    train("quick", run, resume=True)
    assert evaluated_updates(run) == [1, 2, 3, 4, 5, 6]


def test_a_later_signal_does_not_wait_for_the_update(monkeypatch):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with StopRequest().listening():
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        later = time.monotonic() + 60
        monkeypatch.setattr(time, "monotonic", lambda: later)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


class ClosedTerminal(io.StringIO):
    def write(self, _):
        raise OSError(errno.EIO, "Input/output error")


def test_resuming_completes_what_a_kill_cut_short(run, euchre):
    log = run / "metrics.jsonl"
    log.write_text(log.read_text()[:-20])
    for name in "metrics.csv", "curves.png":
        (run / name).rename(run / f".{name}.partial")
    assert euchre(*RESUME)[0] == 0
    assert evaluated_updates(run) == [1, 2, 3, 4]
    assert (run / "curves.png").exists()
    assert not list(run.rglob("*partial"))


@pytest.mark.release
def test_metrics_saved_by_a_spreadsheet_block_nothing(run, euchre):
    (run / "metrics.csv").write_text((run / "metrics.csv").read_text().replace(",", ";"))
    assert euchre(*RESUME, "--set", "updates=5")[0] == 0
    assert evaluated_updates(run) == [1, 2, 3, 4, 5]


@pytest.mark.release
def test_evaluations_against_another_opponent_do_not_share_a_column(run):
    train("quick", run, overrides=["updates=5", "eval_opponent=random"], resume=True)
    assert evaluated_updates(run) == [4, 5]
    assert "eval/points_per_hand against rules" in (run / "metrics.csv").read_text()


def test_a_budget_that_is_already_overspent_is_refused(run, refused):
    assert "has already spent 4 updates" in refused(*RESUME, "--set", "updates=2")


@pytest.mark.release
def test_a_stop_does_not_wait_for_a_slow_opponent(euchre, tmp_path):
    source = "import signal, time\nclass Slow:\n    def act(self, view):\n"
    (tmp_path / "slow.py").write_text(source + "        signal.raise_signal(signal.SIGTERM); 1 / 0")
    assert euchre("train", "quick", *sets("updates=9", "opponents=py:slow.py:Slow"))[0] == 130


@pytest.mark.release
def test_metrics_that_cannot_be_written_do_not_stop_training(run, euchre):
    (run / "metrics.csv").unlink()
    (run / "metrics.csv").mkdir()  # as unwritable as a file that Windows has locked
    status, _, warning = euchre(*RESUME, "--set", "updates=5")
    assert (status, "training goes on" in warning) == (0, True)
    assert (run / "checkpoints/0000005").exists()


@pytest.mark.release
def test_compiling_is_off_the_clock_and_a_starved_run_says_so(euchre, monkeypatch, tmp_path):
    now, rehearse, late = time.monotonic, setting_up._rehearse, []
    monkeypatch.setattr(time, "monotonic", lambda: now() + sum(late))
    monkeypatch.setattr(setting_up, "_rehearse", lambda *at: (late.append(1000), rehearse(*at)))
    warning = euchre("train", "quick", "--out", "run", *sets("seconds=0.01"))[2]
    assert "starved" in warning
    manifest = next(tmp_path.glob("run/checkpoints/*/checkpoint.json"))
    assert json.loads(manifest.read_text())["seconds"] < 1000


@pytest.mark.parametrize(
    ("gpus", "ranks", "rank", "has_nccl", "place"),
    [
        (1, 4, 3, True, ("cuda:0", "gloo")),
        (2, 4, 3, True, ("cuda:1", "gloo")),
        (2, 2, 1, True, ("cuda:1", "nccl")),
        (2, 2, 1, False, ("cuda:1", "gloo")),
    ],
)
def test_ranks_share_the_gpus_that_there_are(monkeypatch, gpus, ranks, rank, has_nccl, place):
    monkeypatch.setattr("torch.distributed.is_nccl_available", lambda: has_nccl)
    device, backend = placement("cuda", gpus, {"LOCAL_RANK": rank, "LOCAL_WORLD_SIZE": ranks})
    assert (str(device), backend) == place
