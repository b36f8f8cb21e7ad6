"""The `ntuple` learner: TD(lambda) into many small patterns of cells."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from c4agents.learner import TRAINING, LearnerSettings, State, reading_state
from c4agents.learners.exploring import Explorer
from c4agents.learners.ntuple.patterns import UNIT, Network, index_patterns, locate
from c4agents.learners.ntuple.search import NTuplePlayer
from c4agents.learners.ntuple.shapes import draw_lines, draw_walks
from c4agents.learners.returns import lambda_returns
from c4agents.learners.schedule import AnnealGames, Schedule
from c4agents.settings import Real, Share, Whole, lower_case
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
    anneal_games: AnnealGames = 10_000_000
    trace: Share = 0.7
    exploration: Share = 0.07

    def build(self, board: Board, seed: int) -> "NTupleLearner":
        return NTupleLearner(self, board, seed)

    def build_player(self, board: Board, seed: int, state: State | None, depth: int | None = None) -> Player:
        if state is None:
            _, network = _untrained_network(self, board, seed)
        else:
            with reading_state():
                network = _stored_network(self, board, state)
        return NTuplePlayer(board, network, 1 if depth is None else depth)


class NTupleLearner:
    def __init__(self, settings: NTupleSettings, board: Board, seed: int) -> None:
        self.settings, self.board, self.schedule = settings, board, Schedule(settings.anneal_games)
        self.patterns, self.network = _untrained_network(settings, board, seed)

    def explorer(self) -> Player:
        return Explorer(NTuplePlayer(self.board, self.network).rank, self.settings.exploration)

    def player(self) -> Player:
        return self.searcher(1)

    def searcher(self, depth: int) -> Player:
        return NTuplePlayer(self.board, self.network._replace(weights=self.network.weights.copy()), depth)

    def follow_budget(self, spent: float) -> None:
        self.schedule.spent = spent

    def learn(self, games: Games) -> Mapping[str, float]:
        samples = lambda_returns(games, self.settings.trace)
        step = self.settings.step * self.schedule.scale()
        places, errors = np.empty((2, len(self.network.origins)), np.uint32), np.zeros(2)
        # Each side to move has its own weights, so two threads fit them without meeting.
        split(_fit, 2, 1, self.network, samples.positions.bits, samples.targets, step, places, errors)
        self.schedule.games += len(games)
        return {"value_loss": errors.sum() / max(1, len(samples.targets)), "step": step}

    def state(self) -> State:
        games = np.array(self.schedule.games)
        return {"patterns": self.patterns, "weights": self.network.weights, f"{TRAINING}games": games}

    def load_state(self, state: State) -> None:
        self.patterns, self.network = state["patterns"], _stored_network(self.settings, self.board, state)
        self.schedule.games = int(state.get(f"{TRAINING}games", 0))


def _untrained_network(settings: NTupleSettings, board: Board, seed: int) -> tuple[Array, Network]:
    """The seed's patterns, and their network."""
    draw = draw_lines if settings.shape == "lines" else draw_walks
    patterns = draw(board, settings.patterns, settings.cells, np.random.default_rng(seed))
    try:
        origins, steps, size = index_patterns(board, patterns)
    except ValueError as error:
        raise InputError(f"learner: {error}. Use fewer patterns or cells.") from error
    return patterns, Network(origins, steps, np.zeros((2, size), np.int32))


def _stored_network(settings: NTupleSettings, board: Board, state: State) -> Network:
    """The weights may be stored small, as multiples of `state["scale"]`."""
    origins, steps, size = index_patterns(board, state["patterns"])
    if state["weights"].shape != (2, size) or len(state["patterns"]) != settings.patterns:
        raise ValueError(f"expected {settings.patterns} patterns and their weights")
    largest = state["patterns"][..., 1].sum(axis=1).max()
    if settings.patterns > 1 and largest != min(settings.cells, board.cells):  # a lone walk keeps to the low rows
        raise ValueError(f"expected patterns of {settings.cells} cells")
    weights = state["weights"].astype(np.int32, order="C")
    weights *= int(state.get("scale", 1))
    return Network(origins, steps, weights)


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
