"""Under a real torchrun, a rank dies, freezes or hangs in the third update."""

import os
import signal
import subprocess
import sys

import pytest
from helpers import last_state, not_on_windows, same_tensors

pytestmark = [pytest.mark.release, not_on_windows("there is no SIGKILL or SIGSTOP")]

SCRIPT = """
import os, signal, sys, time
from euchre_env.cli import main
from euchre_training.run.learner import Learner
from euchre_training.setup import ranks

ranks.BEAT, update = 0.1, Learner.update

def troubled(learner, *arguments):
    is_first_attempt = os.environ["TORCHELASTIC_RESTART_COUNT"] == "0"
    if learner.updates == 2 and is_first_attempt:
        if os.environ["RANK"] == "1":
            print(os.getpid(), flush=True)
            {trouble}
        else:
            {reaction}
    return update(learner, *arguments)

Learner.update = troubled
sys.exit(main(sys.argv[1:]))
"""
CONFIG = """
method = "dmc"
layers = [8]
updates = 4
hands_per_update = 32
eval_deals = 2
checkpoint_seconds = 0
"""
DIE, FREEZE = "os.kill(os.getpid(), signal.SIGKILL)", "os.kill(os.getpid(), signal.SIGSTOP)"


def launched(folder, trouble, *arguments, reaction="pass", options=()):
    (folder / "troubled.py").write_text(SCRIPT.format(trouble=trouble, reaction=reaction))
    (folder / "mine.toml").write_text(CONFIG)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", *options]
    torchrun += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    command = [*torchrun, "--local-addr", "127.0.0.1", "troubled.py", "train", "mine.toml"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*command, *arguments], cwd=folder, text=True, **pipes)


def ending(launcher):
    said = launcher.communicate(timeout=600)[1]
    return launcher.returncode, said


def test_a_restart_resumes_its_own_run_exactly_and_no_other(tmp_path):
    restarts = ["--max-restarts", "1"]
    assert ending(launched(tmp_path, "pass"))[0] == 0
    status, said = ending(launched(tmp_path, DIE, options=restarts))
    assert status == 0, said
    whole, restarted = sorted((tmp_path / "runs").iterdir())
    assert same_tensors(last_state(whole), last_state(restarted))
    status, said = ending(launched(tmp_path, "pass", "--out", whole, options=restarts))
    assert status != 0
    assert said.count(f"euchre: {whole} is not empty") == 2


@pytest.mark.parametrize(
    ("trouble", "reaction", "report"),
    [
        (DIE, "pass", "rank 0 lost a rank that has ended"),
        (FREEZE, "pass", "waited 6 seconds for rank 1, which shows no sign of life"),
        (FREEZE, "signal.raise_signal(signal.SIGTERM)", "waited 1.5 seconds for rank 1"),
        ("time.sleep(600)", "pass", "waited 10 seconds for rank 1, which is alive but busy"),
    ],
    ids=["dead", "frozen", "frozen, and asked to stop", "hanging"],
)
def test_a_lost_rank_ends_the_run_with_one_line(tmp_path, trouble, reaction, report):
    settings = "--out", "run", "--set", "longest_wait=10"
    with launched(tmp_path, trouble, *settings, reaction=reaction) as launcher:
        troubled_rank, said = int(launcher.stdout.readline()), []
        for line in launcher.stderr:
            said.append(line)
            if line.startswith("euchre:") and trouble != DIE:
                os.kill(troubled_rank, signal.SIGKILL)  # which torchrun does after 30 seconds
    (complaint,) = (line for line in said if line.startswith("euchre:"))
    assert report in complaint
    assert complaint.endswith("continue run with --resume\n")
    assert not any("[rank0]" in line for line in said)  # which marks a traceback's lines
    assert launcher.returncode != 0
    assert (tmp_path / "run/checkpoints/0000002").exists()


def test_the_others_wait_for_a_slow_evaluation_beyond_the_longest_wait(tmp_path):
    slow_save = "from euchre_training.run.monitor import Monitor; save = Monitor.save; "
    slow_save += "Monitor.save = lambda monitor: time.sleep(6) or save(monitor)"
    settings = "--set", "longest_wait=4", "--set", "updates=3"
    status, said = ending(launched(tmp_path, "pass", *settings, reaction=slow_save))
    assert status == 0, said
