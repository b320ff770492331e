"""What only Windows can show. `make windows-test` runs it under Wine."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import (
    INTERRUPTIBLE,
    IS_WINDOWS,
    bot,
    played,
    press_ctrl_c,
    sets,
)
from served import Served

from euchre_env import Game, load_agent
from euchre_env._util.checkpoints import checkpoints_of
from euchre_env._util.errors import StorageError
from euchre_env._util.files import suggested_command, write_atomically
from euchre_env.records import read_record, write_record

pytestmark = pytest.mark.skipif(not IS_WINDOWS, reason="needs Windows or Wine")
INSTALLED = Path(sys.executable).with_name("euchre.exe")
AWKWARD = "Zoë's 牌 (1) & co"


def run(*arguments, **options):
    """The installed program, printing to a pipe, which has the system's code page."""
    command = [INSTALLED, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, timeout=1800, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode("mbcs")


def test_a_file_is_replaced_once_its_reader_has_let_go(tmp_path, monkeypatch):
    write_atomically(path := tmp_path / "policy.onnx", "old")
    with path.open() as reader:
        monkeypatch.setattr(time, "sleep", lambda _: reader.close())
        write_atomically(path, "new")
    assert path.read_text() == "new"


def test_a_file_that_stays_open_is_kept_and_named(tmp_path, monkeypatch):
    write_atomically(path := tmp_path / "metrics.csv", "old")
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with path.open(), pytest.raises(StorageError, match=r"metrics\.csv.*another program"):
        write_atomically(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["master:deals=2.npz", "what?.npz", "nul.npz", "a|b/rows.npz"])
def test_a_name_that_windows_forbids_is_refused(refused, name):
    assert "Windows allows no such name" in refused("dataset", "rules", "--hands", 1, "--out", name)
    assert not list(Path().iterdir())


def test_a_drive_that_is_not_there_is_named(refused):
    drive = next(f"{letter}:" for letter in "QRSTUVW" if not Path(f"{letter}:/").exists())
    assert f"no drive {drive}" in refused("dataset", "rules", "--out", rf"{drive}\rows.npz")


@pytest.mark.parametrize("program", ["player", "player.cmd", '"{folder}\\player"'])
def test_a_batch_file_is_a_bot(tmp_path, monkeypatch, program):
    (folder := tmp_path / "my bots").mkdir()
    bot(folder, "answer(sys.argv[1].removeprefix('--say='))")
    (folder / "player.cmd").write_text(f'@"{sys.executable}" "%~dp0bot0.py" %*\n')
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    game = Game(seed=0)
    call = game.legal_actions()[1]
    with load_agent(f'exec:{program.format(folder=folder)} --say="{call}"') as agent:
        assert agent.act(game.view()) == call


def test_a_suggested_command_comes_whole_through_the_shell(tmp_path):
    (tmp_path / "show.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    words = [r"runs\quick", r"C:\My runs\a", "R&D", "redeal,target=5", AWKWARD]
    line = suggested_command(*words).replace("euchre", f'"{sys.executable}" show.py', 1)
    assert json.loads(subprocess.check_output(line, shell=True, cwd=tmp_path, timeout=60)) == words


@pytest.mark.slow
def test_a_wildcard_names_the_files_that_the_shell_did_not(tmp_path):
    write_record(played("rules", rules="target=1"), tmp_path / "game.egn")
    assert json.loads(run("review", "*.egn", "--deals", 2, "--json", cwd=tmp_path))


@pytest.mark.slow
def test_a_game_in_a_pipe_shows_its_cards_and_is_recorded(tmp_path):
    record = tmp_path / f"{AWKWARD}.egn"
    options = "--rules", "target=1", "--seed", 0, "--data", tmp_path, "--record", record
    said = run("play", *options, input=b"hint\r\n" + b"1\r\n" * 99)
    assert Game(seed=0).dealt["S"][-1] in said.replace("10", "T")
    assert read_record(record).points


@pytest.mark.slow
def test_a_run_stopped_by_ctrl_c_is_saved_and_resumes(tmp_path):
    out, settings = tmp_path / AWKWARD, sets("checkpoint_seconds=0")
    command = [INSTALLED, "train", "quick", "--out", out, *settings, "--set", "updates=100000"]
    with (
        (tmp_path / "log").open("wb") as log,
        subprocess.Popen(command, stdout=log, stderr=log, **INTERRUPTIBLE) as training,
    ):
        try:
            deadline = time.monotonic() + 1800
            while len(checkpoints_of(out)) < 2:
                assert training.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            press_ctrl_c(training)
            assert training.wait(300) == 130
        finally:
            training.kill()
    assert b"Traceback" not in (tmp_path / "log").read_bytes()
    updates = int(checkpoints_of(out)[-1].name) + 2
    said = run("train", "quick", "--out", out, "--resume", "--set", f"updates={updates}")
    assert int(checkpoints_of(out)[-1].name) == updates
    assert "Against rules" in said and '--opponents "' in said
    assert "points" in run("eval", out, "rules", "--deals", 20)


@pytest.mark.slow
def test_the_table_plays_a_hand_stops_on_ctrl_c_and_keeps_the_game(tmp_path):
    table = Served(tmp_path / AWKWARD)
    try:
        state = table.until(table.new_game(level="champion"), lambda at: not at["scene"]["to_act"])
        script = table.client.get(f"{table.url}main.js")
        assert script.headers["content-type"].startswith("text/javascript")
        assert table.interrupt() == 130
        table.kill()
        table.start()
        assert table.ask("GET", f"games/{state['id']}")["scene"] == state["scene"]
    finally:
        table.kill()
