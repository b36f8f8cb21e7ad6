"""A batch of finished games."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from c4env.board import Board
from c4env.errors import InputError
from c4env.kernels import Array
from c4env.moves import format_moves, parse_moves
from c4env.positions import Positions

FIRST, SECOND, BOTH = 0, 1, 2
SEATS = ("first", "second")


@dataclass(frozen=True, eq=False)
class Games:
    """Finished games of one player, the agent, against any opponents."""

    board: Board
    moves: Array  # (n, cells) int8: 0-based columns, padded with -1
    seats: Array  # (n,) int8: the agent's seat, 0 for first, 1 for second, 2 where it played both
    winners: Array  # (n,) int8: +1 the first player, -1 the second, 0 a draw
    openings: Array  # (n,) int8: how many leading plies neither player chose
    forfeits: Array  # (n,) bool: the loser chose a full column
    notes: Array  # (n, cells, k) float32: what the agent's `think` noted at each of its plies, else NaN; k may be 0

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
        arrays = (np.concatenate([getattr(batch, field.name) for batch in batches]) for field in fields(cls)[1:])
        return cls(batches[0].board, *arrays)

    def __len__(self) -> int:
        return len(self.moves)

    def __getitem__(self, which: Array | slice) -> "Games":
        return Games(self.board, *(np.ascontiguousarray(getattr(self, f.name)[which]) for f in fields(self)[1:]))

    def lengths(self) -> Array:
        return np.count_nonzero(self.moves >= 0, axis=1)

    def results(self) -> Array:
        """+1, 0 or -1 for the agent; for the first player where it played both seats."""
        return np.where(self.seats == SECOND, -self.winners, self.winners)

    def move_strings(self) -> list[str]:
        return [format_moves(game) for game in self.moves.tolist()]
