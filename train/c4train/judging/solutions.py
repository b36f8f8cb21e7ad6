"""What a player and the solver make of a position, and of the moves played in positions."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from c4agents.solver.batch import OnProgress
from c4agents.solver.scores import FULL, UNKNOWN, plies_left, win_score
from c4agents.solver.solver import Solver
from c4env.errors import InputError, check_seed
from c4env.game.board import Board
from c4env.game.moves import as_marks, format_moves, parse_moves
from c4env.game.positions import Positions
from c4env.player import Explainer, Player, Sampler, Scorer, chosen_columns
from c4env.player.declarations import guarantees_of
from c4env.player.wrappers import for_lone_positions
from c4env.runtime.kernels import Array
from c4env.runtime.threads import OutOfTimeError, check_time, time_limit

_LINE_PLIES, _LINE_SECONDS = 8, 3


def live_position(moves: str, board: Board) -> Positions:
    return Positions(board, parse_moves(moves, board, live=True)[1][None])


def column_scores(player: Player, position: Positions, seed: int = 0) -> list[float | None] | None:
    """The player's scores if it has any, with None for a column that it rules out."""
    player = for_lone_positions(player)
    if not isinstance(player, Scorer):
        return None
    rng = np.random.default_rng(seed)
    scores = player.sampled_scores(position, rng) if isinstance(player, Sampler) else player.scores(position)
    return [score + 0.0 if np.isfinite(score) else None for score in np.asarray(scores, float)[0].tolist()]


def ask(player: Player, position: Positions, seed: int) -> dict[str, Any]:
    """Its 1-based `column`, its `scores`, and any `details(positions)` that it has for each column."""
    player, rng = for_lone_positions(player), np.random.default_rng(check_seed(seed))
    details = player.details(position) if isinstance(player, Explainer) else {}
    column = int(chosen_columns(player, position, rng)[0]) + 1
    opinion = {"column": column, "scores": column_scores(player, position, seed)}
    return opinion | {name: np.asarray(values)[0].tolist() for name, values in details.items()}


def expectation(player: Player, position: Positions, column: int, seed: int) -> dict[str, Any]:
    """The `value` that it expects, from -1 to 1, and the `line` from its 1-based `column` on if it plays both sides.

    Each is None where the player has no such thing. A slow player's line is shorter.
    """
    player, rng = for_lone_positions(player), np.random.default_rng(seed)
    expected_results = getattr(player, "expected_results", None)
    value = float(np.asarray(expected_results(position))[0]) + 0.0 if callable(expected_results) else None
    if value is None and not guarantees_of(player).no_chance:
        return {"value": None, "line": None}
    line = [column - 1]
    with suppress(OutOfTimeError, InputError), time_limit(_LINE_SECONDS):  # it may go on to choose a full column
        while not (position := position.play(line[-1:])).finished()[0] and len(line) < _LINE_PLIES:
            check_time()
            line.append(int(chosen_columns(player, position, rng)[0]))
    return {"value": value, "line": format_moves(line, position.board)}


_QUICK_SECONDS = 0.6
OUTCOMES = ("draw", "win", "loss")  # by a score's sign


@dataclass(frozen=True)
class Solution:
    """`None` stands for what wasn't proven in time, and in `columns` also for a full column."""

    moves: str
    score: int | None
    outcome: str  # for the side to move: win, draw, loss or unknown
    plies_left: int | None
    columns: list[int | None]
    best_line: str = ""  # as far as it was proven

    @classmethod
    def of(cls, moves: str, cells: int, scores: Array, best_line: str = "") -> "Solution":
        columns = [None if score in (FULL, UNKNOWN) else score for score in scores.tolist()]
        if UNKNOWN in scores and scores.max() < win_score(cells - len(moves)):
            return cls(moves, None, "unknown", None, columns)
        score = int(scores.max())
        left = int(plies_left(cells, np.array(len(moves)), np.array(score)))
        return cls(moves, score, OUTCOMES[np.sign(score)], left, columns, best_line)


def solve_position(
    solver: Solver, moves: str, time_limit: float | None = None, progress: OnProgress | None = None
) -> Solution:
    """Every column's score, and the line that follows when both sides play best."""
    started = time.monotonic()
    position = live_position(moves, solver.board)
    scores = solver.column_scores(position, time_limit, progress)[0]
    line = ""
    while UNKNOWN not in scores and not position.finished()[0]:
        left = None if time_limit is None else max(0.0, time_limit - (time.monotonic() - started))
        column = solver.best_moves(position, None, left)
        if column[0] == UNKNOWN:
            break
        line, position = line + format_moves(column, solver.board), position.play(column)
    return Solution.of(as_marks(moves, solver.board), solver.board.cells, scores, line)


def quick_verdicts(solver: Solver, position: Positions) -> list[int | None]:
    """Each column's score if that takes no time to speak of. None is a full column, or one that isn't known."""
    scores = solver.column_scores(position, _QUICK_SECONDS)[0].tolist()
    return [None if score in (FULL, UNKNOWN) else score for score in scores]


def verdict_on(column: int, verdicts: list[int | None], open_columns: Array) -> str:
    """What `quick_verdicts` say of a move, in a sentence."""
    played = verdicts[column]
    if played is None:
        return "The solver has no quick verdict." if open_columns[column] else "That column is full."
    best = max(verdict for verdict in verdicts if verdict is not None)
    if np.sign(played) < np.sign(best):
        return f"That throws away a {OUTCOMES[np.sign(best)]}."
    return f"With perfect play, that is a {OUTCOMES[np.sign(played)]}."


def solve_moves(
    solver: Solver,
    positions: Positions,
    columns: Array,
    best: Array,
    played: Array,
    time_limit: float | None = None,
    progress: OnProgress | None = None,
) -> tuple[Array, Array]:
    """The positions' scores `best` and the scores `played` of their `columns`, with the unknown ones solved."""
    best, played = best.copy(), played.copy()
    best[best == UNKNOWN] = solver.solve(positions[best == UNKNOWN], time_limit, progress)
    missing = np.flatnonzero((played == UNKNOWN) & (best != UNKNOWN))
    before = positions[missing]
    after = before.play(columns[missing])
    over = after.finished()
    scores = np.where(after.winners() != 0, win_score(positions.board.cells - before.plies()), 0)
    replies = solver.solve(after[~over], time_limit, progress).astype(int)
    scores[~over] = np.where(replies == UNKNOWN, UNKNOWN, -replies)
    played[missing] = scores
    return best, played
