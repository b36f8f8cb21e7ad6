"""The PettingZoo environment. `from c4env import connect_four_v3` stands in for the one in `pettingzoo.classic`."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from gymnasium import spaces

from c4env.env import ConnectFourEnv, as_column, observation_space
from c4env.errors import InputError, require_extra, shown
from c4env.game.board import Board
from c4env.game.cell_arrays import from_marks
from c4env.game.positions import Positions
from c4env.game.render import check_mode, render
from c4env.loop.arena import Arena
from c4env.runtime.kernels import Array

require_extra("pettingzoo", "pettingzoo")

import pettingzoo  # noqa: E402
from pettingzoo import AECEnv  # noqa: E402
from pettingzoo.utils.wrappers import BaseWrapper, OrderEnforcingWrapper  # noqa: E402

__all__ = ["env", "raw_env"]

_OTHER = {"player_0": "player_1", "player_1": "player_0"}
_DISC = {"player_0": 1, "player_1": 2}
_INT8 = np.dtype(np.int8)


class raw_env(AECEnv):
    """The game without wrappers, to use or to subclass. A move into a full column raises."""

    metadata = {**ConnectFourEnv.metadata, "name": "connect_four_v3", "is_parallelizable": False}  # noqa: RUF012

    def __init__(
        self,
        render_mode: str | None = None,
        screen_scaling: int = 9,
        board: Board | str = "7x6",
        illegal_move: str = "raise",
    ) -> None:
        """`screen_scaling` is accepted for the original's sake, and has no effect."""
        super().__init__()
        self._size = Board.parse(board)
        self._arena = Arena(1, self._size, illegal_move=illegal_move)
        self.render_mode, self.screen_scaling = check_mode(render_mode), screen_scaling
        self.agents, self.possible_agents = list(_OTHER), list(_OTHER)
        self.action_spaces = {agent: spaces.Discrete(self._size.columns) for agent in _OTHER}
        self.observation_spaces = {agent: _observation_space(self._size) for agent in _OTHER}
        self._view = np.zeros((self._size.rows, self._size.columns, 2), _INT8)  # as `_mover` sees it
        self._mask = np.ones(self._size.columns, _INT8)
        self._mover = "player_0"
        self._board: list[int] | None = None  # kept only once it is asked for, since that takes longer than a move

    @property
    def board(self) -> list[int]:
        """The cells, top row first: 0 if empty, 1 for player_0 and 2 for player_1. Changing it changes the game."""
        if self._board is None:
            self._board = self._cells()
        return self._board

    @board.setter
    def board(self, cells: Sequence[int]) -> None:
        self._board = cells if isinstance(cells, list) else np.ravel(cells).tolist()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start from the empty board, or from `options["moves"]`. Nothing in the game is random."""
        self._arena.start(self._arena.everyone, options.get("moves") if options else None)
        self._arena.view_one(self._view, self._mask)
        self._board = None
        self.agents = list(_OTHER)
        self.agent_selection = self._mover = self.agents[np.count_nonzero(self._view) % 2]
        self.rewards: dict[str, float] = dict.fromkeys(_OTHER, 0)
        self._cumulative_rewards: dict[str, float] = dict.fromkeys(_OTHER, 0)
        self.terminations = dict.fromkeys(_OTHER, False)
        self.truncations = dict.fromkeys(_OTHER, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in _OTHER}
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        if self._board is not None:
            self._follow_edits()
        view = self._view if agent == self._mover else self._view[..., ::-1]
        mask = self._mask.copy() if agent == self.agent_selection else np.zeros_like(self._mask)
        return {"observation": view.copy(), "action_mask": mask}

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if self._board is not None or agent != self._mover:
            self._follow_edits()
        over = self._arena.play_one(as_column(action, self._size), self._view, self._mask)
        reward, forfeited = self._arena.ending_of_one()[:2] if over else (0, False)
        if forfeited:
            self._forfeit(agent)
            return
        self.agent_selection = self._mover = _OTHER[agent]
        if over:
            self.rewards[agent] += int(reward)
            self.rewards[_OTHER[agent]] -= int(reward)
            self.terminations = dict.fromkeys(_OTHER, True)
        self._accumulate_rewards()
        if self._board is not None:
            self._board[:] = self._cells()
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        due = self.possible_agents[np.count_nonzero(self.board) % 2]  # the picture takes its colours from this
        return render(self._position_for(due), self.render_mode)

    def check_for_winner(self) -> bool:
        """Whether the selected agent has a line."""
        return bool(self._position_for(_OTHER[self.agent_selection]).winners()[0])

    def _legal_moves(self) -> list[int]:
        return [column for column in range(self._size.columns) if not self.board[column]]

    def _forfeit(self, agent: str) -> None:
        self._cumulative_rewards[agent] = 0
        self.rewards = {name: -1 if name == agent else 0 for name in _OTHER}
        self.terminations, self.truncations = dict.fromkeys(_OTHER, True), dict.fromkeys(_OTHER, True)
        self._accumulate_rewards()
        self._deads_step_first()

    def _cells(self) -> list[int]:
        return (self._view @ (_DISC[self._mover], _DISC[_OTHER[self._mover]])).ravel().tolist()

    def _follow_edits(self) -> None:
        """Go on from the `board` and the `agent_selection` that the user has set, if they are not the game's."""
        if self.agent_selection != self._mover or self.board != self._cells():
            self._arena.place(self._position_for(self.agent_selection))
            self._arena.view_one(self._view, self._mask)
            self._mover = self.agent_selection

    def _position_for(self, mover: str) -> Positions:
        size = self._size
        if len(self.board) != size.cells or not set(self.board) <= {0, 1, 2}:
            raise InputError(f"board must be {size.cells} cells of 0, 1 or 2, top row first, not {shown(self.board)}.")
        grid = np.reshape(self.board, (size.rows, size.columns))[::-1]
        if np.any((grid[1:] != 0) & (grid[:-1] == 0)):
            raise InputError("board has a disc above an empty cell. List the top row first, and fill from the bottom.")
        return Positions(size, from_marks(np.stack([grid == _DISC[mover], grid != 0])[:, ::-1], size)[None])


