"""The `ntuple` learner: TD(lambda) into many small patterns of cells."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from c4agents.examples import Examples, successors
from c4agents.learner import TRAINING, LearnerSettings, State, reading_state
from c4agents.learners.exploring import Explorer
from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4agents.learners.ntuple.fitting import Steps, first_tallies, fit
from c4agents.learners.ntuple.head import HEAD_ROWS, draw_heads
from c4agents.learners.ntuple.network import Network, copy_of
from c4agents.learners.ntuple.openings import balanced_openings
from c4agents.learners.ntuple.patterns import index_patterns
from c4agents.learners.ntuple.selective_search import SelectivePlayer
from c4agents.learners.ntuple.shapes import draw_lines, draw_walks
from c4agents.learners.ntuple.threat_tables import index_threats
from c4agents.learners.returns import lambda_returns
from c4agents.learners.schedule import AnnealGames, Schedule
from c4agents.settings import Real, SearchOptions, Share, Whole, lower_case
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.player import Player
from c4env.runtime.arrays import take
from c4env.runtime.kernels import Array
from c4env.runtime.lanes import LANES, aligned_zeros

_TALLIES = f"{TRAINING}tallies"
_WITHOUT_VECTORS = {"hidden": 32, "threats": False, "head_step": 0.001, "adaptive": False}


class NTupleSettings(LearnerSettings):
    kind: str = "ntuple"
    patterns: Annotated[Whole, Field(ge=1, le=1024)] = 64
    cells: Annotated[Whole, Field(ge=1, le=16)] = 8
    shape: Annotated[Literal["walks", "lines"], BeforeValidator(lower_case)] = "lines"
    entries: Annotated[Literal["numbers", "vectors"], BeforeValidator(lower_case)] = "vectors"
    hidden: Annotated[Whole, Field(ge=LANES, le=256, multiple_of=LANES)] = 64
    threats: bool = True
    step: Annotated[Real, Field(gt=0, le=2)] = 0.8
    head_step: Annotated[Real, Field(gt=0, le=0.1)] = 0.01
    adaptive: bool = True
    shuffle: bool = True
    anneal_games: AnnealGames = "auto"
    trace: Share = 0.7
    exploration: Share = 0.07
    balance: Share = 0.95

    @model_validator(mode="before")
    @classmethod
    def _only_vectors_have_more(cls, given: Any) -> Any:
        values = cls.by_plain_keys(given) if isinstance(given, Mapping) else {}
        if lower_case(values.get("entries")) != "numbers":
            return given
        for name, unused in _WITHOUT_VECTORS.items():
            if values.setdefault(name, unused) != unused:
                raise InputError(f"`{name}` is for vector entries. Set entries: vectors, or leave it out.")
        return values

    def hidden_units(self) -> int:
        return self.hidden if self.entries == "vectors" else 0

    def default_search(self) -> SearchOptions:
        return {"depth": 1}

    def build(self, board: Board, seed: int) -> "NTupleLearner":
        return NTupleLearner(self, board, seed)

    def build_player(
        self, board: Board, seed: int, state: State | None, depth: int | None = None, effort: int | None = None
    ) -> Player:
        if state is None:
            _, network = _untrained_network(self, board, seed)
        else:
            with reading_state():
                network = _stored_network(self, board, state)
        if effort is not None:
            return SelectivePlayer(board, network, effort)
        return DepthPlayer(board, network, 1 if depth is None else depth)


class NTupleLearner:
    def __init__(self, settings: NTupleSettings, board: Board, seed: int) -> None:
        self.settings, self.board, self.schedule = settings, board, Schedule(settings.anneal_games)
        self.patterns, self.network = _untrained_network(settings, board, seed)
        self.tallies = first_tallies(self.network, settings.adaptive)

    def explorer(self) -> Player:
        return Explorer(DepthPlayer(self.board, self.network).rank, self.settings.exploration)

    def player(self) -> Player:
        return DepthPlayer(self.board, copy_of(self.network))

    def follow_budget(self, spent: float) -> None:
        self.schedule.spent = spent

    def choose_openings(self, count: int, draw: Callable[[int], Array], rng: np.random.Generator) -> Array:
        if not self.settings.balance:
            return draw(count)
        return balanced_openings(self.board, self.network, draw(count), self.settings.balance, rng)

    def learn(self, games: Games) -> Mapping[str, float]:
        samples = lambda_returns(games, self.settings.trace)
        positions, targets = samples.positions, samples.targets
        if self.settings.shuffle:
            positions, targets = _shuffled(positions, targets, np.random.default_rng(self.schedule.games))
        figures = self._fit(positions, targets, self.schedule.scale())
        self.schedule.games += len(games)
        return figures

    def learn_from(self, examples: Examples, rng: np.random.Generator) -> Mapping[str, float]:
        return self._fit(*_shuffled(*_valued(examples), rng), self.schedule.scale_for_data())

    def loss_on(self, examples: Examples) -> Mapping[str, float]:
        standstill = Steps(0.0, 0.0, first_tallies(self.network, adaptive=False))
        return {"value_loss": fit(self.network, *_valued(examples), standstill)}

    def state(self) -> State:
        games = np.array(self.schedule.games)
        state = {"patterns": self.patterns, "weights": self.network.weights, f"{TRAINING}games": games}
        if self.settings.entries == "vectors":
            state["heads"] = self.network.heads
        if self.settings.adaptive:
            state[_TALLIES] = self.tallies
        return state

    def load_state(self, state: State) -> None:
        self.patterns, self.network = state["patterns"], _stored_network(self.settings, self.board, state)
        self.schedule.games = int(state.get(f"{TRAINING}games", 0))
        self.tallies = first_tallies(self.network, self.settings.adaptive)
        if self.settings.adaptive and _TALLIES in state:
            stored = state[_TALLIES]
            if stored.shape != self.tallies.shape or not (np.isfinite(stored) & (stored >= self.tallies)).all():
                raise ValueError("expected a tally of errors for each entry")
            self.tallies[:] = stored

    def _fit(self, positions: Positions, targets: Array, scale: float) -> Mapping[str, float]:
        steps = Steps(self.settings.step * scale, self.settings.head_step, self.tallies)
        return {"value_loss": fit(self.network, positions, targets, steps), "step": steps.step}


def _shuffled(positions: Positions, targets: Array, rng: np.random.Generator) -> tuple[Positions, Array]:
    order = rng.permutation(len(targets))
    return Positions(positions.board, take(positions.bits, order)), take(targets, order)


def _valued(examples: Examples) -> tuple[Positions, Array]:
    """It has no policy, so the best moves are taught by the values of the positions that they lead to."""
    later, values = successors(examples, "sensible")
    bits = np.concatenate([examples.positions.bits, later.bits])
    return Positions(later.board, bits), np.concatenate([examples.values, values])


def _untrained_network(settings: NTupleSettings, board: Board, seed: int) -> tuple[Array, Network]:
    """The seed's patterns, and their network."""
    draw, rng = draw_lines if settings.shape == "lines" else draw_walks, np.random.default_rng(seed)
    patterns = draw(board, settings.patterns, settings.cells, rng)
    try:
        return patterns, _blank_network(settings, board, patterns, draw_heads(settings.hidden_units(), rng))
    except ValueError as error:
        raise InputError(f"learner: {error}. Use fewer patterns or cells.") from error


