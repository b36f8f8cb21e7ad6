"""The game in words, for language models: prompts, the column in a reply, and a reply's reward.

In text, columns count from 1.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from c4env.errors import InputError, shown
from c4env.game.board import STANDARD, Board
from c4env.game.diagrams import MARKS
from c4env.game.moves import column_marks
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array

__all__ = ["STYLES", "Reply", "parse_column", "prompts", "reward"]

RIGHT, ERROR, NO_MOVE = 1.0, 0.0, -1.0  # rewards

_QUESTION = "\nYou play {side}, and it is your turn. Answer with only your column's number, from 1 to {last}."
STYLES = {
    "grid": "{rules}\nThe board, with . for an empty cell and the columns' numbers below:\n{grid}" + _QUESTION,
    "moves": "{rules}\nThe columns played so far, in order: {moves}." + _QUESTION,
    "columns": "{rules}\nThe discs in each column, from the bottom up:\n{columns}" + _QUESTION,
}
_RULES = (
    "Connect Four on {0.columns} columns and {0.rows} rows. X moves first, and then O and X take turns. A disc falls "
    "to the lowest empty cell of a column that is not full. {0.connect} in a line across, up or diagonally wins."
)
_FIELD = re.compile(r"\{(rules|side|last|grid|moves|columns)\}")
_POSITION_FIELD = re.compile(r"\{(grid|moves|columns)\}")


@dataclass(frozen=True)
class Reply:
    """A model's reply with what else is known of it."""

    text: str
    is_cut_off: bool = False  # by the limit on tokens
    prompt_tokens: int = 0
    reply_tokens: int = 0


def prompts(positions: Positions, style: str | Path = "grid") -> list[str]:
    """A prompt for each position, which states the rules, the side to move and the form of the answer.

    Args:
        style: "grid", "moves" or "columns"; or your own template, or a file that holds one. In a template, {grid},
            {moves} and {columns} stand for the position, {side} for X or O, {last} for the last column's number, and
            {rules} for the rules.

    >>> prompts(Positions.from_moves(["445"]), "After {moves}, where does {side} play?")
    ['After 4 4 5, where does O play?']
    """
    template, grids = template_of(style), positions.grids()
    fields = {
        "rules": [_RULES.format(positions.board)] * len(grids),
        "last": [str(positions.board.columns)] * len(grids),
        "side": [MARKS[1 + plies % 2] for plies in positions.plies()],
        "grid": list(map(_drawn, grids)),
        "columns": list(map(_stacks, grids)),
        "moves": _games(positions) if "{moves}" in template else [],
    }

    def filled(row: int) -> str:
        return _FIELD.sub(lambda field: fields[field[1]][row], template)

    return list(map(filled, range(len(grids))))


def template_of(style: str | Path) -> str:
    """The template that a style names, is, or is the file of."""
    text = STYLES.get(str(style).lower(), str(style))
    if not _POSITION_FIELD.search(text):
        try:
            text = Path(text).expanduser().read_text("utf-8-sig").strip()
        except UnicodeError:
            raise InputError(f"The prompt in {style} is not UTF-8 text. Save it as that.") from None
        except (OSError, ValueError):
            text = ""
    if not _POSITION_FIELD.search(text):
        raise InputError(
            f"The style {shown(str(style))} is none of {', '.join(STYLES)}. A prompt of your own, or its file, must "
            "hold {grid}, {moves} or {columns}."
        )
    return text


def _drawn(grid: Array) -> str:
    numbers = [str(column + 1) for column in range(grid.shape[1])]
    rows = [*([MARKS[disc] for disc in row] for row in grid), numbers]
    return "\n".join(" ".join(cell.rjust(len(numbers[-1])) for cell in row) for row in rows)


def _stacks(grid: Array) -> str:
    stacks = ([MARKS[disc] for disc in column[::-1] if disc] for column in grid.T)
    return "\n".join(
        f"{number}: {' '.join(discs) or 'empty'}{' (full)' if len(discs) == len(grid) else ''}"
        for number, discs in enumerate(stacks, start=1)
    )


