"""The native Gymnasium vector environment, which `gymnasium.make_vec` builds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from .._util.arrays import Array
from .._util.errors import ConfigError, IllegalActionError, check_choice
from ..game import Hand
from ..game.integer_actions import as_actions
from . import episodes, spaces
from . import options as given
from .learning_seat import LearningSeat, Pool, one_of
from .rendering import render


class EuchreVectorEnv(VectorEnv[Any, Any, Any]):
    """Gives the same episodes as single environments seeded `seed`, `seed + 1`, ..."""

    metadata = {"render_modes": given.RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, (mode.value for mode in AutoresetMode))
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.num_envs, self.render_mode = num_envs, given.checked_render_mode(render_mode)
        self._seat = LearningSeat(num_envs, **options)
        self._done: Array | None = None
        self.single_observation_space = spaces.observation_space(
            self._seat.encoding, self._seat.flat
        )
        self.single_action_space = spaces.action_space(self._seat.encoding)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        options = dict(options or {})
        chosen = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise ConfigError(f"reset_mask must be {self.num_envs} booleans")
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if seed is not None and len(seed) != self.num_envs:
            raise ConfigError(f"give one seed or {self.num_envs}, not {len(seed)}")
        rows = np.flatnonzero(chosen)
        self._seat.reset(rows, () if seed is None else [seed[int(row)] for row in rows], options)
        self._done = ~chosen if self._done is None else self._done & ~chosen
        observations, info = self._seat.observe()
        return observations, _for_rows(info, np.ones(self.num_envs, bool))

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        waiting, mode = self._done, self.autoreset_mode
        if waiting is None or (mode == AutoresetMode.DISABLED and waiting.any()):
            raise IllegalActionError("some games have no episode under way; call reset()")
        rewards, terminated, truncated = self._seat.step(as_actions(actions, self.num_envs))
        terminated, truncated = terminated & ~waiting, truncated & ~waiting
        done, finals = terminated | truncated, {}
        if mode == AutoresetMode.SAME_STEP and done.any():
            finals, waiting = self._finals(done), done
        if waiting.any():
            self._seat.reset(np.flatnonzero(waiting))
        self._done = done & ~waiting
        observations, info = self._seat.observe()
        info = _for_rows(info, np.ones(self.num_envs, bool))
        return observations, rewards, terminated, truncated, info | finals

    def _finals(self, done: Array) -> dict[str, Any]:
        rows = np.flatnonzero(done)
        observations, info = self._seat.observe(rows)
        final_obs = np.full(self.num_envs, None, object)
        for index, row in enumerate(rows):
            final_obs[row] = one_of(observations, index)
        for key, values in info.items():
            info[key] = np.zeros((self.num_envs, *values.shape[1:]), values.dtype)
            info[key][rows] = values
        return _for_rows({"final_obs": final_obs, "final_info": _for_rows(info, done)}, done)

    def action_masks(self) -> Array:
        return self._seat.masks()

    def set_opponents(self, opponents: Pool) -> None:
        """From each game's next episode on."""
        self._seat.set_pool(episodes.OPPONENT, opponents)

    def set_partner(self, partner: Pool) -> None:
        """From each game's next episode on."""
        self._seat.set_pool(episodes.PARTNER, partner)

    def render(self) -> tuple[Any, ...] | None:
        games = self._seat.games
        return tuple(render(Hand(games[row]), self.render_mode) for row in range(len(games)))

    def close_extras(self, **_: Any) -> None:
        self._seat.close()


def _for_rows(info: dict[str, Any], rows: Array) -> dict[str, Any]:
    """Gymnasium's convention: `_key` says which games have a `key`."""
    return info | {f"_{key}": rows.copy() for key in info}
