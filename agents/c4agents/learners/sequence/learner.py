"""The `sequence` learner: it records the games that it won and lost, and leans towards the paths that won."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field, field_validator

from c4agents.learner import LearnerSettings, State, reading_state
from c4agents.learners.sequence.player import SequencePlayer
from c4agents.learners.sequence.records import INDEX_BYTES, Records, enter, expect, find, record_type
from c4agents.learners.sequence.wary import WaryPlayer, stored_games
from c4agents.settings import Real, Share, Whole
from c4env.errors import InputError
from c4env.game.bitboard import after_move, landing_cell, shape_of, shared_key
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.player import Player, Scorer
from c4env.player.agents import make_player
from c4env.player.specs import Spec
from c4env.player.wrappers import for_lone_positions
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.machine import count_bits


class SequenceSettings(LearnerSettings):
    kind: str = "sequence"
    guide: str | None = "lines"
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

    def build_player(self, board: Board, seed: int, state: State | None) -> Player:  # type: ignore[override]
        player = self.by_weights(board, state)
        if state is None or "games" not in state:  # only the learning mode stores games
            return player
        with reading_state():
            return WaryPlayer(player, stored_games(state, board))

    def by_weights(self, board: Board, state: State | None) -> SequencePlayer:
        guide = for_lone_positions(make_player(self.guide, board)) if self.guide else None
        if guide is not None and not isinstance(guide, Scorer):
            raise InputError(f"The guide '{self.guide}' gives no scores, so it has no best columns. Use a bot.")
        with reading_state():
            return SequencePlayer(board, _records(self, board, state), guide, self.bonus)


class SequenceLearner:
    def __init__(self, settings: SequenceSettings, board: Board) -> None:
        self.settings = settings
        self._player = settings.by_weights(board, None)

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
        at_once = min(len(games), records.limit // 4 // board.cells)  # games whose moves are sure to find room
        for start in range(0, len(games), max(1, at_once)):
            records.make_room(at_once * board.cells)
            moves = games[start : start + at_once].transitions()
            played = (moves.positions.bits, moves.columns, moves.games, moves.results)
            credit = (self.settings.decay, emphasis, counted)
            keys = np.empty(len(moves), board.dtype)
            records.count = _record(board.code, *played, *credit, records.index, records.rows, records.count, keys)
        return {"positions": records.count, "table_full": records.count / records.limit}

    def state(self) -> State:
        return {"records": self._player.records.used()}

    def load_state(self, state: State) -> None:
        self._player = replace(self._player, records=_records(self.settings, self._player.board, state))


def _records(settings: SequenceSettings, board: Board, state: State | None) -> Records:
    record = record_type(board)
    limit = settings.memory_mb * 2**20 // (record.itemsize + INDEX_BYTES)
    rows = np.empty(0, record) if state is None else state["records"]
    if rows.dtype != record or rows.ndim != 1 or len(rows) > limit:
        raise ValueError(f"expected at most {limit:,} records, as memory_mb allows")
    return Records(limit, rows)


@kernel
def _record(
    code: int, bits: Array, columns: Array, games: Array, results: Array, decay: float, emphasis: float, counted: bool,
    index: Array, rows: Array, count: int, keys: Array,
) -> int:  # fmt: skip
    """Add `result * decay ** k` for each of the learner's moves, k of its own moves from the end. Returns the count."""
    shape = shape_of(code)
    stop = 0
    while stop < len(games):
        start = stop
        while stop < len(games) and games[stop] == games[start]:
            own, occupied = bits[stop, 0], bits[stop, 1]
            own, occupied = after_move(own, occupied, landing_cell(occupied, columns[stop], shape))
            keys[stop] = shared_key(own, occupied, shape)
            expect(index, keys[stop])
            stop += 1
        for seat in range(2):
            credit = emphasis
            for move in range(stop - 1, start - 1, -1):
                if results[move] == 0 or (count_bits(bits[move, 1]) & 1) != seat:
                    continue
                row, place = find(index, rows, keys[move])
                if row < 0:
                    row, count = count, count + 1
                    enter(index, rows, place, row, keys[move])
                rows[row].weight += results[move] * credit
                rows[row].won += counted and results[move] > 0
                rows[row].lost += counted and results[move] < 0
                credit *= decay
    return count
