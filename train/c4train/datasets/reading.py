"""Reads a file of positions or games, whatever its form."""

import logging
import os
from typing import Protocol

import numpy as np

from c4agents.solver.scores import UNKNOWN
from c4env.errors import InputError, one_of, shown
from c4env.game.board import STANDARD, Board
from c4env.game.moves import parse_moves
from c4env.game.positions import Positions
from c4train.datasets.entries import Entries
from c4train.datasets.forms import kaggle, npz, table, uci
from c4train.datasets.given_file import GivenFile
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
    check_numbering((entry.moves for entry in entries.found.values()), board, zero_based, source)
    read, errors = [], dict(entries.errors)
    for number, entry in sorted(entries.found.items()):
        try:
            moves = move_string(entry.moves, board, zero_based)
            bits, given = parse_moves(moves, board, live=live)[1], read_scores(entry.scores, moves, board)
            outcome = UNKNOWN if entry.result is None else entry.result * (-1) ** len(moves)
            read.append((moves, f"{source}, {entries.unit} {number}", entry.comment, bits, given, outcome))
        except InputError as error:
            errors[number] = str(error)
    faults = tuple(f"{source}, {entries.unit} {number}: {errors[number]}" for number in sorted(errors))
    if not read:
        cause = faults[0] if faults else "Write one move string a line."
        raise InputError(f"{source} has no position for the {board} board. {cause}")

    games, places, remarks, boards, scores, results = map(list, zip(*read, strict=True))
    stated = np.array(scores, np.int8)
    outcomes = np.where(stated[:, 0] == UNKNOWN, results, np.sign(stated[:, 0])).astype(np.int8)
    if entries.passed_over:
        _log.warning("%s: passed over these columns: %s.", source, ", ".join(map(shown, entries.passed_over[:20])))
    if not entries.names_board and board != STANDARD and (stated[:, 0] != UNKNOWN).any():
        _log.warning(
            "The scores in %s are taken to be for %s. If they are, say so with a line `# --board %s`.",
            source,
            board,
            board,
        )
    positions = Positions(board, np.array(boards))
    return PositionSet(games, places, remarks, positions, stated[:, 0], stated[:, 1:], outcomes, faults)
