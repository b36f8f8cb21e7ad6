"""Computes a book: every position to a given ply, the deepest first, saved as it goes."""

import os
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from c4agents.solver.book import Book, default_path
from c4agents.solver.scores import UNKNOWN
from c4agents.solver.solver import GuideChoice, Solver
from c4env.errors import InputError, whole_number
from c4env.game.board import Board, check_narrow
from c4env.game.positions import Positions

MAX_POSITIONS = 20_000_000
_SAMPLE = 1_500  # positions for an estimate of a book's size, since listing too many takes seconds and gigabytes
_SAVE_SECONDS = 30
_MOST_AT_ONCE = 65_536


def build_book(
    board: Board | str,
    ply: int | None = None,
    path: str | os.PathLike[str] | None = None,
    *,
    memory_mb: int = 1024,
    guide: GuideChoice = "auto",
    progress: Callable[[int, int], object] | None = None,
) -> Book:
    """Solve every live position of up to `ply` discs, or the whole board. What `path` already holds is kept.

    >>> len(build_book("4x3c3", ply=1).keys)  # the empty board, and two first moves with their mirror images
    3
    """
    board = Board.parse(board)
    check_narrow(board, "A book")
    ply = board.cells if ply is None else whole_number(f"ply on {board}", ply, 0, board.cells)
    check_size(board, ply)
    path = default_path(board) if path is None else Path(path)
    old = Book.load(path, board) if path.exists() else None
    layers = _layers(board, max(ply, old.last_ply if old else 0))
    keys = np.sort(np.concatenate([layer.keys() for layer in layers]))
    book = Book(board, 0, max(ply, old.last_ply if old else 0), keys, np.full(len(keys), UNKNOWN, np.int8))
    if old:
        _, here, there = np.intersect1d(keys, old.keys, assume_unique=True, return_indices=True)
        book.scores[here] = old.scores[there]
    solver = Solver(board, book, memory_mb, guide)  # it reads each score as soon as it is filled in
    path.parent.mkdir(parents=True, exist_ok=True)
    book.save(path)
    done, size = len(keys) - book.unsolved(), 2
    began = saved = time.monotonic()

    def report(answered: int, _: int = 0) -> None:
        if progress:
            progress(done + answered, len(keys))

    try:
        for layer in reversed(layers):
            places = np.searchsorted(keys, layer.keys())
            todo = np.flatnonzero(book.scores[places] == UNKNOWN)
            while len(todo):
                part, todo, started = todo[:size], todo[size:], time.monotonic()
                book.scores[places[part]] = solver.solve(layer[part], progress=report)
                done += len(part)
                report(0)
                # An interruption loses the part in hand, but threads waste less on a large one.
                is_short = time.monotonic() - started < np.clip((started - began) / 10, 1, _SAVE_SECONDS)
                size = min(2 * size, _MOST_AT_ONCE) if is_short else max(2, size // 2)
                if time.monotonic() - saved > _SAVE_SECONDS:
                    book.save(path)
                    saved = time.monotonic()
    finally:
        book.save(path)
    return book


def _layers(board: Board, last_ply: int) -> list[Positions]:
    """The live positions of each ply, one from each mirror pair."""
    layers = [Positions.from_moves([""], board)]
    for _ in range(min(last_ply, board.cells - 1)):
        children = live_children(layers[-1])
        layers.append(children[np.unique(children.keys(), return_index=True)[1]])
    return layers


def check_size(board: Board, last_ply: int) -> None:
    for ply, total in enumerate(accumulate(estimated_layer_sizes(board, last_ply))):
        if total > MAX_POSITIONS:
            raise InputError(
                f"A {board} book to ply {last_ply} would pass the limit of {MAX_POSITIONS:,} positions. "
                f"Give a ply of at most {ply - 1}."
            )


def estimated_layer_sizes(board: Board, last_ply: int) -> Iterator[float]:
    """The entries that each ply adds. A seeded sample gives each ply's growth: children over parents a child."""

    @cache
    def can_arise(own: int, occupied: int) -> bool:
        return not occupied or any(can_arise(*earlier) for earlier in _taken_back(own, occupied))

    rng = np.random.default_rng(0)
    sample, size = Positions.from_moves([""], board), 1.0
    for _ in range(last_ply + 1):
        yield size / 2  # a mirror pair has one entry
        children = live_children(sample)
        if not len(children):
            return
        drawn = children[rng.choice(len(children), _SAMPLE)]
        parents = [sum(can_arise(*earlier) for earlier in _taken_back(*bits)) for bits in drawn.bits.tolist()]
        shares = 1 / np.array(parents)
        size *= len(children) / len(sample) * shares.mean()
        sample = drawn[rng.choice(_SAMPLE, _SAMPLE, p=shares / shares.sum())]


def live_children(positions: Positions) -> Positions:
    """What each move that doesn't end the game leads to, with repeats."""
    parents, columns = np.nonzero(positions.masks())
    children = positions[parents].play(columns)
    return children[~children.finished()]


def _taken_back(own: int, occupied: int) -> Iterator[tuple[int, int]]:
    """The position before, for each top disc of the side that has just moved."""
    theirs = own ^ occupied
    top_discs = theirs & ~(occupied >> 1)
    while top_discs:
        disc = top_discs & -top_discs
        top_discs ^= disc
        yield theirs ^ disc, occupied ^ disc
