"""Kaggle's JSON: boards with their scores, as in Peter Cnudde's ConnectX validation set, and episodes.

A file is one JSON value, a list of them, or one on each line.
"""

import json
import re
from itertools import pairwise
from typing import Any

import numpy as np

from c4env.board import Board
from c4env.errors import InputError, shown
from c4env.moves import format_moves
from c4env.positions import Positions
from c4train.judging.entries import Entries, Entry
from c4train.judging.letters import as_letters

_START = r"""\s*+(?:\[\s*+)?(?:\{\s*+["']|\[\s*+[012]\s*+,)"""
_JSON = re.compile(rf"(?:\s*+#[^\n]*+)*+(?:\s*+[^\n]*+\n){{0,3}}?{_START}")  # perhaps after comments and titles
_FULL = -99  # a full column's score
_STANDARD_GAME = {"columns": 7, "rows": 6, "inarow": 4}


def kaggle_entries(text: str, board: Board, source: str) -> Entries | None:
    """None for text of another form."""
    if not _JSON.match(text):
        return None
    entries, values = _values(text, source)
    given, grids = {}, []
    for number, value in values.items():
        try:
            if isinstance(value, dict) and "steps" in value:
                entries.found[number] = _episode(value, board)
            else:
                grid, given[number] = _scored_board(value, board)
                grids.append(grid)
        except InputError as error:
            entries.errors[number] = str(error)
    entries.add_grids(np.array(grids, np.int8), given, board)
    return entries


def _values(text: str, source: str) -> tuple[Entries, dict[int, Any]]:
    """The file's values by their numbers, and the errors of the lines that aren't JSON."""
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = str(error)
    else:
        is_list = isinstance(whole, list) and isinstance(whole[0], dict | list)
        return Entries(unit="item"), dict(enumerate(whole if is_list else [whole], 1))
    entries, values = Entries(), {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith(("#", "//", "```")):
            try:
                values[number] = json.loads(line.strip().rstrip(","))
            except (ValueError, RecursionError) as error:
                entries.errors[number] = f"it is not JSON: {getattr(error, 'msg', error)}."
    if not any(isinstance(value, dict | list) and value for value in values.values()):
        raise InputError(f"{source} is not whole JSON: {cause}.")
    return entries, values


def _scored_board(value: Any, board: Board) -> tuple[list[int], Entry]:
    given = value if isinstance(value, dict) else {"board": value}
    fields = {re.sub(r"[\W_]|s$", "", name.lower()): one for name, one in given.items()}
    columns = fields.get("movescore")
    if columns is not None and (not isinstance(columns, list) or len(columns) != board.columns):
        raise InputError(f"its `move score` is {shown(columns)}, and must be a list of {board.columns} scores.")
    scores = [str(fields.get("score")), *("-" if score == _FULL else str(score) for score in columns or ())]
    return _cells(fields.get("board"), board), Entry("", scores)


def _cells(cells: Any, board: Board) -> list[int]:
    if not isinstance(cells, list) or len(cells) != board.cells or any(cell not in (0, 1, 2) for cell in cells):
        found = (
            f"has {len(cells):,} cells"
            if isinstance(cells, list) and len(cells) != board.cells
            else f"is {shown(cells)}"
        )
        raise InputError(f"its `board` {found}. On {board} that is a list of {board.cells} cells, each 0, 1 or 2.")
    return cells


def _episode(episode: dict[str, Any], board: Board) -> Entry:
    """The moves come from the boards, since a step also records an action that was refused or never asked for."""
    try:
        own = Board(*(episode.get("configuration", {}).get(key, usual) for key, usual in _STANDARD_GAME.items()))
        boards = [step[0]["observation"]["board"] for step in episode["steps"]]
        names = [str(name) for name in episode.get("info", {}).get("TeamNames") or ()]
        faults = [
            f"player {seat} {status}" for seat, status in enumerate(episode.get("statuses", ()), 1) if status != "DONE"
        ]
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(
            "it is not a ConnectX episode, whose `steps` each have an observation of a `board`."
        ) from error
    if own != board:
        raise InputError(f"this episode is on the {own} board. Use --board {own}.")
    grids = np.array([[0] * board.cells, *(_cells(cells, board) for cells in boards)])
    changes = (np.flatnonzero(after != before) for before, after in pairwise(grids))
    moves = format_moves(change[0] % board.columns for change in changes if len(change))
    if not np.array_equal(Positions.from_moves(moves, board).grids().ravel(), grids[-1]):
        raise InputError("its boards don't follow each other by one move at a time.")
    return Entry(as_letters(moves), [], " ".join(", ".join(filter(None, [" vs ".join(names), *faults])).split()))
