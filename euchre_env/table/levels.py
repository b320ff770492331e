"""The computer players on offer. A request can only pick one of these by its key."""

import functools
import itertools
import os
import threading
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._util.checkpoints import POLICY
from .._util.errors import ConfigError
from ..agents import Agent, load_agent
from ..agents.base import choices, show_ending, traits_of
from ..agents.model import SHIPPED
from ..core.games import Games
from ..core.one_game import OneGame
from ..game import Hand, Rules, View
from ..game.notation import ACTION_TEXT
from ..game.position import state_of
from ..game.views import Memory, seated_of

_REMEMBERED_GAMES = 256  # for agents with a memory, which a restart also clears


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


def built_in_label(key: str) -> str:
    return LEVELS[key].label if key in LEVELS else key


def _key_of(name: str) -> str:
    """One key for every spelling of a path."""
    path = os.path.realpath(os.path.expanduser(name)) if "\0" not in name else ""  # noqa: PTH111
    is_path = name not in (*LEVELS, *SHIPPED) and os.path.exists(path)  # noqa: PTH110  never raises
    return path.removesuffix(os.sep + POLICY) if is_path else name


def _label_of(key: str, keys: Sequence[str]) -> str:
    """The shortest end of its path that no other shares."""
    if not Path(key).is_absolute():
        return key
    parts, others = Path(key).parts, [Path(other).parts for other in keys if other != key]
    length = next(n for n in itertools.count(1) if all(o[-n:] != parts[-n:] for o in others))
    return str(Path(*parts[-length:]))


class Players:
    def __init__(self, models: Sequence[str], seed: int | None) -> None:
        self.levels, self._agents = dict(LEVELS), dict[str, Agent]()
        own = {_key_of(name): name for name in models if name not in LEVELS}
        for key, name in own.items():
            self.levels[key] = Level(name, _label_of(key, list(own)), key)
        self._locks = {key: threading.Lock() for key in self.levels}
        self._random = np.random.default_rng(seed)
        self._memory_of = functools.lru_cache(_REMEMBERED_GAMES)(lambda game_id: Memory(1))
        try:
            for key, level in self.levels.items():
                self._agents[key] = load_agent(level.agent, seed)
        except BaseException:
            self.close()
            raise

    def find(self, name: str) -> str | None:
        """The key of a player on offer, however its path is spelt."""
        return next((key for key in (name, _key_of(name)) if key in self.levels), None)

    def key(self, name: str, rules: Rules | None = None) -> str:
        if (key := self.find(name)) is None:
            raise ConfigError(
                f"this table has no player called {name!r:.80}; start a new game, "
                "or serve again with that model"
            )
        if rules and (model := getattr(self._agents[key], "model", None)):
            model.encoding_of(Games.of([OneGame.blank(rules)]))
        return key

    def label(self, name: str) -> str:
        return self.levels[key].label if (key := self.find(name)) else Path(name).name

    def act(self, name: str, view: View, game_id: str = "") -> str:
        agent = self._agents[key := self.key(name)]
        if len(view.legal) == 1:
            return view.legal[0]
        with nullcontext() if traits_of(agent).is_pure else self._locks[key]:
            seated = seated_of([view], self._random, self._memory_of(game_id))
            return ACTION_TEXT[state_of(view).phase][int(choices(agent, seated)[0])]

    def show_ending(self, name: str, hand: Hand, seat: int, game_id: str) -> None:
        if (key := self.find(name)) and traits_of(self._agents[key]).watches:
            games = Games.of([state_of(hand)])
            with self._locks[key]:
                show_ending(self._agents[key], games, games.rows, seat, self._memory_of(game_id))

    def close(self) -> None:
        for agent in self._agents.values():
            agent.close()
