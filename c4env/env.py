"""The Gymnasium environment for one game."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from c4env import turns
from c4env.arena import Arena
from c4env.board import Board
from c4env.errors import InputError, shown
from c4env.kernels import Array
from c4env.player import Player
from c4env.positions import column_fault
from c4env.render import MODES, check_mode, render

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
        return self._arena.view()[1][0]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Start a game; from `options["moves"]`, if given, with the agent to move."""
        super().reset(seed=seed)
        arena = self._arena
        if arena.rng is not self.np_random:
            arena.seed(self.np_random)
        with arena.all_or_nothing():
            if options and options.get("moves") is not None:
                arena.resume(arena.everyone, options["moves"])
            else:
                arena.deal(arena.everyone)
        observation, mask = np.empty(self._shape, _INT8), np.empty(self.board.columns, _INT8)
        turns.show_one(self.board.code, arena.state, arena.replies, observation, mask)
        if self.render_mode == "human":
            self.render()
        return observation, {"action_mask": mask}

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        arena, board = self._arena, self.board
        column = as_column(action, board)
        observation, mask = np.empty(self._shape, _INT8), np.empty(board.columns, _INT8)
        if arena.replies == turns.PLAYER:
            ending = self._step_against_player(column, observation, mask)
        else:
            ending = turns.step_one(
                board.code, arena.state, arena.moves, column, arena.replies, arena.strict, observation, mask
            )
        if ending == turns.REFUSED:
            if arena.finished()[0]:
                raise ResetNeeded("No game is in progress. Call reset() first.")
            raise InputError(f"Illegal action: {column_fault(column, board)}.")
        if self.render_mode == "human":
            self.render()
        if ending == turns.LIVE:
            return observation, 0.0, False, False, {"action_mask": mask}
        info = {"action_mask": mask, "moves": arena.moves[0].copy(), "illegal_move": ending == turns.FORFEITED}
        return observation, turns.reward_of(arena.state, 0, arena.replies), True, False, info

    def render(self) -> Any:
        return render(self._arena.positions(), self.render_mode)

    def _step_against_player(self, column: int, observation: Array, mask: Array) -> int:
        arena = self._arena
        if arena.state[0, turns.ENDING] != turns.LIVE:
            return turns.REFUSED
        with arena.all_or_nothing():
            arena.play([column])
        turns.show_one(self.board.code, arena.state, arena.replies, observation, mask)
        return int(arena.state[0, turns.ENDING])
