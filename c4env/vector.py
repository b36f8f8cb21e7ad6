"""The Gymnasium vector environment: a whole batch of games in each kernel call."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from c4env.env import ConnectFourEnv, observation_space
from c4env.errors import InputError, one_of, shown
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.game.render import check_mode, render
from c4env.loop import steps
from c4env.loop.arena import Arena
from c4env.player import Player
from c4env.runtime.kernels import Array

Info = dict[str, Any]
Seeds = Sequence[int | None] | Array
_MODES = {mode.name.lower().replace("_", ""): mode for mode in AutoresetMode}
_RESTARTS = {
    AutoresetMode.NEXT_STEP: steps.NEXT_STEP,
    AutoresetMode.SAME_STEP: steps.SAME_STEP,
    AutoresetMode.DISABLED: steps.NEVER,
}


class ConnectFourVectorEnv(VectorEnv):
    """`num_envs` games of `ConnectFourEnv`, in any of Gymnasium's three autoreset modes.

    With `copy=False`, the next call overwrites the observations, and the `moves` of the info.
    """

    metadata: dict[str, Any] = {**ConnectFourEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        opponent: str | Player | None = "random",
        seat: str = "random",
        board: Board | str = "7x6",
        opening_plies: int = 0,
        illegal_move: str = "forfeit",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
    ) -> None:
        self.board = Board.parse(board)
        self.arena = Arena(num_envs, self.board, opponent, seat, opening_plies, illegal_move)
        self.num_envs = len(self.arena)
        self.render_mode = check_mode(render_mode)
        if not isinstance(autoreset_mode, AutoresetMode):
            autoreset_mode = _MODES[one_of("autoreset_mode", str(autoreset_mode).replace("_", ""), _MODES)]
        self.autoreset_mode = autoreset_mode
        self.metadata = {**self.metadata, "autoreset_mode": autoreset_mode}
        if not isinstance(copy, bool | np.bool_):
            raise InputError(f"copy must be True or False, not {shown(copy)}.")
        self.copy = copy
        self._kept: dict[int, steps.Sheets] = {}

    # The spaces of a large batch take more memory than its games, so they are built on demand.
    @cached_property
    def single_observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        return observation_space(self.board)

    @cached_property
    def single_action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        return spaces.Discrete(self.board.columns)

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_observation_space, self.num_envs)

    @cached_property
    def action_space(self) -> spaces.Space[Any]:  # type: ignore[override]
        return batch_space(self.single_action_space, self.num_envs)

    def set_opponent(self, opponent: str | Player | None) -> None:
        """Change the opponent from its next move on."""
        self.arena.set_opponent(opponent)

    def action_masks(self) -> Array:
        return self.positions().masks().view(np.int8)

    def positions(self) -> Positions:
        """Every game's position, for a `Player` to choose from."""
        return self.arena.positions()

    def reset(self, *, seed: int | Seeds | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Start all games, or those in `options["reset_mask"]`; from `options["moves"]`, if given.

        One seed is for the whole batch. A list gives each game its own, and `None` in it leaves that game's as it is.
        """
        arena, options = self.arena, options or {}
        which = arena.everyone
        if options.get("reset_mask") is not None:
            mask = np.asarray(options["reset_mask"])
            if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
                raise InputError(f"reset_mask must be {self.num_envs} booleans, not {shown(options['reset_mask'])}.")
            which = np.flatnonzero(mask)
        own_seeds = {}
        if isinstance(seed, Sequence | np.ndarray):
            own_seeds = _seeds_by_game(seed, which, self.num_envs)
        else:
            super().reset(seed=seed)
        arena.seed(self.np_random)
        if own_seeds:
            self.np_random = arena.seed_games(own_seeds)
        arena.start(which, options.get("moves"))
        observations, masks = self._sheets().observations, np.empty((self.num_envs, self.board.columns), np.int8)
        arena.view(observations, masks)
        return observations, self._with_masks({}, masks)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Info]:
        if not self.arena.is_seeded():
            raise ResetNeeded("No game is in progress. Call reset() first.")
        if self.autoreset_mode is AutoresetMode.DISABLED and (over := self.arena.finished()).any():
            raise ResetNeeded(
                f"Game {over.argmax()} has ended, and autoreset is disabled. Before the next step, call "
                'reset(options={"reset_mask": terminated}).'
            )
        sheets = self._sheets()
        report = self.arena.step(actions, _RESTARTS[self.autoreset_mode], sheets)
        info = self._with_masks(self._endings(sheets, report), report.masks)
        return sheets.observations, report.rewards, report.terminated, np.zeros(self.num_envs, np.bool_), info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        positions = self.positions()
        return tuple(render(positions[i], self.render_mode) for i in range(self.num_envs))

    def _sheets(self) -> steps.Sheets:
        restart = _RESTARTS[self.autoreset_mode]
        if self.copy:
            return steps.new_sheets(self.num_envs, self.board, restart)
        if restart not in self._kept:
            self._kept = {restart: steps.new_sheets(self.num_envs, self.board, restart)}
        return self._kept[restart]

    def _with_masks(self, info: Info, masks: Array) -> Info:
        if self.render_mode == "human":
            self.render()
        return info | {"action_mask": masks, "_action_mask": np.ones(self.num_envs, np.bool_)}

    def _endings(self, sheets: steps.Sheets, report: steps.Report) -> Info:
        """The info of the games that have just ended."""
        ended = report.ended
        if not np.count_nonzero(ended):
            return {}
        info = {"moves": sheets.moves, "_moves": ended, "illegal_move": report.forfeits, "_illegal_move": ended.copy()}
        if self.autoreset_mode is not AutoresetMode.SAME_STEP:
            return info
        finals, games = np.empty(self.num_envs, object), np.flatnonzero(ended)
        finals[games] = np.fromiter(sheets.final_observations[games], object, len(games))
        return {
            "final_obs": finals,
            "_final_obs": ended.copy(),
            "final_info": info | {"action_mask": report.final_masks, "_action_mask": ended.copy()},
            "_final_info": ended.copy(),
        }


def _seeds_by_game(seeds: Seeds, which: Array, count: int) -> dict[int, int]:
    """The seeds that a list gives to the games in `which`."""
    numbers = [seed for seed in seeds if seed is not None]
    if len(seeds) != count or not all(isinstance(seed, Integral) and int(seed) >= 0 for seed in numbers):
        raise InputError(
            f"Give one seed, or a whole number from 0 up or None for each of the {count} games, not {shown(seeds)}."
        )
    return {game: int(seed) for game in which.tolist() if (seed := seeds[game]) is not None}
