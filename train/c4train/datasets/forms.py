"""What a record's fields mean, in whichever kind of file they came.

A form is a function of some `Records` and the board. It takes the fields that it knows, and returns what they say, as a
value for each record under these keys. `None` says nothing, and leaves that record to a later form.

    moves              the game in any notation (letters don't depend on --zero-based), or an `InputError`
    score, scores      the solver's score, and a list of the columns' scores
    outcome, result    +1, 0 or -1 for Red: with perfect play, and as the game ended
    red, blue          the players' names
    opening            how many plies neither player chose
    comment, board     a remark, and the size of the board
    listed             that the moves came as a list, which may count from 0 unasked

To add a form, write such a function and name it in `FORMS`.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.game.grids import find_games
from c4env.game.moves import LETTERS, format_moves
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array
from c4train.datasets.notation import WHOLE_NUMBER
from c4train.datasets.records import UNFIT, Meaning, Records, Values, as_text, coded, items, word

_MOVES = r"moves|moves?(?:string|sequence|list|history)|seq|sequence|pos|positions?|actions|history"
_BOARD = r"boards?|grids?|cells|state|boardstate|obs|observations?|planes|pos|positions?"
_LIST = re.compile(r"[\[(]\D*\d.*|\d\d?(?:[,;] ?\d\d?)+", re.DOTALL)
_AT_END = re.compile(r"(?i)(win|draw|loss)\W*$")
_LETTERED = 4  # added to the code of a cell that is x, o or b
_DISCS = {"0": 0, "1": 1, "2": 2, "-1": 2, "255": 2, "false": 0, "true": 1, "b": 4, "x": 5, "o": 6}
_OUTCOMES = {"win": 1, "draw": 0, "loss": -1}
_RESULTS = dict.fromkeys(["red", "redwins", "first", "1", "1-0"], 1)
_RESULTS |= dict.fromkeys(["blue", "bluewins", "yellow", "second", "2", "-1", "0-1"], -1)
_RESULTS |= dict.fromkeys(["draw", "tie", "0", "1/2-1/2"], 0)
_SAVED_GAME = re.compile(  # as `game_lines` writes it. A line may lack the player and the plies
    r"(?i)(?:(.+): )?(win|draw|loss|forfeit)(?: by forfeit)? as (first|second) against (.+?)"
    r"(?: after (\d+) random plies.*|, --board \w+)?"
)


def meaning(records: Records, board: Board) -> Meaning:
    """What all the forms say of the records."""
    known: Meaning = {}
    for form in FORMS:
        for key, values in form(records, board).items():
            if values is not None and key in known:
                known[key] = [new if old is None else old for old, new in zip(known[key], values, strict=True)]
            elif values is not None:
                known[key] = values
    return known


def episodes(records: Records, board: Board) -> Meaning:
    """Kaggle's records of a game of ConnectX, or of OpenSpiel's Connect Four."""
    if records.take(records.find("steps", lambda steps: isinstance(steps, list))) is None:
        return {}
    objects = [dict(zip(records.titles, values, strict=True)) for values in zip(*records.columns, strict=True)]
    return _by_key([{} if one.get("steps") is None else _episode(one, board) for one in objects])


def positions(records: Records, board: Board) -> Meaning:
    """A game's moves, or a board: a list of cells, a field for each cell, or a plane of cells for each player."""

    def is_board(value: Any) -> bool:
        cells = items(_AT_END.sub("", value) if isinstance(value, str) else value)[: 2 * board.cells]
        return sum(_disc(cell) != UNFIT for cell in cells) >= max(_least_cells(board), 0.9 * len(cells))

    listed = records.find(_MOVES, lambda value: not is_board(value))
    cells = records.find(_BOARD, is_board)[:1] or _cell_fields(records, board)
    if listed and (not cells or _agree(records.columns[listed[0]], [records.columns[index] for index in cells])):
        return _listed_moves(records.take(listed, only="the moves"))
    if not (cells := cells or records.find(".*", is_board)[:1]):
        return {}
    return _boards(records.take(cells) if len(cells) == 1 else records.take_together(cells), records, board)


