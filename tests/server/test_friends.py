"""People at the table: who may sit where and see what, and whose moves are whose."""

import io
import json
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from served import Browser, cards_in, deadline, seen_by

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
    first, check_time = next(iter(browsers.values())), deadline()
    while not is_there(state := first.settled(first.ask("GET", route))):
        check_time()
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


def watch_until(browser, route, is_there, *others):
    """Keep looking at a game, while each other pair of a browser and a route looks at its own."""
    check_time = deadline()
    while True:
        for other, elsewhere in others:
            other.ask("GET", elsewhere)
        if is_there(state := browser.ask("GET", route)):
            return state
        check_time()
        time.sleep(0.1)


def whereabouts(state):
    return {seat: person["whereabouts"] for seat, person in state["people"].items()}


def play_seat(browser, route):
    """As a page does, by waiting to be told of each change. Gives all that it was sent."""
    states, check_time = [browser.ask("GET", route)], deadline()
    while not (state := states[-1])["is_won"]:
        check_time()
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
        states_by_seat = {seat: states.result() for seat, states in by_seat.items()}
        (hand,) = parse_record(table.client.get(f"{route}/record").content).to_game().finished_hands
        for seat, states in states_by_seat.items():
            for state in states:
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
    "name",
    [
        "",
        " \u200b ",
        "\u3164",
        "You",
        " \uff39ou ",
        "Champion",
        "bob",
        "x" * 25,
        "You\u200d",
        "Bo\u200db",
    ],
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
    assert "host's browser" in refusal(table, "POST", link, {})
    (phone := Browser(table.url)).ask("POST", link, {})
    assert phone.ask("GET", route)["seat"] == "N"
    assert "moved to another device" in refusal(browsers["N"], "GET", route)
    assert "Ann has taken" in refusal(Browser(table.url), "POST", link, {"name": "Eve"})
    notes = browsers["E"].ask("GET", route)["notes"]
    assert notes[-1]["text"] == "Ann's seat was opened on another device."


def test_no_computer_bids_in_a_seat_that_is_kept_for_a_friend(table):
    games = (table.new_game() for _ in range(100))
    state = next(state for state in games if state["scene"]["dealer"] == "N")  # so East has bid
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


@pytest.mark.release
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
    key, check_time = table.ask("POST", f"{route}/reviews")["key"], deadline()
    while len((review := table.ask("GET", f"reviews/{key}"))["deals"]) < 3:
        check_time()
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
    ann, bob, zoe = (browsers[seat] for seat in "NEW")
    other = f"games/{zoe.ask('POST', 'games', {})['id']}"
    gone = {"N": "here", "S": "lost", "E": "lost", "W": "elsewhere"}
    watch_until(ann, route, lambda state: whereabouts(state) == gone, (zoe, other))
    for seat in "EW":
        assert seat not in ann.ask("POST", f"{route}/seats/{seat}/computer")["people"]
    assert bob.ask("GET", route)["is_seated"]
    table.ask("PUT", f"{route}/links/W")
    assert not zoe.ask("GET", route)["is_seated"], "her seat is promised to someone else"


def test_whoever_left_by_choice_is_seated_only_on_asking(table):
    route, browsers = shared_game(table, seats="E")
    browsers["E"].ask("POST", f"{route}/seats/E/computer")
    assert not browsers["E"].ask("GET", route)["is_seated"]
    assert browsers["E"].ask("POST", f"{route}/return")["is_seated"]


@pytest.mark.parametrize("is_shut_out", [False, True])
def test_a_removed_person_cannot_come_back_to_see_another_seat(table, is_shut_out):
    route = f"games/{table.new_game(with_friends=True)['id']}"
    old = table.ask("GET", f"{route}/links")["any"]
    bob, ann = table.friend(old, "Bob", "E"), table.friend(old, "Ann", "N")
    bob.ask("GET", route)
    if is_shut_out:
        *_, person = (one for one in table.ask("GET", "people")["people"] if one["name"] == "Bob")
        table.ask("DELETE", f"people/{person['id']}/devices")
    else:
        table.ask("POST", f"{route}/seats/E/computer")
    assert set(ann.ask("GET", route)["people"]) == {"N", "S"}
    west, new = {"name": "Rob", "seat": "W"}, table.ask("GET", f"{route}/links")["any"]
    for browser in bob, Browser(table.url):  # the second is his private window
        assert "withdrawn" in refusal(browser, "POST", f"links/{old}", west)
    assert bob.ask("GET", f"links/{new}")["on_offer"] == []
    assert "East's cards" in refusal(bob, "POST", f"links/{new}", west)

    invitation = table.ask("PUT", f"{route}/links/E")["E"]
    refusal(bob, "POST", f"{route}/return")
    assert bob.ask("GET", f"links/{invitation}")["game"] is None, "he has yet to sit down"
    bob.ask("POST", f"links/{invitation}", {"name": "Bob"})
    assert bob.ask("GET", route)["is_seated"]


