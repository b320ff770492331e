"""One person never stalls another: the queue of searches, the limits, and stopping."""

import contextlib
import itertools
import re
import select
import socket
import threading

import httpx
import pytest
from browsing import my_turn, open_menu, show
from helpers import ROOT, bot
from playwright.sync_api import expect
from served import Served, new_table_game

from euchre_env import Rules
from euchre_env.table.session import reviews
from euchre_env.table.session.levels import MOST_THINKING_GAMES, Computers, Players
from euchre_env.table.session.presence import MOST_WAITS
from euchre_env.table.session.searches import (
    MOST_SEARCHES,
    SEARCHES_PER_PERSON,
    BusyError,
    Priority,
    Search,
    Searches,
)
from euchre_env.table.store.store import Store

BUSY = 429
PATIENCE = 60  # seconds


class HeldQueue(Searches):
    """Its one thread is occupied until `release`, and it notes the steps that it takes."""

    def __init__(self):
        super().__init__(threads=1)
        self.steps, self._is_free, started = [], threading.Event(), threading.Event()

        def hold():
            started.set()
            yield self._is_free.wait(PATIENCE)

        self.add(holder := Search("someone", Priority.HINT, {"hold": hold()}))
        assert started.wait(PATIENCE)
        self.drop(holder)

    def job(self, name, steps):
        for step in range(1, steps + 1):
            self.steps.append(name)
            yield name if step == steps else None

    def ask(self, person, priority, name, steps=1):
        self.add(search := Search(person, priority, {name: self.job(name, steps)}))
        return search

    def release(self, *searches):
        self._is_free.set()
        return [search.outcome.result(PATIENCE) for search in searches]


@pytest.fixture
def queue():
    yield (queue := HeldQueue())
    queue.release()
    queue.close()


def test_people_take_turns_by_the_step_and_each_ones_shortest_search_is_first(queue):
    hint = queue.ask("ann", Priority.HINT, "hint")
    review = queue.ask("ann", Priority.REVIEW, "review", steps=3)
    par = queue.ask("bob", Priority.PAR, "par", steps=2)
    assert queue.release(hint, review, par) == ["hint", "review", "par"]
    assert queue.steps == ["hint", "par", "review", "par", "review", "review"]


def test_the_review_that_was_opened_last_is_graded_first(queue):
    queue.release(*(queue.ask("ann", Priority.REVIEW, name, steps=2) for name in ("old", "new")))
    assert queue.steps == ["new", "new", "old", "old"]


def test_a_job_is_done_once_for_all_who_wait_and_not_at_all_for_nobody(queue):
    queue.drop(queue.ask("ann", Priority.HINT, "closed"))
    both = [queue.ask(person, Priority.REVIEW, "shared", steps=2) for person in ("ann", "bob")]
    assert queue.release(*both) == queue.steps == ["shared", "shared"]


def test_a_dropped_job_goes_on_from_where_it_was_when_it_is_asked_for_again(queue):
    def interrupted():
        queue.drop(first)
        yield None
        yield "the rest"

    queue.add(first := Search("ann", Priority.REVIEW, {"deal": interrupted()}))
    queue.release(queue.ask("ann", Priority.PAR, "later"))
    assert not first.outcome.done()
    assert queue.release(queue.ask("ann", Priority.REVIEW, "deal")) == ["the rest"]


def test_a_failure_goes_to_whoever_waits_and_the_queue_goes_on(queue):
    queue.add(failing := Search("ann", Priority.HINT, {"bad": map(int, ["nine"])}))
    assert queue.release(queue.ask("ann", Priority.PAR, "next")) == ["next"]
    assert "nine" in str(failing.outcome.exception(0))


def test_past_the_limits_a_search_is_told_that_the_table_is_busy(queue):
    old, new = (queue.ask("ann", Priority.REVIEW, name) for name in ("old", "new"))
    hint = queue.ask("ann", Priority.HINT, "hint")
    assert isinstance(old.outcome.exception(0), BusyError)
    others = [queue.ask(f"person {n}", Priority.HINT, str(n)) for n in range(MOST_SEARCHES - 2)]
    with pytest.raises(BusyError, match="too many searches"):
        queue.ask("bob", Priority.HINT, "one too many")
    queue.release(new, hint, *others)
    assert "old" not in queue.steps


def test_a_review_parses_its_record_once(tmp_path, monkeypatch):
    shelf = reviews.Reviews(Store(tmp_path), "secret")
    game = new_table_game(Rules())
    while game.hand.to_act:
        game.apply(game.view().legal[0])
    first = shelf.open(key := shelf.add(game.record(str).encode())).report()
    monkeypatch.delattr(reviews, "parse_record")
    assert shelf.open(key).report() == first


