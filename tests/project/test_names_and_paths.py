"""Plus signs and tildes in what users name, and their own code that gives up."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, played

from euchre_env import EuchreError, load_agent
from euchre_env.players.spec import files_named, split_pair
from euchre_env.records import read_record, read_records, write_record

CODE = """
import sys
NUMBER = 3
class First:
    def act(self, view):
        return view.legal[0]
class Quits:
    def act(self, view):
        sys.exit()
def quits(*_):
    exit(0)
"""
MODEL, PROGRAM = "lr+ent/a+b.onnx", "py:lr+ent/mine.py:First"
NOBODYS = "~no-such-user"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    """`lr` is there too, so the part before the first plus names something."""
    monkeypatch.chdir(tmp_path)
    for folder in "lr", "lr+ent":
        Path(folder).mkdir()
    shutil.copy(ROOT / "tests/stored/run-1/policy.onnx", MODEL)
    for file in "mine.py", "lr+ent/mine.py":
        Path(file).write_text(CODE)
    Path("leaves.py").write_text("import sys; sys.exit(0)")


HALVES = ["rules", MODEL, f"{MODEL}:temperature=1", PROGRAM, "py:mine.py:First"]


@pytest.mark.parametrize("caller", HALVES)
def test_any_two_agents_make_a_pair_in_either_order(caller):
    assert split_pair(caller) is None
    for player in *HALVES, "exec:bot a+b", "pool:rules+random,pimc":
        assert split_pair(f"{caller}+{player}") == (caller, player)
    load_agent(f"{caller}+rules").close()


def test_a_module_can_call_for_another_agent():
    assert split_pair("py:my.module:First+rules") == ("py:my.module:First", "rules")


def test_a_pairs_files_are_known_as_inputs():
    assert files_named(f"{PROGRAM}+{MODEL}") == [Path("lr+ent/mine.py"), Path(MODEL)]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("lr+ent/gone.onnx", "at lr+ent/gone.onnx"),
        ("c++/gone.onnx", "at c++/gone.onnx"),
        ("c++/gone.onnx+rules", "at c++/gone.onnx"),
        ("py:lr+ent/gone.py:First", "no file at lr+ent/gone.py"),
        ("rules+gone.onnx", "at gone.onnx"),
        ("gone.onnx+lost.onnx", "at gone.onnx"),
        ("rulez+champion", '"rulez"'),
    ],
)
def test_what_is_missing_is_named_whole(name, cause):
    with pytest.raises(EuchreError) as refusal:
        load_agent(name)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    "command",
    [
        "eval {}/a.onnx rules",
        "eval py:{}/mine.py:First rules",
        "rate {}/run",
        "compare {}/runs rules",
        "chart --seat first --model {}/a.onnx",
        "export {}/run a.onnx",
        "export champion {}/a.onnx",
        "dataset rules --out={}/rows.npz",
        "review {}/game.egn",
        "stats --data {}/data",
        pytest.param("train {}/mine.toml", marks=pytest.mark.slow),
        pytest.param("train quick --set init={}/run", marks=pytest.mark.slow),
    ],
)
def test_a_home_folder_that_is_not_known_is_named(refused, command):
    assert f"no home folder is known for {NOBODYS}" in refused(*command.format(NOBODYS).split())
    assert not Path(NOBODYS).exists()


def test_a_tilde_is_the_home_folder_where_no_shell_has_expanded_it(euchre, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    monkeypatch.setenv("USERPROFILE", str(home))
    euchre("dataset", "rules", "--hands", 1, "--out=~/rows.npz")
    for name in "~/game.egn", "~draft.egn":
        write_record(played("rules", rules="target=1"), name)
        assert read_record(name).points == read_records(name)[0].points
    assert sorted(file.name for file in home.iterdir()) == ["game.egn", "rows.npz"]
    assert Path("~draft.egn").exists() and not Path("~").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("eval py:leaves.py:First rules", "fails on import: SystemExit(0)"),
        ("eval py:mine.py:Quits rules", "mine.py, line 9, called exit(None) before"),
        ("eval py:mine.py:quits rules", "mine.py, line 11, called exit(0) before"),
        ("eval py:mine.py:NUMBER rules", "not 3"),
        *(
            pytest.param(f"train quick --set {setting}", cause, marks=pytest.mark.slow)
            for setting, cause in [
                ("network=py:mine.py:NUMBER", "must be made from (inputs, actions)"),
                ("network=py:mine.py:quits", "line 11, called exit(0)"),
                ("method=py:mine.py:NUMBER", "not a subclass"),
                ("method=py:leaves.py:First", "fails on import"),
            ]
        ),
    ],
)
def test_code_that_exits_or_is_the_wrong_thing_is_named(refused, monkeypatch, command, cause):
    monkeypatch.setattr("sys.stdin", None)  # which exit() would close
    assert cause in refused(*command.split())
