"""Every mark, bid, card and control is on the screen and uncovered, by geometry."""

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
    // A card is read by a corner. Anything else must show at its middle and at both ends.
    const spots = isCard ? [[0.16, 0.15], [0.84, 0.85]] : [[0.2, 0.5], [0.5, 0.5], [0.8, 0.5]];
    const shows = ([x, y]) =>
      thing.contains(document.elementFromPoint(box.left + x * box.width, box.top + y * box.height));
    return spots[isCard ? "some" : "every"](shows) ? [] : `covered: ${name}`;
  });
}"""
TABLE = ".mark, .bid, [data-card], .trump, .points, .facts, .controls p, button:not(.card-button), .name b"
LONG_REASON = (
    "With both bowers and the ace of spades you expect four tricks, and are euchred only about one "
    "time in nine. Passing would let West call diamonds, where you hold nothing that can stop a march."
)
HOUSE = {"no_trump": True, "name_turned_down": True, "defend_alone": "always", "joker": True}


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


def against_a_loner(table):
    hands = {"north": "AS KS 9C TC QH", "east": "JD JH AD KD 9S", "south": "TS QS AC KC AH"}
    return table.plant(position("pass, alone D, AS, 9S", upcard="9D", **hands))


def turn(is_there, **rules):
    return lambda table: my_turn(table, is_there, rules=rules)


@pytest.mark.parametrize(
    "reach",
    [
        turn(lambda state: "go under" in state["legal"], going_under="any-three"),
        turn(in_phase("round two"), **HOUSE),
        turn(in_phase("lone defence"), **HOUSE),
        turn(in_phase("discard")),
        lambda table: table.plant(position("alone H, discard 9H", rules="partners_best=true")),
        against_a_loner,
    ],
    ids=["going under", "five trumps", "lone defence", "discard", "gift", "against a loner"],
)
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
