import hashlib

import numpy as np
import pytest
from helpers import PRESETS, ROOT

from euchre_env import AgentError, ConfigError, evaluate, load_agent, strangers
from euchre_env.players.strangers import ClubPlayer, Habits, population
from euchre_env.toolkit import Games, Memory, Seats, Tables, as_rules

EVERYONE = strangers("train") + strangers("test")
FROZEN = ROOT / "tests/stored/strangers-1.npz"


def positions():
    """From club players' hands, under every preset and at all scores."""
    found = []
    for rules in map(as_rules, [*PRESETS, "standard", "standard", "lowest_rank=7,joker=true"]):
        games = Games.new(rules, np.arange(30) + len(found))
        games.set_score([[n % 10, n // 3] if n % 3 else [6 + n % 4, 9 - n % 4] for n in range(30)])
        tables = Tables(games, [load_agent("rules"), load_agent("stranger-02")], [0, 1, 1, 0])
        tables.play(before_moves=lambda rows, _, games=games: found.append(games.views(rows).data))
    games = Games(np.concatenate(found))
    return Seats(games, games.rows, Memory(0))


@pytest.fixture(scope="module")
def seats():
    return positions()


def test_no_stranger_has_changed(seats):
    files = sorted((ROOT / "models/strangers").glob("*.onnx"))
    digest = hashlib.sha256(repr(population()).encode() + b"".join(f.read_bytes() for f in files))
    frozen = np.load(FROZEN)
    assert (population()["version"], digest.hexdigest()) == (1, frozen["digest"])
    for name in EVERYONE:
        codes = load_agent(name).choose(seats)
        assert not seats.records.are_illegal(seats.records.rows, codes).any()
        # On another processor, a network's near tie may fall the other way.
        assert np.count_nonzero(codes != frozen[name]) <= 1, name


def test_they_all_differ_and_every_habit_changes_some_moves(seats):
    frozen = np.load(FROZEN)
    moves = np.array([frozen[name] for name in EVERYONE])
    assert np.sort((moves[:, None] != moves).mean(2), 1)[:, 1].min() > 0.02
    plain = ClubPlayer(Habits(), 0).choose(seats)
    assert np.array_equal(plain, load_agent("rules").choose(seats))
    for habit, default in Habits._field_defaults.items():
        changed = Habits(**{habit: True if default is False else 0.5})
        assert (ClubPlayer(changed, 0).choose(seats) != plain).any(), habit


@pytest.mark.parametrize("name", ["stranger-01", "stranger-26", "stranger-38"])
def test_a_slip_depends_on_the_view_alone(seats, name):
    agent, some = load_agent(name), seats.take(np.arange(0, len(seats), 40))
    codes = agent.choose(some)
    some.records.set_random_state(np.arange(len(some)))
    assert np.array_equal(agent.choose(some.take(some.records.rows[::-1])), codes[::-1])


def test_the_test_set_has_habits_networks_and_a_family_of_its_own():
    def features(which):
        rows = population()[which].values()
        return {*(key for row in rows for key in row), *(row["family"] for row in rows)} | {
            row.get("model") for row in rows
        }

    unseen = {"counter", "blocks_loners", "waits_for_next", "ruffs_high", "strangers/suited"}
    assert unseen <= features("test") - features("train")
    assert (len(strangers("train")), len(strangers("test"))) == (32, 12)
    assert sum(file.stat().st_size for file in (ROOT / "models/strangers").iterdir()) < 5e6


def test_they_range_from_a_beginner_to_the_champion():
    assert evaluate("stranger-01", "rules", deals=1000).mean < -0.3
    assert evaluate("stranger-44", "champion-2", deals=1000).mean > -0.04


def test_slips_in_names_are_refused():
    with pytest.raises(AgentError, match="takes no options"):
        load_agent("stranger-01:temperature=1")
    for name in "stranger-45", "stranger-7", "strangers-train":
        with pytest.raises(AgentError, match='to train with is "strangers"'):
            load_agent(name)
    with pytest.raises(ConfigError, match="train"):
        strangers("training")


def test_the_page_lists_each_with_its_style():
    page, rows = (ROOT / "models/recipes/strangers.md").read_text("utf-8"), population()
    for name, row in (rows["train"] | rows["test"]).items():
        assert f"| `{name}` | {row['style']} |" in page
