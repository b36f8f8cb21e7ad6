"""Files of positions: `MOVES`, `MOVES SCORE`, or `MOVES SCORE` and a score for each column."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from c4agents.solver.search import FULL, UNKNOWN
from c4env.board import STANDARD, Board
from c4env.errors import InputError, shown
from c4env.kernels import Array
from c4env.moves import parse_moves
from c4env.positions import Positions
from c4train.textfile import read_text

MAX_BYTES = 16 * 2**20
_MOST_HEADINGS = 3  # a title, a subtitle and a header row
_SEPARATOR = re.compile(r"\s*[,;|]\s*|\s*?\t *|\s+")
_SCORE = re.compile(r"[+-]?\d{1,3}(\.0*)?")


@dataclass(frozen=True, eq=False)
class PositionSet:
    """Live positions with what is known of their scores, and the lines that could not be used."""

    moves: list[str]
    positions: Positions
    scores: Array  # (n,) int8, or UNKNOWN
    column_scores: Array  # (n, columns) int8, or FULL or UNKNOWN
    faults: tuple[str, ...]

    @classmethod
    def join(cls, sets: list["PositionSet"]) -> "PositionSet":
        return cls(
            [moves for one in sets for moves in one.moves],
            Positions(sets[0].positions.board, np.concatenate([one.positions.bits for one in sets])),
            np.concatenate([one.scores for one in sets]),
            np.concatenate([one.column_scores for one in sets]),
            tuple(fault for one in sets for fault in one.faults),
        )


def read_positions(path: Path, board: Board) -> PositionSet:
    """Comments, blank lines and a header row are passed over. Any other line that can't be used is a fault."""
    moves: list[str] = []
    bits, scores, faults = [], [], []
    text, headings = read_text(path, MAX_BYTES), 0
    named = re.search(r"^\s*#.*--board (\d+x\d+(?:c\d)?)", text, re.MULTILINE)
    if named and Board.parse(named[1]) != board:
        raise InputError(f"{path} says that it is for the {named[1]} board, not for {board}. Use --board {named[1]}.")
    for number, line in enumerate(text.split("\n"), start=1):
        fields = _fields(line)
        if not fields:
            continue
        if not moves and headings < _MOST_HEADINGS and _is_heading(fields):
            headings += 1
            continue
        try:
            _check_moves_field(fields[0], line)
            position = parse_moves(fields[0], board, live=True)[1]
            scores.append(_scores(fields, board))
        except InputError as error:
            faults.append(f"{path}, line {number}: {error}")
            continue
        moves.append(fields[0])
        bits.append(position)
    if not moves:
        raise InputError(
            f"{path} has no position for the {board} board. {faults[0] if faults else 'Write one move string a line.'}"
        )
    table = np.array(scores, np.int8)
    if not named and board != STANDARD and (table[:, 0] != UNKNOWN).any():
        logging.getLogger("c4env").warning(
            "The scores in %s are taken to be for %s. If they are, say so with a line `# --board %s`.",
            path,
            board,
            board,
        )
    return PositionSet(moves, Positions(board, np.array(bits)), table[:, 0], table[:, 1:], tuple(faults))


def format_line(moves: str, score: int, column_scores: Array) -> str:
    """A line that `read_positions` reads back: `-` is a full column, and `?` is not known."""
    marks = {FULL: "-", UNKNOWN: "?"}
    return " ".join([moves or '""', *(marks.get(value, str(value)) for value in [score, *column_scores.tolist()])])


def _fields(line: str) -> list[str]:
    text = line.partition("#")[0].replace("\u2212", "-").replace("\ufeff", "").strip()
    if not text.strip(",;|\t "):
        return []
    fields = [field.strip("\"' ") for field in _SEPARATOR.split(text)]
    while len(fields) > 1 and not fields[-1]:
        fields.pop()
    return fields


def _is_heading(fields: list[str]) -> bool:
    """A title or a header row. A word with a score after it is a position that has gone wrong."""
    return fields[0][:1].isalpha() and not any(re.fullmatch(r"[-+\d.]+", field) for field in fields[1:2])


def _check_moves_field(moves: str, line: str) -> None:
    if not moves and not line.lstrip().startswith(('""', "''")):
        raise InputError('it has no moves. Write "" for the empty board.')
    if re.fullmatch(r"\d\.\d+e\+\d+", moves, re.IGNORECASE):
        raise InputError(f"a spreadsheet has turned its moves into the number {moves}. Format that column as text.")


def _scores(fields: list[str], board: Board) -> list[int]:
    """The position's score and then each column's."""
    moves, *given = fields
    full = [moves.count(str(column + 1)) == board.rows for column in range(board.columns)]
    if len(given) > 1 and all(full[len(given) - 1 :]):
        given += [""] * (board.columns + 1 - len(given))  # a spreadsheet leaves full columns empty
    if len(given) not in (0, 1, board.columns + 1):
        raise InputError(
            f"it has {len(fields)} fields. On {board} a line is MOVES, MOVES SCORE, or those and {board.columns} "
            "column scores."
        )
    given += ["?"] * (board.columns + 1 - len(given))
    values = [_score(text, board, len(moves), is_full) for text, is_full in zip(given, [False, *full], strict=True)]
    if UNKNOWN not in values and values[0] != max(values[1:]):
        raise InputError(f"its score is {values[0]}, but its best column scores {max(values[1:])}.")
    return values


def _score(text: str, board: Board, plies: int, full: bool) -> int:
    if full and text not in ("-", "?", ""):
        raise InputError(f"a full column has the score {shown(text)}. Write - for it.")
    if full or text in ("?", ""):
        return FULL if full else UNKNOWN
    most = (board.cells + 1 - plies) // 2
    if not _SCORE.fullmatch(text) or abs(float(text)) > most:
        raise InputError(f"{shown(text)} is not a score. Here it is a whole number from {-most} to {most}.")
    return int(float(text))
