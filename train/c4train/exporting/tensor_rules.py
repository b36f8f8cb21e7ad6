"""The rules and a network's features as tensor operations, so that they can travel inside an exported graph.

A set of cells is float (n, cells) of 0 and 1, top row first. Sums and products of such small numbers are exact.
"""

import numpy as np
import torch
from torch import Tensor, nn

from c4agents.learners.neural.encoder import Encoder
from c4env.game.bitboard import line_starts, shape_of
from c4env.game.board import Board
from c4env.runtime.kernels import Array


class TensorRules(nn.Module):
    lines: Tensor  # (cells, lines): which cells each line has
    sideways: Tensor  # the same for rows and diagonals alone
    in_column: Tensor  # (cells, columns)

    def __init__(self, board: Board) -> None:
        super().__init__()
        self.board, shape = board, shape_of(board.code)
        sideways = np.hstack([_lines(board, step) for step in (shape.across, shape.rising, shape.falling)])
        tables = {
            "lines": np.hstack([sideways, _lines(board, 1)]),
            "sideways": sideways,
            "in_column": np.tile(np.eye(board.columns), (board.rows, 1)),
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table, dtype=torch.float32))

    def playable(self, occupied: Tensor) -> Tensor:
        """The lowest empty cell of every open column."""
        columns = self.board.columns
        return torch.cat([occupied[:, columns:], torch.ones_like(occupied[:, :columns])], dim=1) - occupied

    def threats(self, discs: Tensor, occupied: Tensor) -> Tensor:
        """The empty cells where one more disc gives `discs` a line."""
        return _cells_of(discs @ self.lines > self.board.connect - 1.5, self.lines) * (1 - occupied)

    def columns(self, own: Tensor, theirs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(n, columns) bool: the open columns, those that win at once, and those that allow no win in one."""
        occupied, width = own + theirs, self.board.columns
        playable, dangers = self.playable(occupied), self.threats(theirs, occupied)
        is_open = playable @ self.in_column > 0.5
        wins = (playable * self.threats(own, occupied)) @ self.in_column > 0.5
        blocks = (playable * dangers) @ self.in_column
        under_danger = torch.cat([torch.zeros_like(dangers[:, :width]), dangers[:, :-width]], dim=1)
        ways_to_lose = blocks.sum(dim=1, keepdim=True) - blocks + (playable * under_danger) @ self.in_column
        return is_open, wins, is_open & (ways_to_lose < 0.5)

    def mirrored(self, cells: Tensor) -> Tensor:
        return cells.reshape(-1, self.board.rows, self.board.columns).flip(2).flatten(1)

    def features(self, own: Tensor, theirs: Tensor, encoder: Encoder) -> Tensor:
        """As `encoder.features` gives them."""
        occupied, planes = own + theirs, [own, theirs]
        if encoder.inputs == "threats":
            planes = [self.playable(occupied)]
            for discs, others in ((own, theirs), (theirs, own)):
                planes += [discs, self.threats(discs, occupied), self._near_threats(discs, others)]
            planes.append(torch.ones_like(own) * (occupied.sum(dim=1, keepdim=True) % 2))
        pictures = torch.stack(planes, dim=1).reshape(-1, len(planes), self.board.rows, self.board.columns)
        return pictures.flip(2).transpose(2, 3).flatten(1)[:, : encoder.size()] if encoder.flat else pictures

    def _near_threats(self, discs: Tensor, others: Tensor) -> Tensor:
        near = (others @ self.sideways < 0.5) & (discs @ self.sideways > self.board.connect - 2.5)
        return _cells_of(near, self.sideways) * (1 - discs - others)


def _cells_of(chosen: Tensor, lines: Tensor) -> Tensor:
    return (chosen.float() @ lines.T > 0.5).float()


def _lines(board: Board, step: int) -> Array:
    """(cells, lines) bool, for the lines whose cells are `step` bits apart."""
    shape = shape_of(board.code)
    starts = line_starts(shape.all_cells, step, shape)
    rows, columns = np.divmod(np.arange(board.cells), board.columns)
    bits = columns * shape.stride + board.rows - 1 - rows
    firsts = [bit for bit in range(board.width) if (starts >> bit) & 1]
    lines = [np.isin(bits, first + step * np.arange(board.connect)) for first in firsts]
    return np.array(lines, np.bool_).reshape(-1, board.cells).T
