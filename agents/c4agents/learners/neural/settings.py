"""The `neural` learner's settings, which load PyTorch only once they build something."""

from typing import get_args

from c4agents.learner import Learner, State
from c4agents.learners.neural.hyperparameters import Device, Hyperparameters
from c4env.errors import one_of, require_extra
from c4env.game.board import Board
from c4env.player import Player


class NeuralSettings(Hyperparameters):
    def build(self, board: Board, seed: int) -> Learner:
        require_extra("neural", "torch")
        from c4agents.learners.neural.learner import NeuralLearner

        return NeuralLearner(self, board, seed)

    def build_player(
        self,
        board: Board,
        seed: int,
        state: State | None,
        depth: int | None = None,
        device: str | None = None,
        simulations: int | None = None,
    ) -> Player:
        """By default it plays on the device that it trained on or, on a machine without that, on the CPU."""
        require_extra("neural", "torch")
        from c4agents.learners.neural.learner import stored_player

        chosen = None if device is None else one_of("device", device, get_args(Device))
        return stored_player(self, board, seed, state, chosen, depth, simulations)

    def fixed_threads(self) -> int:
        return self.threads
