"""The solver on 7x7: what its guide gains, how long the positions past its book take, and a check of that book."""

import sys

import numpy as np

from c4agents import Solver
from c4agents.solver.book import packaged_book
from c4env import Board, Positions
from c4env.game.positions import positions_of
from c4env.player.source import Source
from work import seconds

BOARD = Board(7, 7)
COUNTS = (120, 60, 60)  # of the positions with one, two and three discs more than the book's
BOOK_SAMPLE = 12


def timed(position, **options):
    """The score, the millions of positions searched and the seconds, from an empty table."""
    solver, found = Solver(BOARD, **options), []
    taken = seconds(lambda: found.append(solver.solve(position)[0]))
    return found[0], solver.nodes / 1e6, taken


def load_kernels():
    timed(Positions.from_moves(["62171455"], BOARD))


def empty_board(_):
    load_kernels()
    yield "Guide", "Score", "Positions searched", "Seconds", "Times as fast"
    results = {guide: timed(Positions.from_moves([""], BOARD), book=None, guide=guide) for guide in ("none", "master")}
    for guide, (score, millions, taken) in results.items():
        yield guide, score, f"{millions:.0f}M", f"{taken:.0f}", f"{results['none'][2] / taken:.1f}"


def past_the_book(_):
    load_kernels()
    yield "Discs", "Positions", "Mean, s", "Slowest", "Its moves", "Over 10 s"
    for discs, count in enumerate(COUNTS, packaged_book(BOARD).last_ply + 1):
        moves, positions = Source(BOARD).draw(np.full(2 * count, discs), np.random.default_rng(discs))
        times = np.array([timed(positions[index])[2] for index in range(count)])
        yield discs, count, f"{times.mean():.1f}", f"{times.max():.1f}", moves[times.argmax()], (times > 10).sum()


def book_sample(_):
    book = packaged_book(BOARD)
    positions = positions_of(book.keys, BOARD)
    sample = np.random.default_rng(0).choice(np.flatnonzero(positions.plies() == book.last_ply), BOOK_SAMPLE, False)
    same = (Solver(BOARD, None, 2048, None).solve(positions[sample]) == book.scores[sample]).sum()
    yield ("Scores that match, with no book and no guide",)
    yield (f"{same} of {BOOK_SAMPLE}",)
    if same != BOOK_SAMPLE:
        sys.exit("The solver disagrees with the 7x7 book.")
