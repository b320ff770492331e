"""Thousands of games that step and are observed in one compiled call."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..agents import Agent, Player, as_agent
from ..core import bulk, episodes
from ..core.frame import ACTIONS
from ..core.layout import OBSERVATION_SIZE, STATE_SIZE
from ..core.state import Array
from ..errors import ConfigError
from ..rules import RulesLike, as_rules
from ..states import as_seed, new_games, take
from ..view import View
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
        self._games = new_games(self.rules, as_seed(None) + np.arange(size))
        self._all_going = np.full(size, episodes.GOING, np.int8)
        self._last: BatchStep | None = None

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> BatchStep:
        rows = np.arange(self.size)
        if seed is None:
            games = take(self._games, rows)
            episodes.restart_games(games, rows)
        else:
            games = new_games(self.rules, as_seed(seed) + rows)
        given.apply_reset_options(games, rows, options)
        self._games = games
        return self._step(np.empty(0, np.int64))

    def step(self, actions: Any) -> BatchStep:
        """One action per game. If any is illegal and `on_illegal="raise"`, no game changes."""
        actions = given.as_actions(actions, self.size)
        games, going = self._games, self._all_going

        def has_illegal(share: slice) -> bool:
            return episodes.first_illegal(games[share], actions[share], going[share]) >= 0

        if not self._forfeits and any(self._spread(has_illegal)):
            given.check_legal(games, actions, going)
        return self._step(actions)

    def _step(self, actions: Array) -> BatchStep:
        size = self.size
        out = self._last or BatchStep(
            np.empty((size, OBSERVATION_SIZE), np.float32),
            np.empty((size, ACTIONS), np.int8),
            np.empty(size, np.int8),
            np.empty((size, 4), np.float32),
            np.empty(size, bool),
            np.empty(size, bool),
        )
        self._last = None if self._copy else out

        def step_share(share: slice) -> None:
            parts = tuple(array[share] for array in out)
            episodes.step_batch(
                self._games[share], actions[share], self._mode, self._skip_forced, parts
            )

        self._spread(step_share)
        return out

    def _spread(self, work: Callable[[slice], object]) -> list[object]:
        mine, *others = self._shares
        futures = []
        if others:
            self._pool = self._pool or ThreadPoolExecutor(len(others))
            futures = [self._pool.submit(work, share) for share in others]
        return [work(mine), *(future.result() for future in futures)]

    def random_actions(self) -> Array:
        """A uniformly drawn legal action for each game."""
        actions = np.empty(self.size, np.int64)
        self._spread(lambda share: episodes.random_actions(self._games[share], actions[share]))
        return actions

    def actions_from(self, agent: Agent | Player) -> Array:
        """What the agent would do in each game, given only the view of the seat to act."""
        rows = np.arange(self.size)
        codes = as_agent(agent)._choose(bulk.views_of(self._games, rows))
        return bulk.actions_of(self._games, rows, codes)

    def state(self) -> Array:
        """Every card of every game, for a centralised critic."""
        states = np.empty((self.size, STATE_SIZE), np.float32)
        self._spread(lambda share: episodes.write_states(self._games[share], states[share]))
        return states

    def view(self, index: int) -> View:
        """Of the seat to act in one game."""
        return View._of(take(self._games, np.array([index])), int(self._games["to_act"][index]))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pool": None}
