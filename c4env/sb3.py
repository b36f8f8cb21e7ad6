"""The batched environment as a Stable-Baselines3 `VecEnv`."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from c4env.errors import require_extra
from c4env.kernels import Array
from c4env.vector import ConnectFourVectorEnv

require_extra("sb3", "stable_baselines3")

from stable_baselines3.common.vec_env import VecEnv  # noqa: E402

__all__ = ["ConnectFourVecEnv"]


class ConnectFourVecEnv(VecEnv):
    """`num_envs` games in one batch. `options` are those of `ConnectFour-v0`, and hold for all the games."""

    def __init__(self, num_envs: int, **options: Any) -> None:
        self.batch = ConnectFourVectorEnv(num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
        super().__init__(num_envs, self.batch.single_observation_space, self.batch.single_action_space)

    def reset(self) -> Array:
        observations, _ = self.batch.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        observations, rewards, ended, _, info = self.batch.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for i in np.flatnonzero(ended):
            infos[i] = {name: info["final_info"][name][i] for name in ("moves", "illegal_move")}
            infos[i] |= {"terminal_observation": info["final_obs"][i], "TimeLimit.truncated": False}
        return observations, rewards, ended, infos

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> list[Any]:
        result = getattr(self.batch, method_name)(*arguments, **keywords)
        one_each = method_name in ("action_masks", "render") and result is not None
        return [result[i] if one_each else result for i in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.batch, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.batch, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def close(self) -> None:
        self.batch.close()
