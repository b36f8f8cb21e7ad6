"""Data sets for supervised learning: solved positions in text, CSV or arrays."""

import os
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from c4agents.solver.scores import FULL
from c4agents.solver.solver import GuideChoice, Solver
from c4agents.stored.storage import replacing, write_text
from c4env.errors import InputError, as_list, shown
from c4env.game.board import STANDARD, Board
from c4env.player.agents import AnyPlayer, resolve_all
from c4env.player.specs import Spec
from c4env.runtime.kernels import Array
from c4env.text import template_of
from c4train.datasets.position_set import KINDS, MARKS, PHASES, PositionSet, kinds_of
from c4train.datasets.sampling import Play, left_out, make_positions
from c4train.judging.puzzles import make_puzzles, write_puzzles
from c4train.outputs import check_output


def draw_positions(
    out: str | os.PathLike[str] | None = None,
    *,
    board: Board | str | None = None,
    count: int = 1000,
    phases: Sequence[str] = (),
    seed: int = 0,
    player: AnyPlayer | None = None,
    opening_plies: int = 4,
    exclude_graded: bool = True,
    min_plies: int | None = None,
    guide: GuideChoice = "auto",
    skills: Sequence[str] = (),
    style: str | Path | None = None,
    progress: Callable[[int], object] = lambda made: None,
) -> PositionSet:
    """`count` solved positions of each kind in `phases` (by default all), from random games or from `player`'s.

    `out` is a `.txt`, `.csv` or `.npz` file to write them to. Each has at least `min_plies` discs: by default 0, but on
    a board of over 60 cells all but 36, since earlier ones may take hours. `guide` is the solver's.

    A `.jsonl` file gets puzzles for a language model: `count` for each of `skills` (by default all), in each of which
    some move is an error, with a prompt in that `style`.

    >>> len(draw_positions(count=5, phases=["end"]).moves)
    5
    """
    suffix = None if out is None else Path(out).suffix.lower()
    if suffix not in (None, *WRITERS, ".jsonl"):
        raise InputError(f"Can't tell what to write from {shown(str(out))}. Name a .txt, .csv, .npz or .jsonl file.")
    if player is not None if suffix == ".jsonl" else skills or style:
        raise InputError("--skill and --style are for puzzles, in a .jsonl file, and --player is for other positions.")
    board, agents = resolve_all([] if player is None else [player], board)
    check_output(out, [file for each in filter(None, [*agents, Spec.of(guide)]) for file in each.files()])
    source = Play(board, agents[0].player, opening_plies) if agents else Play(board)
    wanted = as_list(phases or PHASES)
    if out is not None and suffix == ".jsonl":
        template, unwanted = template_of(style or "grid"), left_out(board, wanted, min_plies, exclude_graded)
        solver = Solver(board, memory_mb=1024, guide=guide)
        puzzles = make_puzzles(solver, as_list(skills), count, seed, unwanted, progress)
        write_puzzles(Path(out), puzzles, template)
        return puzzles
    solved = make_positions(
        source, count, seed, wanted, progress, exclude_graded=exclude_graded, min_plies=min_plies, guide=guide
    )
    if out is not None:
        WRITERS[Path(out).suffix.lower()](Path(out), solved)
    return solved


def format_line(moves: str, score: int, column_scores: Array) -> str:
    """A line that `read_positions` reads back: `-` is a full column, and `?` is not known."""
    return " ".join([moves or '""', *(MARKS.get(value, str(value)) for value in [score, *column_scores.tolist()])])


def as_lines(solved: PositionSet) -> list[str]:
    """The lines of a text file, with a comment before each kind."""
    lines, kinds = [], kinds_of(solved.positions, solved.scores).tolist()
    for kind, indices in groupby(range(len(solved)), kinds.__getitem__):
        lines.append(f"# {KINDS[kind]}")
        lines += [format_line(solved.moves[i], int(solved.scores[i]), solved.column_scores[i]) for i in indices]
    return lines


def _write_lines(path: Path, solved: PositionSet) -> None:
    write_text(path, "\n".join([f"# --board {solved.positions.board}", *as_lines(solved), ""]))


def _write_csv(path: Path, solved: PositionSet) -> None:
    board = solved.positions.board
    lines = [f"# --board {board}"] * (board != STANDARD)
    lines.append(",".join(["moves", "score", *(f"col{column + 1}" for column in range(board.columns))]))
    for moves, score, columns in zip(solved.moves, solved.scores.tolist(), solved.column_scores.tolist(), strict=True):
        lines.append(",".join([f'"{moves}"', str(score), *("" if value == FULL else str(value) for value in columns)]))
    write_text(path, "\n".join([*lines, ""]))


def _write_arrays(path: Path, solved: PositionSet) -> None:
    with replacing(path) as file:
        np.savez_compressed(
            file,
            observations=solved.observations,
            masks=solved.masks,
            scores=solved.scores,
            column_scores=solved.column_scores,
            moves=np.array(solved.moves, str),
            board=str(solved.positions.board),
        )


WRITERS = {".txt": _write_lines, ".csv": _write_csv, ".npz": _write_arrays}
