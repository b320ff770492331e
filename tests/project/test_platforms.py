"""Other machines and set-ups, as far as this one can stand in for them."""

import io
import multiprocessing
import os
import subprocess
import sys

import pytest
from helpers import not_on_windows
from threadpoolctl import threadpool_info, threadpool_limits

from euchre_env import Batch, Game, euchre_v0, rate
from euchre_env.play.model import load_model


def python(code, **environment):
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@not_on_windows("there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_batch_with_threads_steps_in_a_forked_child():
    batch = Batch(8, threads=2)
    batch.step(batch.random_actions())
    child = multiprocessing.get_context("fork").Process(target=batch.current, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


@pytest.mark.release
def test_it_works_with_no_cache_folder_and_with_the_jit_disabled(tmp_path):
    (tmp_path / "file").touch()
    code = "from euchre_env import Game; print(Game(seed=0).dealt)"
    done = python(code, NUMBA_CACHE_DIR=str(tmp_path / "file/cache"), NUMBA_DISABLE_JIT="1")
    assert done.stdout.strip() == str(Game(seed=0).dealt)
    assert "set NUMBA_CACHE_DIR" in done.stderr


def test_commands_keep_blas_to_one_thread(euchre, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    with threadpool_limits(2, "blas"):
        euchre("--help")
        assert {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"} == {1}


def test_cards_can_be_read_on_a_windows_pipe(euchre, monkeypatch):
    monkeypatch.setattr("sys.stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    euchre_v0.env(render_mode="human").reset(seed=0)
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n" + "1\n" * 99))
    assert euchre("play", "--rules", "target=1", "--data", ".", "--seed", 0)[0] == 0
    pipe.seek(0)
    text = pipe.read()
    assert Game(seed=0).dealt["S"][-1] in text.replace("10", "T")
    assert "?" not in text.replace("? ", "")


def test_a_model_is_rated_once_however_its_path_is_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    (tmp_path / "models/a.onnx").write_bytes(load_model("champion-1").content)
    result = rate(["models", "./models/a.onnx"], deals=2)
    assert len(result.ratings) == 2  # with the anchor
