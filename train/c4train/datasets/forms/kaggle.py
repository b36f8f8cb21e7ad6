"""Kaggle's JSON: boards with their scores, as in Peter Cnudde's ConnectX validation set, and episodes.

An episode is of ConnectX, or of OpenSpiel's Connect Four.
A file is one JSON value, a list of them, or one on each line.
"""

import json
import re
from itertools import pairwise
from typing import Any

import numpy as np

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.game.moves import format_moves
from c4env.game.positions import Positions
from c4train.datasets.entries import Entries, Entry
from c4train.datasets.given_file import GivenFile
from c4train.datasets.letters import as_letters

_START = r"""\s*+(?:\[\s*+)?(?:\{\s*+["']|\[\s*+[012]\s*+,)"""
_JSON = re.compile(rf"(?:\s*+#[^\n]*+)*+(?:\s*+[^\n]*+\n){{0,3}}?{_START}")  # perhaps after comments and titles
_FULL = -99  # a full column's score


def is_mine(file: GivenFile) -> bool:
    return bool(_JSON.match(file.text))


def read(file: GivenFile) -> Entries:
    board, (entries, values) = file.board, _values(file.text, file.name)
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
        is_list = isinstance(whole, list) and all(isinstance(first, dict | list) for first in whole[:1])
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
    try:
        settings, info = episode.get("configuration", {}), episode.get("info", {})
        is_open_spiel = "actionHistory" in info
        if is_open_spiel and settings.get("openSpielGameName", "connect_four") != "connect_four":
            raise InputError(f"this episode is of {shown(settings['openSpielGameName'])}, not of Connect Four.")
        sizes = settings.get("openSpielGameParameters", {}) if is_open_spiel else settings
        own = Board(sizes.get("columns", 7), sizes.get("rows", 6), sizes.get("inarow", sizes.get("x_in_row", 4)))
        if own != board:
            raise InputError(f"this episode is on the {own} board. Use --board {own}.")
        moves = _listed_moves(info["actionHistory"], board) if is_open_spiel else _seen_moves(episode["steps"], board)
        names = [str(name) for name in info.get("TeamNames") or ()]
        faults = [
            f"player {seat} {status}" for seat, status in enumerate(episode.get("statuses", ()), 1) if status != "DONE"
        ]
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(
            "it is not a ConnectX episode, whose `steps` each have an observation of a `board`, nor one of OpenSpiel, "
            "whose `info` has an `actionHistory`."
        ) from error
    return Entry(as_letters(moves), [], " ".join(", ".join(filter(None, [" vs ".join(names), *faults])).split()))


def _listed_moves(actions: list[Any], board: Board) -> str:
    columns = [str(column) for column in range(board.columns)]
    if strays := [action for action in actions if str(action) not in columns]:
        raise InputError(f"its `actionHistory` has {shown(strays[0])}, which is no column from 0 to {columns[-1]}.")
    return format_moves(map(int, actions), board)


def _seen_moves(steps: list[Any], board: Board) -> str:
    """They come from the boards, since a step also records an action that was refused or never asked for."""
    grids = np.array([[0] * board.cells, *(_cells(step[0]["observation"]["board"], board) for step in steps)])
    changes = (np.flatnonzero(after != before) for before, after in pairwise(grids))
    moves = format_moves((change[0] % board.columns for change in changes if len(change)), board)
    if not np.array_equal(Positions.from_moves(moves, board).grids().ravel(), grids[-1]):
        raise InputError("its boards don't follow each other by one move at a time.")
    return moves
