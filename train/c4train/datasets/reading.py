"""Reads a file of positions or games. A library makes records, `forms` says what they mean, and they are checked."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from c4agents.solver.scores import FULL, UNKNOWN, win_score
from c4env.errors import InputError, one_of, shown
from c4env.game.bitboard import after_move, is_over, landing_cell, shape_of
from c4env.game.board import STANDARD, Board
from c4env.game.games import BOTH, Games
from c4env.game.moves import LETTERS, column_marks, has_letters, parse_moves
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array, kernel
from c4train.datasets.forms import meaning
from c4train.datasets.notation import MISSING, move_string
from c4train.datasets.position_set import PositionSet
from c4train.datasets.records import MAX_BYTES, UNFIT, Meaning, Records, Values, as_text, coded, items, word
from c4train.datasets.structured import is_json, json_records, npz_records
from c4train.datasets.tables import table_records
from c4train.textfile import STANDARD_INPUT, read_text

FORMATS = ("kaggle", "npz", "table", "uci")  # JSON, arrays, and two names for a text table
_MANY_MOVES = 200  # so many that games would hardly avoid a column

_log = logging.getLogger("c4env")


def read_positions(
    path: str | os.PathLike[str], board: Board | str = STANDARD, *, zero_based: bool = False, format: str | None = None
) -> PositionSet:
    """The positions of a file in any form, with the scores that it gives. Finished games are read too.

    Args:
        zero_based: The file counts columns from 0.
        format: "table", "kaggle" or "npz", in place of the guess.

    Lines that can't be used are listed in `faults`, with a warning.

    >>> _ = Path("mine.csv").write_text("moves,score\\n4453,-2")
    >>> read_positions("mine.csv").scores.tolist()
    [-2]
    """
    given = read_file(path, Board.parse(board), zero_based=zero_based, format=format, live=False)
    if given.faults:
        _log.warning("Skipped %d, which `faults` lists. %s", len(given.faults), given.faults[0])
    return given


def read_games(
    path: str | os.PathLike[str], board: Board | str = STANDARD, *, zero_based: bool = False, format: str | None = None
) -> Games:
    """The finished games of a file in any form, with the agent in both seats. Other lines get a warning.

    >>> _ = Path("games.txt").write_text("1212121")
    >>> read_games("games.txt").winners.tolist()
    [1]
    """
    given = read_positions(path, board, zero_based=zero_based, format=format)
    games = finished_games(given)
    if not len(games):
        raise InputError(f"{os.fspath(path)} has no finished game, only positions. read_positions reads those.")
    if len(games) < len(given):
        _log.warning("%s: skipped %d games that have not ended.", os.fspath(path), len(given) - len(games))
    return games


def finished_games(given: PositionSet) -> Games:
    board, rows = given.positions.board, np.flatnonzero(given.positions.finished())
    moves = _move_array([given.moves[row] for row in rows], board)[:, :-1].copy()
    seats, forfeits = np.full(len(rows), BOTH, np.int8), np.zeros(len(rows), np.bool_)
    winners, openings = given.positions[rows].winners(), np.maximum(given.openings[rows], 0)
    return Games(board, moves, seats, winners, openings, forfeits, notes=np.empty((*moves.shape, 0), np.float32))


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
    file, source = (None, STANDARD_INPUT) if os.fspath(path) == "-" else (Path(path), os.fspath(path))
    format = one_of("format", format, FORMATS) if format is not None else None
    is_npz = format == "npz" or (format is None and source.lower().endswith(".npz"))
    text = "" if is_npz else read_text(file, MAX_BYTES)
    text = text.replace("\u2212", "-").replace("\u2013", "-").replace("\ufeff", "")  # joined files have inner BOMs
    try:
        if is_npz:
            batches = npz_records(Path(path))
        elif format == "kaggle" or (format is None and is_json(text)):
            batches = json_records(text)
        else:
            batches = table_records(text, source, board, zero_based, lambda sample: "moves" in meaning(sample, board))
        return _read(batches, text, source, board, zero_based, live)
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def _read(
    batches: Iterator[Records], text: str, source: str, board: Board, zero_based: bool, live: bool
) -> PositionSet:
    parts, is_first = [], True
    names_board = _check_sizes(re.findall(r"board(?<=--board) (\d+x\d+(?:c\d)?)", text), board)
    for records in batches:
        known = meaning(records, board)
        names_board |= _check_sizes(known.get("board", ()), board)
        read = partial(_positions, records, known, source, board, live)
        parts.append(read(zero_based))
        if is_first and records.numbers:
            if "moves" not in known:
                raise InputError(f"it has neither `moves` nor a `board`, but only {shown(records.titles)}.")
            # What c4 writes counts from 1, and names its board or, in comments, its players.
            is_saved = bool(records.comments) and "blue" in known
            is_sure = zero_based or names_board or is_saved or "columns from 1" in text
            if parts[-1].faults or not (is_sure or column_marks(board.columns)[-1] in "".join(parts[-1].moves)):
                other = read(not zero_based)
                if _counts_the_other_way(parts[-1], other, source, zero_based, "listed" in known, is_sure):
                    zero_based, parts[-1] = True, other
            is_first = False
    if not sum(map(len, parts)):
        cause = next((fault for part in parts for fault in part.faults), "Write one move string a line.")
        raise InputError(f"it has no position for the {board} board. {cause}")
    given = PositionSet.join(parts)
    if not names_board and board != STANDARD and (given.scores != UNKNOWN).any():
        message = "The scores in %s are taken to be for %s. If they are, say so with a line `# --board %s`."
        _log.warning(message, source, board, board)
    is_over = given.positions.finished()
    stated, winners = given.results[is_over], given.positions[is_over].winners()
    if ((stated != UNKNOWN) & (stated != winners)).any():
        _log.warning("%s: passed over its results, since some are not those of their games.", source)
        given.results[:] = UNKNOWN
    given.results[is_over] = winners
    return given


def _check_sizes(sizes: Values, board: Board) -> bool:
    """Whether a board is named. It is refused if that is another."""
    for size in set(map(as_text, sizes)) - {"None", ""}:
        if Board.parse(size) != board:
            raise InputError(f"it says that it is for the {size} board, not for {board}. Use --board {size}.")
    return len(sizes) > 0


def _counts_the_other_way(
    read: PositionSet, other: PositionSet, source: str, zero_based: bool, is_listed: bool, is_sure: bool
) -> bool:
    """Compares a file's first records as they were `read` and with the `other` first column.

    Only lists of moves may count from 0 unasked. Any other file that fits the other way better is refused.
    """
    board, usable = read.positions.board, set(read.places)
    # Past nine columns, a 12 that is two moves one way may be ambiguous the other way. Only a 0 shows anything there.
    games = zip(other.places, other.moves, strict=True)
    signs = (place for place, game in games if not has_letters(board) or ("a" in game and not zero_based))
    if len(other) >= len(read) and (sign := next((place for place in signs if place not in usable), None)):
        fault = next(fault for fault in read.faults if fault.startswith(f"{sign}:"))
        if zero_based:
            raise InputError(f"it seems to count columns from 1. Leave out --zero-based. {fault}")
        if is_listed and len(other) > len(read):
            return True
        raise InputError(f"it seems to count columns from 0. If it does, add --zero-based. {fault}")
    if not is_sure and other.places == read.places and other.moves != read.moves:
        doubt = (
            f"no move is 0 or {board.columns}, so its columns could count from 0 or from 1. For 0, add "
            "--zero-based. For 1, start it with the line `# columns from 1`."
        )
        if sum(map(len, set(read.moves))) >= _MANY_MOVES:
            raise InputError(doubt)
        if is_listed:
            _log.warning("%s is read with columns from 1, but %s", source, doubt)
    return False


def _positions(
    records: Records, known: Meaning, source: str, board: Board, live: bool, zero_based: bool
) -> PositionSet:
    """The records that are legal games, with scores that could be theirs."""
    count, errors = len(records.numbers), dict[int, str]()
    moves = _move_strings(known.get("moves", [None] * count), board, zero_based, errors)
    bits, is_legal = np.empty((count, 2), board.dtype), np.empty(count, np.bool_)
    _replay(board.code, _move_array(moves, board), live, bits, is_legal)
    for row in np.flatnonzero(~is_legal).tolist():
        try:
            parse_moves(moves[row], board, live=live)
        except InputError as error:
            errors[row] = str(error)
    positions = Positions(board, bits)
    scores, plies = _scores(known, positions, errors), positions.plies()
    outcomes, openings, results = (_codes(known.get(key), count) for key in ("outcome", "opening", "result"))
    red, blue, comments = (
        ["" if value is None else as_text(value) for value in known[key]] if key in known else [""] * count
        for key in ("red", "blue", "comment")
    )
    outcomes = np.where((outcomes != UNKNOWN) & (plies % 2 == 1), -outcomes, outcomes)  # for the side to move
    place = f"{source}, {records.unit} "
    faults = records.faults | {records.numbers[row]: error for row, error in errors.items()}
    every = PositionSet(
        moves=moves,
        places=[f"{place}{number}" for number in records.numbers],
        comments=[records.comments.get(number, "") for number in records.numbers] if records.comments else comments,
        positions=positions,
        scores=scores[:, 0],
        column_scores=scores[:, 1:],
        outcomes=np.where(scores[:, 0] == UNKNOWN, outcomes, np.sign(scores[:, 0])),
        faults=tuple(f"{place}{number}: {faults[number]}" for number in sorted(faults)),
        red=red,
        blue=blue,
        openings=np.where((openings >= 0) & (openings <= plies), openings, np.int8(UNKNOWN)),
        results=results,
    )
    return every[np.delete(np.arange(count), list(errors))] if errors else every


def _move_strings(values: Values, board: Board, zero_based: bool, errors: dict[int, str]) -> list[str]:
    """A value that is no move string becomes "", and is entered in `errors`."""
    marks, letters = column_marks(board.columns), LETTERS[: board.columns]
    digits = "" if has_letters(board) else "012345678"[: board.columns] if zero_based else marks
    as_marks = str.maketrans(letters + digits, marks + marks[: len(digits)])

    def read(row: int, value: Any) -> str:
        try:
            if value is None or isinstance(value, InputError):
                raise value or InputError("it has neither `moves` nor a `board`.")
            text = as_text(value)
            joined = text if text[1::2].strip(" ") else text[::2]
            if not (joined.strip(letters) and joined.strip(digits)):
                return joined.translate(as_marks)
            if (moves := move_string(text, board, zero_based)).strip(marks):
                parse_moves(moves, board)  # which names the stray character
        except InputError as error:
            errors[row], moves = str(error), ""
        return moves

    texts = values.tolist() if isinstance(values, np.ndarray) and values.dtype == object else values
    with suppress(TypeError):  # from a value that is no text
        if not zero_based and re.fullmatch(f"[{marks}]*", "".join(texts)):
            return list(texts)
    return [read(row, value) for row, value in enumerate(texts)]


def _move_array(games: list[str], board: Board) -> Array:
    """(n, cells + 1) int8, so that a game with too many moves keeps one of them."""
    marks = np.array(games, f"S{board.cells + 1}").view(np.int8).reshape(-1, board.cells + 1)
    return np.maximum(marks - np.int8(ord(column_marks(board.columns)[0])), -1)


@kernel
def _replay(code: int, moves: Array, live: bool, bits: Array, is_legal: Array) -> None:
    shape = shape_of(code)
    for i in range(len(moves)):
        own = occupied = ply = 0
        while moves[i, ply] >= 0 and not is_over(own, occupied, shape) and landing_cell(occupied, moves[i, ply], shape):
            own, occupied = after_move(own, occupied, landing_cell(occupied, moves[i, ply], shape))
            ply += 1
        bits[i, 0], bits[i, 1] = own, occupied
        is_legal[i] = moves[i, ply] < 0 and not (live and is_over(own, occupied, shape))


def _scores(known: Meaning, positions: Positions, errors: dict[int, str]) -> Array:
    """(n, 1 + columns) int8: each position's score and its columns'. One that can't be right is entered in `errors`."""
    board, is_open, lists = positions.board, positions.masks(), known.get("scores")
    score, table = _codes(known.get("score"), len(positions)), np.full(is_open.shape, UNKNOWN, np.int8)
    if lists is not None and len(positions):
        table = coded(lists, board.columns, _score)
    most = win_score(board.cells - positions.plies())
    for row in np.flatnonzero((score != UNKNOWN) & (np.abs(score) > most)).tolist():
        errors.setdefault(row, _score_error(known["score"][row], most[row]))
    is_wrong = (table != UNKNOWN) & np.where(is_open, np.abs(table) > most[:, None], table != FULL)
    for row in np.unique(is_wrong.nonzero()[0]).tolist():
        given, column = items(known["scores"][row]), is_wrong[row].argmax()
        if all(_score(one) == UNKNOWN for one in given):
            table[row] = UNKNOWN
        elif len(given) != board.columns:
            errors.setdefault(row, f"it has {shown(known['scores'][row])} for its columns' {board.columns} scores.")
        elif is_open[row, column]:
            errors.setdefault(row, _score_error(given[column], most[row]))
        else:
            errors.setdefault(row, f"a full column has the score {shown(as_text(given[column]))}. Write - for it.")
    table[~is_open] = FULL
    by_column = np.ascontiguousarray(table.T)  # NumPy is slow along short rows
    best = by_column.max(axis=0)
    is_complete = (by_column.min(axis=0) != UNKNOWN) & (best != FULL)
    for row in np.flatnonzero((score != UNKNOWN) & np.where(is_complete, best != score, best > score)).tolist():
        errors.setdefault(row, f"its score is {score[row]}, but its best column scores {best[row]}.")
    return np.column_stack([np.where(is_complete, best, score), table])


def _codes(values: Values | None, count: int) -> Array:
    """(count,) int8: whole numbers, or UNKNOWN."""
    if values is None or not count:
        return np.full(count, UNKNOWN, np.int8)
    if isinstance(values, np.ndarray) and values.dtype != object:
        return coded(values, 1, _score)[:, 0]
    return np.fromiter(map(cache(_score), map(str, values)), np.int8)


def _score(value: Any) -> int:
    """Published files mark a full column with -, -99 or -1000."""
    if re.fullmatch(r"-?[0-9]{1,9}", text := word(value)):
        return FULL if UNKNOWN != int(text) <= -99 else min(int(text), UNFIT)
    return UNKNOWN if MISSING.fullmatch(as_text(value)) else FULL if text in ("-", "-inf", "-infinity") else UNFIT


def _score_error(value: Any, most: int) -> str:
    return f"{shown(as_text(value))} is not a score. Here it is a whole number from {-most} to {most}."
