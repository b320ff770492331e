"""One gesture makes one act, and what the player opened or pressed stays."""

import pytest
from browsing import CHOICE, act, answer_hints, click, in_phase, my_turn, open_menu, show, state_of
from helpers import position
from playwright.sync_api import expect
from served import deadline


def is_dealers_bid(state):
    return in_phase("round one")(state) and state["scene"]["dealer"] == "S"


def before_my_first_bid(table):
    """A finished hand, after which South speaks first."""
    is_there = lambda s: s["scene"]["phase"] == "over" and s["scene"]["dealer"] == "N"  # noqa: E731
    return table.until(table.new_game({"target": 100}), is_there)


def stop_the_clock(page):
    """So that a busy machine cannot part two taps."""
    page.clock.install(time=0)
    page.clock.pause_at(600)


def assert_one_change(page, table, state):
    """A second move would either be marked as sent, or have reached the server."""
    assert page.locator(".sent").count() == 0
    assert state_of(page, table)["version"] == state["version"] + 1


def test_enter_twice_picks_up_and_does_not_discard(page, table):
    state = show(page, table, my_turn(table, is_dealers_bid))
    page.get_by_role("button", name="Pick it up").focus()
    act(page, lambda: page.keyboard.press("Enter"))
    page.keyboard.press("Enter")
    assert_one_change(page, table, state)


@pytest.mark.release
def test_a_second_enter_or_tap_after_next_hand_does_nothing(new_page, table):
    page = new_page(375, 629)
    state = show(page, table, before_my_first_bid(table))
    button = page.get_by_role("button", name="Next hand")
    # Wherever the layout puts a choice, a second tap on that very spot must miss it.
    box = button.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    stop_the_clock(page)
    act(page, lambda: page.mouse.click(x, y))
    page.clock.run_for(400)
    assert page.evaluate(f"document.elementFromPoint({x}, {y}).className") == "shield"
    page.mouse.click(x, y)
    page.keyboard.press("Enter")
    assert_one_change(page, table, state)
    page.clock.run_for(600)
    assert page.locator(".shield").count() == 0


@pytest.mark.parametrize("hinted", ["call S", "alone S"])
@pytest.mark.release
def test_a_hint_only_advises_and_the_lit_suit_makes_the_hinted_bid(page, table, hinted):
    show(page, table, table.plant(position(", ".join(["pass"] * 6))))
    answer_hints(page, hinted)
    switch = page.locator('[data-key="alone"]')
    if hinted == "call S":
        switch.click()
    pressed = switch.get_attribute("aria-pressed")
    page.click('[data-key="hint"]')
    expect(page.locator(".hinted")).to_have_text(["Play alone"])
    expect(switch).to_have_attribute("aria-pressed", pressed)
    expect(page.locator('[data-key="hint"]')).to_be_focused()
    switch.click()
    act(page, lambda: page.click(".hinted"))
    assert {"phase": "round two", "seat": "S", "action": hinted} in state_of(page, table)["scene"][
        "before_play"
    ]


@pytest.mark.release
def test_a_second_tap_on_what_has_closed_makes_no_bid(new_page, table):
    page = new_page(375, 629)
    state = show(page, table, table.plant(position("pass, pass")))
    box = page.locator('[data-key="pass"]').bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    open_menu(page, "Hand so far")
    page.locator(".close").evaluate(
        f"close => close.style.cssText = 'position: fixed; left: {x - 9}px; top: {y - 9}px'"
    )
    stop_the_clock(page)
    page.mouse.click(x, y)
    expect(page.locator("dialog")).to_have_count(0)
    page.clock.run_for(600)
    page.mouse.click(x, y)
    assert page.locator(".sent").count() == 0
    assert state_of(page, table) == state
    page.clock.run_for(400)
    act(page, lambda: page.mouse.click(x, y))


@pytest.mark.release
def test_a_deal_by_someone_else_puts_no_bid_under_the_finger(page, table):
    state = before_my_first_bid(table)
    table.friend(table.ask("PUT", f"games/{state['id']}/links/W")["W"], "Ann")
    state = table.ask("GET", f"games/{state['id']}")
    show(page, table, state)
    stop_the_clock(page)
    dealt = f'#table[data-version="{table.advance(state)["version"]}"]'
    check_time = deadline()
    while not page.locator(dealt).count():
        check_time()
        page.clock.run_for(200)
    box = page.locator('[data-key="pass"]').bounding_box()
    under_finger = f"document.elementFromPoint({box['x'] + 9}, {box['y'] + 9}).className"
    assert "shield" in page.evaluate(under_finger)
    page.clock.run_for(1000)
    assert "choice" in page.evaluate(under_finger)


