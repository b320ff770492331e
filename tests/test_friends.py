"""People at the table: who may sit where and see what, and whose moves are whose."""

import io
import json
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from served import Browser, cards_in, seen_by

from euchre_env import Rules
from euchre_env.records.files import parse_record

NAMES = {"N": "Ann", "E": "Bob", "W": "Zoë"}


def shared_game(table, rules=None, seats="NEW"):
    """The game's route, and the browser in each seat that a person has."""
    route = f"games/{table.new_game(rules, with_friends=True)['id']}"
    token = table.ask("GET", f"{route}/links")["any"]
    browsers = {seat: table.friend(token, NAMES[seat], seat) for seat in seats}
    for seat in set(NAMES) - set(seats):
        table.ask("POST", f"{route}/seats/{seat}/computer")
    return route, browsers | {"S": table}


def play_until(route, browsers, is_there):
    """Gives the state as the first of the browsers sees it."""
    first = next(iter(browsers.values()))
    while not is_there(state := first.settled(first.ask("GET", route))):
        browser = browsers.get(state["scene"]["to_act"], first)
        browser.advance(browser.ask("GET", route))
    return state


def is_won(state):
    return state["is_won"]


def refusal(browser, method, path, body=None):
    reply = browser.client.request(method, path, json=body)
    assert reply.is_client_error
    assert not cards_in(reply.json())
    return reply.json()["error"]


def play_seat(browser, route):
    """As a page does, by waiting to be told of each change. Gives all that it was sent."""
    states = [browser.ask("GET", route)]
    while not (state := states[-1])["is_won"]:
        turn = {"version": state["version"]}
        if state["legal"]:
            action = state["legal"][-1 if state["version"] % 3 else 0]
            states.append(browser.ask("POST", f"{route}/move", turn | {"action": action}))
        elif state["seat"] == "N" and not state["scene"]["to_act"]:
            states.append(browser.ask("POST", f"{route}/deal", turn))
        else:
            states += browser.after(state)
    return states


@pytest.mark.release
def test_twenty_tables_of_four_finish_and_no_seat_is_sent_anothers_card(table):
    rules = Rules.preset("anything-goes").to_dict() | {"target": 1}
    games = [shared_game(table, rules) for _ in range(20)]
    with ThreadPoolExecutor(80) as pool:
        sent = [
            {seat: pool.submit(play_seat, browser, route) for seat, browser in browsers.items()}
            for route, browsers in games
        ]
    for (route, _), by_seat in zip(games, sent, strict=True):
        (hand,) = parse_record(table.client.get(f"{route}/record").content).to_game().finished_hands
        for seat, states in by_seat.items():
            for state in states.result():
                assert hand.upcard in cards_in(state) <= seen_by(seat, hand, state)


def test_a_link_shows_no_cards_and_is_claimed_by_the_first_browser_that_sits_down(table):
    route = f"games/{table.new_game(with_friends=True)['id']}"
    link = f"links/{table.ask('PUT', f'{route}/links/E')['E']}"
    first, second = Browser(table.url), Browser(table.url)
    assert not cards_in(invitation := first.ask("GET", link))
    assert invitation["on_offer"] == ["E"]
    first.ask("POST", link, {"name": "Bob"})
    assert first.ask("GET", route)["seat"] == "E"
    assert second.ask("GET", link)["on_offer"] == []
    assert "Bob has taken that seat" in refusal(second, "POST", link, {"name": "Eve"})
    assert table.ask("GET", route)["scene"]["seats"]["E"]["cards"] is None
    assert "host" in refusal(first, "GET", "setup")
    assert "host" in refusal(first, "GET", f"{route}/links")


