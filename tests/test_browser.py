import os
import shutil
from collections import Counter

import pytest
from helpers import PRESETS, bot, played
from playwright.sync_api import expect, sync_playwright
from served import Served

from euchre_env import Rules
from euchre_env.records import write_record
from euchre_env.records.record import parse_record

CHOICE = ".choice:not([aria-disabled])"
PARTNER = dict(zip("NESW", "SWNE", strict=True))
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which(os.getenv("CHROMIUM", "chromium"))
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def passer(tmp_path):
    return bot(tmp_path, "answer(request['legal'][0])")


@pytest.fixture
def table(tmp_path, passer):
    served = Served(tmp_path, passer, "--seed", 1)
    yield served
    served.kill()


@pytest.fixture
def page(browser, table):
    page = browser.new_page(viewport={"width": 1000, "height": 700}, reduced_motion="reduce")
    page.set_default_timeout(60_000)
    page.errors = []
    page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
    page.on("pageerror", lambda error: page.errors.append(error))
    yield page
    page.close()
    assert page.errors == []


def state_of(page, table):
    """Once the page waits for the player."""
    page.wait_for_selector(CHOICE, state="attached")
    return table.ask("GET", "games/" + page.url.partition("#")[2])


def act(page, gesture):
    version = page.get_attribute("#table", "data-version")
    gesture()
    page.wait_for_selector(f'#table:not([data-version="{version}"])')


def click(page, key):
    # The corner of a card is what shows in a fan.
    act(page, lambda: page.click(f'[data-key="{key}"]', position={"x": 14, "y": 18}))


def sit_down(page, table, **settings):
    page.goto(f"{table.url}#{table.new_game(**settings)['id']}")
    return state_of(page, table)


def check_marks_and_scores(page, hand):
    marks = page.eval_on_selector_all(
        ".mark",
        "all => all.map(m => [m.closest('.seat').dataset.seat, m.classList[1], m.textContent])",
    )
    expected = [[hand.dealer, "dealer", "D"]]
    if hand.maker:
        roles = {hand.maker: ["caller", "M"], PARTNER[hand.maker]: ["maker", "M"]}
        expected += [[seat, *roles.get(seat, ["defender", "D"])] for seat in "NESW"]
        assert page.locator(".trump.made").is_visible()
    assert sorted(marks) == sorted(expected)
    assert page.locator(".points").all_text_contents() == list(map(str, hand.score.values()))
    for seat in hand.sitting_out:
        assert page.locator(f'[data-seat="{seat}"] .card.back').count() == 5


def play_game(page, table, may_gamble):
    """Pass, but for one loner and one lone defence. Gives the finished hands."""
    while True:
        state = state_of(page, table)
        legal = state["legal"]
        if not legal:
            record = table.client.get(f"games/{state['id']}/record").content
            hands = parse_record(record).to_game().finished_hands
            check_marks_and_scores(page, hands[-1])
            if state["is_won"]:
                return hands
            click(page, "next")
            continue
        gamble = next((a for a in legal if "alone" in a and a.split()[0] in may_gamble), None)
        if gamble:
            may_gamble.remove(gamble.split()[0])
            if state["scene"]["phase"] == "round two":
                page.click('[data-key="alone"]')
        click(page, gamble or legal[0])


@pytest.mark.parametrize("preset", PRESETS)
def test_a_whole_game_with_its_marks_scores_and_statistics(page, table, preset):
    page.goto(table.url)
    page.wait_for_selector(".felt")
    page.get_by_role("button", name="Rule Settings").click()
    page.click(f'[data-key="{preset}"]')
    for label, value in ("Your partner", "rules"), ("Your opponents", "rules"), ("Pace", "instant"):
        page.get_by_label(label).select_option(value)
    page.get_by_role("button", name="Save and start a new game").click()
    expect(page.locator("dialog")).to_have_count(0)

    hands = play_game(page, table, {"alone", "defend"})
    assert hands[0].rules == Rules.preset(preset)
    assert any(hand.maker == "S" and "N" in hand.sitting_out for hand in hands)
    if preset == "maker-takes":
        assert any("defend alone" in hand.actions for hand in hands)
    won = hands[-1].score["NS"] >= 10
    expect(page.locator(".result h2")).to_contain_text("You win" if won else "They win")

    page.get_by_role("button", name="Statistics").click()
    expect(page.locator("[data-figure]")).to_have_count(4)
    euchres = sum(hand.maker in ("E", "W") and hand.points["NS"] > 0 for hand in hands)
    figures = ["1", "100%" if won else "0%", str(len(hands)), str(euchres)]
    assert page.locator("[data-figure]").all_text_contents() == figures
    for answer, games in ("Cancel", "1"), ("Reset", "0"):
        page.get_by_role("button", name="Reset statistics").click()
        page.get_by_role("button", name=answer, exact=True).click()
        expect(page.locator('[data-figure="games"]')).to_have_text(games)


