"""The built-in networks. Each gives a logit for every column, and the mover's value before its tanh.

A network is given planes, unless it declares that it `takes_rows`. One that `takes_ones` may be given `Ones` in play.
"""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from c4env.game.board import Board
from c4env.player.declarations import REPEATABLE

_HEAD_CHANNELS = 8


class Ones(NamedTuple):
    """Rows of 0s and 1s, as the places of their ones, and where each row starts among those."""

    places: Tensor
    starts: Tensor


class _Flat(nn.Module):
    """A first layer, residual blocks and a head, on a row of numbers for each position."""

    guarantees = REPEATABLE
    takes_rows = True

    def __init__(self, board: Board, entry: nn.Module, blocks: list[nn.Module], width: int) -> None:
        super().__init__()
        self.entry, self.blocks, self.head = entry, nn.ModuleList(blocks), nn.Linear(width, board.columns + 1)

    def forward(self, inputs: Tensor | Ones) -> tuple[Tensor, Tensor]:
        hidden = self.entry(inputs)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        outputs = self.head(hidden)
        return outputs[:, :-1], outputs[:, -1]


class Mlp(_Flat):
    """Each block is two dense layers."""

    def __init__(self, board: Board, features: int, width: int, blocks: int) -> None:
        entry = _Rectified(features, width)
        inner = [_block(width, nn.Linear(width, width), nn.ReLU(inplace=True)) for _ in range(blocks)]
        super().__init__(board, entry, inner, width)


class Gated(_Flat):
    """As `Mlp`, but each unit is the product of two, so one layer can tell that two patterns are both on the board."""

    takes_ones = True

    def __init__(self, board: Board, features: int, width: int, blocks: int) -> None:
        entry = _Products(features, width)
        super().__init__(board, entry, [_block(width, _Products(width, width)) for _ in range(blocks)], width)


def _block(width: int, *units: nn.Module) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(width), *units, nn.Linear(width, width))


class _Rectified(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input).relu_()


class _Products(nn.Module):
    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.left, self.right = nn.Linear(features, width), nn.Linear(features, width)
        nn.init.constant_(self.right.bias, 0.5)  # a product of two small numbers would learn slowly

    def forward(self, inputs: Tensor | Ones) -> Tensor:
        return _through(self.left, inputs).relu_() * _through(self.right, inputs).relu_()


def _through(layer: nn.Linear, inputs: Tensor | Ones) -> Tensor:
    if isinstance(inputs, Ones):  # a ninth of the features are 1, so adding up their weights is four times as fast
        return embedding_bag(inputs.places, layer.weight.T.contiguous(), inputs.starts, mode="sum").add_(layer.bias)
    outputs: Tensor = layer(inputs)
    return outputs


class Conv(nn.Module):
    """A residual tower as in AlphaZero: blocks of two 3 x 3 convolutions with `width` channels and batch norm."""

    guarantees = REPEATABLE

    def __init__(self, board: Board, planes: int, width: int, blocks: int) -> None:
        super().__init__()
        self.entry = _convolution(planes, width, 3)
        self.blocks = nn.ModuleList(
            nn.Sequential(_convolution(width, width, 3), nn.ReLU(inplace=True), _convolution(width, width, 3))
            for _ in range(blocks)
        )
        self.head = nn.Sequential(
            _convolution(width, _HEAD_CHANNELS, 1),
            nn.ReLU(inplace=True),
            nn.Flatten(),
            nn.Linear(_HEAD_CHANNELS * board.cells, width),
            nn.ReLU(inplace=True),
            nn.Linear(width, board.columns + 1),
        )

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.entry(inputs).relu_()
        for block in self.blocks:
            hidden = (hidden + block(hidden)).relu_()
        outputs = self.head(hidden)
        return outputs[:, :-1], outputs[:, -1]


def _convolution(channels_in: int, channels_out: int, size: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels_in, channels_out, size, padding=size // 2, bias=False), nn.BatchNorm2d(channels_out)
    )
