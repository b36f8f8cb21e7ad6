"""The exact solver: batches of positions on all threads, with a time limit for each."""

import os
from functools import cache, partial
from typing import Any

import numpy as np

from c4agents.learners.ntuple.network import Network
from c4agents.learners.ntuple.values import ordering_network
from c4agents.solver.batch import Batch, OnProgress, Values
from c4agents.solver.book import Book, find_book
from c4agents.solver.questions import COLUMNS, MOVE, OUTCOME, SCORE
from c4agents.solver.record import blank_search
from c4agents.solver.scores import FULL, UNKNOWN, win_score
from c4agents.solver.table import MIN_MEMORY_MB, new_table
from c4agents.stored.trained import SHIPPED
from c4env.errors import InputError, number, whole_number
from c4env.game.bitboard import central_column, shape_of
from c4env.game.board import STANDARD, Board
from c4env.game.positions import Positions
from c4env.player import Player, check_board
from c4env.player.agents import make_player, resolve
from c4env.runtime.kernels import Array

MAX_MEMORY_MB = 65_536
MAX_SECONDS = 1e7
# A large table is slow to read. Positions with few empty cells, which are most and the cheapest, then get a small one.
_LARGE_MB, _LATE_CELLS = 1024, 26

GuideChoice = str | Player | None


class Solver:
    """Exact scores, for the side to move. 0 is a draw; a win or a loss is further from 0 the sooner it comes.

    Args:
        book: A book's file, None for no book, or "auto" for the best that is installed.
        guide: An n-tuple agent whose values order the moves of hard searches, None, or "auto" for `master` on the
            boards that it plays. It changes no score.

    A method's `time_limit` is in seconds for each position, and what is not proven by then is `UNKNOWN`. With
    `all_or_none`, the first position that runs out of time gives up the rest of the batch too.

    >>> Solver().column_scores(Positions.from_moves(["4453"])).tolist()
    [[-5, -5, -2, -3, -4, -2, -2]]
    """

    def __init__(
        self,
        board: Board | str = STANDARD,
        book: str | os.PathLike[str] | Book | None = "auto",
        memory_mb: int = 256,
        guide: GuideChoice = "auto",
    ) -> None:
        self.board = Board.parse(board)
        self.memory_mb = whole_number("memory_mb", memory_mb, MIN_MEMORY_MB, MAX_MEMORY_MB)
        self.book = book if book is None or isinstance(book, Book) else find_book(self.board, book)
        self.nodes, self._guide, self._values = 0, guide, _values_of(guide, self.board)
        self._table, shift = new_table(self.memory_mb, self.board)
        shape = shape_of(self.board.code)
        self._centre_first = np.array([[central_column(rank, shape) for rank in range(shape.columns)]])
        self._blank = blank_search(self.board)
        self._blank["table"], self._blank["table_shift"] = self._table.ctypes.data, shift
        if self.memory_mb >= _LARGE_MB:
            late = slice(max(0, self.board.cells - _LATE_CELLS), None)
            self._late_table, shift = new_table(MIN_MEMORY_MB, self.board)
            self._blank["table"][:, late], self._blank["table_shift"][:, late] = self._late_table.ctypes.data, shift
        if self.book is not None and len(self.book.keys):
            self._blank["book_keys"], self._blank["book_size"] = self.book.keys.ctypes.data, len(self.book.keys)
            self._blank["book_scores"] = self.book.scores.ctypes.data
            self._blank["book_first_ply"], self._blank["book_last_ply"] = self.book.first_ply, self.book.last_ply

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.board, self.book, self.memory_mb, self._guide)  # the addresses mean nothing in a copy

    def solve(self, positions: Positions, time_limit: float | None = None, progress: OnProgress | None = None) -> Array:
        """(n,) int8: each position's score."""
        return self._run(self._batch(SCORE, positions, time_limit), progress)[:, 0]

    def outcomes(self, positions: Positions, time_limit: float | None = None) -> Array:
        """(n,) int8: the sign of each position's score, which takes less search than the score."""
        return self._run(self._batch(OUTCOME, positions, time_limit), None)[:, 0]

    def column_scores(
        self,
        positions: Positions,
        time_limit: float | None = None,
        progress: OnProgress | None = None,
        *,
        all_or_none: bool = False,
        out: Array | None = None,
    ) -> Array:
        """(n, columns) int8: the score of each move, or `FULL`. `out` gets a copy, even after Ctrl-C."""
        batch = self._batch(COLUMNS, positions, time_limit)
        try:
            self._run(batch, progress, all_or_none)
            if not all_or_none:
                self._add_easy_columns(positions, batch.out)
            return batch.out
        finally:
            if out is not None:
                out[:] = batch.out

    def best_moves(
        self,
        positions: Positions,
        rng: np.random.Generator | None = None,
        time_limit: float | None = None,
        *,
        all_or_none: bool = False,
    ) -> Array:
        """(n,) int8: a column with the best score; among equals a random one, or without `rng` the most central."""
        batch = self._batch(MOVE, positions, time_limit)
        if rng is not None:
            batch.orders = rng.permuted(batch.orders, axis=1)
        return self._run(batch, None, all_or_none)[:, 0]

    def glance(self, positions: Positions, question: int = COLUMNS) -> Array:
        """(n, columns) int8: the answers that a search of about a millisecond proves. No clock decides which."""
        batch = self._batch(question, positions, None)
        batch.glance()
        self.nodes += batch.nodes()
        return batch.out

    def _add_easy_columns(self, positions: Positions, scores: Array) -> None:
        """A search that ran out of time in one column never came to the later ones, which may be decided at once."""
        scores[~positions.masks()] = FULL
        rows, columns = np.nonzero(scores == UNKNOWN)
        if not len(rows):
            return
        after = positions[rows].play(columns)
        over, found = after.finished(), np.abs(after.winners()) * win_score(self.board.cells + 1 - after.plies())
        replies = self.glance(after[~over], SCORE)[:, 0]
        found[~over] = np.where(replies == UNKNOWN, UNKNOWN, -replies)
        scores[rows, columns] = found

    def _batch(self, question: int, positions: Positions, seconds: float | None) -> Batch:
        check_board(self.board, positions)
        if (over := positions.finished()).any():
            raise InputError(f"Position {over.argmax()} is a finished game, which has no score.")
        limit = np.inf if seconds is None else number("time_limit", seconds, 0, MAX_SECONDS)
        orders = self._centre_first.repeat(len(positions), axis=0)
        return Batch(self._blank, question, positions, orders, limit, self._values)

    def _run(self, batch: Batch, progress: OnProgress | None, all_or_none: bool = False) -> Array:
        try:
            batch.run(progress, all_or_none)
        finally:
            self.nodes += batch.nodes()
        return batch.out


def _values_of(guide: GuideChoice, board: Board) -> Values:
    if guide == "auto":
        return partial(_usual_values, board)
    if guide is None or (isinstance(guide, str) and guide.lower() == "none"):
        return lambda: None
    agent = resolve(guide, board)
    network = ordering_network(agent.player, board)
    if network is None:
        raise InputError(f"{agent.name} can't guide the solver. That takes an n-tuple agent for {board}.")
    return lambda: network


@cache
def _usual_values(board: Board) -> Network | None:
    return ordering_network(make_player("master", board), board) if board in SHIPPED["master"] else None
