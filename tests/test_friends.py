"""Friends at the table: each link gives one seat, and nothing more."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from browsing import CHOICE, open_menu, sit_down
from fastapi.testclient import TestClient
from playwright.sync_api import expect
from served import cards_in, seen_by

from euchre_env import Rules
from euchre_env.records.files import parse_record
from euchre_env.table.addresses import Site
from euchre_env.table.changes import Changes
from euchre_env.table.levels import Players
from euchre_env.table.play_routes import Tables
from euchre_env.table.reviews import Reviews
from euchre_env.table.server import create_app
from euchre_env.table.store import Store


def shared_game(table, rules):
    """The route of each seat."""
    game = table.new_game(rules)["id"]
    links = [table.ask("PUT", f"games/{game}/links/{seat}") for seat in "NEW"][-1]
    return {"S": f"games/{game}"} | {seat: f"seats/{token}" for seat, token in links.items()}


def play_seat(table, route):
    """As a browser does, by waiting to be told of each change. Gives all that it was sent."""
    states = [table.ask("GET", route)]
    while not (state := states[-1])["is_won"]:
        turn = {"version": state["version"]}
        if state["legal"]:
            action = state["legal"][-1 if state["version"] % 3 else 0]
            states.append(table.ask("POST", f"{route}/move", turn | {"action": action}))
        elif state["seat"] == "N" and not state["scene"]["to_act"]:
            states.append(table.ask("POST", f"{route}/deal", turn))
        else:
            states.append(table.ask("GET", f"{route}/next?stamp={state['stamp']}"))
    return states


@pytest.mark.release
def test_twenty_tables_of_four_finish_and_no_seat_is_sent_anothers_card(table):
    rules = Rules.preset("anything-goes").to_dict() | {"target": 1}
    games = [shared_game(table, rules) for _ in range(20)]
    with ThreadPoolExecutor(80) as pool:
        sent = [
            {s: pool.submit(play_seat, table, route) for s, route in game.items()} for game in games
        ]
    for game, by_seat in zip(games, sent, strict=True):
        (hand,) = (
            parse_record(table.client.get(f"{game['S']}/record").content).to_game().finished_hands
        )
        for seat, states in by_seat.items():
            for state in states.result():
                assert hand.upcard in cards_in(state) <= seen_by(seat, hand, state)
                assert ("id" in state) == (seat == "S")


def test_a_hint_a_move_and_a_review_are_only_for_ones_own_seat(table):
    routes = shared_game(table, {})
    for seat, route in routes.items():
        state = table.ask("GET", route)
        turn = {"version": state["version"], "action": "pass"}
        hint = table.client.post(f"{route}/hint", json=turn)
        assert hint.is_success == (state["scene"]["to_act"] == seat)
        assert hint.is_success or table.client.post(f"{route}/move", json=turn).status_code == 400
        assert not cards_in(table.client.post(f"{route}/reviews").json())
        assert table.client.get(f"{route}/hands/0").status_code == 404


def test_beyond_loopback_the_hosts_routes_need_the_key(tmp_path):
    """The application is called in this process, so nothing listens on the network."""
    store = Store(tmp_path)
    tables = Tables(store, Players([], 0), Reviews(store, "secret"), Changes())
    app = create_app(tables, Site("0.0.0.0", "0.0.0.0", 80), "secret", 0)
    host, friend = (TestClient(app, "http://127.0.0.1") for _ in range(2))
    host.get("/?key=secret")
    game = host.post("/api/games", json={}).json()["id"]
    token = host.put(f"/api/games/{game}/links/E").json()["E"]
    friend.get("/?key=guess")
    assert friend.get(f"/api/seats/{token}").json()["seat"] == "E"
    for path in "setup", "statistics", "games", f"games/{game}", f"games/{game}/links":
        assert (host.get(f"/api/{path}").status_code, friend.get(f"/api/{path}").status_code) == (
            200,
            401,
        )
    host.delete(f"/api/games/{game}/links/E")
    assert friend.get(f"/api/seats/{token}").status_code == 404


def test_four_browsers_finish_a_game_across_a_restart(new_page, table):
    host, names = new_page(), {"N": "<b>Ann</b>", "E": "Bob", "W": "Zoë"}
    sit_down(host, table, rules={"target": 1})
    open_menu(host, "Friends")
    pages = {"S": host}
    for seat, name in names.items():
        host.click(f'[data-key="invite {seat}"]')
        page = pages[seat] = new_page(375, 629)
        page.goto(host.input_value(f'[data-link="{seat}"]'))
        page.get_by_label("Your name").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("[data-at=bottom]")).to_have_attribute("data-seat", seat)
        expect(host.locator(f'[data-seat="{seat}"] .name b')).to_have_text(name)
    host.keyboard.press("Escape")
    table.kill()
    table.start()
    pages["E"].reload()
    deadline = time.monotonic() + 90
    while not all(page.locator(".result").count() for page in pages.values()):
        assert time.monotonic() < deadline
        for seat, page in pages.items():
            assert page.locator(f'.seat:not([data-seat="{seat}"]) [data-card]').count() == 0
            if not page.locator(".result").count():
                page.evaluate(f"document.querySelector('{CHOICE}')?.click()")
    headlines = [pages[seat].inner_text(".result h2")[:3] for seat in "NESW"]
    assert headlines in (["You", "The"] * 2, ["The", "You"] * 2)


def test_the_host_hands_an_empty_seat_to_a_computer(table):
    routes = shared_game(table, {})
    for seat in "NEW":
        table.ask("DELETE", f"{routes['S']}/links/{seat}")
        with pytest.raises(httpx.HTTPStatusError, match="404"):
            table.ask("GET", routes[seat])
    assert table.until(table.ask("GET", routes["S"]), lambda s: s["hand_number"] == 1)
