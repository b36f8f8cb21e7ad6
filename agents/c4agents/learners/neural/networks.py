"""The built-in networks. Each gives a logit for every column, and the mover's value before its tanh."""

from torch import Tensor, nn

from c4env.game.board import Board
from c4env.player.declarations import REPEATABLE

_HEAD_CHANNELS = 8


class Mlp(nn.Module):
    """Residual blocks of two dense layers, on `features` numbers in a row."""

    guarantees = REPEATABLE

    def __init__(self, board: Board, features: int, width: int, blocks: int) -> None:
        super().__init__()
        self.entry = nn.Linear(features, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(inplace=True), nn.Linear(width, width))
            for _ in range(blocks)
        )
        self.head = nn.Linear(width, board.columns + 1)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.entry(inputs).relu_()
        for block in self.blocks:
            hidden = hidden + block(hidden)
        outputs = self.head(hidden)
        return outputs[:, :-1], outputs[:, -1]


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
