"""The Gymnasium environment: one learning seat."""

from typing import Any

import numpy as np
from gymnasium import Env
from pydantic import NonNegativeInt

from .._util.arguments import converted
from .._util.arrays import Array
from .._util.errors import IllegalActionError
from .._util.seeds import seeds_for_games
from ..game import Hand, integer_actions
from . import options as given
from . import spaces
from .learning_seat import LearningSeat, one_of
from .one_table import OneTable


class EuchreEnv(OneTable, Env[Any, Any]):
    """docs/environment.md explains the options."""

    metadata = {"render_modes": given.RENDER_MODES, "render_fps": 1}  # noqa: RUF012
    _finished: tuple[Hand, ...] = ()

    def __init__(self, *, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = given.checked_render_mode(render_mode)
        self._seat = LearningSeat(1, **options)
        self._seat.on_hand_end = self._keep_hand
        self._is_under_way = False
        self.observation_space = spaces.observation_space(self._seat.encoding, self._seat.flat)
        self.action_space = spaces.action_space(self._seat.encoding, self._seat.lesson)
        self.state_space = spaces.state_space(self._seat.encoding)

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random

    @np_random.setter
    def np_random(self, random: np.random.Generator) -> None:
        """The next episode takes its seed from it."""
        self._np_random, self._np_random_seed, self._seat.unseeded[:] = random, -1, True

    def _keep_hand(self, _: Array) -> None:
        self._finished += (Hand(self._seat.games[0].copy()),)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=None if seed is None else converted("seed", NonNegativeInt, seed))
        earlier = len(self._finished)
        self._seat.reset(np.arange(1), lambda: self.np_random, seeds_for_games([seed], 1), options)
        self._finished = self._finished[earlier:]
        self._is_under_way = True
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._is_under_way:
            raise IllegalActionError("no episode is under way; call reset()")
        earlier = len(self._finished)
        try:
            rewards, terminated, truncated = self._seat.step(
                np.array([integer_actions.as_action(action)])
            )
        except BaseException:
            self._finished = self._finished[:earlier]
            raise
        self._is_under_way = not (terminated[0] or truncated[0])
        observation, info = self._observe()
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, infos = self._seat.observe()
        # Gymnasium's vectors would gather numpy's own booleans into an array of objects.
        return one_of(observations, 0), one_of(infos, 0) | {"forfeit": bool(infos["forfeit"][0])}

    def close(self) -> None:
        self._seat.close()