def solver_scores(records: Records, board: Board) -> Meaning:
    """The position's score, and the columns' as a list or as fields such as `col1` to `col7`."""

    def is_no_policy(value: Any) -> bool:
        words = list(map(word, items(value)))
        return len(words) == board.columns and all(map(WHOLE_NUMBER.fullmatch, words)) and min(map(int, words)) < 0

    lists = records.find(r"(?:move|column|col|action)scores?|scores", lambda value: len(items(value)) > 2)
    lists += [index for index in records.find("targets?") if any(map(is_no_policy, records.columns[index][:100]))]
    family = _family(records, r"|s|c|col|column|(?:col|column|move)?scores?", board.columns)
    scores = records.take_together(family) if family else records.take(lists)
    return {"scores": scores, "score": records.take(records.find(r"(?:solver|exact|true)?scores?"), only="the score")}


def board_sizes(records: Records, board: Board) -> Meaning:
    return {"board": records.take(records.find("board|size", lambda size: re.fullmatch(r"\d+x[\dc]+", as_text(size))))}


def game_facts(records: Records, board: Board) -> Meaning:
    """Fields that name the players, the number of random plies, or the winner."""
    results = records.take(records.find("winner|result", lambda result: word(result) in _RESULTS))
    return {
        "red": records.take(records.find("(?:red|first)(?:player|name)?|player1")),
        "blue": records.take(records.find("(?:blue|yellow|second)(?:player|name)?|player2")),
        "opening": records.take(records.find("openings?|(?:opening|random)plies", lambda n: word(n).isdigit())),
        "result": None if results is None else [_RESULTS.get(word(result)) for result in results],
    }


def saved_games(records: Records, board: Board) -> Meaning:
    """The comments that `--save-games` writes."""
    said: dict[int, dict[str, Any]] = {}
    for number, comment in records.comments.items():
        if found := _SAVED_GAME.fullmatch(comment[:1000]):
            player, verdict, seat, opponent, opening = found.groups()
            red, blue, sign = (player, opponent, 1) if seat.lower() == "first" else (opponent, player, -1)
            result = sign * _OUTCOMES[verdict.lower()] if verdict.lower() in _OUTCOMES else None
            said[number] = {"red": red, "blue": blue, "opening": opening, "result": result}
    return _by_key([said.get(number, {}) for number in records.numbers]) if said else {}


FORMS = (episodes, positions, solver_scores, board_sizes, game_facts, saved_games)


def _listed_moves(values: Values) -> Meaning:
    """Lists become numbers with spaces between them, without any padding of -1."""
    texts = map(as_text, values[:100])
    if not any(_LIST.fullmatch(text) and not WHOLE_NUMBER.fullmatch(text) for text in texts):
        return {"moves": values}

    def spaced(value: Any) -> Any:
        if value is None or len(re.findall(r"[\[(]", as_text(value))) > 1:  # pairs of a row and a column are no moves
            return value
        return re.sub(r"(?:^| )-1(?: -1)*+$", "", f"{' '.join(map(str, items(value)))} ".replace(".0 ", " ").strip())

    return {"moves": list(map(spaced, values)), "listed": [True] * len(values)}


