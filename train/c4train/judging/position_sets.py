"""The kinds of graded position, the built-in test positions, and the seeded maker of such sets."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

from c4agents.bots.scoring import sensible_columns
from c4agents.bots.tactical import WINS, Tactical
from c4agents.solver.scores import plies_left
from c4agents.solver.solver import Solver
from c4env.board import Board
from c4env.errors import InputError, one_of, whole_number
from c4env.kernels import Array
from c4env.moves import format_moves
from c4env.player import best_columns
from c4env.positions import Positions
from c4train.judging.position_file import PositionSet, format_line, read_positions
from c4train.seeds import check_seed

PHASES = ("opening", "middle", "end")
DIFFICULTIES = ("easy", "medium", "hard")
KINDS = tuple(f"{phase}-{difficulty}" for phase in PHASES for difficulty in DIFFICULTIES)
MAX_COUNT = 100_000
_SHIPPED = Path(__file__).parent.parent / "positions"
_BATCH = 256
_PATIENCE = 20  # batches in a row that may add nothing before a kind counts as exhausted


def shipped_path(board: Board) -> Path | None:
    path = _SHIPPED / f"{board}.txt"
    return path if path.exists() else None


def shipped_set(board: Board) -> PositionSet:
    path = shipped_path(board)
    if path is None:
        raise InputError(
            f"There are no built-in test positions for {board}. Name a file, such as one from "
            f"`c4 positions --board {board} --phase end`."
        )
    return read_positions(path, board)


def kinds_of(positions: Positions, scores: Array) -> Array:
    """Indices into KINDS. The phase goes by thirds of the board played, and the difficulty by thirds left to play."""
    cells, plies = positions.board.cells, positions.plies()
    return 3 * _phases(plies, cells) + np.minimum(3 * (plies_left(cells, plies, scores) - 1) // cells, 2)


def make_positions(
    board: Board,
    count: int,
    seed: int,
    phases: list[str],
    progress: Callable[[int], object] = lambda made: None,
    *,
    exclude_graded: bool = False,
) -> list[str]:
    """Lines for a position file: `count` distinct positions of each kind in `phases`, where the board has so many.

    They come from random games in which nobody allows a win in one. No clock is involved, so the seed fixes them.
    `exclude_graded` leaves out the built-in test positions and their mirror images.
    """
    whole_number("count", count, 1, MAX_COUNT)
    check_seed(seed)
    wanted = sorted({PHASES.index(one_of("phase", phase, PHASES)) for phase in phases})
    solver = Solver(board, memory_mb=1024)
    graded = set(shipped_set(board).positions.keys().tolist()) if shipped_path(board) else set()
    met: set[int] = set()  # the built-in test positions that have come up
    lines: list[str] = []
    for phase in wanted:
        rng = np.random.default_rng([seed, phase])
        lengths = np.flatnonzero(_phases(np.arange(board.cells), board.cells) == phase)
        found: dict[int, dict[int, str]] = {3 * phase + difficulty: {} for difficulty in range(3 - phase)}
        idle = 0
        while len(lengths) and idle < _PATIENCE and any(len(group) < count for group in found.values()):
            moves, positions = _random_positions(board, rng.choice(lengths, _BATCH), rng)
            scores = solver.solve(positions, progress=lambda *_: progress(len(lines)))
            idle += 1
            for text, key, kind in zip(moves, positions.keys(), kinds_of(positions, scores), strict=True):
                if kind in found and len(found[kind]) < count and key not in found[kind]:
                    if key not in met:
                        idle = 0
                    if key in graded:
                        met.add(key)
                    if not (exclude_graded and key in graded):
                        found[kind][key] = text
        for kind, group in found.items():
            scores = solver.column_scores(
                Positions.from_moves(group.values(), board), progress=lambda done, _: progress(len(lines) + done)
            )
            lines.append(f"# {KINDS[kind]}")
            lines.extend(
                [format_line(text, int(row.max()), row) for text, row in zip(group.values(), scores, strict=True)]
            )
    if met and not exclude_graded:
        logging.getLogger("c4env").warning(
            "%s of these positions are built-in test positions, which `c4 grade` uses: an agent that trains on them "
            "would be tested on them too. Add --exclude-graded for a set that has none.",
            f"{len(met):,}",
        )
    return lines


def _phases(plies: Array, cells: int) -> Array:
    return np.maximum(3 * plies - 1, 0) // cells


def _random_positions(board: Board, lengths: Array, rng: np.random.Generator) -> tuple[list[str], Positions]:
    """One for each length that its game reaches with no win in one on the board."""
    moves = np.full((len(lengths), board.cells), -1)
    games, positions = np.arange(len(lengths)), Positions.from_moves([""] * len(lengths), board)
    reached = []
    for ply in range(board.cells):
        quiet = Tactical(board).scores(positions).max(axis=1) < WINS
        reached += games[quiet & (lengths[games] == ply)].tolist()
        going = quiet & (lengths[games] > ply)
        games, positions = games[going], positions[going]
        moves[games, ply] = best_columns(sensible_columns(positions), rng)
        positions = positions.play(moves[games, ply])
    texts = [format_moves(moves[game]) for game in sorted(reached)]
    return texts, Positions.from_moves(texts, board)
