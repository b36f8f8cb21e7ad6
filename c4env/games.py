"""A batch of finished games, and the moves that a learner takes from them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from c4env.bitboard import after_move, landing_cell, shape_of
from c4env.board import Board
from c4env.errors import InputError
from c4env.kernels import Array, kernel
from c4env.moves import format_moves, parse_moves
from c4env.positions import Positions

FIRST, SECOND, BOTH = 0, 1, 2
SEATS = ("first", "second")

NoteShapes = Mapping[str, tuple[int, ...]]  # each note's name and its shape for one move, in the order of storage
_ARRAYS = ("moves", "seats", "winners", "openings", "forfeits", "notes")


@dataclass(frozen=True, eq=False)
class Transitions:
    """Moves, game by game and in the order of play. Rewards and results are for the side that moved."""

    positions: Positions
    columns: Array  # (n,) int64: the move
    rewards: Array  # (n,) float32: the game's result on the side's last move, and otherwise 0
    next_positions: Positions  # the side's next turn or, after its last move, the end of the game
    finished: Array  # (n,) bool: it was the side's last move
    results: Array  # (n,) float32: +1, 0 or -1, as the game ended
    games: Array  # (n,) int64: the game's index in its batch
    notes: Mapping[str, Array]  # (n, ...) float32 by name: what the agent noted on the move, else NaN

    def __len__(self) -> int:
        return len(self.columns)


@dataclass(frozen=True, eq=False)
class Games:
    """Finished games of one player, the agent, against any opponents."""

    board: Board
    moves: Array  # (n, cells) int8: 0-based columns, padded with -1
    seats: Array  # (n,) int8: the agent's seat, 0 for first, 1 for second, 2 where it played both
    winners: Array  # (n,) int8: +1 the first player, -1 the second, 0 a draw
    openings: Array  # (n,) int8: how many leading plies neither player chose
    forfeits: Array  # (n,) bool: the loser chose a full column
    notes: Array  # (n, cells, k) float32: all the agent's notes at each ply, side by side, else NaN; k may be 0
    note_shapes: NoteShapes = field(default_factory=dict)
    full_columns: Array | None = None  # (n,) int8: the column with which the agent forfeited, else -1

    @classmethod
    def from_moves(cls, moves: Sequence[str], seats: Iterable[int], board: Board) -> "Games":
        """Whole games from their move strings and the agent's seat in each."""
        ends = Positions.from_moves(moves, board)
        seat_array = np.fromiter(seats, np.int8)
        if not ends.finished().all() or len(seat_array) != len(ends):
            raise InputError("Games needs finished games, and one seat for each.")
        records = np.array([parse_moves(text, board)[0] for text in moves], np.int8).reshape(-1, board.cells)
        none = np.zeros(len(ends), np.int8)
        notes = np.empty((*records.shape, 0), np.float32)
        return cls(board, records, seat_array, ends.winners(), none, none.astype(bool), notes)

    @classmethod
    def join(cls, batches: Sequence["Games"]) -> "Games":
        if len(batches) == 1:
            return batches[0]
        noted = max(batches, key=lambda batch: batch.notes.shape[2])
        batches = [batch if batch.notes.shape[2] else batch._with_blank_notes(noted) for batch in batches]
        arrays: dict[str, Any] = {name: np.concatenate([vars(batch)[name] for batch in batches]) for name in _ARRAYS}
        return replace(noted, full_columns=np.concatenate([batch._full_columns() for batch in batches]), **arrays)

    def __len__(self) -> int:
        return len(self.moves)

    def __getitem__(self, which: Array | slice) -> "Games":
        arrays: dict[str, Any] = {name: np.ascontiguousarray(vars(self)[name][which]) for name in _ARRAYS}
        return replace(self, full_columns=self._full_columns()[which], **arrays)

    def lengths(self) -> Array:
        return np.count_nonzero(self.moves >= 0, axis=1)

    def results(self) -> Array:
        """+1, 0 or -1 for the agent; for the first player where it played both seats."""
        return np.where(self.seats == SECOND, -self.winners, self.winners)

    def move_strings(self) -> list[str]:
        return [format_moves(game) for game in self.moves.tolist()]

    def transitions(self, both_sides: bool = False) -> Transitions:
        """The agent's moves after the opening; with `both_sides`, its opponents' too.

        A move of the agent's into a full column is among them, with the reward -1.
        """
        board, most = self.board, self.moves.size
        seats = np.full(len(self), BOTH, np.int8) if both_sides else self.seats
        rows = _Rows(
            bits=np.empty((most, 2), np.int64),
            next_bits=np.empty((most, 2), np.int64),
            columns=np.empty(most, np.int64),
            games=np.empty(most, np.int64),
            plies=np.empty(most, np.int8),
            finished=np.empty(most, np.bool_),
            results=np.empty(most, np.float32),
        )
        count = _replay(board.code, self.moves, seats, self.winners, self.openings, self._full_columns(), rows)
        bits, next_bits, columns, games, plies, finished, results = (array[:count] for array in rows)
        return Transitions(
            positions=Positions(board, bits),
            columns=columns,
            rewards=np.where(finished, results, 0),
            next_positions=Positions(board, next_bits),
            finished=finished,
            results=results,
            games=games,
            notes=self._named_notes(games, plies),
        )

    def _named_notes(self, games: Array, plies: Array) -> dict[str, Array]:
        if not self.note_shapes:
            return {}
        rows = self.notes.reshape(self.moves.size, -1).take(games * self.board.cells + plies, axis=0)
        return by_name(rows, self.note_shapes)

    def _full_columns(self) -> Array:
        return np.full(len(self), -1, np.int8) if self.full_columns is None else self.full_columns

    def _with_blank_notes(self, like: "Games") -> "Games":
        return replace(self, notes=np.full((*self.moves.shape, like.notes.shape[2]), np.nan, np.float32))


