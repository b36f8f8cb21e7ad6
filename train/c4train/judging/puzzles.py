"""Puzzles for language models: positions by skill, each with a prompt and the solver's scores, as JSON Lines."""

import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from c4agents.solver.scores import FULL
from c4agents.solver.solver import Solver
from c4agents.stored.storage import write_text
from c4env.errors import check_seed, one_of, whole_number
from c4env.game.board import STANDARD
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array
from c4env.text import prompts
from c4train.datasets.position_set import PositionSet
from c4train.datasets.sampling import MAX_COUNT
from c4train.judging.skills import SKILLS, draw_puzzles

_STREAM = 7919  # joined to the seed, or a diagnosis with the same seed would test on these very games
_LEAST, _MOST = 50, 2000  # puzzles of a skill that are drawn at once
_PATIENCE = 3  # draws in a row that may add nothing before a skill counts as exhausted


def make_puzzles(
    solver: Solver,
    skills: Sequence[str],
    count: int,
    seed: int,
    unwanted: Callable[[Positions], Array],
    progress: Callable[[int], object],
) -> PositionSet:
    """`count` distinct positions for each skill, in which some move is an error. Their comments name the skill."""
    board, rng = solver.board, np.random.default_rng([check_seed(seed), _STREAM])
    whole_number("count", count, 1, MAX_COUNT)
    names = {one_of("skill", name, [skill.name for skill in SKILLS]) for name in skills}
    found: list[tuple[str, str, Array]] = []
    met = np.empty(0, board.dtype)

    def is_excluded(positions: Positions) -> Array:
        return unwanted(positions) | np.isin(positions.keys(), met)

    for skill in (skill for skill in SKILLS if skill.name in names or not names):
        missing, idle = count, 0
        while missing and idle < _PATIENCE:
            (drawn,) = draw_puzzles(board, [skill], int(np.clip(missing, _LEAST, _MOST)), rng, is_excluded)
            met = np.concatenate([met, drawn.positions.keys()])
            scores = solver.column_scores(drawn.positions, progress=lambda *_: progress(len(found)))
            can_err = (scores != FULL) & (np.sign(scores) < np.sign(scores.max(axis=1, keepdims=True)))
            rows = np.flatnonzero(can_err.any(axis=1))[:missing]
            found.extend((drawn.moves[row], skill.name, scores[row]) for row in rows)
            missing, idle = missing - len(rows), 0 if len(rows) else idle + 1
        if missing:
            logging.getLogger("c4env").warning("Only %s %s puzzles were found.", f"{count - missing:,}", skill.name)
    rng.shuffle(found)  # so that the first lines are a fair sample
    moves, comments = [each[0] for each in found], [each[1] for each in found]
    table = np.array([each[2] for each in found], np.int8).reshape(-1, board.columns)
    best = table.max(axis=1)
    return PositionSet(
        moves, [""] * len(moves), comments, Positions.from_moves(moves, board), best, table, np.sign(best)
    )


def write_puzzles(path: Path, puzzles: PositionSet, style: str | Path) -> None:
    board, lines = puzzles.positions.board, []
    for row, prompt in enumerate(prompts(puzzles.positions, style)):
        scores = [None if score == FULL else score for score in puzzles.column_scores[row].tolist()]
        record = {"prompt": prompt, "moves": puzzles.moves[row], "scores": scores, "skill": puzzles.comments[row]}
        lines.append(json.dumps(record | ({} if board == STANDARD else {"board": str(board)})) + "\n")
    write_text(path, "".join(lines))
