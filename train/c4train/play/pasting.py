"""Finds the game in a text that a person pasted: a move string, or a row of one of our tables."""

import re

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.game.moves import has_letters, parse_moves
from c4train.datasets.letters import closed_up
from c4train.datasets.notation import FORMATTED_NUMBER, move_string

_LEAD = re.compile(r"^[\s#]*(?:[^\W\d][^\d:=#]*(?:#?\d{1,3} *)?[:=])?")  # a #, or a label such as `Game 1:`
_FULL_STOP = re.compile(r"(?<=\w)[.!]$")
_FLAG_ADVICE = re.compile(r", or [^.]* with --[\w-]+")  # the page has no flags
_CELL = re.compile(r"[^\s\ufeff,;|:*\"'`\[\]]+")
_NUMBER = re.compile(r"1[0-2]|[0-9]")
# What can't be more moves: a word, or small numbers up to a score of 0 or less, which every row of `grade` has.
_NOT_MOVES = re.compile(r"[^\W\d]|\(|(?:\d\d? )*(?:[-0?]|full)")


def read_pasted(text: str, board: Board) -> tuple[str, str]:
    """The move string, and the rest of the row. A text that could mean two games is refused."""
    content = closed_up(_FULL_STOP.sub("", _LEAD.sub("", text).partition("#")[0].strip()))
    cells = [content] if FORMATTED_NUMBER.fullmatch(content) else _CELL.findall(content)
    if has_letters(board) and len(cells) > 1 and all(_NUMBER.fullmatch(cell) for cell in cells):
        cells = [" ".join(cells)]
    elif all(len(cell) == 1 for cell in cells):
        cells = ["".join(cells)]
    first, rest = cells[0], " ".join(cells[1:])
    could_go_on = not _NOT_MOVES.match(rest) or (first[:1].isalpha() and rest[:1].isalpha())
    if rest and could_go_on:
        raise InputError(
            f"{shown(content)} could be one game, or the game {shown(first)} and something else. "
            "Paste just the moves, with no spaces between them."
        )
    try:
        moves = "" if first == "(empty)" else move_string(first, board, zero_based=False)
    except InputError as error:
        raise InputError(_FLAG_ADVICE.sub("", str(error))) from error
    parse_moves(moves, board)
    if not first and text.strip(' "'):
        raise InputError(f"{shown(text)} has no moves. A game is its columns in order, such as 4453.")
    return moves, rest
