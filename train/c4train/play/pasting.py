"""Finds the game in a text that a person pasted: a move string, a link, or a row of one of our tables."""

import re
from urllib.parse import parse_qsl

from c4env.errors import InputError, shown
from c4env.game.board import STANDARD, Board
from c4env.game.moves import has_letters, parse_moves
from c4train.datasets.notation import FORMATTED_NUMBER, RESULT, closed_up, move_string

# Round the game: a # or a label such as `Game 1:`, and then a result, a full stop or a comment.
_PASTE = re.compile(rf"(?s)[\s#]*(?:[^\W\d][^\d:=#]*(?:#?\d{{1,3}} *)?[:=])?(.*?)(?:\s({RESULT}))?[.!]?\s*(?:\s#.*)?")
_LINK = re.compile(r"(?<=\?)(?:\S*&)?moves=(?:[^\s#]*[^\s#.,!)>])?")
_CELL = re.compile(r"[^\s\ufeff,;|:*\"'`\[\]]+")
# What can't be more moves: a word, or small numbers up to a score of 0 or less, which every row of `grade` has.
_NOT_MOVES = re.compile(r"[^\W\d]|\(|(?:\d\d? )*(?:[-0?]|full)")


def read_pasted(text: str, board: Board) -> tuple[str, str]:
    """The move string, and the rest of the row. A text that could mean two games is refused."""
    if link := _LINK.search(text):
        query = dict(parse_qsl(link[0], keep_blank_values=True))
        if Board.parse(query.get("board", STANDARD)) != board:
            raise InputError(f"That link is for another board than {board}. Paste it alone, or open it.")
        text = query.get("moves", "")
    content, result = found.groups("") if (found := _PASTE.fullmatch(text)) else (text, "")
    content = closed_up(content.strip())
    cells = [content] if FORMATTED_NUMBER.fullmatch(content) else _CELL.findall(content)
    if all(re.fullmatch(r"1[0-2]|\w" if has_letters(board) else ".", cell) for cell in cells):
        cells = [" ".join(cells)]
    first, rest = cells[0], " ".join(cells[1:])
    is_spaced = re.match(r"\W*\d\d?[ ,;] ?[1-9]", content)  # a table leaves a wider gap after so short a game
    if rest and (is_spaced or not _NOT_MOVES.match(rest) or (first[0].isalpha() and rest[0].isalpha())):
        raise InputError(
            f"{shown(content)} could be one game, or the game {shown(first)} and something else. "
            "Paste just the moves, with no spaces between them."
        )
    try:
        moves = "" if first == "(empty)" else move_string(first, board)
    except InputError as error:  # the page has no flags to advise
        raise InputError(re.sub(r", or [^.]* with --[\w-]+", "", str(error))) from error
    parse_moves(moves, board)
    if not first and text.strip(' "'):
        raise InputError(f"{shown(text)} has no moves. A game is its columns in order, such as 4453.")
    return moves, f"{rest} {result}".strip()
