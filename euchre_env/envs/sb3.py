"""The compiled batch as a Stable-Baselines3 `VecEnv`. Importing this imports that library."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvObs, VecEnvStepReturn

from .._util.arrays import Array
from .vector import EuchreVectorEnv


class EuchreVecEnv(VecEnv):
    """Flat observations and `action_masks()`, for MaskablePPO. Options are the Gymnasium env's."""

    def __init__(self, num_envs: int, **options: Any) -> None:
        options = {"flat": True, "render_mode": "rgb_array", **options}
        self._env = EuchreVectorEnv(num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
        self._actions = np.zeros(num_envs, int)
        super().__init__(
            num_envs, self._env.single_observation_space, self._env.single_action_space
        )

    def reset(self) -> VecEnvObs:
        observations: VecEnvObs = self._env.reset(seed=self._seeds, options=self._options[0])[0]
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, batch_info = self._env.step(self._actions)
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in np.flatnonzero(done):
            infos[row]["terminal_observation"] = batch_info["final_obs"][row]
            infos[row]["TimeLimit.truncated"] = bool(truncated[row])
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> Array:
        return self._env.action_masks()

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **options: Any
    ) -> list[Any]:
        result = getattr(self._env, method_name)(*arguments, **options)
        is_per_game = method_name in ("action_masks", "render")
        return [result[row] if is_per_game else result for row in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self._env, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Array | None]:
        return list(self._env.render() or ())

    def close(self) -> None:
        self._env.close()