def test_a_game_past_the_limit_of_thinking_games_waits_for_a_thread(tmp_path, monkeypatch):
    monkeypatch.setattr("euchre_env.table.session.levels.MOST_THINKING_GAMES", 1)
    store, players, may_act = Store(tmp_path), Players([], 0), threading.Event()
    monkeypatch.setattr(
        players, "act", lambda _, view, __: may_act.wait(PATIENCE) and view.legal[0]
    )
    computers, games = (
        Computers(store, players),
        (new_table_game(Rules(), seed=n) for n in range(9)),
    )
    first, second = itertools.islice((game for game in games if game.computer_to_act), 2)
    for game in first, second:
        store.add(game)
        computers.play_on(game)
    assert list(map(computers.is_kept_waiting, [first, second])) == [False, True]
    (thread,) = computers.threads
    may_act.set()
    thread.join(PATIENCE)
    assert store.load(second.id).version == 0
    computers.play_on(second)
    for thread in computers.threads:
        thread.join(PATIENCE)
    assert store.load(second.id).version > 0


@contextlib.contextmanager
def unanswered(table, paths):
    """Requests on connections that stay open, as a page's do. Each is from another browser of the host's."""
    (name,) = table.client.cookies
    with httpx.Client(trust_env=False) as client:
        key_request = client.build_request("GET", table.hosts_url)  # sent with no cookie each time
        cookies = [client.send(key_request).cookies[name] for _ in paths]
    with contextlib.ExitStack() as stack:
        connections = []
        for path, cookie in zip(paths, cookies, strict=True):
            connection = stack.enter_context(
                socket.create_connection(("127.0.0.1", table.port), 60)
            )
            headers = f"Host: 127.0.0.1:{table.port}\r\nCookie: {name}={cookie}"
            request = f"GET /api/{path} HTTP/1.1\r\n{headers}\r\n\r\n"
            connection.sendall(request.encode())
            connections.append(connection)
        yield connections


def next_of(state):
    return f"games/{state['id']}/next?stamp={state['stamp']}&after={state['version']}"


def review_of(table, hands):
    state = table.until(table.new_game({"target": 50}), lambda state: state["hand_number"] == hands)
    key = table.ask("POST", f"games/{state['id']}/reviews")["key"]
    return state, f"reviews/{key}"


@pytest.mark.release
def test_a_search_whose_connection_is_dropped_no_longer_holds_a_place(table):
    _, review = review_of(table, hands=3)
    with unanswered(table, [review]) as (waiting,):
        for _ in range(3):  # each would push the first out, if the one before were still there
            with unanswered(table, [review]):
                table.ask("GET", "statistics")
            table.ask("GET", "setup")
        assert waiting.recv(12) == b"HTTP/1.1 200"
    with unanswered(table, [review] * 3) as connections:
        assert sorted(int(one.recv(12)[-3:]) for one in connections) == [200, 200, BUSY]


@pytest.mark.release
def test_pages_past_the_limit_are_refused_and_ctrl_c_is_quiet(tmp_path, capfd):
    table = Served(tmp_path / "data", thinker := bot(tmp_path, "time.sleep(600)"))
    try:
        state, review = review_of(table, hands=3)
        table.save_settings({"partner": thinker, "opponents": thinker})
        table.ask("POST", "games", {"priority": "watch"})
        state = table.ask("GET", f"games/{state['id']}")
        with unanswered(table, [next_of(state)] * (MOST_WAITS + 1)) as pages:
            (refused,), _, _ = select.select(pages, [], [], 60)
            assert refused.recv(12) == b"HTTP/1.1 429"
            with unanswered(table, [review, "statistics/par"]):
                table.ask("GET", "setup")
                assert table.interrupt() == 130
    finally:
        table.kill()
    assert "Traceback" not in (printed := capfd.readouterr().err)
    assert "ERROR" not in printed


@pytest.mark.release
def test_the_page_says_that_the_table_is_busy_and_asks_again(page, table):
    show(page, table, my_turn(table))
    page.route("**/hint", lambda route: route.fulfill(status=BUSY, json={"error": "busy"}), times=1)
    page.keyboard.press("h")
    expect(page.locator("#notice")).to_contain_text("busy")
    expect(page.locator(".hint")).to_be_visible()
    expect(page.locator("#notice")).to_be_empty()


@pytest.mark.release
def test_a_changed_menu_and_a_closed_dialog_call_their_searches_off(page, table):
    show(page, table, my_turn(table))
    page.route("**/chart?*", lambda route: None)
    with page.expect_request("**/chart?*"):
        open_menu(page, "Calling chart")
    with page.expect_event("requestfailed"), page.expect_request("**/chart?*score=3-*"):
        page.get_by_label("Our score").select_option("3")
    with page.expect_event("requestfailed", lambda request: "score=3-" in request.url):
        page.keyboard.press("Escape")
    assert page.inner_text("#notice") == ""


def test_the_docs_state_the_limits():
    section = (ROOT / "docs/table.md").read_text(encoding="utf-8").split("table is busy\n")[1]
    stated = list(map(int, re.findall(r"\| (\d+) \|", section)))
    assert stated == [SEARCHES_PER_PERSON, MOST_SEARCHES, MOST_WAITS, MOST_THINKING_GAMES]
