"""Every mark, bid, card, control and dialog is on the screen and uncovered, by geometry."""

from itertools import pairwise

import pytest
from browsing import answer_hints, farmers_hand, in_phase, my_turn, open_menu, show
from helpers import position
from playwright.sync_api import expect

SIZES = [(320, 568), (360, 630), (360, 640), (375, 629), (390, 664), (667, 331), (844, 390)]
SIZES += [(768, 1024), (1280, 800), (1920, 1080)]
# Gives what is wrong with the things that match, inside the topmost dialog or the page.
FAULTS = """(selector) => {
  const root = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  const within = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1
    && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const things = [...root.querySelectorAll(selector)];
  return things.length < 3 ? ["too few to check"] : things.flatMap((thing) => {
    const box = thing.getBoundingClientRect(), felt = thing.closest(".felt");
    const isCard = thing.matches(".card");
    const name = `${thing.closest(".seat")?.dataset.seat} ${thing.dataset.card ?? thing.textContent}`;
    if (!within(box, new DOMRect(0, 0, innerWidth, innerHeight))) return `off the screen: ${name}`;
    if (felt && !within(box, felt.getBoundingClientRect())) return `off the felt: ${name}`;
    if (!isCard && thing.scrollWidth > thing.clientWidth + 1) return `cut short: ${name}`;
    const place = thing.closest(".message");
    if (place && place.scrollHeight > place.clientHeight + 1) return `cut short: ${name}`;
    // A card is read by a corner, and a played one by either.
    // Anything else must show at its middle and at both ends.
    const spots = isCard ? [[0.16, 0.15], [0.84, 0.85]] : [[0.2, 0.5], [0.5, 0.5], [0.8, 0.5]];
    const shows = ([x, y]) =>
      thing.contains(document.elementFromPoint(box.left + x * box.width, box.top + y * box.height));
    return spots[isCard && !thing.closest(".played") ? "some" : "every"](shows) ? [] : `covered: ${name}`;
  });
}"""
TABLE = ".mark, .bid, [data-card], .trump, .points, .facts, .controls p, button:not(.card-button), .name b"
LONG_REASON = (
    "With both bowers and the ace of spades you expect four tricks, and are euchred only about one "
    "time in nine. Passing would let West call diamonds, where you hold nothing that can stop a march."
)
HOUSE = {"no_trump": True, "name_turned_down": True, "defend_alone": "always", "joker": True}
LABELS_BOXES = """all => all.map((button) => {
  const text = new Range();
  text.selectNodeContents(button);
  return text.getBoundingClientRect().toJSON();
})"""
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


def at_each_size(page):
    for width, height in SIZES:
        page.set_viewport_size({"width": width, "height": height})
        yield width, height


def faults(page, selector=TABLE):
    return {
        size: wrong for size in at_each_size(page) if (wrong := page.evaluate(FAULTS, selector))
    }


def places_of_choices(page):
    """At each size, all of which must be without fault."""
    boxes = "all => all.map(each => each.getBoundingClientRect().toJSON())"
    places = {}
    for size in at_each_size(page):
        assert page.evaluate(FAULTS, TABLE) == [], size
        places[size] = page.eval_on_selector_all(".controls button, .slot, .upcard", boxes)
    return places


def test_the_measure_sees_what_is_covered_or_off_the_felt(page, table):
    show(page, table, my_turn(table))
    page.evaluate("document.querySelector('.dealer').style.translate = '0 -2000px'")
    page.evaluate("document.querySelector('.trump').style.cssText = 'scale: 1; z-index: -1'")
    assert {fault.split(":")[0] for fault in faults(page)[320, 568]} == {
        "off the screen",
        "covered",
    }


@pytest.mark.release
def test_no_played_card_covers_anothers_index(page, table):
    three_played = lambda state: [len(t["plays"]) for t in state["scene"]["tricks"]] == [4, 3]  # noqa: E731
    show(page, table, my_turn(table, three_played))
    assert faults(page, ".played .card") == {}
    page.keyboard.press("l")
    page.wait_for_selector(".recalled")
    assert faults(page, ".played .card") == {}
    closer = "calc(var(--x) * 70%) calc(var(--y) * 38%)"
    page.eval_on_selector_all(".played", f"all => all.map(one => one.style.translate = '{closer}')")
    assert "covered" in faults(page, ".played .card")[360, 640][0]


