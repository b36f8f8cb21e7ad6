"""Plays by the `sequence` learner's records, with or without a guide."""

from dataclasses import dataclass

import numpy as np

from c4agents.bots.scoring import BotForm
from c4agents.bots.tactical import Tactical
from c4agents.learners.sequence.records import Records, expect, find
from c4env.game.bitboard import after_move, landing_cell, mirrored, position_key, shape_of
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import Scorer, best_columns, check_board, top_columns
from c4env.player.declarations import REPEATABLE, Guarantees, Scale, declared, guarantees_of
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.threads import split

_NEGLIGIBLE = -30.0  # a logit this far below the best is never drawn
CREDIT = Scale("credit from games won, less that from games lost, plus a bonus for its guide's choice.")


@dataclass(frozen=True)
class Wariness:
    """What a `WaryPlayer` adds to the portable form."""

    lost: list[list[int]]  # the columns of each game
    lookout: BotForm
    trap_moves: int
    traps_at_once: int


@dataclass(frozen=True, eq=False)
class SequenceForm:
    """A sequence player's portable form."""

    board: Board
    records: Array
    guide: BotForm | None
    bonus: float
    wariness: Wariness | None = None


@dataclass(frozen=True)
class SequencePlayer:
    """Plays the highest `weight + bonus` or, given a temperature, samples from their softmax."""

    board: Board
    records: Records
    guide: Scorer | None
    bonus: float
    temperature: float | None = None

    score_scale = CREDIT

    @property
    def guarantees(self) -> Guarantees:
        return REPEATABLE if self.guide is None else REPEATABLE & guarantees_of(self.guide)

    def portable(self) -> SequenceForm | None:
        """None if it samples its moves, or has a guide that can't travel with it."""
        make = declared(self.guide, "portable")
        guide = make() if callable(make) else None
        if self.temperature is not None or not (self.guide is None or isinstance(guide, BotForm)):
            return None
        return SequenceForm(self.board, self.records.used(), guide, self.bonus)

    def scores(self, positions: Positions) -> Array:
        """`weight + bonus`. With a guide, a move that passes up a win or a block scores -inf."""
        scores = self._read(positions, self.records.rows["weight"], -np.inf)
        if self.guide is None:
            return scores
        tactician = Tactical(self.board)
        tactics = tactician.scores(positions)
        advice = tactics if tactician == self.guide else self.guide.scores(positions)
        _follow_guide(scores, tactics, np.ascontiguousarray(advice, np.float64), self.bonus)
        return scores

    def details(self, positions: Positions) -> dict[str, Array]:
        """How many won and lost games passed through each column."""
        return {name: self._read(positions, self.records.rows[name], 0).astype(np.int64) for name in ("won", "lost")}

    def choices(self, positions: Positions) -> Array:
        scores = self.scores(positions)
        return top_columns(scores) if self.temperature is None else scores > -np.inf

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        if self.temperature is None:
            return best_columns(self.scores(positions), rng)
        columns = np.empty(len(positions), np.int64)
        _sample(self.scores(positions), self.temperature, rng.random(len(positions)), columns)
        return columns

    def _read(self, positions: Positions, field: Array, full: float) -> Array:
        check_board(self.board, positions)
        out = np.empty((len(positions), self.board.columns))
        table, keys = (self.records.index, self.records.rows, field), np.empty(out.shape, self.board.dtype)
        split(_read, len(out), 1024, self.board.code, positions.bits, *table, float(full), keys, out)
        return out


@kernel
def _read(
    start: int, stop: int, code: int, bits: Array, index: Array, rows: Array, field: Array, full: float, keys: Array,
    out: Array,
) -> None:  # fmt: skip
    """One field of the record that each move leads to: 0 where there is none, and `full` for a full column."""
    shape = shape_of(code)
    for block in range(start, stop, 16):  # ask for a block's entries first, so that the waits for memory overlap
        for i in range(block, min(block + 16, stop)):
            own, occupied = bits[i, 0], bits[i, 1]
            image, occupied_image = mirrored(own, shape), mirrored(occupied, shape)
            for column in range(shape.columns):
                cell = landing_cell(occupied, column, shape)
                cell_image = landing_cell(occupied_image, shape.columns - 1 - column, shape)
                after, after_image = after_move(own, occupied, cell), after_move(image, occupied_image, cell_image)
                key, image_key = position_key(*after), position_key(*after_image)
                key = image_key if image_key < key else key
                keys[i, column] = key if cell else 0
                expect(index, key)
        for i in range(block, min(block + 16, stop)):
            for column in range(shape.columns):
                if keys[i, column]:
                    row = find(index, rows, keys[i, column])[0]
                    out[i, column] = field[row] if row >= 0 else 0.0
                else:
                    out[i, column] = full


@kernel
def _follow_guide(scores: Array, tactics: Array, advice: Array, bonus: float) -> None:
    for i in range(len(scores)):
        urgent = best = -np.inf
        for column in range(scores.shape[1]):
            urgent, best = max(urgent, tactics[i, column]), max(best, advice[i, column])
        for column in range(scores.shape[1]):
            if tactics[i, column] < urgent:
                scores[i, column] = -np.inf
            elif advice[i, column] == best:
                scores[i, column] += bonus


@kernel
def _sample(scores: Array, temperature: float, draws: Array, columns: Array) -> None:
    """Draw from each row's softmax. `scores` is overwritten."""
    for i in range(len(scores)):
        best, total = -np.inf, 0.0
        for score in scores[i]:
            best = max(best, score)
        for column in range(scores.shape[1]):
            logit = (scores[i, column] - best) / temperature
            total += 1.0 if logit == 0 else np.exp(logit) if logit > _NEGLIGIBLE else 0.0
            scores[i, column] = total
        columns[i] = 0
        for column in range(scores.shape[1] - 1):
            columns[i] += scores[i, column] <= draws[i] * total
