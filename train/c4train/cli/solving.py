"""The commands that show the solver's scores: `c4 move`, `c4 solve`, `c4 book` and `c4 positions`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import c4train
from c4agents.solver.book import default_path
from c4agents.solver.book_builder import build_book
from c4agents.solver.scores import UNKNOWN
from c4agents.solver.solver import Solver
from c4env.game.board import STANDARD, Board
from c4env.game.diagrams import NAMES
from c4env.game.moves import column_marks
from c4env.game.render import as_text, outcome
from c4env.player.agents import resolve
from c4env.player.specs import Spec
from c4env.runtime.kernels import Array
from c4train.cli.display import in_colour, note, print_json, prints_aside, progress_bar, report_faults, typed
from c4train.cli.options import UsageError
from c4train.datasets.notation import typed_moves
from c4train.datasets.position_set import PositionSet
from c4train.datasets.reading import read_file
from c4train.datasets.writing import as_lines, format_line
from c4train.judging.score_checks import contradictions
from c4train.judging.solutions import (
    Solution,
    ask,
    expectation,
    live_position,
    quick_verdicts,
    solve_position,
    verdict_on,
)
from c4train.outputs import check_output
from c4train.tables import SCORE_LEGEND, Table


def move(player: str, moves: str = "", board: str | None = None, seed: int = 0, form: str = "text") -> None:
    with prints_aside():
        agent = resolve(player, board)
        moves = typed_moves(moves, agent.board)
        position = live_position(moves, agent.board)
        opinion = ask(agent.player, position, seed)
        expected = expectation(agent.player, position, opinion["column"], seed)
    masks, marks, column = position.masks()[0], column_marks(agent.board.columns), opinion["column"] - 1
    if form == "text":  # all that needs no solver, which may have to be compiled
        print(f"{as_text(position, in_colour())}\n\n{outcome(position)}: {player} plays column {marks[column]}.")
        if expected["value"] is not None:
            print(f"It expects {expected['value']:+.2f}, where +1 is a win for the side to move and -1 a loss.")
        if expected["line"]:
            print(f"If it played both sides, the game would go on {expected['line']}.")
        print(*agent.source.sentences("It"), "", sep="\n", flush=True)
    verdicts = quick_verdicts(Solver(agent.board, memory_mb=64), position)
    if form == "json":
        asked = {"player": player, "board": str(agent.board), "moves": moves, "origin": agent.source}
        print_json(asked | opinion | expected | {"solver": verdicts})
        return
    rows = [[name, *map(_cell, values)] for name, values in opinion.items() if isinstance(values, list)]
    legend = ["The player's scores are on its own scale: higher is better, and - rules it out."] if rows else []
    if any(verdict is not None for verdict in verdicts):
        rows, legend = [*rows, ["solver", *_solved_cells(verdicts, masks)]], [*legend, SCORE_LEGEND]
    if rows:
        print(Table(["column", *marks], rows), "", *legend, "", sep="\n")
    print(verdict_on(column, verdicts, masks))


def solve(
    moves: str = "",
    file: Sequence[str] = (),
    board: str = "7x6",
    time_limit: float | None = None,
    book: str = "auto",
    form: str = "text",
    zero_based: bool = False,
    format: str | None = None,
    **solving: Any,
) -> int:
    if file and moves:
        raise UsageError("Give MOVES or --file, not both.")
    solver = Solver(board, None if book.lower() == "none" else book, **solving)
    if file:
        sets = [read_file(path, solver.board, zero_based=zero_based, format=format) for path in file]
        return _solve_file(solver, PositionSet.join(sets), time_limit, form)
    if not moves and sys.stdin and not sys.stdin.isatty():
        note("Solving the empty board. To solve positions from standard input, add --file -")
    _solve_one(solver, typed_moves(moves, solver.board, zero_based), time_limit, form)
    return 0


def book(board: str = "7x6", out: Path | None = None, form: str = "text", **options: Any) -> None:
    check_output(out, Spec.parse(options.get("guide", "auto")).files())
    path = out or default_path(Board.parse(board))
    with progress_bar("Positions") as bar:
        try:
            made = build_book(board, path=path, progress=bar, **options)
        except KeyboardInterrupt:
            note("Stopped. What is solved is saved, and the same command continues the book.")
            raise
    if form == "json":
        print_json({"book": str(path), "board": str(made.board), "ply": made.last_ply, "positions": len(made.keys)})
    else:
        print(f"{path}: {len(made.keys):,} {made.board} positions to ply {made.last_ply}, a mirror pair counted once.")


def positions(out: Path | None = None, form: str = "text", **options: Any) -> None:
    with progress_bar("Solving") as bar:
        solved = c4train.draw_positions(out, progress=lambda made: bar(f"{made:,} positions"), **options)
    board = solved.positions.board
    if form == "json" and out:
        print_json({"board": str(board), "file": str(out), "count": len(solved)})
    elif form == "json":
        rows = zip(solved.moves, solved.column_scores, strict=True)
        solutions = [Solution.of(moves, board.cells, row) for moves, row in rows]
        print_json({"board": str(board), "count": len(solved), "positions": solutions})
    elif out:
        print(f"Wrote {len(solved):,} solved {board} positions to {out}.")
    else:
        words = [typed(" ".join(word.split())) for word in sys.argv[2:]]
        print(" ".join(["# c4 positions", *([] if "board" in options else ["--board", str(board)]), *words]))
        print(*as_lines(solved), sep="\n")


def _solve_one(solver: Solver, moves: str, time_limit: float | None, form: str) -> None:
    position = live_position(moves, solver.board)
    if form == "text":
        print(f"{as_text(position, in_colour())}\n", flush=True)
    with progress_bar("Solving") as bar:
        solution = solve_position(solver, moves, time_limit, lambda _, nodes: bar(f"{nodes:,} positions searched"))
    if form == "json":
        print_json({"board": str(solver.board), **vars(solution)})
        return
    cells = _solved_cells(solution.columns, position.masks()[0])
    print(Table(["column", *column_marks(solver.board.columns)], [["score", *cells]]))
    print(f"\n{SCORE_LEGEND}" + ("\nA full column has -, and an unsolved one ?." if None in solution.columns else ""))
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


def _solve_file(solver: Solver, given: PositionSet, time_limit: float | None, form: str) -> int:
    table = np.full((len(given.moves), solver.board.columns), UNKNOWN, np.int8)
    try:
        with progress_bar("Solving") as bar:
            solver.column_scores(given.positions, time_limit, lambda done, _: bar(done, len(table)), out=table)
    finally:  # after Ctrl-C too, with the rest as unknown
        solutions = [Solution.of(moves, solver.board.cells, row) for moves, row in zip(given.moves, table, strict=True)]
        scores = np.array([UNKNOWN if solution.score is None else solution.score for solution in solutions])
        wrong = contradictions(given, np.arange(len(table)), scores, table)
        if form == "json":
            print_json(
                {"board": str(solver.board), "positions": solutions, "skipped": given.faults, "wrong_scores": wrong}
            )
        else:
            if solver.board != STANDARD:
                print(f"# --board {solver.board}")
            for moves, score, row in zip(given.moves, scores.tolist(), table, strict=True):
                print(format_line(moves, score, row))
    return report_faults(given.faults, wrong)


def _solved_cells(scores: Sequence[int | None], open_columns: Array) -> list[str]:
    return [
        "?" if score is None and is_open else _cell(score) for score, is_open in zip(scores, open_columns, strict=True)
    ]


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
