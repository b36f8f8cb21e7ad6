"""What a network sees of a position, and which of its moves count.

A position travels to the device *packed*, as a bitboard for each plane and one for its moves, and is unpacked there.
"""

from dataclasses import dataclass
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from c4agents.bots.scoring import Mask, is_sensible
from c4agents.learners.features import PLANES, Inputs, feature_places, flat_size, listed, plane_bits, spread
from c4agents.learners.neural.networks import Ones
from c4env.game.bitboard import column_cells, shape_of
from c4env.game.board import Board
from c4env.game.cell_arrays import from_integers, words_of
from c4env.game.positions import Positions


@dataclass(frozen=True)
class Encoder:
    board: Board
    inputs: Inputs
    mask: Mask
    flat: bool  # a row of numbers for each position, where otherwise it gives planes

    def size(self) -> int:
        """The length of the features' second axis."""
        return flat_size(self.board, self.inputs) if self.flat else PLANES[self.inputs]

    def pack(self, positions: Positions, pinned: bool = False) -> Tensor:
        """A GPU fetches `pinned` memory by itself, while the CPU goes on."""
        words = (PLANES[self.inputs] + 1) * self.board.width // 64
        packed = torch.empty((len(positions), words), dtype=torch.int64, pin_memory=pinned)
        plane_bits(positions, self.inputs, is_sensible(self.mask), out=packed.numpy().view(self.board.dtype))
        return packed

    def features(self, packed: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        if packed.is_cpu and dtype == torch.float32:  # which a kernel writes several times as fast
            planes = packed.numpy().view(self.board.dtype)
            rows = torch.from_numpy(spread(planes, feature_places(self.board, self.inputs, self.flat)))
        else:
            tables = _tables(self, packed.device)
            rows = (packed.view(torch.uint8)[:, tables.bytes] & tables.bits).bool().to(dtype)
        return rows if self.flat else rows.unflatten(1, (self.size(), self.board.rows, self.board.columns))

    def ones(self, packed: Tensor) -> Ones:
        """The flat features, by the places of their ones."""
        places, starts = listed(packed.numpy().view(self.board.dtype), feature_places(self.board, self.inputs, True))
        return Ones(torch.from_numpy(places), torch.from_numpy(starts))

    def allowed(self, packed: Tensor) -> Tensor:
        """(n, columns) bool."""
        columns = _tables(self, packed.device).columns
        first, *others = (packed[:, word, None] & columns[word] for word in range(-len(columns), 0))
        return reduce(torch.bitwise_or, others, first).bool()


class _Tables(NamedTuple):
    bytes: Tensor  # for each feature, the byte of a packed position that holds it
    bits: Tensor  # ... and its bit within that byte
    columns: Tensor  # (words, columns): the cells of each column


@cache
@torch.inference_mode(False)
def _tables(encoder: Encoder, device: torch.device) -> _Tables:
    board = encoder.board
    places = feature_places(board, encoder.inputs, encoder.flat).ravel()
    features, sources = np.unique(places, return_index=True)
    sources = sources[features >= 0]
    columns = from_integers([column_cells(column, shape_of(board.code)) for column in range(board.columns)], board)
    tables = sources // 8, (1 << sources % 8).astype(np.uint8), words_of(columns).view(np.int64).T.copy()
    return _Tables(*(torch.from_numpy(table).to(device) for table in tables))
