"""Reads a file of positions or games, whatever its form."""

import logging
import os
from typing import Protocol

import numpy as np

from c4agents.solver.scores import UNKNOWN
from c4env.errors import InputError, one_of, shown
from c4env.game.board import STANDARD, Board
from c4env.game.games import BOTH, Games
from c4env.game.moves import has_letters, parse_moves
from c4env.game.positions import Positions
from c4train.datasets.bulk import Bulk, first_mark, move_strings
from c4train.datasets.entries import Entries, Entry
from c4train.datasets.forms import kaggle, npz, table, uci
from c4train.datasets.given_file import GivenFile
from c4train.datasets.letters import as_letters
from c4train.datasets.notation import check_numbering, move_string, read_scores
from c4train.datasets.position_set import PositionSet

_log = logging.getLogger("c4env")


class Form(Protocol):
    def is_mine(self, file: GivenFile) -> bool: ...

    def read(self, file: GivenFile) -> Entries: ...


FORMS: dict[str, Form] = {"npz": npz, "kaggle": kaggle, "uci": uci, "table": table}  # the first that says so has a file


def read_positions(
    path: str | os.PathLike[str], board: Board | str = STANDARD, *, zero_based: bool = False, format: str | None = None
) -> PositionSet:
    """The positions of a file in any form, with the scores that it gives. Finished games are read too.

    `format` names the form, in place of the guess. Lines that can't be used are listed in `faults`, with a warning.
    """
    given = read_file(path, Board.parse(board), zero_based=zero_based, format=format, live=False)
    if given.faults:
        _log.warning("Skipped %d, which `faults` lists. %s", len(given.faults), given.faults[0])
    return given


def read_games(
    path: str | os.PathLike[str], board: Board | str = STANDARD, *, zero_based: bool = False, format: str | None = None
) -> Games:
    """The finished games of a file in any form, with the agent in both seats. Other lines get a warning."""
    given = read_positions(path, board, zero_based=zero_based, format=format)
    games = finished_games(given)
    if not len(games):
        raise InputError(f"{os.fspath(path)} has no finished game, only positions. read_positions reads those.")
    if len(games) < len(given):
        _log.warning("%s: skipped %d games that have not ended.", os.fspath(path), len(given) - len(games))
    return games


def finished_games(given: PositionSet) -> Games:
    board, rows = given.positions.board, np.flatnonzero(given.positions.finished())
    marks = np.array([given.moves[row] for row in rows], f"S{board.cells}").view(np.int8).reshape(-1, board.cells)
    moves, none = np.where(marks, marks - first_mark(board), -1).astype(np.int8), np.zeros(len(rows), np.int8)
    notes = np.empty((*moves.shape, 0), np.float32)
    return Games(board, moves, none + BOTH, given.positions.winners()[rows], none, none.astype(bool), notes)


def read_file(
    path: str | os.PathLike[str],
    board: Board,
    *,
    zero_based: bool = False,
    format: str | None = None,
    live: bool = True,
) -> PositionSet:
    """The positions in a file, or in standard input for `-`. It never solves, so the scores are as given.

    Every line is used, or is blank, a comment, the title or the header, or is among the faults. Unless `live`, a game
    may be over.
    """
    file = GivenFile(path, board, zero_based)
    forms = (form for form in FORMS.values() if form.is_mine(file))
    source, entries = file.name, (next(forms) if format is None else FORMS[one_of("format", format, FORMS)]).read(file)
    bulk = _usable_bulk(entries, board, live)
    edge = 0 if zero_based else board.columns - 1
    agreeing = 0 if has_letters(board) else int((bulk.moves == edge).any(axis=1).sum())
    check_numbering((entry.moves for entry in entries.found.values()), board, zero_based, source, agreeing)
    one_by_one, errors = _read_entries(entries, board, zero_based, live)
    faults = tuple(f"{source}, {entries.unit} {number}: {errors[number]}" for number in sorted(errors))
    if not len(bulk.numbers) + len(one_by_one.numbers):
        cause = faults[0] if faults else "Write one move string a line."
        raise InputError(f"{source} has no position for the {board} board. {cause}")

    read = Bulk.join(one_by_one, bulk)
    positions, stated, numbers = Positions(board, read.bits), read.scores, read.numbers.tolist()
    outcomes = np.where(stated[:, 0] == UNKNOWN, UNKNOWN, np.sign(stated[:, 0])).astype(np.int8)
    for row in np.searchsorted(read.numbers, one_by_one.numbers).tolist():
        if outcomes[row] == UNKNOWN and (result := entries.found[numbers[row]].result) is not None:
            outcomes[row] = result * (-1) ** np.count_nonzero(read.moves[row] >= 0)
    if entries.passed_over:
        _log.warning("%s: passed over these columns: %s.", source, ", ".join(map(shown, entries.passed_over[:20])))
    if not entries.names_board and board != STANDARD and (stated[:, 0] != UNKNOWN).any():
        _log.warning(
            "The scores in %s are taken to be for %s. If they are, say so with a line `# --board %s`.",
            source,
            board,
            board,
        )
    places = [f"{source}, {entries.unit} {number}" for number in numbers]
    comments = [read.comments.get(number, "") for number in numbers]
    games = move_strings(read.moves, board)
    return PositionSet(games, places, comments, positions, stated[:, 0], stated[:, 1:], outcomes, faults)


def _usable_bulk(entries: Entries, board: Board, live: bool) -> Bulk:
    """A finished game that is not wanted becomes an entry, for its message."""
    bulk = entries.bulk or Bulk.empty(0, board)
    if not (live and len(bulk.numbers)):
        return bulk
    is_over = Positions(board, bulk.bits).finished()
    for number, game in zip(bulk.numbers[is_over].tolist(), move_strings(bulk.moves[is_over], board), strict=True):
        entries.found[number] = Entry(as_letters(game), [])
    return bulk.only(~is_over)


def _read_entries(entries: Entries, board: Board, zero_based: bool, live: bool) -> tuple[Bulk, dict[int, str]]:
    read, errors = Bulk.empty(len(entries.found), board), dict(entries.errors)
    for row, (number, entry) in enumerate(entries.found.items()):
        read.numbers[row], read.comments[number] = number, entry.comment
        try:
            moves = move_string(entry.moves, board, zero_based)
            read.moves[row], read.bits[row] = parse_moves(moves, board, live=live)
            read.scores[row] = read_scores(entry.scores, moves, board)
        except InputError as error:
            errors[number] = str(error)
    return read.only(~np.isin(read.numbers, list(errors))), errors
