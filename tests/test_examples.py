import subprocess
import sys

import pytest
from helpers import ROOT

from euchre_env import evaluate


def margin_over_random(script, folder, *arguments):
    command = [sys.executable, ROOT / "examples" / script, *arguments, "--out", "out.onnx"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = evaluate(folder / "out.onnx", "random", deals=5000)
    assert f"Against random: {result}" in done.stdout
    return result.mean


@pytest.mark.parametrize(
    "script", ["sb3_maskable_ppo.py", "cleanrl_ppo.py", "tianshou_dqn.py", "torchrl_self_play.py"]
)
def test_each_library_trains_exports_and_evaluates(script, tmp_path):
    assert margin_over_random(script, tmp_path, "--seconds", "2") != 0


def test_a_player_is_cloned_from_its_records(euchre, tmp_path):
    euchre("eval", "rules", "random", "--games", 40, "--record", "records")
    arguments = "records", "--player", "rules"
    assert margin_over_random("clone_from_records.py", tmp_path, *arguments) > 0.9
