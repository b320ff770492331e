"""The computer players on offer. A request can only pick one of these by its key."""

import itertools
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..._util.checkpoints import POLICY
from ..._util.errors import ConfigError
from ..._util.seeds import SEEDS
from ...core.games import Games
from ...core.one_game import OneGame
from ...game import Rules, View
from ...loading import load_agent
from ...play.agent import BatchAgent, OwnTable
from ...play.model import SHIPPED
from ...players.spec import public_name, public_names

_REMEMBERED_GAMES = 256  # an agent is taken through an older game again, as it is after a restart
LEVELS_PAR = Path(__file__).with_name("levels_par.json")  # made by benchmarks/levels_par.py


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
    "champion": Level("champion", "Champion", "A network that taught itself by playing"),
    "master": Level("master", "Master", "The champion, reading the table and thinking ahead"),
}


def load_level(name: str, seed: int | None) -> BatchAgent:
    return load_agent(LEVELS[name].agent if name in LEVELS else name, seed)


def built_in_label(key: str) -> str:
    return LEVELS[key].label if key in LEVELS else public_name(key)


def _key_of(name: str) -> str:
    """One key for every spelling of a path."""
    path = os.path.realpath(os.path.expanduser(name)) if "\0" not in name else ""  # noqa: PTH111
    is_path = name not in (*LEVELS, *SHIPPED) and os.path.exists(path)  # noqa: PTH110  never raises
    return path.removesuffix(os.sep + POLICY) if is_path else name


def _label_of(key: str, keys: Sequence[str]) -> str:
    """The shortest end of its path that no other shares. Records hold it, so it has no secrets."""
    if not Path(key).is_absolute():
        return public_names(keys)[key]
    parts, others = Path(key).parts, [Path(other).parts for other in keys if other != key]
    length = next(n for n in itertools.count(1) if all(o[-n:] != parts[-n:] for o in others))
    return str(Path(*parts[-length:]))


class Players:
    def __init__(self, models: Sequence[str], seed: int | None) -> None:
        self.levels, self.agents = dict(LEVELS), dict[str, BatchAgent]()
        own = {_key_of(name): name for name in models if name not in LEVELS}
        for key, name in own.items():
            self.levels[key] = Level(name, _label_of(key, list(own)), key)
        self._locks = {key: threading.Lock() for key in self.levels}
        self._random = np.random.default_rng(seed)
        self._tables: dict[str, dict[str, tuple[OwnTable, threading.Lock]]] = {
            key: {} for key in self.levels
        }
        try:
            for key, level in self.levels.items():
                self.agents[key] = load_agent(level.agent, seed)
        except BaseException:
            self.close()
            raise

    def find(self, name: str) -> str | None:
        """The key of a player on offer, however its path is spelt."""
        key = name if name in self.levels else _key_of(name)  # which has to ask the file system
        return key if key in self.levels else None

    def key(self, name: str, rules: Rules | None = None) -> str:
        if (key := self.find(name)) is None:
            raise ConfigError(
                f"this table has no player called {name!r:.80}; start a new game, "
                "or serve again with that model"
            )
        if rules:
            for model in self.agents[key].traits.models:
                model.encoding_of(Games.of([OneGame.blank(rules)]))
        return key

    def label(self, name: str) -> str:
        return self.levels[key].label if (key := self.find(name)) else Path(public_name(name)).name

    def act(self, name: str, view: View, game_id: str = "") -> str:
        with self._table(self.key(name), game_id) as table:
            table.recall_game(view)
            return table.act(view)

    def show_ending(self, name: str, view: View, game_id: str) -> None:
        if (key := self.find(name)) and self.agents[key].traits.remembers:
            with self._table(key, game_id) as table:
                table.recall_game(view)
                table.end_hand(view)

    @contextmanager
    def _table(self, key: str, game_id: str) -> Iterator[OwnTable]:
        agent, tables = self.agents[key], self._tables[key]
        with self._locks[key]:
            if game_id not in tables:
                table = OwnTable(agent, int(self._random.integers(SEEDS)), game_id)
                tables[game_id] = table, threading.Lock()
            table, own_lock = tables.pop(game_id)
            if agent.traits.remembers:
                tables[game_id] = table, own_lock  # last, so that the first is the longest unused
            if len(tables) > _REMEMBERED_GAMES:
                tables.pop(next(iter(tables)))[0].close()
        with own_lock if agent.traits.thread_safe else self._locks[key]:
            yield table

    def close(self) -> None:
        for key, agent in self.agents.items():
            for table, _ in self._tables[key].values():
                table.close()
            agent.close()
