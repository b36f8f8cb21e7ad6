"""The built-in test positions, and the seeded maker of such sets."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from c4agents.bots.scoring import sensible_columns
from c4agents.bots.tactical import WINS, Tactical
from c4agents.solver.solver import GuideChoice, Solver
from c4env.errors import InputError, check_seed, one_of, whole_number
from c4env.game.board import Board
from c4env.game.moves import format_moves
from c4env.game.positions import Positions
from c4env.loop.seats import Seat
from c4env.player import Player, best_columns
from c4env.runtime.kernels import Array
from c4train.datasets.position_set import KINDS, PHASES, PositionSet, kinds_of, phases_of
from c4train.datasets.reading import read_file

MAX_COUNT = 100_000
_SHIPPED = Path(__file__).parent.parent / "positions"
_BATCH = 256
_SMALL_BOARD, _MOST_EMPTY = 60, 36  # cells: on a larger board, positions with more empty ones are left out
_PATIENCE = 20  # batches in a row that may add nothing before a kind counts as exhausted

_log = logging.getLogger("c4env")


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
    return read_file(path, board)


@dataclass(frozen=True)
class Play:
    """The games that positions are drawn from: random moves that allow no win in one, and after `opening_plies` of
    those, a `player`'s moves for both sides."""

    board: Board
    player: Player | None = None
    opening_plies: int = 0

    def __post_init__(self) -> None:
        whole_number("opening_plies", self.opening_plies, 0, self.board.cells)

    def draw(self, lengths: Array, rng: np.random.Generator) -> tuple[list[str], Positions]:
        """One position for each length that its game reaches with no win in one on the board."""
        board, moves = self.board, np.full((len(lengths), self.board.cells), -1)
        games, positions = np.arange(len(lengths)), Positions.from_moves([""] * len(lengths), board)
        reached, seat = [], None if self.player is None else Seat(self.player)
        for ply in range(board.cells):
            quiet = Tactical(board).scores(positions).max(axis=1) < WINS
            reached += games[quiet & (lengths[games] == ply)].tolist()
            going = quiet & (lengths[games] > ply)
            games, positions = games[going], positions[going]
            if seat is None or ply < self.opening_plies or not len(games):
                moves[games, ply] = best_columns(sensible_columns(positions), rng)
            else:
                moves[games, ply] = seat.checked(games, positions, rng)
            legal = positions.masks()[np.arange(len(games)), moves[games, ply]]  # a forfeit ends its game
            games, positions = games[legal], positions[legal].play(moves[games[legal], ply])
        texts = [format_moves(moves[game], board) for game in sorted(reached)]
        return texts, Positions.from_moves(texts, board)


def make_positions(
    source: Play,
    count: int,
    seed: int,
    phases: list[str],
    progress: Callable[[int], object] = lambda made: None,
    *,
    exclude_graded: bool = True,
    min_plies: int | None = None,
    guide: GuideChoice = "auto",
) -> PositionSet:
    """`count` distinct positions of each kind in `phases`, where the source has so many, with every score.

    No clock is involved, so the seed fixes them.
    `exclude_graded` leaves out the built-in test positions and their mirror images.
    """
    whole_number("count", count, 1, MAX_COUNT)
    check_seed(seed)
    wanted = sorted({PHASES.index(one_of("phase", phase, PHASES)) for phase in phases})
    board, solver = source.board, Solver(source.board, memory_mb=1024, guide=guide)
    plies = _plies_to_draw(board, min_plies, wanted)
    graded = set(shipped_set(board).positions.keys().tolist()) if exclude_graded and shipped_path(board) else set()
    met: set[int] = set()  # the built-in test positions that have come up
    games: list[str] = []
    tables = [np.empty((0, board.columns), np.int8)]
    for phase in wanted:
        rng = np.random.default_rng([seed, phase])
        lengths = plies[phases_of(plies, board.cells) == phase]
        found: dict[int, dict[int, str]] = {3 * phase + difficulty: {} for difficulty in range(3 - phase)}
        idle = 0
        while len(lengths) and idle < _PATIENCE and any(len(group) < count for group in found.values()):
            moves, positions = source.draw(rng.choice(lengths, _BATCH), rng)
            keys = set(positions.keys().tolist())
            idle, met = 0 if (keys & graded) - met else idle + 1, met | (keys & graded)
            rows = [row for row, key in enumerate(positions.keys().tolist()) if key not in graded]
            moves, positions = [moves[row] for row in rows], positions[np.array(rows, np.int64)]
            scores = solver.solve(positions, progress=lambda *_: progress(len(games)))
            for text, key, kind in zip(moves, positions.keys().tolist(), kinds_of(positions, scores), strict=True):
                if kind in found and len(found[kind]) < count and key not in found[kind]:
                    found[kind][key], idle = text, 0
        for kind, group in found.items() if len(lengths) else ():
            chosen = Positions.from_moves(group.values(), board)
            tables.append(solver.column_scores(chosen, progress=lambda done, _: progress(len(games) + done)))
            games.extend(group.values())
            if len(group) < count:
                _warn_of_few(source, f"{len(group):,} {KINDS[kind]}")
    table, blank = np.concatenate(tables), [""] * len(games)
    best = table.max(axis=1)
    return PositionSet(games, blank, blank, Positions.from_moves(games, board), best, table, np.sign(best))


def left_out(board: Board, phases: list[str], min_plies: int | None, graded: bool) -> Callable[[Positions], Array]:
    """A test for the positions that `make_positions` would not draw with these options."""
    wanted = [PHASES.index(one_of("phase", phase, PHASES)) for phase in phases]
    plies = _plies_to_draw(board, min_plies, wanted)
    plies = plies[np.isin(phases_of(plies, board.cells), wanted)]
    keys = shipped_set(board).positions.keys() if graded and shipped_path(board) else np.empty(0, board.dtype)
    return lambda positions: np.isin(positions.keys(), keys) | ~np.isin(positions.plies(), plies)


def _warn_of_few(source: Play, found: str) -> None:
    """A small board may have no more."""
    if source.player is not None:
        _log.warning("The player's games gave only %s positions. For more, give it noise or more opening plies.", found)
    elif source.board.cells > _SMALL_BOARD:
        _log.warning("Random games gave only %s positions. Try --player alphabeta, whose games last longer.", found)


def _plies_to_draw(board: Board, min_plies: int | None, phases: list[int]) -> Array:
    usual = 0 if board.cells <= _SMALL_BOARD else board.cells - _MOST_EMPTY
    first = usual if min_plies is None else whole_number(f"min_plies on {board}", min_plies, 0, board.cells - 1)
    if first and phases_of(np.array(first), board.cells) > max(phases):
        raise InputError(
            f"On {board}, no {PHASES[max(phases)]} position has {first} discs or more. Choose a later phase, or a "
            "smaller --min-plies, with which solving may take very long."
        )
    return np.arange(first, board.cells)
