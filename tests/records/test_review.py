import json

import pytest
from helpers import played, position
from test_records import with_hidden_cards

from euchre_env import evaluate, load_agent
from euchre_env.records import read_record, review, to_arrays, write_record
from euchre_env.table.session.reviews import Reviews
from euchre_env.table.store.store import Store

FAULTS = ("mistake", "blunder")
LOCK = {"north": "JH JD AH KH AS", "east": "9S TS 9C TC 9D", "south": "JS QS JC QC TD"}


def finished(game):
    agent = load_agent("champion")
    while not game.finished_hands:
        game.apply(agent.act(game.view()))
    return game


def reviewed(game, folder, **options):
    write_record(game, folder / "game.egn", overwrite=True)
    return review(folder / "game.egn", **{"deals": 200} | options)


def graded(report, seats="NESW"):
    moves = (move for deal in report["deals"] for move in deal["moves"])
    return [move for move in moves if move["grade"] and move["seat"] in seats]


@pytest.mark.parametrize(
    ("actions", "hands", "better"),
    [
        ("call H", LOCK, "alone H"),
        ("pass, alone H", {"north": "JS QS JC QC TD", "east": LOCK["east"]}, "pass"),
        ("pass, pass, pass, call H, discard JH", {"west": "JH TH AS 9C TD"}, "discard"),
    ],
    ids=["a loner missed", "a loner on nothing", "the right bower discarded"],
)
def test_a_planted_blunder_is_found(tmp_path, actions, hands, better):
    report = reviewed(finished(position(actions, **hands)), tmp_path, deals=600)
    move = report["deals"][0]["moves"][actions.count(",")]
    assert move["grade"] == "blunder"
    assert move["better"].startswith(better)
    assert move["points_cost"] > move["points_cost_ci95"]
    assert move["win_chance_cost"] > move["win_chance_cost_ci95"]


def test_a_grade_does_not_depend_on_cards_that_the_seat_never_saw(tmp_path):
    swapped = LOCK | {"east": LOCK["south"], "south": LOCK["east"]}
    reports = [reviewed(finished(position("call H", **h)), tmp_path) for h in (LOCK, swapped)]
    assert reports[0]["deals"][0]["moves"][0] == reports[1]["deals"][0]["moves"][0]


@pytest.mark.release
def test_masters_own_play_is_rarely_flagged(tmp_path):
    moves = graded(reviewed(played("master", rules="target=5"), tmp_path))
    assert len(moves) > 30
    assert sum(move["grade"] in FAULTS for move in moves) <= 0.04 * len(moves)


@pytest.mark.release
def test_it_ranks_random_below_rules_below_champion(tmp_path):
    costs = []
    for name, deals in ("random", 3), ("rules", 14), ("champion", 14):
        tables, moves = [], []
        evaluate(name, "champion", deals=deals, on_game=tables.append)
        for game in tables[::2]:
            moves += graded(reviewed(game, tmp_path, deals=64), "NS")
        costs.append(sum(move["points_cost"] for move in moves) / deals)
    assert costs[0] > costs[1] > costs[2]


def test_the_command_prints_json_and_annotates(euchre, refused, tmp_path):
    game = finished(position("call H", **LOCK))
    write_record(game, "game.egn", ["\x1b[31m[bold]Ann", "e", "s", "w"])
    status, output, _ = euchre("review", "game.egn", "--deals", 100, "--annotate", "marked.egn")
    assert status == 0
    assert "[bold]Ann" in output
    assert "\x1b" not in output
    assert "[??] North" in output

    bidding = json.loads((tmp_path / "marked.egn").read_text("utf-8"))["deals"][0]["phases"][0]
    assert bidding["callAnnotations"]["0"][0].startswith("[??]")
    assert read_record("marked.egn").final_score == [2, 0]
    assert "exists" in refused("review", "game.egn", "--annotate", "marked.egn")

    report = json.loads(euchre("review", "game.egn", "--deals", 100, "--json")[1])
    assert report["final_score"] == [2, 0]
    parts = report["luck_and_skill"]
    assert parts["luck_of_the_deal"] > 3
    assert parts["skill"] < -1
    assert report["deals"][0]["win_chances"][0] > report["deals"][0]["win_chances"][-1] > 0.5


def test_a_dealer_whose_discard_is_unknown_is_graded_with_a_mark(tmp_path):
    game = finished(position("call H, discard 9C", west="9C TH AS KS AD", north="JH JD AH KH QS"))
    write_record(game, path := tmp_path / "game.egn")
    file = json.loads(path.read_text("utf-8"))
    del file["deals"][0]["initialState"]["playerCards"], file["deals"][0]["phases"][0]["discard"]
    path.write_text(json.dumps(file))
    report = review(path, deals=8)
    assert report["deals"][0]["moves"][1]["action"] == "discard"
    assert report["luck_and_skill"]["assumed_deals"] == 1
    moves = graded(report)
    assert {move["seat"] for move in moves if move["assumed"]} == {"W"}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.release
def test_a_record_that_lacks_exchanges_is_graded_where_it_has_rows(euchre, tmp_path, seed):
    full, file = with_hidden_cards("anything-goes,target=3", seed)
    (tmp_path / "game.egn").write_text(json.dumps(file))
    status, output, _ = euchre("review", "game.egn", "--deals", 4, "--json", "--annotate", "a.egn")
    assert status == 0
    assert len(graded(json.loads(output))) == len(to_arrays("game.egn", assumed=True)["action"])
    assert read_record("a.egn").final_score == full["metadata"]["finalScore"]


def test_a_stored_review_is_graded_again_once_the_code_has_changed(tmp_path, monkeypatch):
    game = finished(position("call H, discard 9C", west="9C TH AS KS AD", north="JH JD AH KH QS"))
    write_record(game, path := tmp_path / "game.egn")
    monkeypatch.setattr("euchre_env._util.release.PACKAGE", tmp_path)
    monkeypatch.setattr("euchre_env.table.session.reviews.DEFAULT_DEALS", 4)

    def graded_at_once(code):
        (tmp_path / "search.py").write_text(code)
        reviews = Reviews(Store(tmp_path), "secret")
        review = reviews.open(reviews.add(path.read_bytes()))
        first = review.report()["done"]
        for job in review.jobs().values():
            list(job)
        assert review.report()["done"] == 1
        return first

    assert list(map(graded_at_once, ["old", "old", "new"])) == [0, 1, 0]