def _boards(values: Values, records: Records, board: Board) -> Meaning:
    """Numbers go row by row from the top. As in the UCI data set, x, o and b go column by column from the bottom."""
    outcomes = records.take(records.find(".*", lambda outcome: word(outcome) in _OUTCOMES))
    if outcomes is None and any(isinstance(value, str) and _AT_END.search(value) for value in values[:9]):
        outcomes = [found[1] if (found := _AT_END.search(as_text(value))) else "" for value in values]
        values = [value and _AT_END.sub("", as_text(value)) for value in values]
    has_planes = any(len(items(value)) == 2 * board.cells for value in values[:9])
    cells = coded(values, (1 + has_planes) * board.cells, _disc)
    is_lettered = cells >= _LETTERED
    is_unfit = (cells == UNFIT).any(axis=1) | (is_lettered != is_lettered[:, :1]).any(axis=1)
    if has_planes:
        grids = _from_planes(cells != 0, board)
    else:
        by_columns = cells.reshape(-1, board.columns, board.rows).transpose(0, 2, 1)[:, ::-1] - _LETTERED
        grids = np.where(is_lettered[:, :1, None], by_columns, cells.reshape(by_columns.shape))
    _, games, faults = find_games(grids * ~is_unfit[:, None, None], board)
    faults |= dict.fromkeys(np.flatnonzero((grids == 3).any(axis=(1, 2))).tolist(), "a cell has a disc in both planes")
    letters = np.where(games < 0, 0, games + ord("a")).astype(np.uint8).view(f"S{board.cells}")
    moves: list[Any] = letters[:, 0].astype(str).tolist()
    for row, fault in faults.items():
        moves[row] = InputError(f"no game gives this grid: {fault}.")
    for row in np.flatnonzero(is_unfit).tolist():
        moves[row] = None if values[row] is None else _board_error(items(values[row]), board)
    known = {"moves": moves, "board": [str(board)] * len(moves)}
    if outcomes is not None and is_lettered[~is_unfit].all():
        said = list(map(word, outcomes))
        known["outcome"] = list(map(_OUTCOMES.get, said))
        for row, outcome in enumerate(said):
            if outcome and outcome not in _OUTCOMES and not is_unfit[row]:
                moves[row] = InputError(f"{shown(outcome)} is neither a cell nor a result (win, loss or draw).")
    return known


def _from_planes(discs: Array, board: Board) -> Array:
    """The planes come first or last, whichever leaves fewer discs floating. The fuller or else the first is Red's."""

    def floating(planes: Array) -> int:
        counts = planes.sum(axis=1)
        return int((counts[:, :-1] > counts[:, 1:]).sum())

    last = np.moveaxis(discs.reshape(-1, board.rows, board.columns, 2), 3, 1)
    planes = min(last, discs.reshape(last.shape), key=floating).astype(np.int8)
    first, second = planes[:, 0], planes[:, 1]
    is_swapped = first.sum(axis=(1, 2), keepdims=True) < second.sum(axis=(1, 2), keepdims=True)
    return np.where(is_swapped, second + 2 * first, first + 2 * second)


def _board_error(cells: Sequence[Any], board: Board) -> InputError:
    strays = [cell for cell in cells if _disc(cell) == UNFIT]
    return InputError(
        f"it has {len(cells) - len(strays):,} cells{f' and {shown(strays[0])}' if strays else ''}. On {board} "
        f"a board is {board.cells} of 0, 1 and 2 (or -1), or of x, o and b. Other columns of numbers need a header."
    )


def _episode(episode: dict[str, Any], board: Board) -> dict[str, Any]:
    try:
        settings, info = episode.get("configuration") or {}, episode.get("info") or {}
        if settings.get("openSpielGameName", "connect_four") != "connect_four":
            raise InputError(f"this episode is of {shown(settings['openSpielGameName'])}, not of Connect Four.")
        sizes = settings.get("openSpielGameParameters", settings)
        own = Board(sizes.get("columns", 7), sizes.get("rows", 6), sizes.get("inarow", sizes.get("x_in_row", 4)))
        if own != board:
            raise InputError(f"this episode is on the {own} board. Use --board {own}.")
        names = [" ".join(str(name).split()) for name in info.get("TeamNames") or ()]
        statuses = enumerate(episode.get("statuses") or (), 1)
        remarks = [" vs ".join(names), *(f"player {seat} {status}" for seat, status in statuses if status != "DONE")]
        first, second = (-2 if reward is None else reward for reward in episode.get("rewards") or (0, 0))
        return dict(zip(("red", "blue"), names, strict=False)) | {
            "moves": _actions(info["actionHistory"], board) if "actionHistory" in info else _seen(episode, board),
            "opening": len(settings.get("initialActions") or ()),
            "result": int(np.sign(first - second)) or None,
            "comment": ", ".join(filter(None, remarks)),
        }
    except InputError as error:
        return {"moves": error}
    except (AttributeError, LookupError, TypeError, ValueError):
        cause = "whose `steps` each have an observation of a `board`, nor one of OpenSpiel, with an `actionHistory`"
        return {"moves": InputError(f"it is not a ConnectX episode, {cause}.")}


