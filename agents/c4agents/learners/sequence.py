"""The `sequence` learner: it records the games that it won and lost, and leans towards the paths that won."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field, field_validator

from c4agents.bots.tactical import Tactical
from c4agents.learner import LearnerSettings
from c4agents.learners.records import BYTES_A_RECORD, RECORD, Records, enter, expect, find
from c4agents.settings import Real, Share, Whole
from c4env.bitboard import landing_cell, mirrored, position_key, shape_of, shared_key
from c4env.board import Board
from c4env.errors import InputError
from c4env.games import BOTH, Games
from c4env.kernels import Array, kernel
from c4env.player import Player, best_columns, check_board
from c4env.positions import Positions
from c4env.specs import Spec
from c4env.threads import split

_NEGLIGIBLE = -30.0  # a logit this far below the best is never drawn


class SequenceSettings(LearnerSettings):
    kind: str = "sequence"
    guide: str | None = None
    bonus: Annotated[Real, Field(ge=0, le=1e6)] = 3.0
    decay: Share = 0.7
    temperature: Annotated[Real, Field(ge=1e-6, le=1e6)] = 1.0
    memory_mb: Annotated[Whole, Field(ge=1, le=4096)] = 128

    @field_validator("guide")
    @classmethod
    def _is_a_bot(cls, guide: str | None) -> str | None:
        if guide is None or guide.strip().lower() == "none":
            return None
        spec = Spec.parse(guide)
        if spec.kind != "name":
            raise InputError(f"a guide is a bot, such as tactical or lines:depth=1, and '{guide}' is not one.")
        return str(spec)

    def build(self, board: Board, seed: int) -> "SequenceLearner":
        return SequenceLearner(self, board)


@dataclass(frozen=True)
class SequencePlayer:
    """Plays the highest `weight + bonus` or, given a temperature, samples from their softmax."""

    board: Board
    records: Records
    guide: Player | None
    bonus: float
    temperature: float | None = None

    def scores(self, positions: Positions) -> Array:
        """`weight + bonus`. With a guide, a move that passes up a win or a block scores -inf."""
        scores = self._read(positions, self.records.rows["weight"], -np.inf)
        if self.guide is None:
            return scores
        tactics = Tactical(self.board).scores(positions)
        advice = tactics if isinstance(self.guide, Tactical) else self.guide.scores(positions)  # type: ignore[attr-defined]
        _follow_guide(scores, tactics, np.ascontiguousarray(advice, np.float64), self.bonus)
        return scores

    def details(self, positions: Positions) -> dict[str, Array]:
        """How many won and lost games passed through each column."""
        return {name: self._read(positions, self.records.rows[name], 0).astype(np.int64) for name in ("won", "lost")}

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        if self.temperature is None:
            return best_columns(self.scores(positions), rng)
        columns = np.empty(len(positions), np.int64)
        _sample(self.scores(positions), self.temperature, rng.random(len(positions)), columns)
        return columns

    def _read(self, positions: Positions, field: Array, full: float) -> Array:
        check_board(self.board, positions)
        out = np.empty((len(positions), self.board.columns))
        records = self.records
        split(
            _read, len(out), 1024, self.board.code, positions.bits, records.index, records.rows, field, float(full), out
        )
        return out


class SequenceLearner:
    def __init__(self, settings: SequenceSettings, board: Board) -> None:
        guide = Spec.parse(settings.guide).build(board) if settings.guide else None
        if guide is not None and not hasattr(guide, "scores"):
            raise InputError(f"The guide '{settings.guide}' gives no scores, so it has no best columns. Use a bot.")
        self.settings = settings
        self._player = SequencePlayer(
            board, Records(settings.memory_mb * 2**20 // BYTES_A_RECORD), guide, settings.bonus
        )

    def explorer(self) -> Player:
        return replace(self._player, temperature=self.settings.temperature)

    def live_player(self) -> SequencePlayer:
        """`player` without the copy, so it changes as the learner does."""
        return self._player

    def player(self) -> SequencePlayer:
        return replace(self._player, records=self._player.records.snapshot())

    def learn(self, games: Games, emphasis: float = 1.0, counted: bool = True) -> Mapping[str, float]:
        """`emphasis` scales the credit. Games that are not `counted` leave the won and lost counts as they are."""
        records, board = self._player.records, games.board
        keys = np.empty(board.cells, np.int64)
        at_once = min(len(games), records.limit // 4 // board.cells)  # games whose moves are sure to find room
        for start in range(0, len(games), max(1, at_once)):
            part = slice(start, start + at_once)
            records.make_room(at_once * board.cells)
            played = (games.moves[part], games.seats[part], games.winners[part], games.openings[part])
            records.count = _record(
                board.code,
                *played,
                self.settings.decay,
                emphasis,
                counted,
                records.index,
                records.rows,
                records.count,
                keys,
            )
        return {"positions": records.count, "table_full": records.count / records.limit}

    def state(self) -> Mapping[str, Array]:
        return {"records": self._player.records.used()}

    def load_state(self, state: Mapping[str, Array]) -> None:
        rows, limit = state["records"], self._player.records.limit
        if rows.dtype != RECORD or rows.ndim != 1 or len(rows) > limit:
            raise ValueError(f"expected at most {limit:,} records, as memory_mb allows")
        self._player = replace(self._player, records=Records(limit, rows))


@kernel
def _read(
    start: int, stop: int, code: int, bits: Array, index: Array, rows: Array, field: Array, full: float, out: Array
) -> None:
    """One field of the record that each move leads to: 0 where there is none, and `full` for a full column."""
    shape = shape_of(code)
    keys = out.view(np.int64)
    for block in range(start, stop, 16):  # ask for a block's entries first, so that the waits for memory overlap
        for i in range(block, min(block + 16, stop)):
            theirs, occupied = bits[i, 0] ^ bits[i, 1], bits[i, 1]
            image, occupied_image = mirrored(theirs, shape), mirrored(occupied, shape)
            for column in range(shape.columns):
                cell = landing_cell(occupied, column, shape)
                cell_image = landing_cell(occupied_image, shape.columns - 1 - column, shape)
                key = min(position_key(theirs, occupied | cell), position_key(image, occupied_image | cell_image))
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


@kernel
def _record(
    code: int, moves: Array, seats: Array, winners: Array, openings: Array, decay: float, emphasis: float,
    counted: bool, index: Array, rows: Array, count: int, keys: Array,
) -> int:  # fmt: skip
    """Add `result * decay ** k` for each of the learner's moves, k of its own moves from the end. Returns the count."""
    shape = shape_of(code)
    for game in range(len(moves)):
        if winners[game] == 0:
            continue
        own = occupied = length = 0
        while length < shape.cells and moves[game, length] >= 0:
            own, occupied = own ^ occupied, occupied | landing_cell(occupied, moves[game, length], shape)
            if seats[game] == BOTH or seats[game] == length & 1:
                keys[length] = shared_key(own, occupied, shape)
                expect(index, keys[length])
            length += 1
        for seat in range(2):
            if seats[game] != BOTH and seats[game] != seat:
                continue
            result = winners[game] * (1 - 2 * seat)
            credit = result * emphasis
            for ply in range(length - 1 - (length - 1 - seat & 1), openings[game] - 1, -2):
                row, place = find(index, rows, keys[ply])
                if row < 0:
                    row, count = count, count + 1
                    enter(index, rows, place, row, keys[ply])
                rows[row].weight += credit
                rows[row].won += counted and result > 0
                rows[row].lost += counted and result < 0
                credit *= decay
    return count
