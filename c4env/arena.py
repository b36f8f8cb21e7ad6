"""A batch of games in flight: seats, openings and the opponent's replies. Every environment is an adapter over it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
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
    ) -> None:
        count = whole_number("The number of games in a batch", count, 1, MAX_GAMES)
        self.board = board
        self._seat = (*SEATS, "random").index(one_of("seat", seat, (*SEATS, "random")))
        self._opening_plies = check_opening_plies(board, opening_plies)
        self._strict = one_of("illegal_move", illegal_move, ("forfeit", "raise")) == "raise"
        self._opponent_may_forfeit = opponent_may_forfeit
        self._state = np.zeros((count, turns.FIELDS), np.int64)
        self._state[:, turns.ENDING] = turns.PLAYED_OUT
        self._moves = np.full((count, board.cells), -1, np.int8)
        self.everyone = np.arange(count)
        self._rng: np.random.Generator | None = None
        self.set_opponent(opponent)

    def __len__(self) -> int:
        return len(self._state)

    def set_opponent(self, opponent: str | Player | None) -> None:
        self._opponent = None if opponent is None else make_player(opponent, self.board)
        if self._opponent is None:
            self._replies = turns.NOBODY
        else:
            self._replies = turns.RANDOM if type(self._opponent) is RandomPlayer else turns.PLAYER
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
            options = (self._replies, self._seat, self._opening_plies, _ATTEMPTS)
            if turns.deal(self.board.code, self._state, self._moves, which, *options):
                break
            if self._replies != turns.PLAYER:
                return
            self._reply()
            which = which[self._state[which, turns.ENDING] != turns.LIVE]
            if not len(which):
                return
        raise InputError(f"With opening_plies={self._opening_plies}, games end before the agent's turn. Use fewer.")

    def set_up(self, which: Array, openings: Array, seats: Array) -> None:
        """Start the games in `which` from legal openings. The opponent may end one before the agent's turn."""
        turns.set_up(self.board.code, self._state, self._moves, which, self._replies, openings, seats.astype(np.int64))
        self._reply()

    def place(self, positions: Positions) -> None:
        """Go on from `positions`, whose moves are not known, with the agent to move. Only a full board has ended."""
        state, plies = self._state, positions.plies()
        state[:, [turns.OWN, turns.OCCUPIED]] = positions.bits
        state[:, turns.PLIES], state[:, turns.SEAT], state[:, turns.WINNER] = plies, plies & 1, 0
        state[:, turns.ENDING] = np.where(plies < self.board.cells, turns.LIVE, turns.PLAYED_OUT)
        self._moves[:] = -1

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
        columns = as_columns(actions, len(self._state), "the actions")
        refused = turns.first_refused(self.board.code, self._state, columns, self._strict)
        if refused >= 0:
            raise InputError(f"Illegal action in game {refused}: {column_fault(columns[refused], self.board)}.")
        split(turns.advance, len(columns), _GRAIN, self.board.code, self._state, self._moves, columns, self._replies)
        self._reply()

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

    def waiting(self, for_reply: bool = False) -> tuple[Array, Positions]:
        """The live games, or only those in which the opponent is to move, and their positions."""
        which, bits = np.empty(len(self._state), np.int64), np.empty((len(self._state), 2), np.int64)
        count = turns.awaiting(self._state, for_reply, which, bits)
        return which[:count], Positions(self.board, bits[:count])

    def positions(self) -> Positions:
        return Positions(self.board, self._state[:, [turns.OWN, turns.OCCUPIED]].copy(order="C"))

    def view(self) -> tuple[Array, Array]:
        """Fresh observations and int8 masks."""
        board, state = self.board, self._state
        observations = np.empty((len(state), board.rows, board.columns, 2), np.int8)
        masks = np.empty((len(state), board.columns), np.int8)
        split(turns.show, len(state), _GRAIN, board.code, state, self._replies, observations, masks)
        return observations, masks

    def view_one(self, observation: Array, mask: Array) -> None:
        """Write the first game's observation and mask."""
        turns.show_one(self.board.code, self._state, self._replies, observation, mask)

    def view_some(self, which: Array) -> tuple[Array, Array]:
        """`view`, with zeros for the games that are not in `which`."""
        board = self.board
        observations = np.zeros((len(self), board.rows, board.columns, 2), np.int8)
        masks = np.zeros((len(self), board.columns), np.int8)
        turns.show_some(board.code, self._state, which, self._replies, observations, masks)
        return observations, masks

    def endings(self, which: Array) -> tuple[Array, Array, Array]:
        """The agent's rewards, the forfeits and the moves of the finished games `which`; the other rows are blank."""
        rewards, forfeits = np.zeros(len(self), np.float32), np.zeros(len(self), np.bool_)
        moves = np.full_like(self._moves, -1)
        turns.settle(self._state, self._moves, which, self._replies, rewards, forfeits, moves)
        return rewards, forfeits, moves

    def ending_of_one(self) -> tuple[float, bool, Array]:
        """`endings` for the first game alone."""
        reward, forfeit = turns.ending_of(self._state, 0, self._replies)
        return reward, forfeit, self._moves[0].copy()

    def record(self) -> tuple[Array, Array, Array]:
        """Every game's moves, its winner (+1 the first player, -1 the second, else 0), and whether it was forfeited."""
        state = self._state
        return self._moves.copy(), state[:, turns.WINNER].astype(np.int8), state[:, turns.ENDING] == turns.FORFEITED

    def _reply(self) -> None:
        if self._replies != turns.PLAYER:
            return
        assert self._opponent is not None and self._rng is not None
        which, positions = self.waiting(for_reply=True)
        if not len(which):
            return
        columns = as_columns(self._opponent.choose(positions, self._rng), len(which), "the opponent's columns")
        refused = turns.reply(self.board.code, self._state, self._moves, which, columns, not self._opponent_may_forfeit)
        if refused >= 0:
            fault = column_fault(columns[refused], self.board)
            raise InputError(f"The opponent made an illegal move in game {which[refused]}: {fault}.")

    @contextmanager
    def _restoring(self) -> Iterator[None]:
        state, moves = self._state.copy(), self._moves.copy()
        try:
            yield
        except BaseException:
            self._state, self._moves = state, moves
            raise


def random_openings(board: Board, plies: Array, rng: np.random.Generator) -> Array:
    """A move array with one unfinished random game of each length in `plies`."""
    state, moves = np.zeros((len(plies), turns.FIELDS), np.int64), np.empty((len(plies), board.cells), np.int8)
    state[:, turns.STREAM] = rng.integers(2**63, size=len(plies))
    for length in np.unique(plies).tolist():
        which, checked = np.flatnonzero(plies == length), check_opening_plies(board, length)
        if turns.deal(board.code, state, moves, which, turns.NOBODY, turns.ANY_SEAT, checked, _ATTEMPTS):
            raise InputError(f"With {length} opening plies, games end before the agent's turn. Use fewer.")
    return moves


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