def _actions(actions: list[Any], board: Board) -> str:
    letters = {str(column): LETTERS[column] for column in range(board.columns)}
    if strays := [action for action in actions if str(action) not in letters]:
        raise InputError(
            f"its `actionHistory` has {shown(strays[0])}, which is no column from 0 to {len(letters) - 1}."
        )
    return "".join(letters[str(action)] for action in actions)


def _seen(episode: dict[str, Any], board: Board) -> str:
    """The moves come from the boards, since a step also records an action that was refused or never asked for."""
    grids = np.array([[0] * board.cells, *(step[0]["observation"]["board"] for step in episode["steps"])])
    changes = (np.flatnonzero(after != before) for before, after in pairwise(grids))
    columns = [change[0] % board.columns for change in changes if len(change)]
    if not np.array_equal(Positions.from_moves(format_moves(columns, board), board).grids().ravel(), grids[-1]):
        raise InputError("its boards don't follow each other by one move at a time.")
    return _actions(columns, board)


def _cell_fields(records: Records, board: Board) -> list[int]:
    """The fields of a board that has one for each cell. Those that hold numbers have a number in their name, if any."""
    if len(records.titles) < _least_cells(board):
        return []
    letters = records.find(".*", lambda cell: _LETTERED <= _disc(cell) < UNFIT)
    numbers = _family(records, r"\D*", board.cells) or records.find(r"|.*\d.*", lambda cell: _disc(cell) < _LETTERED)
    return next((fields for fields in (letters, numbers) if len(fields) >= _least_cells(board)), [])


def _agree(games: Values, fields: list[Values]) -> bool:
    """Whether most boards have a disc for each move. If not, `moves` is something else, such as their number."""
    boards = ([cell for values in fields for cell in items(values[row])] for row in range(len(games[:9])))
    discs = [sum(_disc(cell) % _LETTERED > 0 for cell in cells) for cells in boards]
    moves = [len(re.findall("(?i)[a-l]", text) or re.findall(r"\d", text)) for text in map(as_text, games[:9])]
    return 2 * np.equal(discs, moves).sum() > len(discs)


def _family(records: Records, prefixes: str, size: int) -> list[int]:
    """The fields of a full family of names, such as `s1` to `s7` or `col0` to `col6`."""
    places = {records.names[index]: index for index in records.find(rf"(?:{prefixes})\d{{1,3}}")}
    numbered = {(name.rstrip("0123456789"), int(re.sub(r"\D", "", name))): index for name, index in places.items()}
    for prefix, first in sorted(numbered):
        family = [(prefix, first + offset) for offset in range(size)]
        if first <= 1 and all(member in numbered for member in family) and (prefix, size + 1) not in numbered:
            return [numbered[member] for member in family]
    return []


def _least_cells(board: Board) -> int:
    """More values that look like cells than a game's first three columns or a line's scores can have."""
    return min(board.cells, max(3 * board.rows, board.columns + 2) + 1)


def _disc(cell: Any) -> int:
    return _DISCS.get(word(cell), UNFIT)


def _by_key(records: Iterable[dict[str, Any]]) -> Meaning:
    return {key: [one.get(key) for one in records] for key in {key for one in records for key in one}}
