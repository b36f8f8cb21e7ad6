"""A batch of positions."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from c4env.errors import InputError, shown
from c4env.game.bitboard import after_move, has_line, is_over, landing_cell, position_key, shape_of, shared_key
from c4env.game.board import STANDARD, Board
from c4env.game.cell_arrays import cell_counts
from c4env.game.diagrams import html_diagrams, outcome_text, text_diagrams
from c4env.game.grids import as_grids, find_games, observed_grids
from c4env.game.moves import format_moves, parse_moves
from c4env.game.planes import write_mask, write_observation
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.machine import leading_zeros
from c4env.runtime.threads import split
from c4env.runtime.wide import low_word

_GRAIN = 4096
_MOST_SHOWN = 8


@dataclass(frozen=True, eq=False, repr=False)
class Positions:
    """Positions on one board, each seen by its side to move. `play` and indexing give new batches.

    >>> Positions.from_moves(["", "4453"]).play([3, 3]).plies().tolist()
    [1, 5]
    """

    board: Board
    bits: Array  # (n, 2) of the board's `dtype`, C-ordered: the mover's discs and all discs

    def __post_init__(self) -> None:
        if type(self.board) is not Board:
            object.__setattr__(self, "board", Board.parse(self.board))
        bits = self.bits  # every move of a game makes a batch, so the usual case reads no element
        if type(bits) is not np.ndarray or bits.dtype is not self.board.dtype or bits.shape[1:] != (2,):
            object.__setattr__(self, "bits", _as_bits(bits, self.board))

    @classmethod
    def from_moves(cls, moves: Iterable[str], board: Board | str = STANDARD) -> "Positions":
        """One position for each move string, such as `["", "4453"]`."""
        board = Board.parse(board)
        texts = [moves] if isinstance(moves, str) else moves
        return cls(board, np.array([parse_moves(text, board)[1] for text in texts], board.dtype).reshape(-1, 2))

    @classmethod
    def from_grids(cls, grids: ArrayLike, board: Board | str = STANDARD) -> "Positions":
        """From (n, rows, columns), as `grids` gives. A grid that no game could give is refused."""
        board = Board.parse(board)
        return cls(board, _reachable_bits(as_grids(grids, board), board, "grid"))

    @classmethod
    def from_observations(cls, observations: ArrayLike, board: Board | str = STANDARD) -> "Positions":
        """From (n, rows, columns, 2), as `observations` gives. One that no game could give is refused."""
        board = Board.parse(board)
        return cls(board, _reachable_bits(observed_grids(observations, board), board, "observation"))

    def __len__(self) -> int:
        return len(self.bits)

    def __getitem__(self, which: Any) -> "Positions":
        """The batch that an index, a slice, an index array or a boolean mask selects."""
        if isinstance(which, np.ndarray) and which.dtype.kind == "i":  # several times as fast as indexing
            return Positions(self.board, self.bits.take(which, axis=0).reshape(-1, 2))
        return Positions(self.board, np.ascontiguousarray(self.bits[which, :].reshape(-1, 2)))

    def observations(self) -> Array:
        """(n, rows, columns, 2) int8: top row first, the mover's discs in plane 0."""
        out = np.empty((len(self), self.board.rows, self.board.columns, 2), np.int8)
        _observe(self.board.code, self.bits, out)
        return out

    def grids(self) -> Array:
        """(n, rows, columns) int8: top row first, with 0 for empty, 1 for the first player and 2 for the second."""
        out = np.empty((len(self), self.board.rows, self.board.columns), np.int8)
        _write_grids(self.observations(), self.plies(), out)
        return out

    def move_strings(self) -> list[str]:
        """For each position, a game that gives it. The game that was played may have had another order of moves."""
        _, moves, faults = find_games(self.grids(), self.board)
        if faults:
            raise InputError(f"No game gives position {min(faults)}: {faults[min(faults)]}.")
        return [format_moves(game, self.board) for game in moves.tolist()]

    def masks(self) -> Array:
        """(n, columns) bool: the open columns."""
        out = np.empty((len(self), self.board.columns), np.bool_)
        _mask(self.board.code, self.bits, out)
        return out

    def plies(self) -> Array:
        """(n,) int: the number of discs."""
        return cell_counts(self.bits[:, 1])

    def winners(self) -> Array:
        """(n,) int8: +1 where the first player has a line, -1 where the second has, otherwise 0."""
        return np.where(self._facts()[0][0], self.plies() % 2 * 2 - 1, 0).astype(np.int8)

    def finished(self) -> Array:
        """(n,) bool: the games that are won or drawn."""
        return self._facts()[0][1]

    def keys(self) -> Array:
        """(n,): a key that a position shares with its mirror image alone. It is an int64, or 16 bytes past 64 bits."""
        return self._facts()[1]

    def play(self, columns: ArrayLike) -> "Positions":
        """The positions after one legal move in each."""
        moves = as_columns(columns, len(self), "columns")
        after = np.empty_like(self.bits)
        index = _play(self.board.code, self.bits, moves, after)
        if index >= 0:
            fault = "the game is over" if self.finished()[index] else column_fault(moves[index], self.board)
            raise InputError(f"Can't play in position {index}: {fault}.")
        return Positions(self.board, after)

    def __repr__(self) -> str:
        title, grids, captions = self._shown()
        return f"{title}\n\n{text_diagrams(grids, captions)}".rstrip()

    def _repr_html_(self) -> str:
        title, grids, captions = self._shown()
        return f"<p>{title}</p>{html_diagrams(grids, captions)}"

    def _shown(self) -> tuple[str, Array, list[str]]:
        first = self[:_MOST_SHOWN]
        title = f"{len(self):,} position{'s' * (len(self) != 1)} on {self.board}"
        captions = list(map(outcome_text, first.plies(), first.winners(), first.finished()))
        return title + f"; the first {len(first)}" * (len(first) < len(self)), first.grids(), captions

    def _facts(self) -> tuple[Array, Array]:
        """Whether each is won and whether it is over, and its key."""
        flags, keys = np.empty((2, len(self)), np.bool_), np.empty(len(self), self.board.dtype)
        _describe(self.board.code, self.bits, flags, keys)
        return flags, keys


