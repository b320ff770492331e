"""The calling chart, and the payoffs by which it and the search weigh a hand."""

import json

import numpy as np
import pytest
from browsing import in_phase, my_turn, open_menu, show
from playwright.sync_api import expect

from euchre_env import Rules
from euchre_env.arena.chart import SOUTH, Cell, PassedDeals, Question, calling_charts
from euchre_env.core.cards import JACK, PASS, ranked
from euchre_env.core.games import Games
from euchre_env.core.win_chances import chances_by_points, payoffs_from, typical_table
from euchre_env.game.protocol import dealt_game
from euchre_env.play.model import shipped
from euchre_env.search.rollouts import model_policy


def payoffs_at(score, tricks=(0, 0)):
    games = Games.of([dealt_game(Rules(), {}, "9H", "E", {"NS": score[0], "EW": score[1]}, None)])
    games.tricks[:] = tricks
    chances = chances_by_points(typical_table(), games)
    return payoffs_from(chances, games)[0], chances[0]


@pytest.mark.parametrize("score", [(9, 8), (9, 9), (9, 0), (0, 9)])
def test_a_spare_point_is_not_worth_one_lost_game_in_ten_thousand(score):
    payoffs, chances = payoffs_at(score)
    sign = 1 if score[0] == 9 else -1
    won, marched, euchred = sign * payoffs[sign * np.array([1, 2, -2])]
    assert chances[sign] == chances[2 * sign]
    assert marched > won > 0.9999 * marched + 0.0001 * euchred


def test_a_side_that_has_won_the_game_still_tries_for_the_march():
    payoffs, _ = payoffs_at((9, 8), tricks=(3, 0))
    assert payoffs[2] - payoffs[1] == pytest.approx(0.5)


def test_payoffs_follow_the_chance_of_winning_where_no_point_is_spare():
    payoffs, chances = payoffs_at((8, 5))
    assert np.corrcoef(payoffs, chances)[0, 1] == pytest.approx(1, abs=1e-12)


def words(cell):
    return " ".join(answer["words"] for answer in (cell["call"], cell["alone"]) if answer)


def row_of(question, name):
    """The finished chart's words for these trumps, by side aces."""
    (holding,) = (each for each in question.holdings() if each.name == name)
    question.holdings = lambda: [holding]
    *_, chart = calling_charts(shipped(), question)
    return [words(cell) for cell in chart["rows"][0]["cells"] if cell]


@pytest.mark.parametrize(
    ("means", "expected", "in_doubt"),
    [
        ((0, 1, 1), "Call alone or not?", ["call", "alone"]),
        ((0, 0.01, -1), "Call or pass? with partner", ["pass", "call"]),
        ((0.5, 0, 1.5), "Call alone", []),
        ((1, 0, 0), "Pass", []),
        ((0.5, 0.2, 0.15), "Pass?", ["pass", "alone"]),
        ((np.nan, -1, -2), "Call with partner", []),
        ((0, np.nan, 1), "Call alone", []),
        ((0, 1, np.nan), "Call", []),
    ],
)
def test_a_question_mark_is_only_on_the_question_that_is_unsure(means, expected, in_doubt):
    luck = np.tile([1, -1], 100) * np.array([[0], [1], [3]])
    cell = Cell(np.empty(0), swing=4)
    cell.add(np.array(means)[:, None] + luck)
    assert (words(cell.report), cell.bids_in_doubt) == (expected, in_doubt)