def _observation_space(board: Board) -> spaces.Dict:
    """In the original's order, which `flatten` follows."""
    return spaces.Dict(action_mask=spaces.Box(0, 1, (board.columns,), np.int8), observation=observation_space(board))


def _of_the_game(name: str) -> property:
    """A wrapper's attribute that is the game's. Before `reset` there is none, and PettingZoo's own error follows."""
    return property(attrgetter(f"_started.{name}"), lambda wrapper, value: setattr(wrapper.unwrapped, name, value))


class _Wrapped(OrderEnforcingWrapper):
    """Three wrappers deep, as the original is.

    The game checks its own actions, so the calls of a game in progress go straight to it. Passing through the wrappers
    would take several times as long as the move.
    """

    agents = _of_the_game("agents")
    agent_selection = _of_the_game("agent_selection")
    rewards = _of_the_game("rewards")
    terminations = _of_the_game("terminations")
    truncations = _of_the_game("truncations")
    infos = _of_the_game("infos")
    last = _of_the_game("last")

    def __init__(self, game: raw_env) -> None:
        super().__init__(BaseWrapper(BaseWrapper(game)))
        self._game = game

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._game.reset(seed, options)
        self._has_reset = self._has_updated = True
        self._started = self._game

    def observe(self, agent: str) -> dict[str, Array]:
        return self._game.observe(agent) if self._has_reset else super().observe(agent)

    def step(self, action: Any) -> None:
        if self._has_reset and self._game.agents:
            self._has_updated = True
            self._game.step(action)
        else:
            super().step(action)

    def __str__(self) -> str:
        return str(self._game)


def env(**options: Any) -> AECEnv:
    """A move into a full column ends the game, with -1 for the mover and 0 for the other."""
    return _Wrapped(raw_env(**{"illegal_move": "forfeit", **options}))


if hasattr(pettingzoo, "register"):  # for pettingzoo.make("aec", "c4env/connect_four-v3"), which older versions lack
    pettingzoo.register("aec", "c4env/connect_four-v3", env)
