"""A batch of games in flight: seats, openings and the opponent's replies. Every environment is an adapter over it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from c4env.errors import InputError, one_of, whole_number
from c4env.game.board import Board
from c4env.game.games import SEATS
from c4env.game.moves import parse_moves
from c4env.game.positions import Positions, as_columns, column_fault
from c4env.loop import steps, turns
from c4env.loop.openings import check_opening_plies, random_openings
from c4env.loop.seats import FAILED, OnFault, Seat
from c4env.player import Player, is_plain_random
from c4env.player.agents import make_player
from c4env.runtime.kernels import Array
from c4env.runtime.threads import split

__all__ = ["MAX_GAMES", "Arena", "check_opening_plies", "random_openings"]

MAX_GAMES = 2**22
_REDEALS = 20_000  # draws of an opening that the opponent's first move then ends


class Arena:
    """`count` games against one opponent or, with none, with the agent in both seats. `which` is an index array."""

    def __init__(
        self,
        count: int,
        board: Board,
        opponent: str | Player | None = None,
        seat: str = "random",
        opening_plies: int = 0,
        illegal_move: str = "forfeit",
        opponent_may_forfeit: bool = False,
        on_fault: OnFault | None = None,
    ) -> None:
        count = whole_number("The number of games in a batch", count, 1, MAX_GAMES)
        self.board = board
        self._seat = (*SEATS, "random").index(one_of("seat", seat, (*SEATS, "random")))
        self._opening_plies = check_opening_plies(board, opening_plies)
        self._strict = one_of("illegal_move", illegal_move, ("forfeit", "raise")) == "raise"
        self._opponent_may_forfeit, self._on_fault = opponent_may_forfeit or on_fault is not None, on_fault
        self._state = turns.new_state(count, board)
        self._state[:, turns.ENDING] = turns.PLAYED_OUT
        self._moves = np.full((count, board.cells), -1, np.int8)
        self._opening_lengths = np.full(count, self._opening_plies, np.int8)
        self.everyone = np.arange(count)
        self._rng: np.random.Generator | None = None
        self.set_opponent(opponent)

    def __len__(self) -> int:
        return len(self._state)

    def set_opponent(self, opponent: str | Player | None) -> None:
        player = None if opponent is None else make_player(opponent, self.board)
        self._opponent = None if player is None else Seat(player, self._on_fault)
        if player is None:
            self._replies = turns.NOBODY
        else:
            self._replies = turns.RANDOM if is_plain_random(player) else turns.PLAYER
        live = ~self.finished()  # it is the agent's turn in each, also when self-play ends here
        self._state[live, turns.SEAT] = self._state[live, turns.PLIES] & 1

    def seed(self, rng: np.random.Generator) -> None:
        """Give `rng` to the opponent and, if it is new, draw from it each game's stream for seats and openings."""
        if rng is not self._rng:
            self._rng = rng
            self._state[:, turns.STREAM] = rng.integers(2**63, size=len(self._state))

    def seed_games(self, seeds: Mapping[int, int]) -> np.random.Generator:
        """Seed some games as if each were alone. Returns the last one's generator, which becomes the opponent's."""
        for game, seed in seeds.items():
            self._rng = np.random.default_rng(seed)
            self._state[game, turns.STREAM] = self._rng.integers(2**63)
        assert self._rng is not None
        return self._rng

    def is_seeded(self) -> bool:
        return self._rng is not None

    def start(self, which: Array, moves: str | Sequence[str] | None) -> None:
        """What an environment's `reset` does: deal new games, or go on from `moves`."""
        with self.all_or_nothing():
            if moves is None:
                self.deal(which)
            else:
                self._resume(which, moves)

    def deal(self, which: Array) -> None:
        """Start new games in `which`, and play on to the agent's turn."""
        for _ in range(_REDEALS):
            options = (self._replies, self._seat, self._opening_lengths, turns.ATTEMPTS)
            if any(self._split(turns.deal, len(which), which, *options)):
                break
            if self._replies != turns.PLAYER:
                return
            self.forget(which)
            self._reply(which)
            which = which[self._state[which, turns.ENDING] != turns.LIVE]
            if not len(which):
                return
        raise self._opening_too_long()

    def set_up(self, which: Array, openings: Array, seats: Array) -> None:
        """Start the games in `which` from legal openings. The opponent may end one before the agent's turn."""
        self._split(turns.set_up, len(which), which, self._replies, openings, seats.astype(np.int64))
        self.forget(which)
        self._reply(which)

    def place(self, positions: Positions) -> None:
        """Go on from `positions`, whose moves are not known, with the agent to move. Only a full board has ended."""
        state, plies = self._state, positions.plies()
        turns.bits_in(state, self.board)[:] = positions.bits
        state[:, turns.PLIES], state[:, turns.SEAT], state[:, turns.WINNER] = plies, plies & 1, 0
        state[:, turns.ENDING] = np.where(plies < self.board.cells, turns.LIVE, turns.PLAYED_OUT)
        self._moves[:] = -1
        self.forget()

    def forget(self, which: Array | None = None) -> None:
        """End the opponent's memory of these games, or of all."""
        if self._opponent:
            self._opponent.forget(which)

    def forfeit(self, which: Array) -> None:
        """The side to move loses these live games."""
        self._state[which, turns.ENDING] = turns.FORFEITED
        self._state[which, turns.WINNER] = 2 * (self._state[which, turns.PLIES] & 1) - 1

    def _resume(self, which: Array, moves: str | Sequence[str]) -> None:
        """Start the games in `which` from one move string, or one for each game in the batch, the agent to move."""
        texts: list[Any] = list(moves) if isinstance(moves, list | tuple | np.ndarray) else [moves]
        if len(texts) not in (1, len(self._state)):
            raise InputError(
                f"Give one move string, or one for each of the {len(self._state)} games, not {len(texts)}."
            )
        parsed = np.array([parse_moves(text, self.board, live=True)[0] for text in texts])
        openings = parsed[which % len(texts)]
        self.set_up(which, openings, np.count_nonzero(openings >= 0, axis=1) % 2)

    def play(self, actions: ArrayLike) -> None:
        """The agent's move and the opponent's reply in each live game. Finished games ignore their action."""
        self._split(turns.advance, len(self), self._checked(actions), self._replies)
        self._reply(self.everyone)

    def step(self, actions: ArrayLike, restart: int, sheets: steps.Sheets) -> steps.Report:
        """`play`, deal new games when `restart` says, and report. The opponent's failure changes no game."""
        report = steps.new_report(len(self), self.board, restart)
        if self._replies != turns.PLAYER:
            options = (self._replies, self._seat, self._opening_plies, restart)
            if any(
                self._split(steps.step, len(self), self._checked(actions), *options, sheets, report, grain=steps.GRAIN)
            ):
                raise self._opening_too_long()
            return report
        with self._restoring():
            idle = self.finished()
            self.play(actions)
            self._split(steps.settle, len(self), idle, self._replies, restart, sheets, report)
            if restart != steps.NEVER:
                self.deal(np.flatnonzero(idle if restart == steps.NEXT_STEP else report.ended))
        self.view(sheets.observations, report.masks)
        return report

    def play_one(self, column: int, observation: Array, mask: Array) -> bool:
        """`play` and `view_one` for a batch of one, in one kernel call if it can. Returns whether the game ended."""
        if self._replies == turns.PLAYER and self._state[0, turns.ENDING] == turns.LIVE:
            with self.all_or_nothing():
                self.play([column])
            self.view_one(observation, mask)
            return bool(self._state[0, turns.ENDING] != turns.LIVE)
        ending = turns.step_one(
            self.board.code, self._state, self._moves, column, self._replies, self._strict, observation, mask
        )
        if ending == turns.REFUSED:
            if self.finished()[0]:
                raise ResetNeeded("No game is in progress. Call reset() first.")
            raise InputError(f"Illegal action: {column_fault(column, self.board)}.")
        return ending != turns.LIVE

    def all_or_nothing(self) -> AbstractContextManager[None]:
        """A block that leaves every game as it was if the opponent fails within it."""
        return self._restoring() if self._replies == turns.PLAYER else nullcontext()

    def finished(self) -> Array:
        out = np.empty(len(self._state), np.bool_)
        turns.finished(self._state, out)
        return out

    def waiting(self, among: Array, for_reply: bool = False) -> tuple[Array, Positions]:
        """The live games `among` some, or only those in which the opponent is to move, and their positions."""
        which, bits = np.empty(len(among), np.int64), np.empty((len(among), 2), self.board.dtype)
        count = turns.awaiting(self._state, among, for_reply, which, bits)
        return which[:count], Positions(self.board, bits[:count])

    def positions(self) -> Positions:
        return Positions(self.board, turns.bits_in(self._state, self.board).copy(order="C"))

    def view(self, observations: Array, masks: Array) -> None:
        """Write every game's observation and mask."""
        split(turns.show, len(self), turns.GRAIN, self.board.code, self._state, self._replies, observations, masks)

    def view_one(self, observation: Array, mask: Array) -> None:
        """Write the first game's observation and mask."""
        turns.show_one(self.board.code, self._state, self._replies, observation, mask)

    def ending_of_one(self) -> tuple[float, bool, Array]:
        """The agent's reward in the first game, which has ended, whether it was forfeited, and its moves."""
        reward, forfeit = turns.ending_of(self._state, 0, self._replies)
        return reward, forfeit, self._moves[0].copy()

    def record(self) -> tuple[Array, Array, Array]:
        """Every game's moves, its winner (+1 the first player, -1 the second, else 0), and whether it was forfeited."""
        state = self._state
        return self._moves.copy(), state[:, turns.WINNER].astype(np.int8), state[:, turns.ENDING] == turns.FORFEITED

    def _split(
        self, work: Callable[..., object], count: int, *arguments: object, grain: int = turns.GRAIN
    ) -> list[Any]:
        return split(work, count, grain, self.board.code, self._state, self._moves, *arguments)

    def _checked(self, actions: ArrayLike) -> Array:
        columns = as_columns(actions, len(self._state), "the actions")
        refused = turns.first_refused(self.board.code, self._state, columns, self._strict)
        if refused >= 0:
            raise InputError(f"Illegal action in game {refused}: {column_fault(columns[refused], self.board)}.")
        return columns

    def _opening_too_long(self) -> InputError:
        return InputError(f"With opening_plies={self._opening_plies}, games end before the agent's turn. Use fewer.")

    def _reply(self, among: Array) -> None:
        if self._replies != turns.PLAYER:
            return
        assert self._opponent is not None and self._rng is not None
        which, positions = self.waiting(among, for_reply=True)
        if not len(which):
            return
        columns = as_columns(self._opponent.choose(which, positions, self._rng), len(which), "the opponent's columns")
        if self._on_fault and FAILED in columns:
            self.forfeit(which[columns == FAILED])
            which, columns = which[columns != FAILED], columns[columns != FAILED]
        refused = min(self._split(turns.reply, len(which), which, columns, not self._opponent_may_forfeit))
        if refused < len(which):
            fault = column_fault(columns[refused], self.board)
            raise InputError(f"The opponent made an illegal move in game {which[refused]}: {fault}.")

    @cached_property
    def _backups(self) -> tuple[Array, Array]:
        return self._state.copy(), self._moves.copy()

    @contextmanager
    def _restoring(self) -> Iterator[None]:
        state, moves = self._backups
        split(turns.back_up, len(state), turns.GRAIN, self._state, self._moves, state, moves)
        assert self._opponent
        questions = self._opponent.questions
        try:
            yield
        except BaseException:
            self._state[:], self._moves[:] = state, moves
            if self._opponent.questions != questions:  # it has seen moves that are now taken back
                self.forget()
            raise