@pytest.mark.parametrize(
    ("means", "deals", "expected", "best"),
    [
        ((0.05, 0, -1), 1000, "Call or pass with partner", "either"),
        ((0, 0.05, 0.01), 1000, "Call or pass alone or not", "either"),
        ((-1, 0, 0.05), 1000, "Call alone or not", "call"),
        ((0.05, 0, -1), 20_000, "Pass", "pass"),
        ((0.02, 0, -1), 20_000, "Call or pass with partner", "either"),
    ],
)
def test_bids_that_stay_level_are_settled_as_a_tie(means, deals, expected, best):
    luck = np.tile([1, -1], deals // 2) * np.array([[0], [1], [0]])
    cell = Cell(np.empty(0), swing=4)
    cell.add(np.array(means)[:, None] + luck)
    assert (words(cell.report), cell.report["best"], cell.bids_in_doubt) == (expected, best, [])


def test_a_hand_that_wins_either_way_at_nine_all_is_never_told_to_pass():
    row = row_of(Question(0, "9H", "9-9", Rules()), "Right, Left, 1 small")
    assert set(row) <= {"Call", "Call or pass"}


@pytest.mark.parametrize(
    ("rules", "questions"),
    [
        (Rules(), [("9C", None), ("9D", None), ("9H", None), ("9S", None)]),
        (Rules(joker=True), [("JC", "S"), ("JH", "D")]),
        (Rules(), [("AS", "H"), ("AS", "D"), ("AD", "C")]),
    ],
    ids=["round one", "next", "the other colour"],
)
def test_the_suit_changes_only_the_title(rules, questions):
    charts = []
    for upcard, trump in questions:
        question = Question(0, upcard, "0-0", rules, trump)
        question.holdings = question.holdings()[12:13].copy
        charts.append(list(calling_charts(shipped(), question, deals=8))[-1])
    assert len({chart.pop("title") for chart in charts}) == len(charts)
    assert charts == [charts[0]] * len(charts)


@pytest.mark.parametrize("upcard", ["9C", "9D", "9H", "9S", "B"])
def test_the_upcards_jack_is_a_trump_only_in_next(upcard):
    colour = "CS" if upcard[-1] in "CSB" else "DH"
    for trump in set("CDHS") - {upcard[-1].replace("B", "S")}:
        question = Question(0, upcard, "0-0", Rules(joker=True), trump)
        jack = 8 * question.start.upcard_suit + JACK
        assert (jack in ranked(question.suit, question.suit)) == (trump in colour)


@pytest.mark.parametrize("score", ["9-8", "9-6", "9-9"])
def test_a_certain_win_is_called_without_doubt_and_with_no_talk_of_a_loner(score):
    assert row_of(Question(0, "9H", score, Rules()), "Right, Left, Ace") == ["Call"] * 3


@pytest.mark.parametrize(
    ("position", "trump", "rules", "trumps", "expected"),
    [
        (3, None, Rules(), "Right, Left, Ace", "Call alone"),
        (3, None, Rules(), "No trumps", "Pass"),
        (3, "S", Rules(), "1 small", "Call with partner"),  # the dealer is stuck
        (1, None, Rules(canadian_loner=True), "Right, Left, Ace, 1 small", "Call alone"),
    ],
)
def test_a_row_reads_as_a_card_player_would_bid(position, trump, rules, trumps, expected):
    assert row_of(Question(position, "9H", "0-0", rules, trump), trumps)[0] == expected


def test_every_hand_is_in_one_cell():
    holdings = {each.name: each.hands for each in Question(0, "9H", "0-0", Rules()).holdings()}
    hands = np.concatenate([column for columns in holdings.values() for column in columns])
    assert len(hands) == len(set(hands)) == 33_649  # five of 23 cards
    assert list(map(len, holdings["Right, Left, Ace"])) == [91, 42, 3]


def test_the_deals_kept_are_those_on_which_every_other_seat_passes():
    question, policy = Question(2, "9H", "0-0", Rules(), "S"), model_policy(shipped())
    deals = PassedDeals(question, policy, np.random.default_rng(0))
    hands = question.hands[::5]
    for _ in range(2):  # the second time, many answers are remembered
        games, reached = deals.around(hands)
    assert len(games) > 20
    assert (games.to_act == SOUTH).all()
    assert (games.dealt[:, SOUTH] == hands[reached]).all()
    games.restart_hands()
    for _ in range(question.passes):
        assert games.to_act[0] == SOUTH or (policy.codes_at(games, games.rows) == PASS).all()
        games.apply(games.rows, np.full(len(games), PASS))


def test_the_command_plays_the_deals_that_it_is_asked_for(euchre, tmp_path):
    chart = json.loads(euchre("chart", "--seat", "dealer", "--deals", 5, "--json")[1])
    assert {cell["deals"] for row in chart["rows"] for cell in row["cells"] if cell} == {5}
    assert "Right, Left, Ace" in (tmp_path / "chart.html").read_text("utf-8")


def cells_of(chart):
    return [cell for row in chart["rows"] for cell in row["cells"] if cell]


@pytest.mark.release
@pytest.mark.parametrize(
    ("score", "rules"), [("0-0", Rules()), ("9-9", Rules()), ("0-0", Rules(joker=True))]
)
def test_the_chart_settles_by_steps_and_its_answers_hold_on_other_deals(score, rules):
    question = Question(0, "9H", score, rules)
    empty, *steps, settled = calling_charts(shipped(), question)
    assert not cells_of(empty)
    progress = [chart["progress"] for chart in (empty, *steps, settled)]
    assert len(steps) > 10
    assert progress == sorted(progress)
    assert not any("?" in words(cell) for cell in cells_of(settled))
    *_, other = calling_charts(shipped(), question, seed=1)
    for ours, theirs in zip(cells_of(settled), cells_of(other), strict=True):
        assert {ours["call"]["words"], theirs["call"]["words"]} != {"Call", "Pass"}
        if ours["alone"] and theirs["alone"]:
            assert {ours["alone"]["words"], theirs["alone"]["words"]} != {"alone", "with partner"}


@pytest.mark.release
def test_the_page_takes_any_score_keeps_its_headings_in_view_and_remembers(new_page, table):
    page = new_page(360, 640)
    show(page, table, my_turn(table, in_phase("round one")))
    open_menu(page, "Calling chart")
    title = page.locator(".calling h3")
    on_table = title.inner_text()
    for label, value in ("Your seat", "dealer"), ("Game to", "15"), ("Our score", "12"):
        page.get_by_label(label).select_option(value)
    page.wait_for_selector(".calling[aria-busy=true] .verdict")
    page.wait_for_selector(".calling[aria-busy=false]", timeout=120_000)
    expect(page.locator(".verdict.alone").first).to_contain_text("alone")
    page.get_by_role("rowheader", name="No trumps").scroll_into_view_if_needed()
    expect(page.get_by_role("columnheader", name="One side ace")).to_be_in_viewport()
    asked = title.inner_text()
    assert asked.startswith("Dealer")
    assert "at 12" in asked
    page.reload()
    page.wait_for_selector("#table[data-version]")
    open_menu(page, "Calling chart")
    expect(title).to_have_text(asked)
    page.get_by_role("button", name="Use the hand in play").click()
    expect(title).to_have_text(on_table)