def _stored_network(settings: NTupleSettings, board: Board, state: State) -> Network:
    """The weights may be stored small, as multiples of `state["scale"]`."""
    heads = np.zeros((2, HEAD_ROWS, settings.hidden_units()), np.float32)
    if heads.size:
        if "heads" not in state or state["heads"].shape != heads.shape or not np.isfinite(state["heads"]).all():
            raise ValueError(f"expected vector entries and heads of {settings.hidden} hidden units")
        heads[:] = state["heads"]
    network = _blank_network(settings, board, state["patterns"], heads)
    if state["weights"].shape != network.weights.shape or len(state["patterns"]) != settings.patterns:
        raise ValueError(f"expected {settings.patterns} patterns and their weights")
    largest = state["patterns"][..., 1].sum(axis=1).max()
    if settings.patterns > 1 and largest != min(settings.cells, board.cells):  # a lone walk keeps to the low rows
        raise ValueError(f"expected patterns of {settings.cells} cells")
    network.weights[:] = state["weights"]
    network.weights[:] *= int(state.get("scale", 1))
    return network


def _blank_network(settings: NTupleSettings, board: Board, patterns: Array, heads: Array) -> Network:
    index, size = index_patterns(board, patterns, LANES if settings.entries == "vectors" else 1)
    threats, size_with_threats = index_threats(board, size)
    readings, size = (index.readings + board.columns, size_with_threats) if settings.threats else (index.readings, size)
    return Network(index, threats, readings, aligned_zeros((2, size), np.int32), heads)
