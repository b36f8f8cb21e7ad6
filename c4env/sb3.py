"""The batched environment as a Stable-Baselines3 `VecEnv`."""

import time
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from c4env.errors import InputError, require_extra, shown
from c4env.runtime.kernels import Array
from c4env.vector import ConnectFourVectorEnv, Info

require_extra("sb3", "stable_baselines3")

from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.vec_env import VecEnv  # noqa: E402

__all__ = ["ConnectFourVecEnv"]

_ONE_RESULT_A_GAME = ("action_masks", "render")


class ConnectFourVecEnv(VecEnv):
    """`num_envs` games in one batch. `options` are those of `ConnectFour-v0`, and hold for all the games.

    Its infos are those of `make_vec_env`, which puts each game in a `Monitor`.
    """

    def __init__(self, num_envs: int, **options: Any) -> None:
        if not options.get("copy", True):
            raise InputError("Stable-Baselines3 keeps each observation past the next step, so it can't use copy=False.")
        self.batch = ConnectFourVectorEnv(num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
        super().__init__(num_envs, self.batch.single_observation_space, self.batch.single_action_space)
        self._lengths = np.zeros(self.num_envs, np.int64)  # of the episodes so far, in steps
        self._made_at = time.time()

    def set_options(self, options: list[Info] | Info | None = None) -> None:
        if not isinstance(options, dict | None) and len(options) != self.num_envs:
            raise InputError(
                f"Give one dict of options, or one for each of the {self.num_envs} games, not {len(options)}."
            )
        super().set_options(options)

    def reset(self) -> Array:
        one_dict_for_all = all(options is self._options[0] for options in self._options)
        if one_dict_for_all or not any(self._options):
            observations, info = self.batch.reset(seed=self._seeds[0], options=self._options[0])
        else:
            observations, info = self._reset_each([(options or {}).get("moves") for options in self._options])
        self.reset_infos = [{"action_mask": mask} for mask in info["action_mask"]]
        self._lengths[:] = 0
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[Info]]:
        observations, rewards, ended, _, info = self.batch.step(self._actions)
        self._lengths += 1
        infos: list[Info] = [{"action_mask": mask, "TimeLimit.truncated": False} for mask in info["action_mask"]]
        seconds = round(time.time() - self._made_at, 6)
        for i in np.flatnonzero(ended).tolist():
            final = info["final_info"]
            self.reset_infos[i] = {"action_mask": infos[i]["action_mask"]}
            infos[i] |= {
                "action_mask": final["action_mask"][i],
                "moves": final["moves"][i],
                "illegal_move": bool(final["illegal_move"][i]),
                "terminal_observation": info["final_obs"][i],
                "episode": {"r": float(rewards[i]), "l": int(self._lengths[i]), "t": seconds},
            }
        self._lengths[ended] = 0
        return observations, rewards, ended, infos

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> list[Any]:
        method, one_each = getattr(self.batch, method_name), method_name in _ONE_RESULT_A_GAME
        if not one_each:
            self._require_all(indices, method_name)
        result = method(*arguments, **keywords)
        return [result[i] if one_each and result is not None else result for i in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.batch, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._require_all(indices, attr_name)
        setattr(self.batch, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def close(self) -> None:
        self.batch.close()

    def _reset_each(self, moves: list[str | None]) -> tuple[Array, Info]:
        """Start each game from its own moves, or as usual where it has none."""
        given = np.array([text is not None for text in moves])
        self.batch.reset(seed=self._seeds[0], options={"reset_mask": ~given})
        return self.batch.reset(options={"reset_mask": given, "moves": [text or "" for text in moves]})

    def _require_all(self, indices: Any, name: str) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError(
                f"The games of a batch share {shown(name)}, so it can't be used for only the indices {shown(indices)}. "
                "Leave indices out, or use make_vec_env for games that differ."
            )
