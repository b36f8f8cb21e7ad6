"""The PettingZoo environment. `from c4env import connect_four_v3` stands in for the one in `pettingzoo.classic`."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from c4env.board import Board
from c4env.env import ConnectFourEnv, observation_space
from c4env.errors import require_extra
from c4env.kernels import Array

require_extra("pettingzoo", "pettingzoo")

from pettingzoo import AECEnv  # noqa: E402

__all__ = ["env", "raw_env"]

_OTHER = {"player_0": "player_1", "player_1": "player_0"}


class ConnectFourAEC(AECEnv):
    """Two agents take turns. It checks order, bounds and legality itself, so it needs none of PettingZoo's wrappers."""

    metadata = {**ConnectFourEnv.metadata, "name": "connect_four_v3", "is_parallelizable": False}  # noqa: RUF012

    def __init__(
        self,
        render_mode: str | None = None,
        screen_scaling: int = 9,
        board: Board | str = "7x6",
        illegal_move: str = "forfeit",
    ) -> None:
        """`screen_scaling` is accepted for the original's sake, and has no effect."""
        super().__init__()
        self._game = ConnectFourEnv(None, board=board, illegal_move=illegal_move, render_mode=render_mode)
        self.render_mode, columns = self._game.render_mode, self._game.board.columns
        self.possible_agents = list(_OTHER)
        self.agents: list[str] = []
        self.action_spaces: dict[str, spaces.Space[Any]] = {agent: spaces.Discrete(columns) for agent in _OTHER}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_space(self._game.board), action_mask=spaces.Box(0, 1, (columns,), np.int8)
            )
            for agent in _OTHER
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start from the empty board, or from `options["moves"]`. Nothing in the game is random."""
        self._view, info = self._game.reset(options=options)
        self._mask = info["action_mask"]
        self.agents = list(_OTHER)
        self.agent_selection = self._mover = self.agents[np.count_nonzero(self._view) % 2]
        self.rewards: dict[str, float] = dict.fromkeys(_OTHER, 0)
        self._cumulative_rewards: dict[str, float] = dict.fromkeys(_OTHER, 0)
        self.terminations = dict.fromkeys(_OTHER, False)
        self.truncations = dict.fromkeys(_OTHER, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in _OTHER}

    def observe(self, agent: str) -> dict[str, Array]:
        view = self._view if agent == self._mover else self._view[..., ::-1]
        mask = self._mask.copy() if agent == self.agent_selection else np.zeros_like(self._mask)
        return {"observation": view.copy(), "action_mask": mask}

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("No game is in progress. Call reset() first.")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        self._view, reward, over, _, info = self._game.step(action)
        self._mask = info["action_mask"]
        illegal = over and info["illegal_move"]
        if not illegal:
            self.agent_selection = self._mover = _OTHER[agent]
        if over:
            self.rewards[agent], self.rewards[_OTHER[agent]] = int(reward), 0 if illegal else -int(reward)
            self.terminations, self.truncations = dict.fromkeys(_OTHER, True), dict.fromkeys(_OTHER, illegal)
            self._accumulate_rewards()
        if illegal:
            self._deads_step_first()

    def render(self) -> Any:
        return self._game.render()

    def close(self) -> None:
        self._game.close()


def env(**options: Any) -> ConnectFourAEC:
    """A move into a full column ends the game, with -1 for the mover and 0 for the other."""
    return ConnectFourAEC(**options)


def raw_env(**options: Any) -> ConnectFourAEC:
    """A move into a full column raises."""
    return ConnectFourAEC(**{"illegal_move": "raise", **options})
