"""An evening with friends, in their browsers."""

import pytest
from browsing import CHOICE, open_menu, show, sit_down
from playwright.sync_api import expect
from served import deadline
from test_friends import play_until, shared_game


def invite_group(host, table, **settings):
    sit_down(host, table, **settings)
    open_menu(host, "New game")
    host.get_by_role("button", name="With friends").click()
    return host.input_value('[data-link="any"]')


def sit(page, link, name, seat):
    page.goto(link)
    page.get_by_label("Your name").fill(name)
    assert page.locator("[data-card]").count() == 0
    page.click(f'.door button[value="{seat}"]')
    expect(page.locator("[data-at=bottom]")).to_have_attribute("data-seat", seat)
    return page


def play_to_the_end(pages):
    check_time = deadline()
    while not all(page.locator(".result").count() for page in pages.values()):
        check_time()
        for seat, page in pages.items():
            assert page.locator(f'.seat:not([data-seat="{seat}"]) [data-card]').count() == 0
            page.evaluate(
                f"document.querySelector('.result') || document.querySelector('{CHOICE}')?.click()"
            )


@pytest.mark.release
def test_four_browsers_finish_a_game_across_a_restart_and_play_again(new_page, table):
    pages = {"S": (host := new_page())}
    link = invite_group(host, table, rules={"target": 1})
    for seat, name in {"N": "<b>Ann</b>", "E": "Bob", "W": "Zoë"}.items():
        pages[seat] = sit(new_page(375, 629), link, name, seat)
        expect(host.locator(f'[data-seat="{seat}"] .name b')).to_have_text(name)
    host.keyboard.press("Escape")
    table.kill()
    table.start()
    pages["E"].reload()
    play_to_the_end(pages)
    headlines = [pages[seat].inner_text(".result h2")[:3] for seat in "NESW"]
    assert headlines in (["You", "The"] * 2, ["The", "You"] * 2)
    first = host.url
    pages["E"].get_by_role("button", name="Play again").click()
    pages["E"].wait_for_url(lambda url: url != first)
    pages["E"].wait_for_selector(".result", state="detached")
    assert "another game" not in pages["E"].inner_text("#toast")
    for seat, page in pages.items():
        page.wait_for_url(pages["E"].url)
        expect(page.locator("[data-at=bottom]")).to_have_attribute("data-seat", seat)


@pytest.mark.release
def test_a_friend_who_goes_is_missed_and_can_sit_down_again(new_page, table):
    link = invite_group(host := new_page(), table)
    host.keyboard.press("Escape")
    friend = sit(new_page(375, 629), link, "Bob", "E")
    friend.goto("about:blank")
    expect(host.locator("#toast")).to_contain_text("Bob has lost the connection", timeout=20_000)
    expect(host.locator('[data-seat="E"] .name')).to_contain_text("Offline")
    friend.goto(link)
    expect(host.locator("#toast")).to_contain_text("Bob is back")
    open_menu(friend, "Friends")
    friend.click('[data-key="withdraw E"]')
    friend.get_by_label("Leave the game?").get_by_role("button", name="Leave").click()
    expect(host.locator("#toast")).to_contain_text("Bob left, and Club player plays on at East")
    friend.keyboard.press("Escape")
    assert friend.locator(".seat [data-card]").count() == 0
    friend.get_by_role("button", name="Sit down again").click()
    expect(host.locator('[data-seat="E"] .name b')).to_have_text("Bob")


@pytest.mark.release
def test_a_friend_whose_page_was_closed_comes_back_to_the_new_game_and_their_seat(new_page, table):
    link = invite_group(host := new_page(), table)
    friend = sit(new_page(375, 629), link, "Bob", "E")
    first = friend.url
    friend.goto("about:blank")
    expect(host.locator('dialog [data-key="E"]')).to_contain_text("lost the connection")
    host.click('[data-key="withdraw E"]')
    host.get_by_role("button", name="Hand it over").click()
    expect(host.locator('dialog [data-key="E"]')).to_contain_text("a computer")
    host.keyboard.press("Escape")
    open_menu(host, "New game")
    host.get_by_role("button", name="Same friends").click()
    host.wait_for_url(lambda url: url != first)
    friend.goto(first)
    friend.wait_for_url(host.url)
    expect(friend.locator('[data-seat="E"] [data-card]').first).to_be_visible()
    expect(host.locator('[data-seat="E"] .name b')).to_have_text("Bob")


@pytest.mark.release
def test_a_friend_in_a_practice_hand_is_called_back(new_page, table):
    route, browsers = shared_game(table, seats="E")
    play_until(route, browsers, lambda state: not state["scene"]["to_act"])
    practice = browsers["E"].ask("POST", f"{route}/hands/0/practice")
    state = play_until(route, browsers, lambda state: state["scene"]["to_act"] == "E")
    friend, cookies = new_page(375, 629), browsers["E"].client.cookies.items()
    friend.context.add_cookies([{"name": n, "value": v, "url": table.url} for n, v in cookies])
    friend.goto(f"{table.url}#{practice['id']}")
    host = new_page()
    show(host, table, state)
    expect(host.locator(".question")).to_contain_text("Bob, who has gone to another game")
    friend.get_by_role("button", name="Go to their table").click()
    friend.wait_for_url(host.url)
    expect(friend.locator("#summons")).to_be_empty()


@pytest.mark.release
def test_the_hosts_name_needs_no_saving_and_a_removal_replaces_the_link(new_page, table):
    link = invite_group(host := new_page(), table)
    host.get_by_label("Your name").fill("Hal")
    host.get_by_role("button", name="Copy").click()
    (ann := new_page()).goto(link)
    expect(ann.locator(".door h2")).to_contain_text("Hal invites you")
    sit(ann, link, "Ann", "N")
    bob = sit(new_page(), link, "Bob", "E")
    expect(host.locator('dialog [data-key="E"]')).to_contain_text("Bob")
    host.click('[data-key="withdraw E"]')
    host.get_by_role("button", name="Hand it over").click()
    expect(host.locator('[data-link="any"]')).not_to_have_value(link)
    expect(bob.locator(".question")).to_contain_text("no longer in this game")
    host.get_by_label("Your name").fill("Harold")
    host.keyboard.press("Escape")
    ann.goto(link)
    ann.wait_for_url(host.url)
    expect(ann.locator('[data-seat="S"] .name b')).to_have_text("Harold")


@pytest.mark.release
def test_eight_tabs_leave_a_connection_for_a_move(browser, table):
    context = browser.new_context()
    tabs = [context.new_page() for _ in range(8)]
    states = [sit_down(tab, table) for tab in tabs]
    tabs[0].click(CHOICE + ":not(.card-button)")
    changed = tabs[0].locator(f'#table:not([data-version="{states[0]["version"]}"])')
    expect(changed).to_be_visible(timeout=5000)
    context.close()
