"""A batch of games in flight: seats, openings and the opponent's replies. Every environment is an adapter over it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from c4env import turns
from c4env.board import Board
from c4env.errors import InputError, one_of, whole_number
from c4env.games import SEATS
from c4env.kernels import Array
from c4env.moves import parse_moves
from c4env.player import Player, RandomPlayer
from c4env.positions import Positions, as_columns, column_fault
from c4env.specs import make_player
from c4env.threads import split

MAX_GAMES = 2**22
_GRAIN = 8192  # games that are worth a thread of their own
_ATTEMPTS = 1_000_000  # draws of one opening; `check_opening_plies` leaves no real chance that all of them fail
_REDEALS = 20_000  # ... and of one that the opponent's first move then ends


class Arena:
    def __init__(
        self,
        count: int,
        board: Board,
        opponent: str | Player | None = None,
        seat: str = "random",
        opening_plies: int = 0,
        illegal_move: str = "forfeit",
    ) -> None:
        count = whole_number("The number of games in a batch", count, 1, MAX_GAMES)
        self.board = board
        self.seat = (*SEATS, "random").index(one_of("seat", seat, (*SEATS, "random")))
        self.opening_plies = check_opening_plies(board, opening_plies)
        self.strict = one_of("illegal_move", illegal_move, ("forfeit", "raise")) == "raise"
        self.opponent_may_forfeit = False
        self.state = np.zeros((count, turns.FIELDS), np.int64)
        self.state[:, turns.ENDING] = turns.PLAYED_OUT
        self.moves = np.full((count, board.cells), -1, np.int8)
        self.everyone = np.arange(count)
        self.rng: np.random.Generator | None = None
        self.set_opponent(opponent)

    def set_opponent(self, opponent: str | Player | None) -> None:
        self.opponent = None if opponent is None else make_player(opponent, self.board)
        if self.opponent is None:
            self.replies = turns.NOBODY
        else:
            self.replies = turns.RANDOM if type(self.opponent) is RandomPlayer else turns.PLAYER
        live = ~self.finished()  # it is the agent's turn in each, also when self-play ends here
        self.state[live, turns.SEAT] = self.state[live, turns.PLIES] & 1

    def seed(self, rng: np.random.Generator) -> None:
        """Give `rng` to the opponent, and draw from it each game's own stream for seats and openings."""
        self.rng = rng
        self.state[:, turns.STREAM] = rng.integers(2**63, size=len(self.state))

    def deal(self, which: Array) -> None:
        """Start new games in `which`, and play on to the agent's turn."""
        for _ in range(_REDEALS):
            options = (self.replies, self.seat, self.opening_plies, _ATTEMPTS)
            if turns.deal(self.board.code, self.state, self.moves, which, *options):
                break
            if self.replies != turns.PLAYER:
                return
            self._reply()
            which = which[self.state[which, turns.ENDING] != turns.LIVE]
            if not len(which):
                return
        raise InputError(f"With opening_plies={self.opening_plies}, games end before the agent's turn. Use fewer.")

    def set_up(self, which: Array, openings: Array, seats: Array) -> None:
        """Start the games in `which` from legal openings. The opponent may end one before the agent's turn."""
        turns.set_up(self.board.code, self.state, self.moves, which, self.replies, openings, seats.astype(np.int64))
        self._reply()

    def resume(self, which: Array, moves: str | Sequence[str]) -> None:
        """Start the games in `which` from one move string, or one for each game in the batch, the agent to move."""
        texts: list[Any] = list(moves) if isinstance(moves, list | tuple | np.ndarray) else [moves]
        if len(texts) not in (1, len(self.state)):
            raise InputError(f"Give one move string, or one for each of the {len(self.state)} games, not {len(texts)}.")
        parsed = np.array([parse_moves(text, self.board, live=True)[0] for text in texts])
        openings = parsed[which % len(texts)]
        self.set_up(which, openings, np.count_nonzero(openings >= 0, axis=1) % 2)

    def play(self, actions: ArrayLike) -> None:
        """The agent's move and the opponent's reply in each live game. Finished games ignore their action."""
        columns = as_columns(actions, len(self.state), "the actions")
        refused = turns.first_refused(self.board.code, self.state, columns, self.strict)
        if refused >= 0:
            raise InputError(f"Illegal action in game {refused}: {column_fault(columns[refused], self.board)}.")
        split(turns.advance, len(columns), _GRAIN, self.board.code, self.state, self.moves, columns, self.replies)
        self._reply()

    def all_or_nothing(self) -> AbstractContextManager[None]:
        """A block that leaves every game as it was if the opponent fails within it."""
        return self._restoring() if self.replies == turns.PLAYER else nullcontext()

    def finished(self) -> Array:
        out = np.empty(len(self.state), np.bool_)
        turns.finished(self.state, out)
        return out

    def waiting(self, for_reply: bool = False) -> tuple[Array, Positions]:
        """The live games, or only those in which the opponent is to move, and their positions."""
        which, bits = np.empty(len(self.state), np.int64), np.empty((len(self.state), 2), np.int64)
        count = turns.awaiting(self.state, for_reply, which, bits)
        return which[:count], Positions(self.board, bits[:count])

    def positions(self) -> Positions:
        return Positions(self.board, self.state[:, [turns.OWN, turns.OCCUPIED]].copy(order="C"))

    def view(self) -> tuple[Array, Array]:
        """Fresh observations and int8 masks."""
        board, state = self.board, self.state
        observations = np.empty((len(state), board.rows, board.columns, 2), np.int8)
        masks = np.empty((len(state), board.columns), np.int8)
        split(turns.show, len(state), _GRAIN, board.code, state, self.replies, observations, masks)
        return observations, masks

    def _reply(self) -> None:
        if self.replies != turns.PLAYER:
            return
        assert self.opponent is not None and self.rng is not None
        which, positions = self.waiting(for_reply=True)
        if not len(which):
            return
        columns = as_columns(self.opponent.choose(positions, self.rng), len(which), "the opponent's columns")
        refused = turns.reply(self.board.code, self.state, self.moves, which, columns, not self.opponent_may_forfeit)
        if refused >= 0:
            fault = column_fault(columns[refused], self.board)
            raise InputError(f"The opponent made an illegal move in game {which[refused]}: {fault}.")

    @contextmanager
    def _restoring(self) -> Iterator[None]:
        state, moves = self.state.copy(), self.moves.copy()
        try:
            yield
        except BaseException:
            self.state, self.moves = state, moves
            raise


def random_openings(board: Board, plies: Array, rng: np.random.Generator) -> Array:
    """A move array with one unfinished random game of each length in `plies`."""
    arena = Arena(len(plies), board)
    arena.seed(rng)
    for length in np.unique(plies).tolist():
        arena.opening_plies = check_opening_plies(board, length)
        arena.deal(np.flatnonzero(plies == length))
    return arena.moves


def check_opening_plies(board: Board, plies: int) -> int:
    """Refuse an opening so long that random play hardly ever gets through it."""
    plies = whole_number(f"opening_plies on {board}", plies, 0, board.cells - 1)
    if plies >= 2 * board.connect - 1 and not _can_be_drawn(board, plies):
        raise InputError(f"Random games on {board} hardly ever last {plies} plies. Use a smaller opening_plies.")
    return plies


@cache
def _can_be_drawn(board: Board, plies: int) -> bool:
    state, moves = np.zeros((4, turns.FIELDS), np.int64), np.empty((4, board.cells), np.int8)
    state[:, turns.STREAM] = range(4)
    return not turns.deal(board.code, state, moves, np.arange(4), turns.NOBODY, 0, plies, 5000)
