"""The policy and value network, and the players that use it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from c4agents.bots.scoring import sensible_columns
from c4agents.learner import DivergedError
from c4agents.learners.batch_search import MAX_DEPTH, search_scores
from c4agents.learners.features import feature_count, features, mirror
from c4env.board import Board
from c4env.errors import whole_number
from c4env.kernels import Array
from c4env.player import best_columns, check_board
from c4env.positions import Positions

_MASKED = -1e9


class PolicyValueNetwork(nn.Module):
    """A residual MLP. It gives a logit for each column, and the mover's value before its tanh."""

    def __init__(self, board: Board, width: int, blocks: int, threads: int) -> None:
        super().__init__()
        self.threads = threads
        self.entry = nn.Linear(feature_count(board), width)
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

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.head.weight.device)

    def judge(self, positions: Positions) -> tuple[Tensor, Tensor]:
        """The policy's log-probabilities, over the sensible moves alone, and the value before its tanh."""
        logits, values = self(self.tensor(features(positions)))
        return logits.masked_fill(self.tensor(~sensible_columns(positions)), _MASKED).log_softmax(dim=1), values

    @torch.inference_mode()
    def policy(self, positions: Positions) -> tuple[Array, Array]:
        """`judge` as arrays, with values from -1 to 1."""
        with _on_threads(self.threads):
            log_chances, values = self.judge(positions)
        return _finite(log_chances), np.tanh(_finite(values))

    @torch.inference_mode()
    def values(self, positions: Positions) -> Array:
        with _on_threads(self.threads):
            return np.tanh(_finite(self(self.tensor(features(positions)))[1]))

    def symmetric_values(self, positions: Positions) -> Array:
        """The mean over a position and its mirror image."""
        return (self.values(positions) + self.values(mirror(positions, np.ones(len(positions), np.bool_)))) / 2


@dataclass(frozen=True)
class NeuralPlayer:
    """At depth 0 it plays the policy's likeliest move; otherwise it searches on the values."""

    board: Board
    network: PolicyValueNetwork
    depth: int
    symmetric: bool = True  # a little stronger, at twice the cost

    def __post_init__(self) -> None:
        whole_number("A neural agent's depth", self.depth, 0, MAX_DEPTH)

    def scores(self, positions: Positions, skip_obvious: bool = False) -> Array:
        check_board(self.board, positions)
        if self.depth:
            evaluate = self.network.symmetric_values if self.symmetric else self.network.values
            return search_scores(positions, self.depth, evaluate, skip_obvious)
        return np.where(positions.masks(), np.exp(self.network.policy(positions)[0]), -np.inf)

    def rank(self, positions: Positions) -> Array:
        return self.scores(positions, skip_obvious=True)

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return best_columns(self.rank(positions), rng)


@contextmanager
def _on_threads(count: int) -> Iterator[None]:
    """PyTorch's thread count affects its rounding, and is global: set it for the block alone."""
    before = torch.get_num_threads()
    if before == count:
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _finite(tensor: Tensor) -> Array:
    array = tensor.cpu().numpy().astype(np.float64)
    if not np.isfinite(array).all():
        raise DivergedError("the network's output is not finite")
    return array