def _games(positions: Positions) -> list[str]:
    """A position doesn't record the order of its moves, so this is one order that gives it."""
    marks = column_marks(positions.board.columns)
    return [" ".join(str(marks.index(mark) + 1) for mark in game) or "none" for game in positions.move_strings()]


# Replies are matched in lower case, and after `_plain`. Every repeat is bounded, so the time goes by the length.
_THOUGHT_END = re.compile(r"[<\[]/(?:think|thinking|thought|reasoning)[>\]]")
_THOUGHT_START = re.compile(r"[<\[](?:think|thinking|thought|reasoning)[>\]]")
_MARKUP = re.compile(r"\\(?:text|math)[a-z]*|\\[()\[\]]|[*`\"'\u2019$#]")

_COLUMN = r"(?:columns?|col\.?)(?: number| no\.)?"
_NUMBER = r"(?<![\w.])-?\d{1,9}(?:\.\d{1,9})?(?!\w|\.\d)"
_JOIN = r"(?:[ ,;/&|-]{1,4}(?:(?:or|and|to|then|maybe|perhaps|possibly|else),? ){0,3}|\n(?=\d+\W{0,3}$))"
_LIST = rf"(?>{_NUMBER}(?:{_JOIN}(?:the )?(?:{_COLUMN} )?{_NUMBER}){{0,12}})"  # so that "3 or 4" is never read as 3
_NAMED = rf"[ :=({{\[\n]{{0,6}}(?:the )?(?:{_COLUMN}[ :=({{]{{0,3}})?({_LIST})"
_VERB = r"(?:play|choose|pick|select|drop|place|put|go|take|move)(?:ing)?"
_FILLER = r"(?: (?:a|an|my|the|it|disc|piece|token|x|o|in|into|to|at|on|with|for)){0,5}"

# Numbers that are no column, and columns that are named only to be set aside.
_ASIDE = re.compile(
    rf"\b(?:connect|rows?|player|turn|step|ply)[ -]?{_NUMBER}(?: and {_NUMBER})?|\bmove {_NUMBER}(?=[,:] )"
    r"|\b\d{1,2} ?(?:x|by) ?\d{1,2}\b"
    rf"|{_NUMBER}(?:%|[ -](?:in[ -]a[ -](?:row|line)|discs?|pieces?|tokens?|moves?|rows|columns|[xo]s)\b)"
    rf"|\b(?:not|dont|cant|cannot|wont|shouldnt|never|avoid|than|instead of|if (?:i|you|we|they|x|o)|opponent)"
    rf"(?: (?:has|just|can|could|will|threatens|{_VERB}s?|played|chose|dropped)){{0,3}}{_FILLER}{_NAMED}"
    rf"|{_LIST} (?:is|are) (?:already )?(?:full|not|bad)\b|^1 2 3 4[ \d]*$",
    re.MULTILINE,
)
_NUMBER_WORDS = (
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"],
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"],
    ["1st", "2nd", "3rd", *(f"{number}th" for number in range(4, 13))],
)
_CARDINAL, _ORDINAL = "|".join(_NUMBER_WORDS[0]), "|".join(_NUMBER_WORDS[1] + _NUMBER_WORDS[2])
_IN_WORDS = re.compile(
    rf"\bcolumns? ((?:{_CARDINAL})(?:{_JOIN}(?:{_CARDINAL})){{0,12}})\b|\A({_CARDINAL})(?=\.?\Z)"
    rf"|\b((?:{_ORDINAL})(?:{_JOIN}(?:the )?(?:{_ORDINAL})){{0,12}}) columns?\b"
)
_LIST_ITEM = re.compile(r"^\d{1,2}[.)] (?=[a-z])", re.MULTILINE)
# The ways to name a column, the most explicit first. The first way that a reply uses decides.
_WAYS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"(?:\\boxed|<answer>|final (?:answer|move|choice)(?: is)?){_NAMED}",  # \boxed{4}
        rf"(?:answer|move|action|choice|[{{,]\s{{0,2}}(?:best_)?col(?:umn)?)(?: ?[:=]| is| would be){_NAMED}",
        rf"(?:\A|^(?<!\d\n)(?=.{{1,30}}\Z)){_NAMED}[\]).! ]{{0,3}}$",  # alone on the first or the last line
        rf"\b(?:i|ill|id|will|would|should|must|lets|to) {_VERB}{_FILLER}{_NAMED}"  # I play 4
        rf"|({_LIST}) (?:is|looks|seems) (?:the |my )?best|\A({_LIST})(?:[.,:] | [(-])",  # 4 is best; 4, since
        rf"\b{_COLUMN}{_NAMED}",  # any mention of a column
        f"({_LIST})",  # any number
    )
]


