"""Likely slips are accepted where the meaning is clear, and otherwise named."""

import re

import numpy as np
import pytest
from helpers import ROOT, played

from euchre_env import Batch, EuchreError, Game, Rules, View, euchre_v0, evaluate, load_agent
from euchre_env._util.progress import progress_bar
from euchre_env.records import read_record, review, to_arrays, write_record

REQUEST = Game(seed=0).view().to_dict()
MISSPELT = {key.replace("actions", "action"): value for key, value in REQUEST.items()}


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "game.egn"
    write_record(played("rules", rules="target=1"), path, ["Ann", "Bob", "Cy", "Di"])
    return read_record(path)


def test_what_is_clear_is_accepted(record, tmp_path):
    assert evaluate("rules", "random", deals=1e2).pairs == 100
    assert evaluate("rules", "random", sequential=True).verdict == "first"
    assert Rules(target=np.int64(5), joker=np.True_) == Rules(target=5, joker=True)
    assert View.from_dict(REQUEST | {"table": 7}) == View.from_dict(REQUEST)
    assert np.array_equal(to_arrays(record)["action"], to_arrays([record])["action"])
    assert review(record.to_game(), deals=4)["final_score"] == record.final_score
    env = euchre_v0.env("target=1")
    env.reset(seed=0)
    while not env.last()[2]:
        env.step(env.last()[0]["action_mask"].argmax())
    write_record(env, tmp_path / "env.egn")
    assert read_record(tmp_path / "env.egn").final_score == list(env.game.score.values())


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (lambda _: evaluate("rules", "random", deals=2.5), "deals"),
        (lambda _: evaluate("rules", "random", sequential="yes please"), "sequential"),
        (lambda _: euchre_v0.env(flat="no"), "flat"),
        (lambda _: Batch(4, skip_forced="no"), "skip_forced"),
        (lambda _: Batch("many"), "size is 'many'"),
        (lambda _: Batch(4, episode="round"), "episode is 'round'.*'game' or 'hand'"),
        (lambda _: Batch(4, episode="hand", reward="win"), 'must be "points"'),
        (lambda _: Batch(4).view(4), "no game 4: they are numbered from 0 to 3"),
        (lambda _: Batch(4).view(1.5), "game is 1.5"),
        (lambda _: Batch(2**24 + 1), "number of games"),
        (lambda _: Game(seed=0).view().sample(10**9), "count must be from 0 to 100,000"),
        (lambda _: load_agent("rules").act(Game(seed=0)), r"game\.view\(\)"),
        (lambda _: View.from_dict(MISSPELT), '"actions"'),
        (lambda record: to_arrays(record, player="nobody"), 'player "nobody"'),
        (lambda record: write_record(record.to_game(), "."), "folder"),
    ],
)
def test_the_rest_is_named(record, slip, cause):
    with pytest.raises(EuchreError, match=cause):
        slip(record)


def test_an_unknown_argument_is_a_type_error_as_usual():
    with pytest.raises(TypeError, match="skip_force"):
        Batch(4, skip_force=True)


def test_a_batch_too_big_for_the_memory_is_refused_at_once(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"total": 16e9}))
    with pytest.raises(EuchreError, match=r"need \d+ GB, and this machine has 16"):
        Batch(2**24)


@pytest.mark.parametrize(
    "command", [["style", "rules"], ["chart"], ["dataset", "rules"]], ids=lambda words: words[0]
)
def test_a_folder_given_for_a_file_is_named(refused, command):
    assert re.search("folder|exists", refused(*command, "--out", "."))


@pytest.mark.parametrize(
    "command",
    [
        "advise --hand JHJDAHTC9S --upcard 9H --dealer E --deals",
        "benchmark rules --share",
        "chart --seat first --deals",
        "compare rules random --deals",
        "crossplay rules random --deals",
        "crossplay rules random --workers",
        "dataset rules --out rows.npz --hands",
        "dataset rules --out rows.npz --values",
        "eval rules random --deals",
        "eval rules random --games",
        "exploit rules --deals",
        "par rules --games",
        "par rules --worst",
        "rate random --deals",
        f"review {ROOT}/tests/stored/record-1-house-rules.egn --deals",
        "style rules --deals",
        "train quick --seeds",
    ],
    ids=lambda command: f"{command.split()[0]} {command.split()[-1]}",
)
def test_a_count_out_of_range_is_named(refused, command):
    *_, option = words = command.split()
    for count in -1, 10**30:
        assert option.removeprefix("--") in refused(*words, count)


def test_progress_ends_at_a_hundred_per_cent(monkeypatch, capsys):
    monkeypatch.setattr("euchre_env._util.progress._LOG_SECONDS", 0)
    with progress_bar("playing", 100) as show:
        show(1024, "hands")
    assert capsys.readouterr().err == "playing 100%  hands\n"


def test_a_game_of_over_100_deals_is_saved(tmp_path):
    game = played("rules", rules="target=100")
    write_record(game, tmp_path / "long.egn")
    assert len(game.finished_hands) > 100
    assert read_record(tmp_path / "long.egn").to_game().score == game.score