@pytest.mark.parametrize(("preset", "deal_moves"), [("redeal", False), ("maker-takes", True)])
def test_a_pass_out_is_dealt_again(page, table, passer, preset, deal_moves):
    first = state = sit_down(page, table, rules=Rules.preset(preset).to_dict(), level=passer)
    for key in "pass", "pass", "next":
        assert (page.locator(".result").count() == 1) == (key == "next")
        click(page, key)
        state = state_of(page, table)
    assert (state["hand_number"], page.locator(".points").all_text_contents()) == (1, ["0", "0"])
    dealer = page.locator(".seat:has(.mark.dealer)").get_attribute("data-seat")
    assert (dealer != first["scene"]["dealer"]) == deal_moves


def test_the_keyboard_alone_plays_a_game_and_every_control_has_a_name(page, table):
    state, phases = sit_down(page, table, rules={"target": 3}), Counter()
    while not state["is_won"]:
        phases[state["scene"]["phase"]] += 1
        unnamed = "all => all.filter(b => !(b.ariaLabel || b.textContent.trim())).length"
        assert page.eval_on_selector_all("button, svg[role=img]", unnamed) == 0
        if state["legal"]:
            page.keyboard.press("ArrowRight")
        while not page.locator(f"{CHOICE}:focus").count():
            page.keyboard.press("ArrowRight")
        act(page, lambda: page.keyboard.press("Enter"))
        state = state_of(page, table)
    assert phases["play"] and phases["round one"]


def test_a_dimmed_card_says_why_and_the_last_trick_comes_back(page, table):
    state = table.until(table.new_game(), lambda s: s["refusals"] and len(s["scene"]["tricks"]) > 1)
    page.goto(table.url)
    page.locator("[aria-disabled]").first.click(force=True, position={"x": 14, "y": 18})
    expect(page.locator("#toast")).to_contain_text("follow")
    page.keyboard.press("l")
    shown = page.eval_on_selector_all(
        ".recalled .card", "all => all.map(card => card.dataset.card)"
    )
    assert shown == [card for _, card in state["scene"]["tricks"][-2]["plays"]]
    assert state_of(page, table) == state


def test_the_upcard_is_ordered_up_once_by_a_double_click(page, table):
    state = table.until(
        table.new_game(), lambda s: s["legal"] and s["scene"]["phase"] == "round one"
    )
    page.goto(table.url)
    page.get_by_role("button", name="Hint").click()
    expect(page.locator(".hint tbody tr")).to_have_count(3)
    page.keyboard.press("Escape")
    act(page, lambda: page.dblclick('[data-key="upcard"]'))
    after = state_of(page, table)["scene"]
    assert (after["trump"], after["seats"]["S"]["role"]) == (state["scene"]["upcard"][1], "caller")
    assert len(after["seats"]["S"]["cards"]) >= 5


def test_a_reload_and_a_restart_show_the_same_table(page, table):
    table.until(table.new_game(), lambda s: s["legal"] and len(s["scene"]["tricks"]) == 3)
    page.goto(table.url)
    state, before = state_of(page, table), page.inner_html("#table")
    table.kill()
    table.start()
    page.reload()
    assert (state_of(page, table), page.inner_html("#table")) == (state, before)


def test_a_finished_hand_is_shown_open_replayed_and_reviewed(page, table):
    table.until(table.new_game({"target": 1}), lambda state: state["is_won"])
    page.goto(table.url)
    page.get_by_role("button", name="See all hands").click()
    expect(page.locator("dialog .hand [data-card]")).to_have_count(20)
    page.keyboard.press("End")
    expect(page.locator("dialog .caption")).not_to_contain_text("as dealt")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Review the game").click()
    expect(page.locator(".findings")).to_contain_text("chance of winning")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Replay this deal").click()
    expect(page.locator(".question")).to_contain_text("Practice")


def test_an_uploaded_game_is_reviewed_and_its_names_stay_text(page, table, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    write_record(played("random", rules="target=1"), tmp_path / "game.egn", [name, "e", "s", "w"])
    (tmp_path / "notes.egn").write_text("not a game")
    sit_down(page, table)
    page.get_by_role("button", name="Past games").click()
    page.set_input_files("input[type=file]", tmp_path / "game.egn")
    expect(page.locator(".findings")).to_contain_text(name)
    assert page.locator("dialog img").count() == 0
    page.keyboard.press("Escape")
    assert page.errors == []
    page.set_input_files("input[type=file]", tmp_path / "notes.egn")
    expect(page.locator("dialog [role=alert]").last).to_contain_text("not an EGN file")
    page.errors.clear()  # the browser logs the refusal


def test_four_computers_can_be_watched_to_the_end(page, table):
    sit_down(page, table, rules={"target": 2})
    page.get_by_role("button", name="How to play").click()
    expect(page.locator("dialog")).to_contain_text("2 points")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="New game").click()
    page.get_by_role("button", name="Watch four computers").click()
    expect(page.locator(".result h2")).to_contain_text(" win, ")
