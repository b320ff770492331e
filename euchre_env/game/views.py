"""Many views at once, and the answers to them, without making an object for each."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._util.arrays import Array
from .._util.errors import AgentError
from ..core.games import Games
from .game import View
from .integer_actions import as_actions, check_legal
from .notation import ACTION_TEXT
from .position import state_of
from .rules import encoding_of


class Actions(Sequence[str]):
    """Action codes that read as text."""

    def __init__(self, games: Games, codes: Array) -> None:
        self._games, self.codes = games, codes

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return list(self)[row]
        return ACTION_TEXT[self._games.phase[row]][self.codes[row]]


class Memory:
    """What agents remember at many tables. It lives with the tables, so agents can be shared."""

    def __init__(self, tables: int) -> None:
        self._tables = tables
        self.kept: dict[Any, Array] = {}  # by agent, then `4 * table + seat`; None at the start

    def of(self, agent: object) -> Array:
        if agent not in self.kept:
            self.kept[agent] = np.full(4 * self._tables, None)
        return self.kept[agent]

    def forget(self, rows: Array) -> None:
        for kept in self.kept.values():
            kept.reshape(-1, 4)[rows] = None

    def copy(self, rows: Array | None = None) -> "Memory":
        """Of those tables in depth; of all, only so far as to undo `forget`."""
        other = Memory(self._tables if rows is None else len(rows))
        for agent, kept in self.kept.items():
            other.kept[agent] = kept.copy() if rows is None else kept.reshape(-1, 4)[rows].ravel()
            if rows is not None:
                for place, one in enumerate(other.kept[agent]):
                    other.kept[agent][place] = copy.deepcopy(one)
        return other


class Seated(NamedTuple):
    """Redacted games, with the places in a memory of the seats that see them."""

    games: Games
    places: Array
    memory: Memory

    @classmethod
    def to_act(cls, games: Games, rows: Array, memory: Memory) -> "Seated":
        return cls(games.views(rows), 4 * rows + games.to_act[rows], memory)

    def take(self, rows: Array) -> "Seated":
        return Seated(self.games.take(rows), self.places[rows], self.memory)


class Views(Sequence[View]):
    """The views of the seats to act at many tables."""

    def __init__(self, seated: Seated) -> None:
        self._seated, self._games = seated, seated.games

    def __len__(self) -> int:
        return len(self._games)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return Views(self._seated.take(self._games.rows[row]))
        return View(game := self._games[row], game.to_act)

    def observation(self, encoding: int | None = None) -> dict[str, Array]:
        """As `View.observation`, with a row for each view."""
        games = self._games
        observations, masks = encoding_of(games, encoding).observations(games, games.rows)
        return {"observation": observations, "action_mask": masks}

    def action_to_text(self, actions: Array, encoding: int | None = None) -> Sequence[str]:
        """What a legal integer action means at each table."""
        games, actions = self._games, as_actions(actions, len(self))
        chosen = encoding_of(games, encoding)
        codes = chosen.codes_of(games, games.rows, actions)
        check_legal(chosen, games, games.rows, actions, codes)
        return Actions(games, codes)


def seated_of(views: Sequence[View], random: np.random.Generator, memory: Memory) -> Seated:
    """Views that come from no batch take their chance from `random`, and share `memory`'s table."""
    if isinstance(views, Views):
        return views._seated  # noqa: SLF001
    for view in views:
        if not isinstance(view, View):
            raise AgentError(f"an agent is given a view, as from game.view(), not {view!r:.60}")
        if view.to_act != view.seat:
            raise AgentError(f"{view.seat} is not to act, so there is nothing to choose")
    games = Games.of(map(state_of, views))
    games.luck[:, 0] = random.integers(2**62, size=len(games))
    return Seated(games, games.to_act.astype(int), memory)