def by_name(notes: Array, shapes: NoteShapes) -> dict[str, Array]:
    """Views of the named parts of `notes`, whose last axis holds them side by side."""
    views, start = {}, 0
    for name, shape in shapes.items():
        stop = start + math.prod(shape)
        views[name], start = notes[..., start:stop].reshape(*notes.shape[:-1], *shape), stop
    return views


class _Rows(NamedTuple):
    bits: Array
    next_bits: Array
    columns: Array
    games: Array
    plies: Array
    finished: Array
    results: Array


@kernel
def _replay(
    code: int, moves: Array, seats: Array, winners: Array, openings: Array, full_columns: Array, rows: _Rows
) -> int:
    """Write a row for each move of the sides in `seats`, and return their number."""
    shape = shape_of(code)
    count = 0
    for game in range(len(moves)):
        first_row, sides = count, 2 if seats[game] == BOTH else 1
        own = occupied = 0
        for ply in range(shape.cells):
            column = moves[game, ply] if moves[game, ply] >= 0 else full_columns[game]
            if column >= 0 and ply >= openings[game] and (sides == 2 or seats[game] == ply & 1):
                rows.bits[count, 0], rows.bits[count, 1], rows.columns[count] = own, occupied, column
                rows.games[count], rows.plies[count] = game, ply
                rows.results[count] = -winners[game] if ply & 1 else winners[game]
                count += 1
            if moves[game, ply] < 0:
                break
            own, occupied = after_move(own, occupied, landing_cell(occupied, column, shape))
        for row in range(first_row, count):
            rows.finished[row] = row + sides >= count
            if rows.finished[row]:
                rows.next_bits[row, 0], rows.next_bits[row, 1] = own, occupied
            else:
                rows.next_bits[row, 0], rows.next_bits[row, 1] = rows.bits[row + sides, 0], rows.bits[row + sides, 1]
    return count