def parse_column(reply: str | None, board: Board | str = STANDARD) -> int | None:
    """The column that a reply chooses, counted from 0. None if it names none of the board's, or leaves several open.

    >>> parse_column("<think>3 or 5?</think> To stop 4 in a row, I play **column 5**.", "7x6")
    4
    """
    return _column(reply, Board.parse(board).columns)


def _column(reply: str | None, columns: int) -> int | None:
    text = _THOUGHT_END.split((reply or "").lower())[-1]
    if _THOUGHT_START.search(text):  # it never finished thinking
        return None
    text = _ASIDE.sub("~", _plain(text))
    for way in _WAYS:
        lists = " ".join(part for found in way.finditer(text) for part in found.groups(""))
        if named := set(re.findall(_NUMBER, lists)):
            number = float(named.pop())
            return int(number) - 1 if not named and number in range(1, columns + 1) else None
    return None


def _plain(text: str) -> str:
    """Without markup, spare spaces and the numbers of a list's items, and with each column as `column 4`."""
    lines = (" ".join(line.split()) for line in _MARKUP.sub("", text).splitlines())
    text = "\n".join(filter(None, lines))
    text = _IN_WORDS.sub(lambda found: "column " + re.sub(r"\w+", _in_digits, found[1] or found[2] or found[3]), text)
    text = re.sub(r"\b(col|column)(?=\d)", r"\1 ", text)
    return _LIST_ITEM.sub("", text) if re.search(r"^1[.)] [a-z]", text, re.MULTILINE) else text


def _in_digits(word: re.Match[str]) -> str:
    return next((str(words.index(word[0]) + 1) for words in _NUMBER_WORDS if word[0] in words), word[0])


def reward(
    completions: Sequence[str | Sequence[Mapping[str, Any]]], scores: Sequence[Sequence[float | None]], **_: Any
) -> list[float]:
    """For each reply: 1 for a right move, 0 for an error, and -1 for a full column or no readable answer.

    A right move keeps the best result that can be had: a win, or else a draw. TRL takes this function as it is.

    Args:
        completions: Texts, or lists of messages of which the last is the reply.
        scores: For each, the solver's score of every column, with None for a full one, as in a file of puzzles.

    >>> reward(["2", "3", "1", "2 or 3"], [[None, 5, 0]] * 4)
    [1.0, 0.0, -1.0, -1.0]
    """
    if len(completions) != len(scores):
        raise InputError(f"There are {len(completions):,} completions, and {len(scores):,} lists of scores.")
    replies = (each if isinstance(each, str) else each[-1].get("content") for each in completions)
    return [_move_reward(_column(reply, len(row)), row) for reply, row in zip(replies, scores, strict=True)]


def _move_reward(column: int | None, scores: Sequence[float | None]) -> float:
    outcomes = np.sign(np.array(scores, float))  # a full column becomes NaN
    if column is None or np.isnan(outcomes[column]):
        return NO_MOVE
    return RIGHT if outcomes[column] == np.nanmax(outcomes) else ERROR
