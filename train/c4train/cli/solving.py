"""`c4 solve` and `c4 book`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from c4train.cli.display import (
    in_colour,
    note,
    print_json,
    print_table,
    progress_bar,
    report_faults,
)
from c4train.cli.options import Format, Guide, Json, Memory, MovesArgument, SolverBoard, ZeroBased
from c4train.tables import SCORE_LEGEND

if TYPE_CHECKING:
    from c4agents.solver.solver import Solver
    from c4train.datasets.position_set import PositionSet


def solve(
    moves: MovesArgument = "",
    file: Annotated[
        Path | None, Option(metavar="F", help="Solve every position in this file; `-` reads standard input.")
    ] = None,
    board: SolverBoard = "7x6",
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="For each position; then it says that it doesn't know.")
    ] = None,
    book: Annotated[str, Option(metavar="FILE|auto|none", help="`auto` is the best book that is installed.")] = "auto",
    memory: Memory = 256,
    guide: Guide = "auto",
    zero_based: ZeroBased = False,
    format: Format = None,
    json: Json = False,
) -> None:
    """Solve a position, or a file of them, exactly."""
    from c4agents.solver.solver import Solver
    from c4env.errors import InputError
    from c4train.datasets.notation import typed_moves
    from c4train.datasets.reading import read_file

    if file and moves:
        raise InputError("Give MOVES or --file, not both.")
    solver = Solver(board, None if book.lower() == "none" else book, memory, guide)
    if file:
        _solve_file(solver, read_file(file, solver.board, zero_based=zero_based, format=format), time_limit, json)
        return
    if not moves and sys.stdin and not sys.stdin.isatty():
        note("Solving the empty board. To solve positions from standard input, add --file -")
    _solve_one(solver, typed_moves(moves, solver.board, zero_based), time_limit, json)


def book(
    board: SolverBoard = "7x6",
    ply: Annotated[
        int | None, Option(metavar="N", help="Solve every position of up to N discs.", show_default="the whole board")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The book's file.", show_default="where the solver looks")
    ] = None,
    memory: Memory = 1024,
    guide: Guide = "auto",
    json: Json = False,
) -> None:
    """Compute and store a book of solved positions. Repeat the command to continue or deepen it."""
    from c4agents.solver.book import default_path
    from c4agents.solver.book_builder import build_book
    from c4env.game.board import Board
    from c4train.outputs import check_output

    check_output(out, [guide])
    path = out or default_path(Board.parse(board))
    with progress_bar("Positions") as bar:
        try:
            made = build_book(board, ply, path, memory_mb=memory, guide=guide, progress=bar)
        except KeyboardInterrupt:
            note("Stopped. What is solved is saved, and the same command continues the book.")
            raise
    if json:
        print_json({"book": str(path), "board": str(made.board), "ply": made.last_ply, "positions": len(made.keys)})
    else:
        print(f"{path}: {len(made.keys):,} {made.board} positions to ply {made.last_ply}, a mirror pair counted once.")


def _solve_one(solver: "Solver", moves: str, time_limit: float | None, json: bool) -> None:
    from c4env.game.diagrams import NAMES
    from c4env.game.moves import column_marks
    from c4env.game.render import as_text
    from c4train.judging.opinions import live_position
    from c4train.judging.solutions import solve_position

    position = live_position(moves, solver.board)
    with progress_bar("Solving") as bar:

        def show(_: int, nodes: int) -> None:
            bar.status = f"{nodes:,} positions searched"
            bar(0, None)

        solution = solve_position(solver, moves, time_limit, show)
    if json:
        print_json({"board": str(solver.board), **asdict(solution)})
        return
    print(f"{as_text(position, in_colour())}\n")
    cells = (
        ("?" if is_open else "-") if score is None else score
        for score, is_open in zip(solution.columns, position.masks()[0], strict=True)
    )
    print_table(["column", *column_marks(solver.board.columns)], [["score", *cells]])
    print(f"\n{SCORE_LEGEND}" + "\nA full column has -, and an unsolved one ?." * (None in solution.columns))
    plies = len(solution.moves)
    if solution.plies_left is None:
        verdict = f"unknown. The solver doesn't know after {time_limit:g} s"
    elif solution.score:
        last = plies + solution.plies_left
        verdict = f"a {solution.outcome}, score {solution.score}. {NAMES[(last - 1) % 2]} wins on move {last}"
    else:
        verdict = "a draw, score 0"
    print(f"\n{NAMES[plies % 2]} to move: {verdict}.")
    if solution.best_line:
        print(f"Best line: {solution.best_line}" + ("" if len(solution.best_line) == solution.plies_left else "..."))


def _solve_file(solver: "Solver", given: "PositionSet", time_limit: float | None, json: bool) -> None:
    import numpy as np

    from c4agents.solver.scores import UNKNOWN
    from c4env.game.board import STANDARD
    from c4train.datasets.writing import format_line
    from c4train.judging.score_checks import contradictions
    from c4train.judging.solutions import Solution

    table = np.full((len(given.moves), solver.board.columns), UNKNOWN, np.int8)
    try:
        with progress_bar("Solving") as bar:
            solver.column_scores(given.positions, time_limit, lambda done, _: bar(done, len(table)), out=table)
    finally:  # after Ctrl-C too, with the rest as unknown
        solutions = [Solution.of(moves, solver.board.cells, row) for moves, row in zip(given.moves, table, strict=True)]
        scores = np.array([UNKNOWN if solution.score is None else solution.score for solution in solutions])
        wrong = contradictions(given, np.arange(len(table)), scores, table)
        if json:
            report = {"positions": list(map(asdict, solutions)), "skipped": given.faults, "wrong_scores": wrong}
            print_json({"board": str(solver.board), **report})
        else:
            if solver.board != STANDARD:
                print(f"# --board {solver.board}")
            for moves, score, row in zip(given.moves, scores.tolist(), table, strict=True):
                print(format_line(moves, score, row))
    report_faults(given.faults, wrong)