def plain_keys(positions: Positions) -> Array:
    """Each position's `position_key`, which its mirror image doesn't share."""
    keys = np.empty(len(positions), positions.board.dtype)
    _encode(positions.bits, keys)
    return keys


def positions_of(keys: Array, board: Board) -> Positions:
    """The inverse of `plain_keys`."""
    bits = np.empty((len(keys), 2), board.dtype)
    split(_decode, len(keys), _GRAIN, board.code, keys, bits)
    return Positions(board, bits)


def _as_bits(bits: Any, board: Board) -> Array:
    is_array = isinstance(bits, np.ndarray) and bits.shape[1:] == (2,)
    if not is_array or not (bits.dtype == board.dtype or (bits.dtype.kind in "iu" and board.dtype.kind == "i")):
        found = f"{bits.dtype} of shape {bits.shape}" if isinstance(bits, np.ndarray) else shown(bits)
        raise InputError(
            f"Positions(board, bits) takes an array of bitboards of shape (n, 2), which on {board} are "
            f"{board.dtype}, not {found}. Use Positions.from_grids, from_observations or from_moves."
        )
    return np.ascontiguousarray(bits, board.dtype)


def _reachable_bits(grids: Array, board: Board, what: str) -> Array:
    bits, _, faults = find_games(grids, board)
    if faults:
        index = min(faults)
        others = f" In all, {len(faults):,} of the {len(grids):,} are refused." * (len(faults) > 1)
        raise InputError(f"No game gives {what} {index}: {faults[index]}.{others}")
    return bits


@kernel
def _write_grids(observations: Array, plies: Array, grids: Array) -> None:
    for i in range(len(grids)):
        second = plies[i] & 1
        for row in range(grids.shape[1]):
            for column in range(grids.shape[2]):
                own, theirs = observations[i, row, column, 0], observations[i, row, column, 1]
                grids[i, row, column] = own * (1 + second) + theirs * (2 - second)


def as_columns(columns: ArrayLike, count: int, what: str) -> Array:
    """`columns` as `count` int64 values. Their range is for the kernel that uses them to check."""
    try:
        array = np.asarray(columns)
    except (ValueError, TypeError, RuntimeError):
        array = np.asarray(None)
    if array.shape != (count,) or (array.dtype.kind not in "iu" and count):
        raise InputError(
            f"Expected {what} as integers of shape ({count},), but got {array.dtype} of shape {array.shape}: "
            f"{shown(columns)}."
        )
    return np.ascontiguousarray(array, np.int64)


def column_fault(column: int, board: Board) -> str:
    """Why a column that was refused can't be played."""
    if 0 <= column < board.columns:
        return f"column {column} (0-based) is full"
    return f"column {column} is outside 0 to {board.columns - 1}"


@kernel
def _encode(bits: Array, keys: Array) -> None:
    for i in range(len(bits)):
        keys[i] = position_key(bits[i, 0], bits[i, 1])


@kernel
def _decode(start: int, stop: int, code: int, keys: Array, bits: Array) -> None:
    """A column of h discs holds `own + 2**h - 1` in a key, so one more than that has its top bit at h."""
    shape = shape_of(code)
    for i in range(start, stop):
        own = occupied = shape.all_cells & 0
        for column in range(shape.columns - 1, -1, -1):
            marked = (low_word(keys[i] >> (column * shape.stride)) & ((1 << shape.stride) - 1)) + 1
            discs = (1 << (63 - leading_zeros(marked))) - 1
            own, occupied = (own << shape.stride) | (marked & discs), (occupied << shape.stride) | discs
        bits[i, 0], bits[i, 1] = own, occupied


@kernel
def _observe(code: int, bits: Array, out: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        write_observation(bits[i, 0], bits[i, 0] ^ bits[i, 1], shape, out, i)


@kernel
def _mask(code: int, bits: Array, out: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        write_mask(bits[i, 1], shape, out, i)


@kernel
def _describe(code: int, bits: Array, flags: Array, keys: Array) -> None:
    shape = shape_of(code)
    for i in range(len(bits)):
        own, occupied = bits[i, 0], bits[i, 1]
        flags[0, i] = has_line(own ^ occupied, shape)
        flags[1, i] = is_over(own, occupied, shape)
        keys[i] = shared_key(own, occupied, shape)


@kernel
def _play(code: int, bits: Array, columns: Array, after: Array) -> int:
    """Returns the index of the first illegal move, or -1."""
    shape = shape_of(code)
    for i in range(len(bits)):
        own, occupied = bits[i, 0], bits[i, 1]
        cell = landing_cell(occupied, columns[i], shape) if 0 <= columns[i] < shape.columns else 0
        if not cell or is_over(own, occupied, shape):
            return i
        after[i, 0], after[i, 1] = after_move(own, occupied, cell)
    return -1
