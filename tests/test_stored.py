"""Files as the first version of each format wrote them. Never regenerate these; add to them."""

import json
import shutil

from helpers import ROOT

from euchre_env import evaluate
from euchre_env.records import read_record
from euchre_env.table.store import Store

STORED = ROOT / "tests/stored"


def test_a_model_of_format_1_plays_as_it_did():
    assert evaluate(STORED / "run-1/policy.onnx", "random", deals=500).mean > 0.9


def test_a_checkpoint_and_config_of_format_1_resume(euchre, tmp_path):
    shutil.copytree(STORED / "run-1", "run")
    arguments = STORED / "config-1.toml", "--out", "run", "--resume", "--set", "updates=301"
    assert euchre("train", *arguments)[0] == 0
    assert [path.name.lstrip("0") for path in sorted((tmp_path / "run/checkpoints").iterdir())] == [
        "300",
        "301",
    ]
    assert evaluate("run", "random", deals=500).mean > 0.9


def test_a_database_and_record_of_format_1_hold_their_game(euchre, tmp_path):
    shutil.copy(STORED / "table-1.sqlite3", "euchre.sqlite3")
    record = read_record(STORED / "record-1.egn")
    assert (str(record.rules), record.final_score, record.problems) == ("maker-takes", [10, 9], [])
    total = json.loads(euchre("stats", "--data", ".", "--json")[1])["total"]
    assert (total["games"], total["rounds"]) == (1, len(record.points))
    store = Store(tmp_path)
    hands = store.load(store.past_games()[0]["id"]).hands
    assert [hand.actions for hand in hands] == [h.actions for h in record.to_game().finished_hands]
