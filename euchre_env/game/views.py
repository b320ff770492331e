"""Many views at once, and the answers to them, without making an object for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.errors import AgentError
from ..core.games import Games
from ..encoding import ENCODINGS
from .game import View
from .integer_actions import as_actions, check_legal
from .notation import ACTION_TEXT
from .position import state_of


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


class Views(Sequence[View]):
    """The views of the seats to act at many tables."""

    def __init__(self, games: Games) -> None:
        self._games = games

    def __len__(self) -> int:
        return len(self._games)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return Views(self._games.take(self._games.rows[row]))
        return View(game := self._games[row], game.to_act)

    def observation(self) -> dict[str, Array]:
        """As `View.observation`, with a row for each view."""
        observations, masks = ENCODINGS[1].observations(self._games, self._games.rows)
        return {"observation": observations, "action_mask": masks}

    def action_to_text(self, actions: Array) -> Sequence[str]:
        """What a legal integer action means at each table."""
        games, encoding, actions = self._games, ENCODINGS[1], as_actions(actions, len(self))
        codes = encoding.codes_of(games, games.rows, actions)
        check_legal(encoding, games, games.rows, actions, codes)
        return Actions(games, codes)


def games_of(views: Sequence[View], random: np.random.Generator) -> Games:
    """The redacted records. Views that come from no batch take their chance from `random`."""
    if isinstance(views, Views):
        return views._games  # noqa: SLF001
    for view in views:
        if view.to_act != view.seat:
            raise AgentError(f"{view.seat} is not to act, so there is nothing to choose")
    games = Games.of(map(state_of, views))
    games.luck[:, 0] = random.integers(2**62, size=len(games))
    return games
