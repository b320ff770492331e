"""The compiled batch as a Stable-Baselines3 `VecEnv`. Importing this imports that library."""

import time
from typing import Any, cast

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvObs, VecEnvStepReturn

from ._util.arrays import Array
from ._util.seeds import as_seed, seeds_for_games
from .envs.gymnasium import EuchreVectorEnv, info_of

__all__ = ["EuchreVecEnv"]


class EuchreVecEnv(VecEnv):
    """Many games as a Stable-Baselines3 `VecEnv`, with the flat observations that MaskablePPO needs.

    It reports each episode as `Monitor` does, in which `make_vec_env` wraps every environment.

    Args:
        num_envs: The number of games.
        **options: Those of the Gymnasium environment.
    """

    def __init__(self, num_envs: int, **options: Any) -> None:
        options = {"flat": True, "render_mode": "rgb_array", **options}
        self._env = EuchreVectorEnv(num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
        self._actions = np.zeros(self._env.num_envs, int)
        self._returns, self._lengths = np.zeros((2, self._env.num_envs))
        self._started = time.time()
        super().__init__(
            self._env.num_envs, self._env.single_observation_space, self._env.single_action_space
        )

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Set the next reset's seed. The library's own rule would give seeds 0 and 1 the same games."""
        self._seeds = seeds_for_games(as_seed(seed), self.num_envs)
        return self._seeds

    def reset(self) -> VecEnvObs:
        observations, info = self._env.reset(seed=self._seeds, options=list(self._options))
        self.reset_infos = _infos(info)
        self._returns[:] = self._lengths[:] = 0
        self._reset_seeds()
        self._reset_options()
        return cast(VecEnvObs, observations)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, batch_info = self._env.step(self._actions)
        done = terminated | truncated
        self._returns += rewards
        self._lengths += 1
        seconds, infos = round(time.time() - self._started, 6), _infos(batch_info)
        for info in infos:
            info["TimeLimit.truncated"] = False
        for row in np.flatnonzero(done).tolist():
            self.reset_infos[row] = info_of(batch_info, row)
            episode = {"r": self._returns.item(row), "l": int(self._lengths[row]), "t": seconds}
            infos[row] = info_of(batch_info["final_info"], row) | {
                "terminal_observation": batch_info["final_obs"][row],
                "TimeLimit.truncated": bool(truncated[row] and not terminated[row]),
                "episode": episode,
            }
        self._returns[done] = self._lengths[done] = 0
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> Array:
        """Give the learner's legal actions in every game, as booleans."""
        return self._env.action_masks()

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **options: Any
    ) -> list[Any]:
        rows = list(self._get_indices(indices))
        if method_name == "action_masks":  # asked for at every step
            return list(self.action_masks()[rows])
        if method_name in ("set_opponents", "set_partner") and indices is None:  # loaded only once
            return [getattr(self._env, method_name)(*arguments, **options)] * len(rows)
        if method_name == "reset":
            self._returns[rows] = self._lengths[rows] = 0
        return [method(*arguments, **options) for method in self.get_attr(method_name, rows)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(table, attr_name) for table in self._env.tables(self._get_indices(indices))]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for table in self._env.tables(self._get_indices(indices)):
            setattr(table, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> list[Array | None]:
        return list(self._env.render() or ())

    def close(self) -> None:
        self._env.close()


def _infos(info: dict[str, Any]) -> list[dict[str, Any]]:
    keys = list(info_of(info, 0))
    return [dict(zip(keys, row, strict=True)) for row in zip(*map(info.get, keys), strict=True)]
