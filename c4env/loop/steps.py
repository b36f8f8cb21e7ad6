"""A step of the vector environment: the arrays that it reports in, and the kernels that fill them."""

from typing import NamedTuple

import numpy as np

from c4env.game.bitboard import Shape, shape_of, usual_code
from c4env.game.board import Board
from c4env.loop.turns import (
    ATTEMPTS,
    ENDING,
    FORFEITED,
    LIVE,
    deal_game,
    reward_of,
    show_game,
    take_turn,
    unsigned_range,
)
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.machine import prefetch

# When a new game takes the place of one that has ended.
NEXT_STEP, SAME_STEP, NEVER = range(3)

GRAIN = 8192  # games that are worth waking a thread for, which has slept since the last step
_AHEAD = 16  # games


class Sheets(NamedTuple):
    """A step's large arrays, which the next step may use again. Only games that have just ended have entries."""

    observations: Array  # (n, rows, columns, 2) int8, of every game
    moves: Array  # (n, cells) int8, else -1
    final_observations: Array  # like `observations`; empty unless games restart in the same step
    written: Array  # (n,) bool: the rows of `moves` that may not be blank


class Report(NamedTuple):
    """A step's small arrays, one row for each game."""

    rewards: Array  # float32
    terminated: Array  # bool
    ended: Array  # bool: in this step
    forfeits: Array  # bool
    masks: Array  # (n, columns) int8
    final_masks: Array  # for `final_observations`, else 0


def new_sheets(count: int, board: Board, restart: int) -> Sheets:
    planes = (board.rows, board.columns, 2)
    return Sheets(
        np.empty((count, *planes), np.int8),
        np.empty((count, board.cells), np.int8),
        np.empty((count if restart == SAME_STEP else 0, *planes), np.int8),
        np.ones(count, np.bool_),
    )


def new_report(count: int, board: Board, restart: int) -> Report:
    return Report(
        np.empty(count, np.float32),
        np.empty(count, np.bool_),
        np.empty(count, np.bool_),
        np.empty(count, np.bool_),
        np.empty((count, board.columns), np.int8),
        np.zeros((count if restart == SAME_STEP else 0, board.columns), np.int8),
    )


@inline
def _blank(start: int, stop: int, report: Report) -> None:
    """Report that nothing has happened, which is true of most games."""
    for i in unsigned_range(start, stop):
        report.rewards[i] = 0
    for flags in (report.terminated, report.ended, report.forfeits):
        for i in unsigned_range(start, stop):
            flags[i] = False


@inline
def _fetch_ahead(i: int, shape: Shape, sheets: Sheets) -> None:
    """Start to load a later game's entries. Few games write theirs, so the processor doesn't see it coming."""
    row = (np.int64(i) + _AHEAD) * shape.cells
    prefetch(np.int64(sheets.moves.ctypes.data) + row)


@inline
def _has_news(state: Array, i: int, idle: bool, sheets: Sheets) -> bool:
    return idle | (state[i, ENDING] != LIVE) | sheets.written[i]


@inline
def _report_game(
    state: Array, moves: Array, i: int, idle: bool, opponent: int, restart: int, shape: Shape,
    sheets: Sheets, report: Report,
) -> None:  # fmt: skip
    """Report on a game after its turn, or on one that was `idle`: over before it."""
    ended = not idle and state[i, ENDING] != LIVE
    if ended:
        report.rewards[i], report.forfeits[i] = reward_of(state, i, opponent), state[i, ENDING] == FORFEITED
        for ply in range(shape.cells):
            sheets.moves[i, ply] = moves[i, ply]
        if restart == SAME_STEP:
            show_game(state, i, opponent, shape, sheets.final_observations, report.final_masks)
    elif sheets.written[i]:
        for ply in range(shape.cells):
            sheets.moves[i, ply] = -1
    sheets.written[i] = report.ended[i] = ended
    report.terminated[i] = ended


@inline
def _step_games(
    start: int, stop: int, state: Array, moves: Array, columns: Array, opponent: int, seat: int, plies: int,
    restart: int, shape: Shape, sheets: Sheets, report: Report,
) -> int:  # fmt: skip
    failed = 0
    for i in unsigned_range(start, stop):
        _fetch_ahead(i, shape, sheets)
        idle = state[i, ENDING] != LIVE
        if not idle:
            take_turn(state, moves, i, columns[i], opponent, shape)
        if _has_news(state, i, idle, sheets):
            _report_game(state, moves, i, idle, opponent, restart, shape, sheets, report)
            if (idle and restart == NEXT_STEP) or (report.ended[i] and restart == SAME_STEP):
                failed += not deal_game(state, moves, i, opponent, seat, plies, ATTEMPTS, shape)
        show_game(state, i, opponent, shape, sheets.observations, report.masks)
    return failed


@kernel
def step(
    start: int, stop: int, code: int, state: Array, moves: Array, columns: Array, opponent: int, seat: int, plies: int,
    restart: int, sheets: Sheets, report: Report,
) -> int:  # fmt: skip
    """A whole step in one pass over memory, where no `Player` has to be asked. Returns how many deals were given up."""
    _blank(start, stop, report)
    if code == usual_code(code):
        shape = shape_of(usual_code(code))
        return _step_games(start, stop, state, moves, columns, opponent, seat, plies, restart, shape, sheets, report)
    shape = shape_of(code)
    return _step_games(start, stop, state, moves, columns, opponent, seat, plies, restart, shape, sheets, report)


@kernel
def settle(
    start: int, stop: int, code: int, state: Array, moves: Array, idle: Array, opponent: int, restart: int,
    sheets: Sheets, report: Report,
) -> None:  # fmt: skip
    """The part of `step` that reports, without the observations and masks of the games that go on."""
    shape = shape_of(code)
    _blank(start, stop, report)
    for i in unsigned_range(start, stop):
        _fetch_ahead(i, shape, sheets)
        if _has_news(state, i, idle[i], sheets):
            _report_game(state, moves, i, idle[i], opponent, restart, shape, sheets, report)
