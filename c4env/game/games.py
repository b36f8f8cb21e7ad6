"""A batch of finished games, and the moves that a learner takes from them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from c4env.errors import InputError
from c4env.game.bitboard import after_move, landing_cell, shape_of
from c4env.game.board import Board
from c4env.game.moves import format_moves, parse_moves
from c4env.game.positions import Positions
from c4env.runtime.arrays import full, join, take
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.threads import split

FIRST, SECOND, BOTH = 0, 1, 2
SEATS = ("first", "second")

NoteShapes = Mapping[str, tuple[int, ...]]  # each note's name and its shape for one move, in the order of storage
_ARRAYS = ("moves", "seats", "winners", "openings", "forfeits", "notes")
_GRAIN = 256  # games whose replay is worth a thread of its own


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
    """Finished games of one player, the agent, against any opponents.

    >>> Games.from_moves(["1212121"], [0], Board()).transitions().rewards.tolist()
    [0.0, 0.0, 0.0, 1.0]
    """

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
        arrays: dict[str, Any] = {name: join([vars(batch)[name] for batch in batches]) for name in _ARRAYS}
        return replace(noted, full_columns=join([batch._full_columns() for batch in batches]), **arrays)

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
        return [format_moves(game, self.board) for game in self.moves.tolist()]

    def own_moves(self) -> int:
        """How many moves the agent chose, in all."""
        counts = np.empty(len(self), np.int64)
        split(_count_moves, len(self), 4 * _GRAIN, self.moves, self.seats, self.openings, self._full_columns(), counts)
        return int(counts.sum())

    def transitions(self, both_sides: bool = False) -> Transitions:
        """The agent's moves after the opening; with `both_sides`, its opponents' too.

        A move of the agent's into a full column is among them, with the reward -1.
        """
        board = self.board
        seats = np.full(len(self), BOTH, np.int8) if both_sides else self.seats
        games = (self.moves, seats, self.openings, self._full_columns())
        edges = np.zeros(len(self) + 1, np.int64)
        split(_count_moves, len(self), 4 * _GRAIN, *games, edges[1:])
        count = np.cumsum(edges, out=edges)[-1]
        rows = _Rows(
            bits=np.empty((count, 2), board.dtype),
            next_bits=np.empty((count, 2), board.dtype),
            columns=np.empty(count, np.int64),
            games=np.empty(count, np.int64),
            places=np.empty(count, np.int64),
            finished=np.empty(count, np.bool_),
            results=np.empty(count, np.float32),
            rewards=np.empty(count, np.float32),
        )
        split(_replay, len(self), _GRAIN, board.code, *games, self.winners, edges, rows)
        return Transitions(
            positions=Positions(board, rows.bits),
            columns=rows.columns,
            rewards=rows.rewards,
            next_positions=Positions(board, rows.next_bits),
            finished=rows.finished,
            results=rows.results,
            games=rows.games,
            notes=self._named_notes(rows.places),
        )

    def _named_notes(self, places: Array) -> dict[str, Array]:
        if not self.note_shapes:
            return {}
        return by_name(take(self.notes.reshape(self.moves.size, self.notes.shape[2]), places), self.note_shapes)

    def _full_columns(self) -> Array:
        return np.full(len(self), -1, np.int8) if self.full_columns is None else self.full_columns

    def _with_blank_notes(self, like: "Games") -> "Games":
        return replace(self, notes=full((*self.moves.shape, like.notes.shape[2]), np.nan, np.float32))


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
    places: Array  # the move's index among all the plies of all the games
    finished: Array
    results: Array
    rewards: Array


@inline
def _is_chosen(ply: int, opening: int, seat: int) -> bool:
    """Whether the move at `ply` is one of those that the side or sides in `seat` chose."""
    return (ply >= opening) & ((seat == BOTH) | (seat == (ply & 1)))


@kernel
def _count_moves(
    start: int, stop: int, moves: Array, seats: Array, openings: Array, full_columns: Array, counts: Array
) -> None:
    for game in range(start, stop):
        count = 0
        for ply in range(moves.shape[1]):
            if moves[game, ply] >= 0 or full_columns[game] >= 0:
                count += _is_chosen(ply, openings[game], seats[game])
            if moves[game, ply] < 0:
                break
        counts[game] = count


@kernel
def _replay(
    start: int, stop: int, code: int, moves: Array, seats: Array, openings: Array, full_columns: Array,
    winners: Array, edges: Array, rows: _Rows,
) -> None:  # fmt: skip
    """Write a row for each move of the sides in `seats`. A game's rows lie between two `edges`."""
    shape = shape_of(code)
    for game in range(start, stop):
        row, end, sides = edges[game], edges[game + 1], 2 if seats[game] == BOTH else 1
        own = occupied = 0
        for ply in range(shape.cells):
            column = moves[game, ply] if moves[game, ply] >= 0 else full_columns[game]
            if column >= 0 and _is_chosen(ply, openings[game], seats[game]):
                rows.bits[row, 0], rows.bits[row, 1], rows.columns[row] = own, occupied, column
                rows.games[row], rows.places[row] = game, game * shape.cells + ply
                rows.results[row] = -winners[game] if ply & 1 else winners[game]
                row += 1
            if moves[game, ply] < 0:
                break
            own, occupied = after_move(own, occupied, landing_cell(occupied, column, shape))
        for row in range(edges[game], end):
            rows.finished[row] = row + sides >= end
            if rows.finished[row]:
                rows.next_bits[row, 0], rows.next_bits[row, 1], rows.rewards[row] = own, occupied, rows.results[row]
            else:
                rows.next_bits[row, 0], rows.next_bits[row, 1] = rows.bits[row + sides, 0], rows.bits[row + sides, 1]
                rows.rewards[row] = 0
