"""The `neural` learner's settings, which can be read without PyTorch."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from c4agents.learner import Learner, LearnerSettings
from c4agents.settings import GameCount, Real, Share, Whole, lower_case
from c4env.board import Board
from c4env.errors import require_extra


class NeuralSettings(LearnerSettings):
    kind: str = "neural"
    method: Annotated[Literal["value", "ppo"], BeforeValidator(lower_case)] = "value"
    width: Annotated[Whole, Field(ge=4, le=2048)] = 128
    blocks: Annotated[Whole, Field(ge=0, le=16)] = 2
    device: Annotated[Literal["auto", "cpu", "cuda", "mps"], BeforeValidator(lower_case)] = "auto"
    threads: Annotated[Whole, Field(ge=1, le=256)] = 2
    learning_rate: Annotated[Real, Field(gt=0)] = 6e-3
    anneal_games: GameCount = 1_000_000
    weight_decay: Share = 0.01
    batch: Annotated[Whole, Field(ge=2, le=65_536)] = 1024
    epochs: Annotated[Whole, Field(ge=1, le=100)] = 1
    trace: Share = 0.65
    exploration: Share = 0.05  # value only
    clip: Share = 0.2  # ppo only
    entropy: Share = 0.01  # ppo only

    def build(self, board: Board, seed: int) -> Learner:
        require_extra("neural", "torch")
        from c4agents.learners.neural import NeuralLearner

        return NeuralLearner(self, board, seed)

    def fixed_threads(self) -> int:
        return self.threads
