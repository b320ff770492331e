"""No writer replaces a model, a record or a dataset unasked, or its own input at all."""

import shutil

import numpy as np
import pytest
from helpers import ROOT, played

from euchre_env import StorageError
from euchre_env.records import read_record, write_record

STORED = ROOT / "tests/stored"
WRITERS = {
    "export": ["export", "champion", "mine.onnx"],
    "dataset": ["dataset", "rules", "--hands", 1, "--out", "mine.onnx"],
    "review": ["review", "game.egn", "--deals", 2, "--annotate", "mine.onnx"],
    "play": ["play", "--rules", "target=1", "--data", ".", "--record", "mine.onnx"],
}


@pytest.fixture
def model(euchre, tmp_path):
    write_record(played("rules", rules="target=1"), "game.egn")
    return shutil.copy(STORED / "run-1/policy.onnx", tmp_path / "mine.onnx")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_file_is_replaced_only_when_the_user_says_so(model, euchre, refused, writer, monkeypatch):
    before = model.read_bytes()
    assert "--overwrite" in refused(*WRITERS[writer])
    assert model.read_bytes() == before
    monkeypatch.setattr("builtins.input", lambda: "1")
    assert euchre(*WRITERS[writer], "--overwrite")[0] == 0
    assert model.read_bytes() != before


@pytest.mark.parametrize(
    "command",
    [
        ["export", "mine.onnx", "./mine.onnx"],
        ["export", "run", "run/policy.onnx"],
        ["export", "run/checkpoints/0000300", "run/checkpoints/0000300/policy.onnx"],
        ["dataset", "rules+mine.onnx:temperature=1", "--out", "mine.onnx"],
        ["par", "exec:bot --model='mine.onnx'", "--positions", "mine.onnx"],
        ["dataset", "run/checkpoints/0000300", "--out", "run/checkpoints/0000300/checkpoint.json"],
        ["par", "rules", "--partner", "pool:rules,mine.onnx@2", "--positions", "mine.onnx"],
        [*WRITERS["play"], "--opponents", "mine.onnx"],
        [*WRITERS["play"], "--partner", "rules+./mine.onnx:temperature=1"],
        [*WRITERS["play"], "--opponents", "pool:rules,mine.onnx"],
        ["play", "--data", ".", "--opponents", "run", "--record", "run/policy.onnx"],
        ["play", "--data", ".", "--record", "euchre.sqlite3"],
        ["review", "game.egn", "--annotate", "game.egn"],
        ["review", "game.egn", "--model", "mine.onnx", "--annotate", "mine.onnx"],
    ],
)
def test_an_input_is_never_replaced(model, refused, command):
    shutil.copytree(STORED / "run-1", "run")
    assert "is what is being read" in refused(*command, "--overwrite")


@pytest.mark.parametrize("command", [["play", "--data", ".", "--opponents"], ["dataset"]])
def test_the_code_of_an_agent_is_never_replaced(refused, tmp_path, command):
    helper = tmp_path / f"helper_for_{command[0]}.py"
    helper.write_text("NAME = 'rules'")
    (tmp_path / "agent.py").write_text(f"import {helper.stem}\nmake = lambda: {helper.stem}.NAME")
    option = "--record" if "play" in command else "--out"
    said = refused(*command, "py:agent.py:make", option, helper.name, "--overwrite")
    assert "is what is being read" in said
    assert helper.read_text() == "NAME = 'rules'"


def test_two_games_are_never_annotated_into_one_file(refused, tmp_path):
    for name in "game.ptn", "game.ptn.egn":
        write_record(played("rules", rules="target=1"), tmp_path / "in" / name)
    assert "would both be copied" in refused("review", "in", "--annotate", "out", "--overwrite")


def test_a_record_names_no_command_and_no_folder(model, euchre, tmp_path, monkeypatch):
    names = ["exec:/opt/bot --api-key SECRET", str(model), "Ann + Bo", "👩\u200d💻"]
    write_record(played("rules", rules="target=1"), "named.egn", names)
    record = read_record("named.egn")
    assert record.players == ["bot (outside bot)", "mine.onnx", *names[2:]]
    assert names[3] in repr(record)
    monkeypatch.setattr("builtins.input", lambda: "1")
    options = "--opponents", model, "--partner", "rules", "--rules", "target=1"
    assert euchre("play", *options, "--data", ".", "--record", "played.egn")[0] == 0
    assert read_record("played.egn").players == ["Club player", "mine.onnx", "Host", "mine.onnx"]


def test_write_record_follows_the_same_rule(tmp_path):
    path, (first, second) = tmp_path / "game.egn", (played("rules", seed=seed) for seed in (0, 1))
    write_record(first, path)
    with pytest.raises(StorageError, match="overwrite=True"):
        write_record(second, path)
    assert read_record(path).to_game().dealt == first.dealt
    write_record(second, path, overwrite=True)
    assert read_record(path).to_game().dealt == second.dealt


def test_datasets_are_fresh_unless_they_are_given_a_seed(euchre):
    def rows(name, *options):
        said = euchre("dataset", "rules", "--hands", 3, "--out", name, *options)[1]
        return np.load(name)["observation"], said.split("--seed ")[1].split()[0]

    (first, seed), (second, _) = rows("first.npz"), rows("second.npz")
    assert not np.array_equal(first[0], second[0])
    assert np.array_equal(rows("again.npz", "--seed", seed)[0], first)
