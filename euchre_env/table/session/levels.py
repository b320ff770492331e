"""The computer players: the levels and models on offer, and the threads that make their moves."""

import itertools
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..._util.checkpoints import POLICY
from ..._util.errors import AgentError, ConfigError, EuchreError
from ..._util.seeds import SEEDS
from ...core.games import Games
from ...core.one_game import OneGame
from ...game import Rules, View
from ...game.notation import SEATS
from ...loading import load_agent
from ...play.agent import BatchAgent, OwnTable
from ...play.model import SHIPPED
from ...players.spec import public_name, public_names
from ..game import TableGame
from ..store.store import StaleError, Store

MOST_THINKING_GAMES = 64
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
DEFAULT_LEVEL = "champion"
# Saving a move takes longer than these players do to make one, so a run of theirs is saved at once.
_QUICK_LEVELS = ("beginner", "rules", "champion")


def load_level(name: str, seed: int | None) -> BatchAgent:
    return load_agent(LEVELS[name].agent if name in LEVELS else name, seed)


def public_label(key: str) -> str:
    """Name a player for friends, who are not told the host's paths and commands."""
    return LEVELS[key].label if key in LEVELS else "Computer"


def _key_of(name: str) -> str:
    """Give one key for every spelling of a path."""
    path = os.path.realpath(os.path.expanduser(name)) if "\0" not in name else ""  # noqa: PTH111
    is_path = name not in (*LEVELS, *SHIPPED) and os.path.exists(path)  # noqa: PTH110  never raises
    return path.removesuffix(os.sep + POLICY) if is_path else name


def _label_of(key: str, keys: Sequence[str]) -> str:
    """Give the shortest end of a path that no other shares. Records hold it, so it has no secrets."""
    if not Path(key).is_absolute():
        return public_names(keys)[key]
    parts, others = Path(key).parts, [Path(other).parts for other in keys if other != key]
    length = next(n for n in itertools.count(1) if all(o[-n:] != parts[-n:] for o in others))
    return str(Path(*parts[-length:]))


class Players:
    """The agents on offer. A request can only pick one of these, by its key."""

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
        """Give the key of a player on offer, however its path is spelt."""
        key = name if name in self.levels else _key_of(name)  # which has to ask the file system
        return key if key in self.levels else None

    def key_or_default(self, name: str) -> str:
        return self.find(name) or DEFAULT_LEVEL

    def key(self, name: str) -> str:
        key = self.find(name)
        if key is None:
            raise ConfigError(
                f"this table has no player called {name!r:.80}; start a new game, "
                "or serve again with that model"
            )
        return key

    def can_play(self, key: str, rules: Rules) -> bool:
        try:
            for model in self.agents[key].traits.models:
                model.encoding_of(Games.of([OneGame.blank(rules)]))
        except AgentError:
            return False
        return True

    def label(self, name: str) -> str:
        key = self.find(name)
        return self.levels[key].label if key else Path(public_name(name)).name

    def act(self, name: str, view: View, game_id: str = "") -> str:
        with self._table(self.key(name), game_id) as table:
            table.recall_game(view)
            return table.act(view)

    def show_ending(self, name: str, view: View, game_id: str) -> None:
        key = self.find(name)
        if key and self.agents[key].traits.remembers:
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


class Computers:
    """Threads that make the computers' moves: one to a game, so a slow agent holds up no other."""

    def __init__(self, store: Store, players: Players) -> None:
        self._store, self._players = store, players
        self._lock = threading.Lock()
        self._changed: set[str] = set()  # the games that their threads should look at again
        self._threads: dict[str, threading.Thread] = {}
        self._troubles: dict[str, str] = {}
        self._is_closed = False

    def trouble_at(self, game_id: str) -> str | None:
        """Say why play has stopped there."""
        return self._troubles.get(game_id)

    def retry(self, table: TableGame) -> None:
        self._troubles.pop(table.id, None)
        self._store.on_change(table.id)
        self.play_on(table)

    def _has_work(self, table: TableGame) -> bool:
        return table.computer_to_act is not None and table.id not in self._troubles

    def _has_room(self, game_id: str) -> bool:
        return game_id in self._threads or len(self._threads) < MOST_THINKING_GAMES

    def is_kept_waiting(self, table: TableGame) -> bool:
        """Say whether a game lacks a thread. It gets a spare one when its page next looks."""
        return self._has_work(table) and not self._has_room(table.id)

    def play_on(self, table: TableGame) -> None:
        if not self._has_work(table):
            return
        with self._lock:
            if self._is_closed or not self._has_room(table.id):
                return
            self._changed.add(table.id)
            if table.id not in self._threads:
                thread = threading.Thread(target=self._run, args=[table.id], daemon=True)
                self._threads[table.id] = thread
                thread.start()

    def close(self) -> None:
        """Let the threads end once they have made their moves."""
        self._is_closed = True

    @property
    def threads(self) -> list[threading.Thread]:
        with self._lock:
            return list(self._threads.values())

    def _run(self, game_id: str) -> None:
        while self._has_more_to_do(game_id):
            try:
                while not self._is_closed and self._move(self._store.load(game_id)):
                    pass
            except StaleError:
                self._changed.add(game_id)
            except Exception as error:  # a user's agent may raise anything
                is_ours = isinstance(error, EuchreError)
                self._troubles[game_id] = (
                    str(error) if is_ours else f"{type(error).__name__}: {error}"
                )
                self._store.on_change(game_id)

    def _has_more_to_do(self, game_id: str) -> bool:
        with self._lock:
            if game_id not in self._changed or game_id in self._troubles:
                del self._threads[game_id]
            self._changed.discard(game_id)
            return game_id in self._threads

    def _move(self, table: TableGame) -> bool:
        """Make and save a run of moves, and say whether a computer is to act again."""
        if table.computer_to_act is None:
            return False
        loaded_version = table.version
        while computer := table.computer_to_act:
            table.apply(self._players.act(computer, table.view(), table.id))
            if table.computer_to_act not in _QUICK_LEVELS:
                break
        self._store.save(table, changes=table.version - loaded_version)
        self.show_ending(table)
        return table.computer_to_act is not None

    def show_ending(self, table: TableGame) -> None:
        if table.hand.phase != "over":
            return
        for seat in SEATS:
            if computer := table.computer_at(seat):
                self._players.show_ending(computer, table.view(seat), table.id)
