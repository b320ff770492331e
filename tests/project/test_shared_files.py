"""What people pass on holds no absolute path, and no argument of an outside bot."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT

from euchre_env import rate
from euchre_env.players.spec import public_name, public_names

KEY, FOLDER = "s3cret", "private-folder"


@pytest.fixture
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp(FOLDER)
    return str(shutil.copy(ROOT / "models/champion-1.onnx", folder / "mine.onnx"))


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("exec:seconds=3:/opt/bin/bot --api-key K", "bot (outside bot)"),
        ("rules+exec:bot --key a+b,c", "rules+bot (outside bot)"),
        ("pool:{far}/m.onnx@3,exec:'/my bots/b' K", "pool:m.onnx@3,b (outside bot)"),
        ("{far}/m.onnx:temperature=1+rules", "m.onnx:temperature=1+rules"),
        ("py:{far}/agent.py:X", "py:agent.py:X"),
        ("{far}/ppo/seed-1/checkpoints/000040", "ppo/seed-1/checkpoints/000040"),
        ("{here}/runs/mine", "runs/mine"),
        *((name, name) for name in ("runs/mine", "py:a.b:X", "pimc:deals=5", "C++", "A + B")),
    ],
)
def test_a_public_name(tmp_path, monkeypatch, name, public):
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    assert public_name(name.format(far=tmp_path / "far", here=here)) == public
    assert public_name(public) == public


def test_different_agents_keep_different_names(tmp_path):
    names = [f"{tmp_path}/a/m.onnx", f"{tmp_path}/b/m.onnx", "exec:bot 1", "exec:bot 2"]
    bots = ["bot (outside bot)", "bot (outside bot) #2"]
    assert list(public_names(names).values()) == ["a/m.onnx", "b/m.onnx", *bots]


@pytest.mark.parametrize(
    "command",
    [
        "eval BOT MODEL --deals 2 --workers 1 --record out --on-illegal random --json",
        "rate BOT MODEL --deals 2 --workers 1 --out out --json",
        "compare BOT MODEL --deals 2 --workers 1 --json",
        "crossplay rules MODEL --opponent BOT --deals 2 --workers 1 --out out --json",
        "style BOT MODEL --deals 2 --out out.html",
        "par BOT --partner MODEL --games 2 --rules target=1 --worst 0 --out out.html --json",
        "dataset BOT --hands 2 --out out.npz",
    ],
)
def test_no_report_holds_a_key_or_a_folder(euchre, passer, model, command):
    agents = {"BOT": f"{passer} --api-key {KEY}", "MODEL": model}
    status, shared, _ = euchre(*(agents.get(word, word) for word in command.split()))
    for file in filter(Path.is_file, Path().rglob("*")):
        is_dataset = file.suffix == ".npz"
        shared += str(np.load(file)["agent"]) if is_dataset else file.read_text("latin-1")
    assert status == 0 and "(outside bot)" in shared
    assert KEY not in shared and FOLDER not in shared


def test_a_pool_of_python_objects_is_reported_by_public_names(passer, model):
    result = rate([[f"{passer} {KEY}", model]], deals=2, workers=1)
    assert "(outside bot) or mine.onnx" in json.dumps(result.to_dict())
