"""The Gymnasium environment: one learning seat."""

from typing import Any

import numpy as np
from gymnasium import Env

from .._util.arrays import Array
from .._util.errors import IllegalActionError
from ..game import Game, Hand, View, integer_actions
from ..game.game import game_at
from . import episodes, spaces
from . import options as given
from .learning_seat import LearningSeat, Pool, one_of
from .rendering import render


class EuchreEnv(Env[Any, Any]):
    """docs/environment.md explains the options."""

    metadata = {"render_modes": given.RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(self, *, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = given.checked_render_mode(render_mode)
        self._seat = LearningSeat(1, **options)
        self._seat.on_hand_end = self._keep_hand
        self._finished: list[Hand] = []
        self._is_under_way = False
        self.observation_space = spaces.observation_space(self._seat.encoding, self._seat.flat)
        self.action_space = spaces.action_space(self._seat.encoding)

    def _keep_hand(self) -> None:
        self._finished.append(Hand(self._seat.games[0].copy()))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        earlier = len(self._finished)
        self._seat.reset(np.arange(1), [seed], options)
        del self._finished[:earlier]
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
            del self._finished[earlier:]
            raise
        self._is_under_way = not (terminated[0] or truncated[0])
        observation, info = self._observe()
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, infos = self._seat.observe()
        return one_of(observations, 0), one_of(infos, 0)

    def action_masks(self) -> Array:
        mask: Array = self._seat.masks()[0]
        return mask

    def set_opponents(self, opponents: Pool) -> None:
        """From the next episode on."""
        self._seat.set_pool(episodes.OPPONENT, opponents)

    def set_partner(self, partner: Pool) -> None:
        """From the next episode on."""
        self._seat.set_pool(episodes.PARTNER, partner)

    def view(self) -> View:
        return View(self._seat.games[0], self._seat.seat)

    @property
    def game(self) -> Game:
        """A copy of this episode's game, with its finished hands."""
        return game_at(self._seat.games[0], self._finished, Game)

    def action_to_text(self, action: int) -> str:
        return integer_actions.action_to_text(self._seat.encoding, self._seat.games[0], action)

    def action_from_text(self, text: str) -> int:
        return integer_actions.action_from_text(self._seat.encoding, self._seat.games[0], text)

    def render(self) -> Any:
        return render(Hand(self._seat.games[0]), self.render_mode)

    def close(self) -> None:
        self._seat.close()
