"""A report replaces only a report of its kind."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from euchre_env import evaluate
from euchre_env.arena.chart import Holding, Question

# Each command, its default name, and the name that it takes when that is in use.
WRITERS = {
    "style": (["style", "rules"], "style.html", "style-2.html"),
    "chart": (["chart"], "chart.html", "chart-2.html"),
    "rate": (["rate", "random"], "runs/ratings", "runs/ratings-2"),
    "crossplay": (["crossplay", "rules", "random"], "runs/crossplay", "runs/crossplay-2"),
}


@pytest.fixture(autouse=True)
def chart_of_one_row(monkeypatch):
    row = Holding("5 small", 5, [np.array([0b11111])] * 3)
    monkeypatch.setattr(Question, "holdings", lambda question: [row])


def contents(path):
    files = sorted(Path(path).glob("*")) or [Path(path)]
    return [file.read_bytes() for file in files]


@pytest.mark.slow
@pytest.mark.parametrize("writer", WRITERS)
def test_a_report_is_replaced_by_its_kind_when_named_and_never_by_default(euchre, writer):
    command, first, second = WRITERS[writer]
    assert euchre(*command, "--deals", 4)[0] == 0
    before = contents(first)
    assert str(Path(second)) in euchre(*command, "--deals", 6)[1]
    assert contents(first) == before
    assert euchre(*command, "--deals", 8, "--out", first)[0] == 0
    assert contents(first) != before


@pytest.mark.parametrize(
    ("command", "out", "file"),
    [
        (["style", "missing"], "mine", "mine"),
        (["chart", "--model", "missing"], "mine", "mine"),
        (["rate", "missing"], "mine", "mine"),
        (["rate", "missing"], ".", "ratings.json"),
        (["rate", "missing"], ".", "cross_table.csv"),
        (["crossplay", "missing", "rules"], ".", "crossplay.json"),
        (["crossplay", "missing", "rules"], ".", "crossplay.png"),
    ],
)
def test_a_users_file_is_refused_before_an_agent_is_loaded(refused, command, out, file):
    Path(file).write_text("agent,notes")
    assert file in refused(*command, "--out", out)
    assert Path(file).read_text() == "agent,notes"


def test_a_report_of_another_kind_is_refused(euchre, refused):
    euchre("chart", "--deals", 4)
    assert "is not a style report" in refused("style", "rules", "--out", "chart.html")


def test_ratings_are_not_on_the_deals_of_a_match(euchre):
    report = json.loads(euchre("rate", "random", "--deals", 500, "--json")[1])
    match = evaluate("random", "rules", deals=500)
    assert report["ratings"][1]["rating"] != match.mean
    assert report["ratings"][1]["rating"] == pytest.approx(match.mean, abs=2 * match.ci95)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe otherwise")
def test_a_reader_that_has_had_enough_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "euchre_env", "eval", "random", "random", "--deals", "2"]
    with os.fdopen(writing) as pipe:
        ended = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, timeout=300)
    assert ended.returncode == 1
    assert b"euchre:" not in ended.stderr
    assert b"Error" not in ended.stderr
