"""Every item of the menu opens, for a friend as for the host, and fits a phone with enlarged text."""

import pytest
from browsing import in_phase, my_turn, open_menu, show
from playwright.sync_api import expect

# What each dialog holds once the server has answered.
FRIENDS_MENU = {
    "New game": "text=The host chooses these",
    "Friends": "text=East, your seat",
    "Calling chart": ".verdict",
    "Statistics": ".par .headline",
    "Past games": "text=Unfinished",
    "How to play": "text=The trumps",
}
# Gives the names of the matching things that no scrolling up or down brings wholly into view.
OUT_OF_REACH = """(selector) => [...document.querySelectorAll(selector)].filter((thing) => {
  thing.scrollIntoView({ block: "center" });
  for (let each = thing; each; each = each.parentElement) each.scrollLeft = 0;
  const { left, right, top, bottom } = thing.getBoundingClientRect();
  const isCovered = !thing.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
  const { width, height } = visualViewport;
  return isCovered || left < -1 || top < -1 || right > width + 1 || bottom > height + 1;
}).map((thing) => thing.ariaLabel ?? thing.textContent)"""


def test_a_friend_can_open_every_item_of_the_menu(page, table):
    game = table.new_game(with_friends=True)["id"]
    friend = table.friend(table.ask("GET", f"games/{game}/links")["any"], "Ann", "E")
    cookies = friend.client.cookies.items()
    page.context.add_cookies([{"name": n, "value": v, "url": table.url} for n, v in cookies])
    refused = []
    page.on("response", lambda reply: reply.status >= 400 and refused.append(reply.url))
    page.goto(f"{table.url}#{game}")
    expect(page.locator("[data-at=bottom]")).to_have_attribute("data-seat", "E")
    assert page.locator("nav button:visible").all_inner_texts() == list(FRIENDS_MENU)
    for name, content in FRIENDS_MENU.items():
        open_menu(page, name)
        page.locator("dialog").locator(content).first.wait_for()
        page.keyboard.press("Escape")
    assert refused == []


@pytest.mark.parametrize(
    ("zoom", "text"),
    [(2, "100%"), pytest.param(1, "200%", marks=pytest.mark.release)],
    ids=["zoom", "text alone"],
)
def test_text_at_twice_the_size_leaves_every_dialog_and_control_on_a_phone(
    browser, table, zoom, text
):
    size = {"width": 360 // zoom, "height": 640 // zoom}
    with browser.new_context(viewport=size, is_mobile=True, reduced_motion="reduce") as phone:
        page = phone.new_page()
        show(page, table, my_turn(table, in_phase("round two")))
        page.evaluate(f"document.documentElement.style.textSizeAdjust = '{text}'")
        assert page.evaluate(OUT_OF_REACH, "nav button, .points, .controls button") == []
        for name in [*page.locator("nav button").all_inner_texts(), "Hand so far"]:
            page.get_by_role("button", name=name, exact=True).press("Enter")
            page.wait_for_selector("dialog .dialog-body *")
            controls = (
                "dialog, .close, .dialog-foot button, .presets strong, .chart-question select"
            )
            assert page.evaluate(OUT_OF_REACH, controls) == [], name
            page.keyboard.press("Escape")