def test_a_groups_link_gives_each_a_seat_of_their_own_and_the_host_no_second(table):
    route, browsers = shared_game(table, seats="NE")
    links = table.ask("PUT", f"{route}/links/any")
    link = f"links/{links['any']}"
    table.ask("GET", "me")
    assert Browser(table.url).ask("GET", link)["on_offer"] == ["W"]
    assert "South's cards" in refusal(table, "POST", link, {"name": "Hal", "seat": "W"})
    browsers["N"].ask("POST", f"{route}/seats/N/computer")
    assert "North's cards" in refusal(browsers["N"], "POST", link, {"name": "Ann", "seat": "W"})
    table.ask("PUT", f"{route}/links/W")
    assert "kept for" in refusal(Browser(table.url), "POST", link, {"name": "Eve", "seat": "W"})


def test_a_hint_a_move_and_a_hand_are_only_for_ones_own_seat(table):
    route, browsers = shared_game(table)
    for seat, browser in browsers.items():
        state = browser.ask("GET", route)
        turn = {"version": state["version"], "action": "pass"}
        if state["scene"]["to_act"] != seat:
            assert "not your turn" in refusal(browser, "POST", f"{route}/hint", turn)
            assert "not your turn" in refusal(browser, "POST", f"{route}/move", turn)
        refusal(browser, "GET", f"{route}/hands/0")
    assert "no such game" in refusal(browsers["N"], "GET", f"games/{table.new_game()['id']}")


@pytest.mark.parametrize(
    "name", ["", " \u200b ", "\u3164", "You", " \uff39ou ", "Champion", "bob", "x" * 25]
)
def test_what_is_not_a_name_is_refused(table, name):
    route, browsers = shared_game(table, seats="NE")
    refusal(browsers["N"], "PUT", "me", {"name": name})
    browsers["N"].ask("PUT", "me", {"name": "  Anne \n B "})
    assert table.ask("GET", route)["names"]["N"][0] == "Anne B"


def test_a_move_to_another_device_ends_the_first_and_is_told_to_everyone(table):
    route, browsers = shared_game(table, seats="NE")
    assert "your own seat" in refusal(browsers["E"], "POST", f"{route}/seats/N/device")
    link = f"links/{browsers['N'].ask('POST', f'{route}/seats/N/device')['token']}"
    table.ask("GET", "me")
    assert "host's browser" in refusal(table, "POST", link, {})
    (phone := Browser(table.url)).ask("POST", link, {})
    assert phone.ask("GET", route)["seat"] == "N"
    assert "moved to another device" in refusal(browsers["N"], "GET", route)
    assert "Ann has taken" in refusal(Browser(table.url), "POST", link, {"name": "Eve"})
    notes = browsers["E"].ask("GET", route)["notes"]
    assert notes[-1]["text"] == "Ann's seat was opened on another device."


def test_no_computer_bids_in_a_seat_that_is_kept_for_a_friend(table):
    while (state := table.new_game())["scene"]["dealer"] != "N":  # so East has bid
        pass
    route = f"games/{state['id']}"
    table.ask("PUT", f"{route}/links/E")
    state = table.settled(table.ask("GET", route))
    assert "dealt again" in state["notes"][-1]["text"]
    state = table.until(state, lambda state: state["scene"]["to_act"] in ("E", None))
    assert "E" not in [move["seat"] for move in state["scene"]["before_play"]]


def test_the_same_people_play_again_whoever_asks(table):
    route, browsers = shared_game(table, {"target": 1}, seats="E")
    link = f"links/{table.ask('GET', f'{route}/links')['any']}"
    play_until(route, browsers, is_won)
    assert "over" in refusal(table, "PUT", f"{route}/links/W")
    following = browsers["E"].ask("POST", f"{route}/again")
    assert (
        table.ask("GET", route)["next"]
        == following["id"]
        == table.ask("POST", f"{route}/again")["id"]
    )
    assert (following["seat"], set(following["people"])) == ("E", {"E", "S"})
    assert browsers["E"].ask("GET", link)["game"] == following["id"]


def test_the_host_can_restart_and_whoever_stepped_away_keeps_their_claim(table):
    route, browsers = shared_game(table, seats="NE")
    assert "once it is over" in refusal(browsers["N"], "POST", f"{route}/again")
    browsers["E"].ask("POST", f"{route}/seats/E/computer")
    table.save_settings({"rules": {"target": 3}})
    following = table.ask("POST", f"{route}/again")
    assert (following["rules"]["target"], set(following["people"])) == (3, {"N", "S"})
    assert browsers["E"].ask("POST", f"games/{following['id']}/return")["is_seated"]


