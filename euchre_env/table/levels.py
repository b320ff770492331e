"""The computer players on offer. A request can only pick one of these by its key."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

from .._util.errors import ConfigError
from ..agents import Agent, load_agent
from ..agents.base import traits_of
from ..game import View


class Level(NamedTuple):
    agent: str
    label: str
    description: str


LEVELS = {
    "beginner": Level(
        "rules+champion:temperature=8", "Beginner", "Bids sensibly, plays carelessly"
    ),
    "rules": Level("rules", "Club player", "Sound rules of thumb"),
    "pimc": Level("pimc", "Card counter", "Bids like a club player, and works out the play"),
    "champion": Level("champion", "Champion", "A network that taught itself in self-play"),
    "master": Level("master", "Master", "The champion, thinking ahead before each move"),
}


def load_level(name: str, seed: int | None) -> Agent:
    return load_agent(LEVELS[name].agent if name in LEVELS else name, seed)


class Players:
    def __init__(self, models: Sequence[str], seed: int | None) -> None:
        self.levels, self._agents = dict(LEVELS), dict[str, Agent]()
        for name in models:
            if name not in LEVELS:
                self.levels[name] = Level(name, name, "Named on the command line")
        self._locks = {key: threading.Lock() for key in self.levels}
        try:
            for key, level in self.levels.items():
                self._agents[key] = load_agent(level.agent, seed)
        except BaseException:
            self.close()
            raise

    def check(self, key: str) -> None:
        if key not in self.levels:
            raise ConfigError(
                f"this table has no player called {key!r:.80}; start a new game, "
                "or serve again with that model"
            )

    def act(self, key: str, view: View) -> str:
        self.check(key)
        agent = self._agents[key]
        if len(view.legal) == 1:
            return view.legal[0]
        with nullcontext() if traits_of(agent).is_pure else self._locks[key]:
            return agent.act(view)

    def close(self) -> None:
        for agent in self._agents.values():
            agent.close()
