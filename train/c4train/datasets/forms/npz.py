"""Positions as the arrays of a NumPy `.npz` file, as `c4 positions --out` writes them."""

import zipfile
from pathlib import Path

import numpy as np

from c4agents.solver.scores import UNKNOWN
from c4env.errors import InputError, described
from c4env.game.board import Board
from c4env.game.grids import observed_grids
from c4env.runtime.kernels import Array
from c4train.datasets.entries import Entries, Entry
from c4train.datasets.given_file import GivenFile
from c4train.datasets.position_set import MARKS

_MAX_UNPACKED_BYTES = 2**29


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
    table = np.full((len(given), 1 + board.columns), UNKNOWN, object)
    for name, part in (("scores", table[:, 0]), ("column_scores", table[:, 1:])):
        if name in arrays and arrays[name].shape != part.shape:
            raise InputError(f"{path}: `{name}` has the shape {arrays[name].shape}, and must have {part.shape}.")
        part[...] = arrays.get(name, UNKNOWN)
    scores = [[MARKS.get(score, str(score)) for score in row] for row in table.tolist()]
    if "moves" in arrays:
        games = given.astype(str).tolist()
        return Entries({index: Entry(game, scores[index]) for index, game in enumerate(games)}, unit="index")
    entries = Entries(unit="index")
    entries.add_grids(observed_grids(given, board), {i: Entry("", row) for i, row in enumerate(scores)}, board)
    return entries


def _load(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {_MAX_UNPACKED_BYTES >> 20} MB.")
        with np.load(path, allow_pickle=False) as file:
            return {name: np.asarray(file[name]) for name in file}
    except InputError:
        raise
    except Exception as error:  # zip, zlib and NumPy each have their own ways to fail on corrupt bytes
        raise InputError(f"Can't read {path} as an .npz file of plain arrays: {described(error)}") from error
