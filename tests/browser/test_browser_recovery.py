"""No game, move or setting is lost to a reload, a second tab or a bad connection."""

import pytest
from browsing import CHOICE, CORNER, click, in_phase, my_turn, open_menu, show, sit_down, state_of
from helpers import played, position
from playwright.sync_api import expect
from served import deadline, dimmed_cards

from euchre_env.records import write_record

LIST_VERSIONS_SHOWN = """window.shown = new Set();
new MutationObserver(([{ target }]) => shown.add(Number(target.dataset.version)))
  .observe(document, { subtree: true, attributeFilter: ["data-version"] });"""


@pytest.mark.release
def test_a_move_made_while_the_server_is_down_goes_through_once(page, table):
    state = show(page, table, my_turn(table, in_phase("play")))
    before, card = page.inner_html("#table"), state["legal"][0]
    table.kill()
    table.start()
    page.reload()
    assert (state_of(page, table), page.inner_html("#table")) == (state, before)
    table.kill()
    page.click(f'[data-key="{card}"]', position=CORNER)
    expect(page.locator("#notice")).to_contain_text("not answering")
    table.start()
    expect(page.locator("#notice")).to_be_empty()
    expect(page.locator(f'[data-key="{card}"]')).to_have_count(0)
    tricks = state_of(page, table)["scene"]["tricks"]
    assert [c for trick in tricks for seat, c in trick["plays"] if seat == "S"] == [card]


@pytest.mark.release
def test_a_reload_shows_each_move_that_the_computers_made_meanwhile(page, table):
    state = my_turn(table, lambda state: state["scene"]["tricks"] and not dimmed_cards(state))
    table.save_settings({"pace": "slow"})
    show(page, table, state)
    page.goto("about:blank")
    last = table.advance(state)["version"]
    page.clock.install(time=0)
    page.clock.pause_at(600)
    page.add_init_script(LIST_VERSIONS_SHOWN)
    page.goto(f"{table.url}#{state['id']}")
    page.wait_for_selector(f'#table[data-version="{state["version"] + 1}"]')
    page.reload()
    page.wait_for_selector("#table[data-version]")
    check_time = deadline()
    while not page.locator(f'#table[data-version="{last}"]').count():
        check_time()
        page.clock.run_for(500)
    assert last > state["version"] + 1
    assert set(page.evaluate("[...shown]")) >= set(range(state["version"] + 1, last + 1))


@pytest.mark.release
def test_a_hanging_request_shows_a_notice(page, table):
    page.clock.install()
    state, held = show(page, table, my_turn(table, in_phase("play"))), []
    page.route("**/move", lambda route: held.append(route))
    page.click(f'[data-key="{state["legal"][0]}"]', position=CORNER)
    page.clock.run_for(3000)
    expect(page.locator("#notice")).to_contain_text("not answering")
    held[0].continue_()
    expect(page.locator("#notice")).to_be_empty()


@pytest.mark.release
def test_every_game_moved_in_is_found_and_the_last_one_played_returns(page, table):
    first = sit_down(page, table)
    click(page, first["legal"][0])
    second = my_turn(table)
    table.advance(table.new_game(kind="watch"))
    show(page, table, second)  # a pasted address
    open_menu(page, "Past games")
    expect(page.locator(".rows li").first).to_contain_text("Watched")
    with page.expect_response(f"**/{first['id']}/continue"):
        page.locator(f'[data-key="{first["id"]}"]').get_by_role("button", name="Continue").click()
    page.wait_for_url(f"**#{first['id']}")
    page.wait_for_selector(CHOICE)
    page.goto("about:blank")
    page.route("**/api/games/*", lambda route: route.abort(), times=1)
    page.goto(table.url)
    assert state_of(page, table)["id"] == first["id"]


@pytest.mark.release
def test_a_slow_hint_is_waited_for_and_only_a_silent_table_is_reported(page, table):
    page.clock.install()
    show(page, table, my_turn(table))
    held = []
    page.route("**/hint", lambda route: held.append(route))
    page.keyboard.press("h")
    expect(page.locator(".question")).to_contain_text("Playing out your choices")
    with page.expect_response("**/icon.svg"):
        page.clock.run_for(3000)
    assert page.inner_text("#notice") == ""
    page.route("**/icon.svg", lambda route: route.abort())
    page.clock.run_for(3000)
    expect(page.locator("#notice")).to_contain_text("not answering")
    held[0].continue_()
    expect(page.locator(".hint")).to_be_visible()
    expect(page.locator("#notice")).to_be_empty()


@pytest.mark.release
def test_a_game_whose_model_is_not_served_says_why_it_has_stopped(page, table):
    page.clock.install()
    show(page, table, table.plant(position(), level="runs/gone"))
    page.get_by_role("button", name="Try again").wait_for()
    page.clock.run_for(10_000)  # longer than any passing note
    expect(page.locator(".trouble")).to_contain_text("no player called 'runs/gone'")
    with page.expect_response("**/retry"):
        page.get_by_role("button", name="Try again").click()
    page.get_by_role("button", name="Start a new game").click()
    page.wait_for_selector('[data-key="pass"], [data-key="next"], .hand .choice')


@pytest.mark.release
def test_a_review_opens_on_the_costliest_decision_has_an_address_and_can_be_played_on(
    page, table, tmp_path
):
    write_record(played("random", "rules", "target=4", seed=1), tmp_path / "game.egn")
    sit_down(page, table)
    open_menu(page, "Past games")
    page.set_input_files("input[type=file]", tmp_path / "game.egn")
    expect(page.locator(".findings")).to_contain_text("Final score")
    expect(page.locator(".going")).to_have_count(0)
    costs = list(map(float, page.locator(".faults strong").all_text_contents()))
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] > 0
    caption = page.inner_text(".caption")
    assert f"{costs[0]:.2f} ±" in caption
    assert "to-act" in page.get_attribute('dialog [data-seat="S"]', "class")
    page.reload()
    expect(page.locator(".caption")).to_have_text(caption)
    page.get_by_role("button", name="Play on from here").click()
    expect(page.locator(".question")).to_contain_text("Practice")
    page.go_back()
    expect(page.locator(".caption")).to_have_text(caption)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0", "picture"),
        (b"", "empty"),
        (b'[Event "?"]\n[GameCode "Euchre"]', "deal 1: Dealer should name a seat"),
        (b"\x14\n\x03egn\x12\x80\x01\0", "not the record"),
    ],
)
def test_an_upload_that_is_no_record_is_named(table, content, cause):
    assert cause in table.client.post("reviews", content=content).json()["error"]