@pytest.mark.release
def test_the_focus_outlasts_the_sweep_of_a_trick(page, table):
    hands = {"north": "9S TS 9C TC QH", "east": "KS QS AD KD 9D", "south": "JH JD AH AS KH"}
    state = table.plant(position("call H, discard 9H, 9S, QS", **hands))
    table.save_settings({"pace": "fast"})
    show(page, table, state)
    page.focus('[data-key="AS"]')
    act(page, lambda: page.keyboard.press("Enter"))  # until then the jack is a button that refuses
    page.locator('[data-key="JH"]').focus()
    expect(page.locator(".trick")).to_have_count(0)
    expect(page.locator('[data-key="JH"]')).to_be_focused()
    table.advance(state_of(page, table))  # another tab plays, and the cards are no longer buttons
    act(page, lambda: page.evaluate("dispatchEvent(new Event('focus'))"))
    assert page.evaluate("document.querySelector('#table').contains(document.activeElement)")


@pytest.mark.release
def test_a_double_click_opens_one_dialog_and_starts_one_game(page, table):
    show(page, table, my_turn(table))
    started = []
    page.on("request", lambda sent: sent.url.endswith("/games") and started.append(sent))
    page.get_by_role("button", name="New game").dblclick()
    page.get_by_role("button", name="Play", exact=True).dblclick()
    expect(page.locator("dialog")).to_have_count(0)
    page.wait_for_selector(CHOICE)
    assert len(started) == 1


@pytest.mark.release
def test_the_last_trick_and_pause_outlast_computers_moves(page, table):
    watched = table.new_game(kind="watch")
    table.save_settings({"pace": "fast"})
    show(page, table, watched)
    for label in ["Resume", "Pause"] * 3 + ["Resume"]:
        page.click('[data-key="pause"]', delay=150)
        expect(page.locator('[data-key="pause"]')).to_have_text(label, timeout=500)
    page.goto(
        table.url + "#" + (state := my_turn(table, lambda s: len(s["scene"]["tricks"]) == 2))["id"]
    )
    page.wait_for_selector(CHOICE)
    assert page.locator('[data-key="pause"]').count() == 0
    page.keyboard.press("l")
    act(page, lambda: table.advance(state))  # as another tab would
    expect(page.locator(".recalled")).to_be_visible()


@pytest.mark.release
def test_play_waits_for_the_last_trick_only_while_the_page_says_so(page, table):
    def is_before_a_computer(state):
        tricks = state["scene"]["tricks"]
        return len(tricks) == 2 and len(tricks[1]["plays"]) < 3

    state = show(page, table, my_turn(table, is_before_a_computer))
    page.keyboard.press("l")
    click(page, state["legal"][0])
    expect(page.locator(".recalled")).to_have_count(0)
    assert state_of(page, table)["version"] > state["version"] + 1

    state = show(page, table, my_turn(table, is_before_a_computer))
    page.keyboard.press("l")
    act(page, lambda: table.advance(state))
    expect(page.locator(".question")).to_contain_text("Play waits until you press Last trick")
    act(page, lambda: page.keyboard.press("l"))


@pytest.mark.release
def test_the_hand_so_far_can_always_be_read(page, table):
    state = show(page, table, my_turn(table, in_phase("round two"), rules={"target": 7}))
    assert "Game to 7" in page.inner_text(".facts")
    assert page.locator('[data-seat="S"] .bid', has_text="Pass").count() == 0
    click(page, state["legal"][-1].replace("alone", "call"))
    open_menu(page, "Hand so far")
    expect(page.locator("dialog")).to_contain_text("You: Pass")
    is_partners = lambda s: in_phase("round one")(s) and s["scene"]["dealer"] == "N"  # noqa: E731
    show(page, table, my_turn(table, is_partners, rules={"canadian_loner": True}))
    expect(page.locator(".question")).to_contain_text("only alone")
