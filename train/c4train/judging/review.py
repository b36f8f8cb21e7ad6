"""Reviews games: which moves threw away a win or a draw?"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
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
from c4train.datasets.position_set import PositionSet
from c4train.datasets.reading import read_file
from c4train.judging.solutions import OUTCOMES
from c4train.tables import Block, Report, Table

Outcome = int | None  # 1, 0 or -1 for the mover, with perfect play from there on; None if it wasn't solved in time
_File = str | os.PathLike[str]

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
    random: bool = False  # it is of the opening that neither player chose, and so is no mistake


@dataclass(frozen=True)
class ReviewedGame:
    moves: str
    result: str
    comment: str  # what its line in a file says after a #
    plies: list[ReviewedMove]
    red: str = ""  # the players, if the file names them
    blue: str = ""
    opening_plies: int | None = None  # how many were random, if the file says

    def player(self, move: ReviewedMove) -> str:
        """The name of who made a move, or else its side."""
        return (self.red if move.ply % 2 else self.blue) or move.side

    def mistakes(self) -> list[ReviewedMove]:
        return [move for move in self.plies if move.mistake]


@dataclass(frozen=True)
class PlayerTotal:
    name: str
    games: int
    moves: int  # those that it chose
    mistakes: int


@dataclass(frozen=True, repr=False)
class Review(Report):
    board: str
    games: list[ReviewedGame]
    skipped: list[str]  # a message for each line that is not a game

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"players": list(map(asdict, self.players))}

    @property
    def players(self) -> list[PlayerTotal]:
        """Each player's totals. Where a game names nobody, its sides count as the players Red and Blue."""
        seats: dict[str, list[list[ReviewedMove]]] = {}
        for game in self.games:
            for seat, name in enumerate((game.red, game.blue)):
                name = name or ("(not named)" if game.red or game.blue else NAMES[seat])
                seats.setdefault(name, []).append([move for move in game.plies[seat::2] if not move.random])
        return [
            PlayerTotal(name, len(games), sum(map(len, games)), sum(bool(move.mistake) for move in chain(*games)))
            for name, games in seats.items()
        ]

    def rows(self) -> list[dict[str, Any]]:
        """One for each move."""
        games = enumerate(self.games, 1)
        return [{"game": n} | asdict(move) | {"player": game.player(move)} for n, game in games for move in game.plies]

    def blocks(self) -> list[Block]:
        """Every move of a single game, and only the mistakes of several."""
        rows: list[list[object]] = []
        marks = column_marks(Board.parse(self.board).columns)
        for game in self.games:
            rows.append([f"{game.moves or '(empty)'}: {game.result}" + f" ({game.comment})" * bool(game.comment)])
            for move in game.plies if len(self.games) == 1 else game.mistakes():
                verdict = f"threw away a {_WORDS[move.before]}" if move.mistake else "random" * move.random
                verdict += f"; {marks[move.better - 1]} was best" if move.better else ""
                outcomes = _WORDS[move.before], _WORDS[move.after]
                rows.append([f"{move.ply:4}", game.player(move), marks[move.column - 1], *outcomes, verdict])
        moves = [move for game in self.games for move in game.plies if not move.random]
        table = Table(["Move", "Side", "Column", "Before", "After", "Mistake"], rows, text_columns=6)
        notes = ["Before and after: how the game would end for the mover, with perfect play."]
        is_named = any(game.red or game.blue for game in self.games)
        if not is_named:
            counts = (f"{one.name} {one.mistakes:,}" for one in self.players)
            notes.append(f"Moves that threw away a win or a draw: {', '.join(counts)}.")
        if any(game.opening_plies for game in self.games):
            notes.append("The random plies of an opening are left out.")
        if unsaid := sum(game.opening_plies is None for game in self.games if game.red or game.blue):
            notes.append(f"{unsaid:,} of the games don't say which plies were random, so all their moves count.")
        if unknown := sum(move.mistake is None for move in moves):
            notes.append(f"{unknown:,} of the {len(moves):,} moves were not solved in time, and may hide more.")
        totals = Table(["Player", "Games", "Moves", "Mistakes"], list(map(astuple, self.players)))
        return [table, totals, "\n".join(notes)] if is_named else [table, "\n".join(notes)]


def review(
    moves: str | Sequence[str] | None = None,
    *,
    file: _File | Sequence[_File] | None = None,
    board: Board | str = STANDARD,
    time_limit: float = 5,
    zero_based: bool = False,
    format: str | None = None,
    guide: GuideChoice = "auto",
    progress: Callable[[int, int], object] | None = None,
) -> Review:
    """Review one or more move strings, or the games in one or more files or folders.

    `time_limit` is in seconds for each position.

    >>> [move.ply for move in review("4455").games[0].mistakes()]
    [3, 4]
    """
    board, seconds = Board.parse(board), number("time_limit", time_limit, 0.001, MAX_SECONDS)
    if (moves is None) == (not file):
        raise InputError("Give either a game's moves, such as 4453, or a file of games.")
    if file:
        given = read_all(as_list(file), board, zero_based, format)
        games, skipped = given.moves, list(given.faults)
        facts = list(zip(given.comments, given.red, given.blue, given.openings.tolist(), strict=True))
    else:
        games, skipped = [typed_moves(text, board, zero_based) for text in as_list(moves)], []
        facts = [("", "", "", UNKNOWN)] * len(games)
    ends, solver = Positions.from_moves(games, board), Solver(board, guide=guide)
    solved, reviewed = move_outcomes(solver, games, seconds, progress), []
    for index, (game, (comment, red, blue, opening)) in enumerate(zip(games, facts, strict=True)):
        plies = _reviewed(solver, game, solved[index], seconds, opening)
        reviewed.append(
            ReviewedGame(game, outcome(ends[index]), comment, plies, red, blue, None if opening == UNKNOWN else opening)
        )
    return Review(str(board), reviewed, skipped)


def read_all(paths: list[_File], board: Board, zero_based: bool, format: str | None) -> PositionSet:
    """A folder stands for its files, of which one that can't be read is a fault. Each file is read once."""
    files: dict[Path, tuple[_File, bool]] = {}
    for path in paths:
        is_folder = os.fspath(path) != "-" and Path(path).is_dir()
        for file in sorted(filter(Path.is_file, Path(path).glob("[!.]*"))) if is_folder else [path]:
            files.setdefault(Path(file).resolve(), (file, is_folder))
    sets, faults = [], []
    for file, is_in_folder in files.values():
        try:
            sets.append(read_file(file, board, zero_based=zero_based, format=format, live=False))
        except InputError as error:
            if not is_in_folder:
                raise
            faults.append(str(error))
    if not sets:
        raise InputError(f"{os.fspath(paths[0])} has no file of games. {''.join(faults[:1])}".strip())
    given = PositionSet.join(sets)
    return replace(given, faults=(*faults, *given.faults))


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


def _reviewed(
    solver: Solver,
    game: str,
    outcomes: list[tuple[Outcome, Outcome]],
    seconds: float,
    opening: int,
) -> list[ReviewedMove]:
    moves = []
    for ply, (before, after) in enumerate(outcomes):
        is_random = ply < opening
        mistake = False if is_random else None if before is None or after is None else after < before
        best = (
            solver.best_moves(Positions.from_moves([game[:ply]], solver.board), None, seconds)[0]
            if mistake
            else UNKNOWN
        )
        column = column_marks(solver.board.columns).index(game[ply]) + 1
        better = None if best == UNKNOWN else int(best) + 1
        moves.append(ReviewedMove(ply + 1, NAMES[ply % 2], column, before, after, mistake, better, is_random))
    return moves
