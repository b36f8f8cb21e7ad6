"""Positions as the arrays of a NumPy `.npz` file, as `c4 positions --out` writes them."""

import zipfile
from pathlib import Path

import numpy as np

from c4agents.solver.scores import UNKNOWN
from c4env.errors import InputError, described
from c4env.game.board import Board
from c4env.game.grids import find_games, observed_grids
from c4env.runtime.kernels import Array
from c4train.datasets.bulk import checked_bulk, first_mark
from c4train.datasets.entries import Entries, Entry
from c4train.datasets.given_file import GivenFile
from c4train.datasets.position_set import MARKS

_MAX_UNPACKED_BYTES = 2**29
_UNFIT = 127  # neither a column nor a score


def is_mine(file: GivenFile) -> bool:
    return file.path.suffix.lower() == ".npz"


def read(file: GivenFile) -> Entries:
    """It needs `observations` or `moves`. `scores`, `column_scores` and `board` are read if they are there."""
    path, board, arrays = file.path, file.board, _load(file.path)
    if "board" in arrays and Board.parse(str(arrays["board"])) != board:
        raise InputError(f"{path} is for the {arrays['board']} board, not for {board}. Use --board {arrays['board']}.")
    given = arrays.get("moves", arrays.get("observations"))
    if given is None or given.ndim != (1 if "moves" in arrays else 4):
        raise InputError(f"{path} has neither `observations` (n, rows, columns, 2) nor `moves` (n,).")
    table = np.full((len(given), 1 + board.columns), UNKNOWN, np.int8)
    for name, part in (("scores", table[:, 0]), ("column_scores", table[:, 1:])):
        if name in arrays and arrays[name].shape != part.shape:
            raise InputError(f"{path}: `{name}` has the shape {arrays[name].shape}, and must have {part.shape}.")
        part[...] = _small_numbers(arrays.get(name, part))
    moves = _move_array(given, file) if "moves" in arrays else _found_games(given, board)
    entries = Entries(unit="index", bulk=checked_bulk(np.arange(len(given)), moves, table, board))
    assert entries.bulk
    others = np.setdiff1d(np.arange(len(given)), entries.bulk.numbers)
    if "moves" in arrays:
        entries.found.update({int(i): Entry(str(given[i].astype(str)), _as_text(arrays, i, board)) for i in others})
    elif len(others):
        found = {int(i): Entry("", _as_text(arrays, i, board)) for i in others}
        entries.add_grids(observed_grids(given[others], board), found, board)
    return entries


def _small_numbers(array: Array) -> Array:
    """As int8, with `_UNFIT` for all that it can't hold."""
    if array.dtype.kind not in "iuf":
        return np.full(array.shape, _UNFIT)
    return np.where(np.isin(array, np.arange(-128, 128)), array, _UNFIT)


def _move_array(games: Array, file: GivenFile) -> Array:
    cells, first = file.board.cells, first_mark(file.board, file.zero_based)
    texts = np.ascontiguousarray(games if games.dtype.kind == "U" and games.dtype.isnative else games.astype(str))
    letters = texts.view(np.int32).reshape(len(texts), texts.itemsize // 4)
    moves = np.full((len(texts), cells), -1, np.int8)
    for ply, codes in enumerate(letters.T[:cells]):
        is_column = (codes >= first) & (codes < first + file.board.columns)
        moves[:, ply] = np.select([codes == 0, is_column], [-1, codes - first], _UNFIT)
    moves[letters[:, cells:].any(axis=1)] = _UNFIT
    return moves


def _found_games(observations: Array, board: Board) -> Array:
    _, moves, faults = find_games(observed_grids(observations, board), board)
    moves[list(faults)] = _UNFIT
    return moves


def _as_text(arrays: dict[str, Array], index: int, board: Board) -> list[str]:
    score = arrays["scores"][index].item() if "scores" in arrays else UNKNOWN
    columns = arrays["column_scores"][index].tolist() if "column_scores" in arrays else [UNKNOWN] * board.columns
    return [MARKS.get(each, str(each)) for each in (score, *columns)]


def _load(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {_MAX_UNPACKED_BYTES >> 20} MB.")
        with np.load(path, allow_pickle=False) as file:
            return {name: np.asarray(file[name]) for name in file if name != "masks"}
    except InputError:
        raise
    except Exception as error:  # zip, zlib and NumPy each have their own ways to fail on corrupt bytes
        raise InputError(f"Can't read {path} as an .npz file of plain arrays: {described(error)}") from error