def against_a_loner(table):
    hands = {"north": "AS KS 9C TC QH", "east": "JD JH AD KD 9S", "south": "TS QS AC KC AH"}
    return table.plant(position("pass, alone D, AS, 9S", upcard="9D", **hands))


def turn(is_there, **rules):
    return lambda table: my_turn(table, is_there, rules=rules)


@pytest.mark.parametrize(
    "reach",
    [
        turn(lambda state: "go under" in state["legal"], going_under="any-three"),
        *(
            pytest.param(reach, marks=pytest.mark.release)
            for reach in (
                turn(in_phase("round two"), **HOUSE),
                turn(in_phase("lone defence"), **HOUSE),
                turn(in_phase("discard")),
                lambda table: table.plant(
                    position("alone H, discard 9H", rules="partners_best=true")
                ),
            )
        ),
        against_a_loner,
    ],
    ids=["going under", "five trumps", "lone defence", "discard", "gift", "against a loner"],
)
@pytest.mark.release
def test_the_table_with_and_without_a_hint_which_moves_nothing(page, table, reach):
    show(page, table, reach(table))
    answer_hints(page, reason=LONG_REASON)
    before = places_of_choices(page)
    page.keyboard.press("h")
    page.wait_for_selector(".hint")
    for size, places in places_of_choices(page).items():
        assert places == before[size], size


@pytest.mark.release
def test_the_last_trick_practice_and_going_under_hide_nothing(page, table):
    show(page, table, my_turn(table, lambda state: len(state["scene"]["tricks"]) == 2))
    page.keyboard.press("l")
    page.wait_for_selector(".recalled")
    assert faults(page) == {}
    state = table.until(table.new_game(), in_phase("over"))
    practice = table.ask("POST", f"games/{state['id']}/hands/0/practice")
    show(page, table, table.until(practice, lambda state: state["legal"]))
    assert faults(page) == {}
    state = farmers_hand(table)
    for action in "go under", "show 9C", "show TC", "show 9D":
        state = table.advance(state | {"legal": [action]})
    show(page, table, state)
    assert faults(page) == {}


@pytest.mark.release
def test_the_result_the_open_hands_and_the_review(page, table):
    show(page, table, table.until(table.new_game({"target": 1}), lambda state: state["is_won"]))
    assert faults(page, f"{TABLE}, .result h2") == {}
    open_menu(page, "See all hands")
    for moves in 0, 9:
        for _ in range(moves):
            page.keyboard.press("ArrowRight")
        assert faults(page) == {}
    page.keyboard.press("Escape")
    open_menu(page, "Review the game")
    page.wait_for_selector(".review .stepper")
    expect(page.locator(".going")).to_have_count(0)
    assert faults(page, f".stepper :is({TABLE})") == {}


@pytest.mark.release
def test_every_setting_can_be_reached_and_statistics_keep_their_labels(page, table):
    show(page, table, table.until(table.new_game({"target": 1}), lambda state: state["is_won"]))
    open_menu(page, "Rule Settings")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    sizes = "all => all.map(field => parseFloat(getComputedStyle(field).fontSize))"
    assert min(page.eval_on_selector_all("input, select", sizes)) >= 16  # or iOS zooms in
    for size in (320, 568), (1280, 800):
        page.set_viewport_size(dict(zip(["width", "height"], size, strict=True)))
        page.get_by_label("Pace").scroll_into_view_if_needed()
        assert page.evaluate(FAULTS, "#setting-pace, .dialog-foot button") == []
    page.keyboard.press("Escape")
    page.set_viewport_size({"width": 320, "height": 2600})
    open_menu(page, "Statistics")
    page.wait_for_selector(".par .headline")
    page.evaluate("document.querySelectorAll('.scrolls').forEach(each => each.scrollLeft = 999)")
    assert page.evaluate(FAULTS, "tbody th") == []


@pytest.mark.release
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
@pytest.mark.release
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


def test_the_menus_labels_stand_apart_in_one_row_on_a_phone(new_page, table):
    page = new_page(375, 629)
    show(page, table, table.new_game())
    labels = page.eval_on_selector_all("nav button", LABELS_BOXES)
    assert min(right["left"] - left["right"] for left, right in pairwise(labels)) >= 6
