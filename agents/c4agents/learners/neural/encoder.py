"""What a network sees of a position, and which of its moves count."""

from dataclasses import dataclass

from c4agents.learners.features import PLANES, Inputs, feature_planes, flat_features, flat_size
from c4agents.learners.masks import Mask, allowed_columns
from c4env.board import Board
from c4env.kernels import Array
from c4env.positions import Positions


@dataclass(frozen=True)
class Encoder:
    board: Board
    inputs: Inputs
    mask: Mask
    flat: bool  # a row of numbers for each position, where otherwise it gives planes

    def size(self) -> int:
        """The length of the features' second axis."""
        return flat_size(self.board, self.inputs) if self.flat else PLANES[self.inputs]

    def features(self, positions: Positions) -> Array:
        return flat_features(positions, self.inputs) if self.flat else feature_planes(positions, self.inputs)

    def allowed(self, positions: Positions) -> Array:
        return allowed_columns(positions, self.mask)
