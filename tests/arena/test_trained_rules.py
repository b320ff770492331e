"""A model is measured under the rules that it was trained for."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

from euchre_env import EuchreError, evaluate, load_agent
from euchre_env.arena.entrants import rules_for
from euchre_env.play.model import shipped


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trained_for(shares, name="mine.onnx"):
    model = onnx.load_from_string(shipped().content)
    config = next(entry for entry in model.metadata_props if entry.key == "config")
    config.value = json.dumps({"rules": shares})
    Path(name).parent.mkdir(exist_ok=True)
    onnx.save(model, name)
    return name


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        ({"redeal,target=5": 1}, "redeal,target=5"),
        ({"standard": 0.1, "british": 0.2, "any": 0.7}, "british"),
        ({"standard": 0.6, "british": 0.4}, "standard"),
        ({"british": 1, "standard": 1}, "standard"),
        ({"any": 1}, "standard"),
        ("not from our trainer", "standard"),
    ],
)
def test_a_model_prefers_its_commonest_named_rules(shares, expected):
    assert str(rules_for([trained_for(shares), "rules"], None)) == expected


def test_the_model_is_found_however_it_is_named():
    trained_for({"british": 1}, "run/policy.onnx")
    trained_for({"british": 1}, "a+b.onnx")
    for name in "run", Path("run"), "a+b.onnx", "run:blind=true", "champion+run:temperature=1":
        assert str(rules_for([name], None)) == "british"
        assert str(rules_for([load_agent(name)], None)) == "british"


def test_models_that_disagree_need_rules_and_mixtures_go_along():
    british, standard = trained_for({"british": 1}), trained_for({"standard": 1}, "other.onnx")
    with pytest.raises(EuchreError, match=r"british rules, but other\.onnx .* --rules"):
        evaluate(british, "rules", second_partner=standard, deals=2)
    assert str(evaluate(british, standard, deals=2, rules="redeal").rules) == "redeal"
    assert str(evaluate(british, "champion", deals=2).rules) == "british"


def test_a_match_is_played_under_them():
    model = trained_for({"british": 1})
    own = evaluate(model, "rules", deals=50)
    assert own == evaluate(model, "rules", deals=50, rules="british")
    assert own.mean != evaluate(model, "rules", deals=50, rules="standard").mean


@pytest.mark.parametrize("command", ["eval", "rate", "compare", "crossplay", "style"])
def test_a_command_names_the_rules_that_it_took(euchre, command):
    status, out, err = euchre(command, trained_for({"british": 1}), "rules", "--deals", 4)
    assert status == 0
    assert err == "mine.onnx was trained for british rules, so those are played.\n"
    assert "under british rules" in out


def test_a_dataset_is_dealt_under_them(euchre):
    euchre("dataset", trained_for({"british": 1}), "--hands", 1, "--out", "rows.npz")
    assert np.load("rows.npz")["rules"] == "british"
