"""Thousands of games that step and are observed in one compiled call."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._util.arrays import Array
from .._util.errors import ConfigError
from .._util.seeds import as_seed
from ..agents import Agent, Player, as_agent
from ..agents.base import choices
from ..core.cards import NONE
from ..core.games import Games
from ..encoding import ENCODINGS
from ..game import View
from ..game.integer_actions import as_actions, check_legal
from ..game.rules import RulesLike, as_rules
from . import episodes
from . import options as given


class BatchStep(NamedTuple):
    """Where a game has just ended, the first three fields already belong to the next one."""

    observation: Array  # of the seat to act
    action_mask: Array
    to_act: Array  # 0 to 3 for N, E, S, W
    rewards: Array  # [game, seat]
    terminated: Array
    truncated: Array


class Batch:
    """All four seats of many games, for self-play. Game `i` deals as `Game(seed=seed + i)` does.

    With `copy=False`, each call overwrites the arrays that the last one returned.
    """

    def __init__(
        self,
        size: int,
        rules: RulesLike = None,
        *,
        episode: given.Episode = "game",
        reward: given.Reward = None,
        skip_forced: bool = False,
        on_illegal: given.OnIllegal = "raise",
        threads: int = 1,
        copy: bool = True,
    ) -> None:
        self.size, self.rules = given.checked_count(size), as_rules(rules)
        self._mode, self._forfeits = given.episode_mode(episode, reward), given.forfeits(on_illegal)
        self._skip_forced, self._copy = bool(skip_forced), copy
        if not 1 <= threads <= 1024:
            raise ConfigError(f"threads must be from 1 to 1024, not {threads}")
        self._shares = [slice(*ends) for ends in pairwise(np.arange(threads + 1) * size // threads)]
        self._pool: ThreadPoolExecutor | None = None
        self._encoding = ENCODINGS[1]
        self._games = Games.new(self.rules, as_seed(None) + np.arange(size))
        self._last: BatchStep | None = None

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> BatchStep:
        games = self._games.copy()
        if seed is not None:
            games.seed(games.rows, as_seed(seed) + games.rows)
        games.start(games.rows)
        given.apply_reset_options(games, games.rows, options)
        self._games = games
        return self._step(np.empty(0, np.int64))

    def step(self, actions: Any) -> BatchStep:
        """One action per game. If any is illegal and `on_illegal="raise"`, no game changes."""
        games, rows, actions = self._games, self._games.rows, as_actions(actions, self.size)
        codes = np.empty(self.size, np.int64)

        def decode(share: slice) -> bool:
            self._encoding.decode(games.records, rows[share], actions[share], codes[share])
            return self._forfeits or games.first_illegal(rows[share], codes[share]) == NONE

        if not all(self._spread(decode)):
            check_legal(self._encoding, games, rows, actions, codes)
        return self._step(codes)

    def _step(self, codes: Array) -> BatchStep:
        size, games, encoding = self.size, self._games, self._encoding
        out = self._last or BatchStep(
            np.empty((size, encoding.size), np.float32),
            np.empty((size, encoding.actions), np.int8),
            np.empty(size, np.int8),
            np.empty((size, 4), np.float32),
            np.empty(size, bool),
            np.empty(size, bool),
        )
        self._last = None if self._copy else out

        def step_share(share: slice) -> None:
            observations, masks, *rest = (array[share] for array in out)
            records = games.take(share).records
            episodes.step_batch(records, codes[share], self._mode, self._skip_forced, tuple(rest))
            encoding.observe(games.records, games.rows[share], NONE, observations, masks)

        self._spread(step_share)
        return out

    def _spread(self, work: Callable[[slice], Any]) -> list[Any]:
        mine, *others = self._shares
        futures = []
        if others:
            self._pool = self._pool or ThreadPoolExecutor(len(others))
            futures = [self._pool.submit(work, share) for share in others]
        return [work(mine), *(future.result() for future in futures)]

    def random_actions(self) -> Array:
        """A uniformly drawn legal action for each game."""
        games = self._games

        def draw(share: slice) -> Array:
            codes = games.take(share).random_codes()
            return self._encoding.actions_of(games, games.rows[share], codes)

        return np.concatenate(self._spread(draw))

    def actions_from(self, agent: Agent | Player) -> Array:
        """What the agent would do in each game, given only the view of the seat to act."""
        games = self._games
        codes = choices(as_agent(agent), games.views(games.rows))
        return self._encoding.actions_of(games, games.rows, codes)

    def state(self) -> Array:
        """Every card of every game, for a centralised critic."""
        games, write = self._games, self._encoding.write_states
        states = np.empty((self.size, self._encoding.state_size), np.float32)
        self._spread(lambda share: write(games.records, games.rows[share], states[share]))
        return states

    def view(self, index: int) -> View:
        """Of the seat to act in one game."""
        return View(game := self._games[index], game.to_act)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pool": None}
