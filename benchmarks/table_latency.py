"""How long the web table takes to answer a move, with and without other people's searches."""

import argparse
import itertools
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import served

TABLES = SEARCHES = 50
TARGET = 3  # times the 95th percentile of the tables alone
PAUSE = 4  # seconds between a person's moves, on average
ROUNDS = 3  # quiet and busy spells take turns, so that other load falls on both alike


def people(table, count):
    """Each is a browser that has sat down once, and so may start games of its own."""
    table.save_settings({"rules": {"target": 100}})
    browsers = []
    while len(browsers) < count:
        game = table.ask("POST", "games", {"with_friends": True})
        token = table.ask("GET", f"games/{game['id']}/links")["any"]
        browsers += [table.friend(token, f"Friend {seat}", seat) for seat in "NEW"]
    return browsers[:count]


def own_game(browser):
    return browser.settled(browser.ask("POST", "games", {}))


class Player:
    def __init__(self, browser, seed):
        self.browser, self.state = browser, own_game(browser)
        self.random = np.random.default_rng(seed)

    def play(self, stop):
        """Gives each move's time in milliseconds, and waits for the computers as a page does."""
        times, pause = [], PAUSE * self.random.random()
        while not stop.wait(pause):
            pause, state = PAUSE * self.random.uniform(0.5, 1.5), self.state
            if state["legal"]:
                move = {"version": state["version"], "action": state["legal"][0]}
                started = time.perf_counter()
                state = self.browser.ask("POST", f"games/{state['id']}/move", move)
                times.append(1000 * (time.perf_counter() - started))
                self.state = self.browser.settled(state)
            else:
                self.state = self.browser.advance(state)
        return times


def hints(browser, _):
    state = browser.until(own_game(browser), lambda state: state["legal"])
    while True:
        yield browser.ask("POST", f"games/{state['id']}/hint", {"version": state["version"]})


def charts(browser, number):
    route = f"games/{own_game(browser)['id']}/chart?seat=first&upcard=9S&target=100"
    for theirs in itertools.count():
        chart = None
        while not chart or not chart["is_done"]:
            yield (chart := browser.ask("GET", f"{route}&score={number}-{theirs}"))


def reviews(browser, _):
    state = own_game(browser)
    while True:
        last = state["hand_number"] + 2
        state = browser.until(state, lambda state, last=last: state["hand_number"] == last)
        key, report = browser.ask("POST", f"games/{state['id']}/reviews")["key"], None
        while not report or report["done"] < report["of"]:
            yield (report := browser.ask("GET", f"reviews/{key}?have={last}"))


def keep_asking(search, stop):
    while not stop.is_set():
        next(search)


def spell(players, searches, seconds):
    stop = threading.Event()
    with ThreadPoolExecutor(len(players) + len(searches)) as pool:
        asking = [pool.submit(keep_asking, search, stop) for search in searches]
        playing = [pool.submit(player.play, stop) for player in players]
        time.sleep(seconds)
        stop.set()
    for future in asking:
        future.result()
    return [taken for future in playing for taken in future.result()]


def summary(title, times):
    """Prints it, and gives the 95th percentile."""
    median, high, most = np.percentile(times, [50, 95, 100])
    figures = f"median {median:5.0f} ms, 95% {high:5.0f} ms, most {most:5.0f} ms"
    print(f"{title:28} {figures} ({len(times)} moves)")
    return high


def measure(table, seconds):
    browsers = people(table, TABLES + SEARCHES)
    for browser in browsers:
        browser.client.timeout = None  # a search waits for its turn among fifty
    players = [Player(browser, seed) for seed, browser in enumerate(browsers[:TABLES])]
    kinds = zip(browsers[TABLES:], itertools.cycle([hints, charts, reviews]))
    searches = [kind(browser, number) for number, (browser, kind) in enumerate(kinds)]
    for search in searches:  # sets its game up, and loads what it needs
        next(search)
    quiet, busy = [], []
    for number in range(1, ROUNDS + 1):
        print(f"round {number} of {ROUNDS}", file=sys.stderr)
        quiet += spell(players, [], seconds)
        busy += spell(players, searches, seconds)
    alone = summary(f"{TABLES} tables", quiet)
    ratio = summary(f"with {SEARCHES} searches waiting", busy) / alone
    print(f"The 95th percentile is {ratio:.1f} times as long; the target is at most {TARGET}.")
    return ratio


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="of each spell")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as data:
        table = served.Served(data, "--seed", 0)
        try:
            is_missed = measure(table, arguments.seconds) > TARGET
        finally:
            table.kill()
    sys.exit(1 if is_missed else 0)