def test_each_move_stays_with_whoever_made_it(table):
    route, browsers = shared_game(table, {"target": 9}, seats="E")
    bob = browsers["E"]
    play_until(route, browsers, lambda s: s["hand_number"] == 1 and not s["scene"]["to_act"])
    table.ask("DELETE", "statistics")
    state = bob.ask("POST", f"{route}/seats/E/computer")
    assert state["scene"]["seats"]["E"]["cards"] is None
    hands = play_until(route, {"S": table}, is_won)["hand_number"] + 1

    assert (
        parse_record(table.client.get(f"{route}/record").content).players[1]
        == "Bob, then Club player"
    )
    key = table.ask("POST", f"{route}/reviews")["key"]
    while len((review := table.ask("GET", f"reviews/{key}"))["deals"]) < 3:
        time.sleep(0.1)
    east = [{m["player"] for m in deal["moves"] if m["seat"] == "E"} for deal in review["deals"]]
    assert east[0] | east[1] == {"Bob"}
    assert east[2] <= {"Club player"}
    assert bob.ask("GET", "statistics")["total"]["rounds"] == 2
    assert table.ask("GET", "statistics")["by_opponent"]["rules"]["rounds"] == hands - 2
    assert bob.ask("GET", "games")[0]["has_left"]
    assert table.ask("GET", "games")[0]["opponents"] == ["Club player", "Bob, then Club player"]


def test_a_friends_games_and_practice_are_their_own_and_the_host_sees_the_results(table):
    route, browsers = shared_game(table, {"target": 1}, seats="E")
    bob, final = browsers["E"], play_until(route, browsers, is_won)
    practice = bob.ask("POST", f"{route}/hands/0/practice")
    assert practice["origin"] == final["id"]
    assert [game["id"] for game in bob.ask("GET", "games?practice=true")] == [practice["id"]]
    assert practice["id"] not in json.dumps(
        [table.ask("GET", f"games?practice={p}") for p in (0, 1)]
    )
    refusal(table, "GET", f"games/{practice['id']}")
    score = final["scene"]["score"]
    assert bob.ask("GET", "games")[0]["score"] == [score["EW"], score["NS"]]
    assert bob.ask("GET", "statistics")["total"]["games_won"] == (score["EW"] > score["NS"])

    alone = bob.until(bob.settled(bob.ask("POST", "games", {})), is_won)
    bob.ask("DELETE", "statistics")
    results = table.ask("GET", "people")["people"][-1]["results"]
    assert [(row["against"], row["games"]) for row in results] == [
        ("Friends", 1),
        ("Club player", 1),
    ]
    archive = zipfile.ZipFile(io.BytesIO(table.client.get("records").content))
    (name,) = (name for name in archive.namelist() if alone["id"] in name)
    assert parse_record(archive.read(name)).players[2] == "Bob"
    assert "host" in refusal(bob, "GET", "records")


@pytest.mark.release
def test_everyone_is_told_who_is_not_there_and_may_stop_waiting_for_them(table):
    route, browsers = shared_game(table)
    assert "only the host" in refusal(browsers["N"], "POST", f"{route}/seats/E/computer")
    other, state = browsers["W"].ask("POST", "games", {}), browsers["N"].ask("GET", route)
    while (
        state["people"]["E"]["whereabouts"] == "here"
        or state["people"]["W"]["whereabouts"] == "here"
    ):
        with ThreadPoolExecutor() as pool:
            pool.submit(browsers["W"].ask, "GET", f"games/{other['id']}")
        state = browsers["N"].ask("GET", route)
        time.sleep(0.2)
    assert [state["people"][seat]["whereabouts"] for seat in "EW"] == ["lost", "elsewhere"]
    browsers["N"].ask("POST", f"{route}/seats/E/computer")
    assert browsers["E"].ask("POST", f"{route}/return")["is_seated"]