def test_the_browser_that_a_person_moved_from_cannot_take_another_seat(table):
    route = f"games/{table.new_game(with_friends=True)['id']}"
    token = table.ask("GET", f"{route}/links")["any"]
    laptop = table.friend(token, "Ann", "N")
    table.friend(laptop.ask("POST", f"{route}/seats/N/device")["token"], "")
    assert "North's cards" in refusal(laptop, "POST", f"links/{token}", {"name": "A", "seat": "W"})


@pytest.mark.parametrize("link", ["W", "any"])
@pytest.mark.parametrize("asker", ["E", "S"])
def test_a_link_still_seats_its_friend_after_someone_has_stopped_waiting(table, link, asker):
    route, browsers = shared_game(table, seats="NE")
    token = table.ask("PUT", f"{route}/links/{link}")[link]
    query = "?for_now=true" if asker == "S" else ""
    state = browsers[asker].ask("POST", f"{route}/seats/W/computer{query}")
    assert (state["awaited"], state["names"]["W"][1]) == ([], "Club player")
    following = f"games/{table.ask('POST', f'{route}/again')['id']}"
    assert table.friend(token, "Zoë", "W").ask("GET", following)["seat"] == "W"


def test_the_host_can_withdraw_a_seats_link(table):
    route, _ = shared_game(table, seats="NE")
    token = table.ask("PUT", f"{route}/links/W")["W"]
    table.ask("POST", f"{route}/seats/W/computer")
    assert "withdrawn" in refusal(Browser(table.url), "GET", f"links/{token}")


@pytest.mark.parametrize("has_moved", [False, True])
def test_a_freed_seat_is_not_kept_for_a_link_that_has_been_used(table, has_moved):
    route, _ = shared_game(table, seats="NW")
    bob = table.friend(table.ask("PUT", f"{route}/links/E")["E"], "Bob")
    if has_moved:
        bob = table.friend(bob.ask("POST", f"{route}/seats/E/device")["token"], "")
    bob.ask("POST", f"{route}/seats/E/computer")
    links = table.ask("PUT", f"{route}/links/any")
    assert list(links) == ["any"]
    assert table.friend(links["any"], "Eve", "E").ask("GET", route)["seat"] == "E"


def test_playing_again_does_not_say_that_the_others_have_gone(table):
    route, browsers = shared_game(table)
    for browser in browsers.values():
        browser.ask("GET", route)
    following = table.ask("POST", f"{route}/again")
    assert "elsewhere" not in whereabouts(following).values()
    browsers["N"].ask("POST", f"{route}/continue")
    assert browsers["N"].ask("GET", "me")["latest"] == following["id"]


@pytest.mark.release
def test_a_friend_at_another_game_is_told_once_the_table_waits(table):
    route, browsers = shared_game(table)
    state = play_until(route, browsers, lambda state: state["scene"]["to_act"] == "E")
    own = {seat: f"games/{browsers[seat].ask('POST', 'games', {})['id']}" for seat in "EW"}
    told = watch_until(browsers["E"], own["E"], lambda s: s["waiting_game"], (table, route))
    assert told["waiting_game"] == state["id"]
    assert browsers["W"].ask("GET", own["W"])["waiting_game"] is None
    assert browsers["E"].ask("GET", route)["waiting_game"] is None


def test_a_record_holds_no_command_of_the_hosts(table, passer):
    state = table.until(table.new_game({"target": 1}, level=passer), is_won)
    players = parse_record(table.client.get(f"games/{state['id']}/record").content).players
    assert players[0].endswith(" (outside bot)")
    assert "bot0.py" not in players[0]
