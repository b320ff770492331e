import json
import re
import subprocess

import httpx
from helpers import EUCHRE

from euchre_env import Game, Hand
from euchre_env.game.position import state_of
from euchre_env.table.store import Store
from euchre_env.table.table_game import TableGame


class Served:
    """A real `euchre serve` on a free loopback port."""

    def __init__(self, data, *arguments):
        self.data, self._arguments, self.port = data, arguments, 0
        self.start()

    def start(self):
        options = ["--data", self.data, "--port", self.port, *self._arguments]
        self._process = subprocess.Popen(
            [*EUCHRE, "serve", *map(str, options)], stdout=subprocess.PIPE, text=True
        )
        self.url, self.port = re.search(
            r"http://127\.0\.0\.1:(\d+)/", self._process.stdout.readline()
        ).group(0, 1)
        self.client = httpx.Client(base_url=self.url + "api/", timeout=60, trust_env=False)

    def kill(self):
        self.client.close()
        self._process.kill()
        self._process.communicate()

    def ask(self, method, path, body=None):
        return self.client.request(method, path, json=body).raise_for_status().json()

    def save_settings(self, settings):
        self.ask("PUT", f"settings?revision={self.ask('GET', 'setup')['revision']}", settings)

    def new_game(self, rules=None, level="rules", kind="play"):
        settings = {"rules": rules or {}, "partner": level, "opponents": level, "pace": "instant"}
        self.save_settings(settings)
        return self.ask("POST", "games", {"kind": kind})

    def plant(self, game, level="rules"):
        """Put a game on the table as it stands."""
        planted = TableGame("play", level, level, 0, [Hand(state_of(game))])
        Store(self.data).add(planted, in_browser=True)
        return self.ask("GET", f"games/{planted.id}")

    def advance(self, state):
        """One move by whoever is to act, or the next deal."""
        body = {"version": state["version"]}
        if state["legal"]:
            return self.ask(
                "POST", f"games/{state['id']}/move", body | {"action": state["legal"][0]}
            )
        route = "step" if state["scene"]["to_act"] else "deal"
        return self.ask("POST", f"games/{state['id']}/{route}", body)

    def until(self, state, is_there):
        while not is_there(state):
            state = self.advance(state)
        return state


def cards_in(reply):
    return set(re.findall(r"\b(?:[789TJQKA][CDHS]|B)\b", json.dumps(reply)))


def seen_by(seat, hand, state):
    """The cards that the seat had seen of a finished hand, when the table was in this state."""
    game = Game.from_deal(
        hand.dealt, hand.upcard, hand.dealer, kitty=hand.kitty, rules=hand.rules, seed=0
    )
    scene = state["scene"]
    moves = len(scene["before_play"]) + sum(len(trick["plays"]) for trick in scene["tricks"])
    for action in hand.actions[: min(moves, len(hand.actions) - 1)]:
        game.apply(action)
    return cards_in([game.view(seat).to_dict(), hand.actions[-1] * (moves == len(hand.actions))])
