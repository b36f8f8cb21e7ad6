"""The `ntuple` learner: TD(lambda) into many small patterns of cells."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from c4agents.learner import TRAINING, LearnerSettings, annealed
from c4agents.learners.exploring import Explorer
from c4agents.learners.ntuple_search import NTuplePlayer
from c4agents.learners.pattern_shapes import draw_lines, draw_walks
from c4agents.learners.patterns import UNIT, Network, index_patterns, locate
from c4agents.learners.returns import lambda_returns
from c4agents.settings import GameCount, Real, Share, Whole, lower_case
from c4env.board import Board
from c4env.errors import InputError
from c4env.games import Games
from c4env.kernels import Array, kernel
from c4env.machine import count_bits
from c4env.player import Player
from c4env.threads import split


class NTupleSettings(LearnerSettings):
    kind: str = "ntuple"
    patterns: Annotated[Whole, Field(ge=1, le=1024)] = 128
    cells: Annotated[Whole, Field(ge=1, le=16)] = 9
    shape: Annotated[Literal["walks", "lines"], BeforeValidator(lower_case)] = "walks"
    step: Annotated[Real, Field(gt=0, le=2)] = 0.8
    anneal_games: GameCount = 10_000_000
    trace: Share = 0.7
    exploration: Share = 0.07

    def build(self, board: Board, seed: int) -> "NTupleLearner":
        return NTupleLearner(self, board, seed)


class NTupleLearner:
    def __init__(self, settings: NTupleSettings, board: Board, seed: int) -> None:
        self.settings, self.board, self.games = settings, board, 0
        draw = draw_lines if settings.shape == "lines" else draw_walks
        self.patterns = draw(board, settings.patterns, settings.cells, np.random.default_rng(seed))
        try:
            origins, steps, size = index_patterns(board, self.patterns)
        except ValueError as error:
            raise InputError(f"learner: {error}. Use fewer patterns or cells.") from error
        self.network = Network(origins, steps, np.zeros((2, size), np.int32))

    def explorer(self) -> Player:
        return Explorer(NTuplePlayer(self.board, self.network).rank, self.settings.exploration)

    def player(self) -> Player:
        return self.searcher(1)

    def searcher(self, depth: int) -> Player:
        return NTuplePlayer(self.board, self.network._replace(weights=self.network.weights.copy()), depth)

    def learn(self, games: Games) -> Mapping[str, float]:
        samples = lambda_returns(games, self.settings.trace)
        step = self.settings.step * annealed(self.games, self.settings.anneal_games)
        places, errors = np.empty((2, len(self.network.origins)), np.uint32), np.zeros(2)
        # Each side to move has its own weights, so two threads fit them without meeting.
        split(_fit, 2, 1, self.network, samples.positions.bits, samples.targets, step, places, errors)
        self.games += len(games)
        return {"value_loss": errors.sum() / max(1, len(samples.targets)), "step": step}

    def state(self) -> Mapping[str, Array]:
        return {"patterns": self.patterns, "weights": self.network.weights, f"{TRAINING}games": np.array(self.games)}

    def load_state(self, state: Mapping[str, Array]) -> None:
        """The weights may be stored small, as multiples of `state["scale"]`."""
        origins, steps, size = index_patterns(self.board, state["patterns"])
        if state["weights"].shape != (2, size) or len(state["patterns"]) != self.settings.patterns:
            raise ValueError(f"expected {self.settings.patterns} patterns and their weights")
        if state["patterns"][..., 1].sum(axis=1).max() != self.patterns[..., 1].sum(axis=1).max():
            raise ValueError(f"expected patterns of {self.settings.cells} cells")
        weights = state["weights"].astype(np.int32, order="C")
        weights *= int(state.get("scale", 1))
        self.patterns, self.network = state["patterns"], Network(origins, steps, weights)
        self.games = int(state.get(f"{TRAINING}games", 0))


@kernel
def _fit(
    start: int, stop: int, network: Network, bits: Array, targets: Array, step: float, scratch: Array, errors: Array
) -> None:
    """Move the value of each position towards its target, one after another, for the sides `start` to `stop`.

    The change is cross-entropy's gradient, which unlike the squared error's doesn't vanish on a confident mistake.
    """
    for side in range(start, stop):
        weights, places, squares = network.weights[side], scratch[side], 0.0
        for i in range(len(bits)):
            if count_bits(bits[i, 1]) & 1 != side:
                continue
            locate(network, bits[i, 0], bits[i, 1], places)
            total = np.int32(0)
            for place in places:
                total = np.int32(total + weights[place])
            value = np.tanh(total / UNIT)
            error = targets[i] - value
            change = np.int32(np.rint(step * error * UNIT / len(places)))
            for place in places:
                weights[place] += change
            squares += error * error
        errors[side] = squares
