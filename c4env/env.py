"""The Gymnasium environment for one game."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.game.render import MODES, check_mode, render
from c4env.loop.arena import Arena
from c4env.player import Player
from c4env.runtime.kernels import Array

_INT8 = np.dtype(np.int8)
_NUMPY_TYPES = (np.integer, np.ndarray)


def observation_space(board: Board) -> spaces.Box:
    return spaces.Box(0, 1, (board.rows, board.columns, 2), np.int8)


def as_column(action: Any, board: Board) -> int:
    """One action as a column of the board. NumPy integers and 0-d arrays count as integers."""
    if type(action) is not int and isinstance(action, _NUMPY_TYPES) and action.ndim == 0:
        action = action.item()
    if type(action) is not int or not 0 <= action < board.columns:
        raise InputError(f"An action is one integer from 0 to {board.columns - 1}, not {shown(action)}.")
    return action


class ConnectFourEnv(gymnasium.Env[Array, Any]):
    """Connect Four against an opponent: a step is the agent's move and the reply.

    The observation is (rows, columns, 2) int8, top row first, with the agent's discs in plane 0. The reward is +1
    for a win, -1 for a loss and otherwise 0. With `opponent=None` a step is one ply, the reward is the mover's and
    the observation is the next mover's.
    """

    metadata: dict[str, Any] = {"render_modes": list(MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        opponent: str | Player | None = "random",
        seat: str = "random",
        board: Board | str = "7x6",
        opening_plies: int = 0,
        illegal_move: str = "forfeit",
        render_mode: str | None = None,
    ) -> None:
        self.board = Board.parse(board)
        self.render_mode = check_mode(render_mode)
        self.observation_space = observation_space(self.board)
        self.action_space = spaces.Discrete(self.board.columns)
        self._arena = Arena(1, self.board, opponent, seat, opening_plies, illegal_move)
        self._shape = (self.board.rows, self.board.columns, 2)

    def set_opponent(self, opponent: str | Player | None) -> None:
        """Change the opponent from its next move on."""
        self._arena.set_opponent(opponent)

    def action_masks(self) -> Array:
        observation, mask = np.empty(self._shape, _INT8), np.empty(self.board.columns, _INT8)
        self._arena.view_one(observation, mask)
        return mask

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Start a game; from `options["moves"]`, if given, with the agent to move."""
        super().reset(seed=seed)
        self._arena.seed(self.np_random)
        self._arena.start(self._arena.everyone, options.get("moves") if options else None)
        observation, mask = np.empty(self._shape, _INT8), np.empty(self.board.columns, _INT8)
        self._arena.view_one(observation, mask)
        if self.render_mode == "human":
            self.render()
        return observation, {"action_mask": mask}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        columns = self.board.columns
        if type(action) is not int or not 0 <= action < columns:  # a plain column is spared the cost of a call
            action = as_column(action, self.board)
        observation, mask = np.empty(self._shape, _INT8), np.empty(columns, _INT8)
        over = self._arena.play_one(action, observation, mask)
        if self.render_mode == "human":
            self.render()
        if not over:
            return observation, 0.0, False, False, {"action_mask": mask}
        reward, forfeit, moves = self._arena.ending_of_one()
        return observation, reward, True, False, {"action_mask": mask, "moves": moves, "illegal_move": forfeit}

    def render(self) -> Any:
        return render(self._arena.positions(), self.render_mode)
