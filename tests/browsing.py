"""A real browser at a real table."""

from helpers import position
from served import deadline

CHOICE = ".choice:not([aria-disabled])"
CORNER = {"x": 8, "y": 12}  # of a card, which is what shows in a fan


def state_of(page, table):
    """Once the page waits for the player."""
    check_time = deadline()
    while True:
        check_time()
        page.wait_for_selector(CHOICE, state="attached")
        state = table.ask("GET", "games/" + page.url.partition("#")[2])
        if state["legal"] or not state["scene"]["to_act"]:  # else the page shows an earlier game
            page.wait_for_selector(f'#table[data-version="{state["version"]}"]')
            return state


def act(page, gesture):
    version = page.get_attribute("#table", "data-version")
    gesture()
    page.wait_for_selector(f'#table:not([data-version="{version}"])')


def click(page, key):
    """A person's next tap comes after the page has stopped guarding against a double one."""
    page.evaluate("document.querySelectorAll('.shield').forEach(each => each.remove())")
    act(page, lambda: page.click(f'[data-key="{key}"]', position=CORNER))


def sign_in(page, table):
    """Make that browser the host's, without leaving the page that it shows."""
    page.request.get(table.hosts_url, max_redirects=0)
    return page


def show(page, table, state):
    sign_in(page, table)
    page.goto(f"{table.url}#{state['id']}")
    page.wait_for_selector(f'#table[data-version="{state["version"]}"]')
    return state


def sit_down(page, table, **settings):
    sign_in(page, table)
    page.goto(f"{table.url}#{table.new_game(**settings)['id']}")
    return state_of(page, table)


def my_turn(table, is_there=lambda state: True, **settings):
    """The first position of that kind in which South is to act."""
    check_time = deadline()
    while True:
        check_time()
        state = table.until(
            table.new_game(**settings), lambda s: s["is_won"] or (s["legal"] and is_there(s))
        )
        if not state["is_won"]:
            return state


def farmers_hand(table):
    """South is to bid, and may go under with any three of four low cards."""
    hand = "9C TC 9D TD AS"
    return table.plant(position("pass, pass", south=hand, rules="going_under=any-three"))


def answer_hints(page, action=None, reason=None):
    """The server's own hint, but for that action first, or with that reason."""

    def answer(route):
        options = sorted(route.fetch().json(), key=lambda option: option["action"] != action)
        options[0]["reason"] = reason or options[0]["reason"]
        route.fulfill(json=options)

    page.route("**/hint", answer)


def in_phase(phase):
    return lambda state: state["scene"]["phase"] == phase


def open_menu(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_selector("dialog .dialog-body *")
