"""A whole neural agent as one `nn.Module`, from observations to the scores of its columns."""

import copy

import torch
from torch import Tensor, nn

from c4agents.learners.neural.player import NeuralPlayer
from c4agents.searches.scale import A_PLY, proven_score
from c4agents.stored.repaired import Exceptions
from c4train.exporting.tensor_rules import TensorRules


class AgentGraph(nn.Module):
    """int8 (n, rows, columns, 2) to float (n, columns), for a player of depth 0 or 1. A full column scores -inf."""

    keys: Tensor
    recorded: Tensor

    def __init__(self, player: NeuralPlayer, exceptions: Exceptions) -> None:
        super().__init__()
        self.encoder, self.depth, self.symmetric = player.model.encoder, player.depth, player.symmetric
        self.is_unaided, self.has_action_values = player.is_unaided, player.has_action_values
        self.board, self.exceptions = player.board, len(exceptions)
        self.network, self.rules = copy.deepcopy(player.model.network).cpu(), TensorRules(player.board)
        self.register_buffer("keys", torch.tensor(exceptions.keys))
        self.register_buffer("recorded", torch.tensor(exceptions.columns, dtype=torch.int64))
        self.eval().requires_grad_(False)

    def forward(self, observations: Tensor) -> Tensor:
        own, theirs = observations[..., 0].float().flatten(1), observations[..., 1].float().flatten(1)
        is_open, wins, safe = self.rules.columns(own, theirs)
        if self.depth == 0:
            scores = self._own_scores(own, theirs, is_open, wins, safe)
        else:
            scores = self._move_values(own, theirs, wins, safe)
        scores = scores.masked_fill(~is_open, -torch.inf)
        return self._with_exceptions(own, theirs, scores) if self.exceptions else scores

    def _own_scores(self, own: Tensor, theirs: Tensor, is_open: Tensor, wins: Tensor, safe: Tensor) -> Tensor:
        ranks = is_open.float()  # the mask allows the columns of the highest rank
        if self.encoder.mask == "sensible":
            ranks = torch.maximum(ranks + safe.float(), 3 * wins.float())
        logits, values = (output.float() for output in self.network(self.rules.features(own, theirs, self.encoder)))
        is_ruled_out = ranks < ranks.amax(dim=1, keepdim=True)
        logits = logits.masked_fill(is_ruled_out, -torch.inf)
        if not self.has_action_values:
            return logits.softmax(dim=1)
        worth = values[:, None] + logits - logits.amax(dim=1, keepdim=True)
        return worth.tanh().masked_fill(is_ruled_out, -torch.inf)

    def _move_values(self, own: Tensor, theirs: Tensor, wins: Tensor, safe: Tensor) -> Tensor:
        discs = self.rules.playable(own + theirs)[:, None] * self.rules.in_column.T  # (n, columns, cells)
        movers, others = (theirs[:, None] + 0 * discs).flatten(0, 1), (own[:, None] + discs).flatten(0, 1)
        values = self._values(movers, others)
        if self.symmetric:
            values = (values + self._values(self.rules.mirrored(movers), self.rules.mirrored(others))) / 2
        scores = -values.reshape(-1, self.board.columns)
        if self.is_unaided:
            return scores
        plies = (own + theirs).sum(dim=1, keepdim=True)
        scores = scores * (plies < self.board.cells - 1).float()
        scores = torch.where(safe, scores, -proven_score(plies + 2))
        return torch.where(wins, proven_score(plies + 1), scores)

    def _values(self, own: Tensor, theirs: Tensor) -> Tensor:
        return self.network(self.rules.features(own, theirs, self.encoder))[1].float().tanh()

    def _with_exceptions(self, own: Tensor, theirs: Tensor, scores: Tensor) -> Tensor:
        """A binary search for each position's key. A recorded move scores just above the best."""
        board = self.board
        heights = torch.tensor([2.0 ** (board.rows - 1 - cell // board.columns) for cell in range(board.cells)])
        parts = (((2 * own + theirs) * heights) @ self.rules.in_column).long()
        key = place = torch.zeros_like(parts[:, 0])
        for column in range(board.columns):
            key = key + parts[:, column] * (1 << (column * (board.rows + 1)))
        for power in reversed(range(self.exceptions.bit_length())):
            further = (place + (1 << power)).clamp(max=self.exceptions - 1)
            place = torch.where(self.keys[further] <= key, further, place)
        chosen = (self.keys[place] == key)[:, None] & (self.recorded[place][:, None] == torch.arange(board.columns))
        return torch.where(chosen, scores.amax(dim=1, keepdim=True) + A_PLY, scores)
