"""Files as each version of each format wrote them. Never regenerate these; add to them."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from helpers import ROOT, last_state, plays_as
from served import Browser, Served

from euchre_env import evaluate
from euchre_env.records import read_record
from euchre_env.records.formats.egn import record_text
from euchre_env.table.game import HOST
from euchre_env.table.session.statistics import past_games
from euchre_env.table.store.store import Store

STORED = ROOT / "tests/stored"


def test_a_model_of_format_1_plays_as_it_did():
    assert evaluate(STORED / "run-1/policy.onnx", "rules", deals=200).mean == 0.0025
    assert evaluate("champion-1", "rules", deals=2000).mean == 0.19225


@pytest.mark.slow
def test_a_checkpoint_and_config_of_format_1_resume(euchre, tmp_path):
    shutil.copytree(STORED / "run-1", "run")
    arguments = STORED / "config-1.toml", "--out", "run", "--resume", "--set", "updates=301"
    assert euchre("train", *arguments)[0] == 0
    assert [path.name.lstrip("0") for path in sorted((tmp_path / "run/checkpoints").iterdir())] == [
        "300",
        "301",
    ]
    # One more step, at the end of the schedule, moves the weights a little and no further.
    before, after = last_state(STORED / "run-1"), last_state(tmp_path / "run")
    changes = [abs(after[key] - before[key]).max() for key in before if key.startswith("modules/")]
    assert 0 < max(changes) < 0.001
    assert after["outcomes"].sum() == pytest.approx(0.995 * before["outcomes"].sum() + 128)


def test_a_database_and_record_of_format_1_hold_their_game(euchre, tmp_path):
    shutil.copy(STORED / "table-1.sqlite3", "euchre.sqlite3")
    record = read_record(STORED / "record-1.egn")
    assert (str(record.rules), record.final_score, record.problems) == ("maker-takes", [10, 9], [])
    total = json.loads(euchre("stats", "--data", ".", "--json")[1])["total"]
    assert (total["games"], total["rounds"]) == (1, len(record.points))
    store = Store(tmp_path)
    hands = store.load(past_games(store, HOST, str)[0]["id"]).hands
    assert [hand.actions for hand in hands] == [h.actions for h in record.to_game().finished_hands]


@pytest.mark.slow
def test_a_checkpoint_of_format_2_resumes_and_its_model_plays_as_it_did(euchre, tmp_path):
    assert evaluate(STORED / "run-2", "rules", deals=200, rules="british").mean == -0.6925
    shutil.copytree(STORED / "run-2", "run")
    assert euchre("train", "quick", "--out", "run", "--resume", "--set", "updates=41")[0] == 0
    before, after = last_state(STORED / "run-2"), last_state(tmp_path / "run")
    assert after["outcomes"].sum() == pytest.approx(0.995 * before["outcomes"].sum() + 64)


def test_a_model_with_a_memory_plays_as_it_did():
    assert evaluate(STORED / "memory-2.onnx", "rules", deals=200).mean == -1.0275
    tables = []
    evaluate(STORED / "memory-2.onnx", "rules", games=20, rules="target=5", on_game=tables.append)
    assert sum(len(game.finished_hands) for game in tables) == 165


def test_a_model_that_holds_its_other_half_plays_as_the_two_do():
    pair = f"{STORED / 'run-1'}+{STORED / 'memory-2.onnx'}"
    assert plays_as(STORED / "pair-4.onnx", pair)


def test_a_dataset_is_still_written_as_format_1_was(euchre):
    euchre("dataset", "rules", "--out", "rows.npz", "--hands", 2, "--seed", 0)
    np.testing.assert_equal(dict(np.load("rows.npz")), dict(np.load(STORED / "dataset-1.npz")))


def test_a_record_of_format_2_holds_its_lone_defender():
    hand = read_record(STORED / "record-2.egn").to_game().finished_hands[0]
    assert (hand.actions[:2], hand.sitting_out) == (["call H", "defend alone"], ["W"])
    assert hand.points == {"NS": 1, "EW": 0}


def test_a_database_of_format_2_and_a_record_with_house_rules_hold_their_game(tmp_path):
    shutil.copy(STORED / "table-2.sqlite3", tmp_path / "euchre.sqlite3")
    store, game = Store(tmp_path), read_record(STORED / "record-1-house-rules.egn").to_game()
    table = store.load(past_games(store, HOST, str)[0]["id"])
    assert [hand.actions for hand in table.hands] == [hand.actions for hand in game.finished_hands]
    assert {"go", "give"} <= {action.split()[0] for hand in table.hands for action in hand.actions}
    assert {seat: person.label for seat, person in table.seated.items()} == {
        "S": "Host",
        "N": "Zoë",
    }
    assert table.players_name("N", str) == "Zoë"
    with closing(sqlite3.connect(store.path)) as sql:
        assert not sql.execute("PRAGMA foreign_key_check").fetchall()


@pytest.mark.slow
def test_a_link_of_format_2_still_seats_its_friend_and_nobody_after(tmp_path):
    shutil.copy(STORED / "table-2.sqlite3", path := tmp_path / "euchre.sqlite3")
    with closing(sqlite3.connect(path)) as sql:
        token, game = sql.execute("SELECT token, game FROM seats").fetchone()
    table = Served(tmp_path)
    try:
        friend = table.friend(token, "")
        assert friend.ask("GET", f"games/{game}")["seat"] == "N"
        rounds = [one.ask("GET", "statistics")["total"]["rounds"] for one in (friend, table)]
        assert rounds[0] == rounds[1] > 0
        assert not Browser(table.url).client.post(f"links/{token}", json={"name": "Eve"}).is_success
    finally:
        table.kill()


@pytest.mark.slow
def test_a_run_of_play_outs_resumes_without_its_first_model(euchre, tmp_path):
    stored = STORED / "run-2-playouts"
    shutil.copytree(stored, "run")
    assert euchre("train", "polish", "--out", "run", "--resume", "--set", "updates=7")[0] == 0
    before, after = last_state(stored), last_state(tmp_path / "run")
    moved = {key for key in before if "/actor." in key and (before[key] != after[key]).any()}
    assert moved
    assert all(".play." in key for key in moved)


def test_the_uploads_of_a_database_of_format_2_are_listed_and_its_own_games_are_not(tmp_path):
    shutil.copy(STORED / "table-2.sqlite3", path := tmp_path / "euchre.sqlite3")
    with closing(sqlite3.connect(path)) as sql, sql:
        (started,) = sql.execute("SELECT started FROM games").fetchone()
        game = read_record(STORED / "record-1.egn").to_game()
        for key, date in ("own", started), ("uploaded", "2020-01-01"):
            record = record_text(game.finished_hands, list("nesw"), date).encode()
            sql.execute("INSERT INTO reviews VALUES (?, ?)", (key, record))
    uploads = Store(tmp_path).uploads(HOST)
    assert [upload["key"] for upload in uploads] == ["uploaded"]


def test_a_database_of_format_3_keeps_who_made_each_move(tmp_path):
    shutil.copy(STORED / "table-3.sqlite3", tmp_path / "euchre.sqlite3")
    store = Store(tmp_path)
    (game,) = past_games(store, HOST, str)
    table = store.load(game["id"])
    assert table.is_won
    assert [table.players_name(seat, str) for seat in "ES"] == ["Bob, then rules", "Hal"]
    assert [note.kind for note in table.notes] == ["sat", "left"]
