"""Reviews games: which moves threw away a win or a draw?"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from c4agents.solver.scores import UNKNOWN
from c4agents.solver.solver import MAX_SECONDS, GuideChoice, Solver
from c4env.errors import InputError, as_list, number
from c4env.game.board import STANDARD, Board
from c4env.game.diagrams import NAMES
from c4env.game.moves import column_marks
from c4env.game.positions import Positions
from c4env.game.render import outcome
from c4env.runtime.threads import OutOfTimeError
from c4train.datasets.notation import typed_moves
from c4train.datasets.reading import read_file
from c4train.judging.solutions import OUTCOMES
from c4train.tables import Block, Report, Table

Outcome = int | None  # 1, 0 or -1 for the mover, with perfect play from there on; None if it wasn't solved in time

_WORDS = {sign: OUTCOMES[sign] for sign in (1, 0, -1)} | {None: "?"}


@dataclass(frozen=True)
class ReviewedMove:
    ply: int  # from 1
    side: str
    column: int  # from 1
    before: Outcome
    after: Outcome
    mistake: bool | None  # None if that isn't known
    better: int | None  # for a mistake, a best column


@dataclass(frozen=True)
class ReviewedGame:
    moves: str
    result: str
    comment: str  # what its line in a file says after a #
    plies: list[ReviewedMove]

    def mistakes(self) -> list[ReviewedMove]:
        return [move for move in self.plies if move.mistake]


@dataclass(frozen=True, repr=False)
class Review(Report):
    board: str
    games: list[ReviewedGame]
    skipped: list[str]  # a message for each line that is not a game

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        """One for each move."""
        return [{"game": number} | asdict(move) for number, game in enumerate(self.games, 1) for move in game.plies]

    def blocks(self) -> list[Block]:
        """Every move of a single game, and only the mistakes of several."""
        rows: list[list[object]] = []
        marks = column_marks(Board.parse(self.board).columns)
        for game in self.games:
            rows.append([f"{game.moves or '(empty)'}: {game.result}" + f" ({game.comment})" * bool(game.comment)])
            for move in game.plies if len(self.games) == 1 else game.mistakes():
                verdict = f"threw away a {_WORDS[move.before]}" if move.mistake else ""
                verdict += f"; {marks[move.better - 1]} was best" if move.better else ""
                outcomes = _WORDS[move.before], _WORDS[move.after]
                rows.append([f"{move.ply:4}", move.side, marks[move.column - 1], *outcomes, verdict])
        moves = [move for game in self.games for move in game.plies]
        counts = (f"{side} {sum(bool(move.mistake) for move in moves if move.side == side):,}" for side in NAMES)
        unknown = sum(move.mistake is None for move in moves)
        return [
            Table(["Move", "Side", "Column", "Before", "After", "Mistake"], rows, text_columns=6),
            "Before and after: how the game would end for the mover, with perfect play.\n"
            f"Moves that threw away a win or a draw: {', '.join(counts)}."
            + f"\n{unknown:,} of the {len(moves):,} moves were not solved in time, and may hide more."
            * bool(unknown),
        ]


def review(
    moves: str | Sequence[str] | None = None,
    *,
    file: str | os.PathLike[str] | None = None,
    board: Board | str = STANDARD,
    time_limit: float = 5,
    zero_based: bool = False,
    format: str | None = None,
    guide: GuideChoice = "auto",
    progress: Callable[[int, int], object] | None = None,
) -> Review:
    """Review one or more move strings, or the games in a `file`. `time_limit` is in seconds for each position."""
    board, seconds = Board.parse(board), number("time_limit", time_limit, 0.001, MAX_SECONDS)
    if (moves is None) == (file is None):
        raise InputError("Give either a game's moves, such as 4453, or a file of games.")
    if file is not None:
        given = read_file(file, board, zero_based=zero_based, format=format, live=False)
        games, comments, skipped = given.moves, given.comments, list(given.faults)
    else:
        games = [typed_moves(text, board, zero_based) for text in as_list(moves)]
        comments, skipped = [""] * len(games), []
    ends, solver = Positions.from_moves(games, board), Solver(board, guide=guide)
    solved = move_outcomes(solver, games, seconds, progress)
    reviewed = [
        ReviewedGame(game, outcome(ends[index]), comments[index], _reviewed(solver, game, solved[index], seconds))
        for index, game in enumerate(games)
    ]
    return Review(str(board), reviewed, skipped)


def move_outcomes(
    solver: Solver, games: Sequence[str], seconds: float | None, progress: Callable[[int, int], object] | None = None
) -> list[list[tuple[Outcome, Outcome]]]:
    """For each move of each game, the mover's outcome before it and after it.

    Late positions are quick and help with earlier ones, so it works backwards. A game's earlier moves stay unknown once
    one position has taken `seconds`, and all the remaining ones do at an enclosing `time_limit`.
    """
    outcomes: list[list[Outcome]] = [[None] * (len(game) + 1) for game in games]
    done, total = 0, sum(map(len, outcomes))
    with suppress(OutOfTimeError):
        for ply in range(solver.board.cells, -1, -1):
            reached = [index for index, game in enumerate(games) if len(game) >= ply]
            going = [index for index in reached if len(games[index]) == ply or outcomes[index][ply + 1] is not None]
            lines = sorted({games[index][:ply] for index in going})
            positions = Positions.from_moves(lines, solver.board)
            scores, live = -np.abs(positions.winners()), ~positions.finished()
            scores[live] = solver.outcomes(positions[live], seconds)
            known = {line: int(score) for line, score in zip(lines, scores, strict=True) if score != UNKNOWN}
            for index in going:
                outcomes[index][ply] = known.get(games[index][:ply])
            done += len(reached)
            if progress:
                progress(done, total)
    return [[(now, None if then is None else -then) for now, then in pairwise(game)] for game in outcomes]


def _reviewed(solver: Solver, game: str, outcomes: list[tuple[Outcome, Outcome]], seconds: float) -> list[ReviewedMove]:
    moves = []
    for ply, (before, after) in enumerate(outcomes):
        mistake = None if before is None or after is None else after < before
        best = (
            solver.best_moves(Positions.from_moves([game[:ply]], solver.board), None, seconds)[0]
            if mistake
            else UNKNOWN
        )
        column = column_marks(solver.board.columns).index(game[ply]) + 1
        better = None if best == UNKNOWN else int(best) + 1
        moves.append(ReviewedMove(ply + 1, NAMES[ply % 2], column, before, after, mistake, better))
    return moves
