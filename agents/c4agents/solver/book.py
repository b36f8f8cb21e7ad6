"""Books: stored scores of opening positions, and where the solver finds them."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from bitbully_databases import BitBullyDatabases
from platformdirs import user_data_path

from c4agents.solver.scores import UNKNOWN, win_score
from c4agents.stored.storage import PACKAGED, DamagedFileError, read_archive, write_archive
from c4env.errors import InputError
from c4env.game.bitboard import shape_of, shared_key
from c4env.game.board import STANDARD, Board
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.machine import plain

FORMAT, VERSION = "c4env book", 1
_BITBULLY_PLY = 12


@dataclass(frozen=True, eq=False)
class Book:
    """Scores of positions with `first_ply` to `last_ply` discs. A mirror image shares its position's entry."""

    board: Board
    first_ply: int
    last_ply: int
    keys: Array  # (n,) int64, ascending: `Positions.keys()`
    scores: Array  # (n,) int8; UNKNOWN where the book is unfinished

    def unsolved(self) -> int:
        return int(np.count_nonzero(self.scores == UNKNOWN))

    def save(self, path: Path) -> None:
        header = {"format": FORMAT, "version": VERSION, "board": str(self.board), "ply": self.last_ply}
        write_archive(path, header, {"keys": self.keys, "scores": self.scores})

    @classmethod
    def load(cls, path: Path, board: Board) -> "Book":
        header, arrays = read_archive(path, FORMAT, VERSION)
        keys, scores, ply = arrays.get("keys", np.empty(0)), arrays.get("scores", np.empty(0)), header.get("ply")
        well_formed = keys.dtype == np.int64 and scores.dtype == np.int8 and keys.shape == scores.shape == (keys.size,)
        if header.get("board") != str(board):
            raise InputError(f"{path} is a book for the {header.get('board')} board, not for {board}.")
        if (
            not well_formed
            or ply not in range(board.cells + 1)
            or (keys[1:] <= keys[:-1]).any()
            or (np.abs(scores[scores != UNKNOWN]) > win_score(board.cells)).any()
        ):
            raise DamagedFileError(f"{path} is damaged: its keys and scores don't make a book. Delete it.")
        return cls(board, 0, int(header["ply"]), keys, scores)


def default_path(board: Board) -> Path:
    """Where `c4 book` stores a board's book, and where the solver looks for it."""
    try:
        return Path(os.environ.get("C4_BOOKS") or user_data_path("c4env") / "books").expanduser() / f"{board}.npz"
    except RuntimeError as error:
        raise InputError("There is no home folder to keep books in. Name a file, or set C4_BOOKS.") from error


def find_book(board: Board, which: str | os.PathLike[str]) -> Book | None:
    """The book in a file or, for "auto", the deepest of the user's own and the packaged one."""
    if which != "auto":
        return Book.load(Path(which), board)
    try:
        path = default_path(board)
    except InputError:
        path = None
    own = Book.load(path, board) if path and path.exists() else None
    packaged = packaged_book(board)
    if packaged and (own is None or own.last_ply < packaged.last_ply or own.unsolved()):
        return packaged
    return own


@cache
def packaged_book(board: Board = STANDARD) -> Book | None:
    if board == STANDARD:
        return _bitbully_book()
    path = PACKAGED / f"book-{board}.npz"
    return Book.load(path, board) if path.exists() else None


def _bitbully_book() -> Book:
    """The 7x6 positions of 12 plies, from Markus Thill's bitbully-databases."""
    entries = np.fromfile(BitBullyDatabases.get_database_path("12-ply-dist"), [("code", ">u4"), ("distance", "i1")])
    packed = np.empty(len(entries), np.int64)
    _decode(STANDARD.code, entries["code"].astype(np.uint32), entries["distance"].copy(), packed)
    packed.sort()
    return Book(STANDARD, _BITBULLY_PLY, _BITBULLY_PLY, packed >> 8, packed.astype(np.int8))


@kernel
def _decode(code: int, codes: Array, distances: Array, packed: Array) -> None:
    """Write `key << 8 | score` for each entry.

    A code lists each column from the bottom: 10 for the mover's disc, 11 for the opponent's, 0 to end the column.
    A distance is 100 less the plies to the end of the game, and is negative for a loss.
    """
    shape = shape_of(code)
    for i in range(len(codes)):
        rest = plain(codes[i])
        own = occupied = 0
        bottom = cell = 1
        for _ in range(_BITBULLY_PLY + shape.columns - 1):
            disc = rest >> 31 & 1
            occupied |= cell * disc
            own |= cell * (disc & ~rest >> 30)
            bottom <<= shape.stride * (1 - disc)
            cell = cell << 1 if disc else bottom
            rest <<= 1 + disc
        winning_ply = _BITBULLY_PLY + 100 - abs(np.int64(distances[i]))
        score = np.sign(distances[i]) * win_score(int(shape.cells - (winning_ply - 1)))
        packed[i] = shared_key(own, occupied, shape) << 8 | score & 255
