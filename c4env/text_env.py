"""The Gymnasium environment for one game in words."""

import string
from pathlib import Path
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from c4env.errors import InputError, number, shown
from c4env.game.board import Board
from c4env.game.moves import format_moves
from c4env.game.render import MODES, check_mode, render
from c4env.loop.arena import Arena
from c4env.player import Player, Scorer
from c4env.player.agents import make_player
from c4env.text import parse_column, prompts, template_of

_LONGEST = 2**14  # characters in a space, besides the template's. A longer reply is read all the same


class ConnectFourTextEnv(gymnasium.Env[str, str]):
    """Connect Four against an opponent, where an observation is a prompt and an action is a reply.

    The reward is +1 for a win, -1 for a loss and otherwise 0. A reply that names no open column forfeits the game.

    Args:
        style: As for `c4env.text.prompts`.
        error_penalty: The solver judges every move, and one that throws away a win or a draw costs this much. A
            forfeit costs as much for each move that the agent had left, so that giving up never pays.
    """

    metadata: dict[str, Any] = {"render_modes": list(MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        opponent: str | Player | None = "random",
        seat: str = "random",
        board: Board | str = "7x6",
        opening_plies: int = 0,
        style: str | Path = "grid",
        error_penalty: float = 0,
        render_mode: str | None = None,
    ) -> None:
        self.board, self.render_mode, self._template = Board.parse(board), check_mode(render_mode), template_of(style)
        self._penalty = number("error_penalty", error_penalty, 0, 1e6)
        self._solver = cast(Scorer, make_player("perfect", self.board)) if self._penalty else None
        self._arena = Arena(1, self.board, opponent, seat, opening_plies)
        characters = "".join(sorted({*string.printable, *self._template}))
        self.observation_space = spaces.Text(_LONGEST + len(self._template), charset=characters)
        self.action_space = spaces.Text(_LONGEST, min_length=0, charset=characters)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        """Start a game; from `options["moves"]`, if given, with the agent to move."""
        super().reset(seed=seed)
        self._arena.seed(self.np_random)
        self._arena.start(self._arena.everyone, options.get("moves") if options else None)
        return self._observed()

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if not isinstance(action, str):
            raise InputError(f"An action is a reply in words, such as '4', not {shown(action)}.")
        if self._arena.finished()[0]:
            raise ResetNeeded("No game is in progress. Call reset() first.")
        position, column = self._arena.positions(), parse_column(action, self.board)
        is_move, errors = column is not None and bool(position.masks()[0, column]), 0
        if not is_move:
            errors = (self.board.cells - int(position.plies()[0]) + 1) // 2
            self._arena.forfeit(self._arena.everyone)
        else:
            if self._solver:
                outcomes = np.sign(self._solver.scores(position)[0])
                errors = int(outcomes[column] < outcomes.max())
            with self._arena.all_or_nothing():
                self._arena.play(np.array([column]))
        is_over = bool(self._arena.finished()[0])
        result = self._arena.ending_of_one()[0] if is_over else 0.0
        prompt, info = self._observed()
        info |= {"unreadable": column is None, "illegal_move": column is not None and not is_move}
        return prompt, result - self._penalty * errors, is_over, False, info

    def render(self) -> Any:
        return render(self._arena.positions(), self.render_mode)

    def _observed(self) -> tuple[str, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        position, moves = self._arena.positions(), format_moves(self._arena.record()[0][0], self.board)
        return prompts(position, self._template)[0], {
            "action_mask": position.masks()[0].astype(np.int8),
            "moves": moves,
        }
