"""Boards as text and as pictures. The first player is Red (X) and the second is Blue (O)."""

import sys

import numpy as np

from c4env.errors import one_of
from c4env.game.bitboard import line_cells, shape_of
from c4env.game.cell_arrays import as_integers, from_integers
from c4env.game.diagrams import FRAME, MARKS, PAINT, outcome_text
from c4env.game.moves import column_marks
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array

MODES = ("ansi", "rgb_array", "human")
_TERMINAL_COLOURS = ("2", "1;31", "1;34")


def check_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, MODES)


def render(position: Positions, mode: str | None) -> str | Array | None:
    """What an environment's `render` gives for one position. `human` prints the board."""
    if mode == "human":
        print(as_text(position, colour=sys.stdout.isatty()), end="\n\n", flush=True)
    if mode == "ansi":
        return as_text(position)
    return as_picture(position) if mode == "rgb_array" else None


def winning_cells(position: Positions) -> Array:
    """(rows, columns) bool, top row first: the discs that are part of a line."""
    shape = shape_of(position.board.code)
    own, occupied = as_integers(position.bits[0])
    cells = 0
    for step in (1, shape.across, shape.rising, shape.falling):
        cells |= line_cells(own ^ occupied, step, shape)
    return Positions(position.board, from_integers([[cells, cells]], position.board)).observations()[0, :, :, 0] != 0


def outcome(position: Positions) -> str:
    """`Red wins`, `Blue wins`, `Draw`, or whose move it is."""
    return outcome_text(position.plies()[0], position.winners()[0], position.finished()[0])


def as_text(position: Positions, colour: bool = False) -> str:
    """The board over its columns' marks, with a winning line in brackets."""

    def cell(disc: int, wins: bool) -> str:
        text = f"[{MARKS[disc]}]" if wins else f" {MARKS[disc]} "
        return f"\x1b[{_TERMINAL_COLOURS[disc]}m{text}\x1b[0m" if colour else text

    rows = ["".join(map(cell, *row)) for row in zip(position.grids()[0], winning_cells(position), strict=True)]
    return "\n".join([*rows, "".join(f" {mark} " for mark in column_marks(position.board.columns))])


def as_picture(position: Positions, size: int = 64) -> Array:
    """(rows * size, columns * size, 3) uint8, with a dot on each disc of a winning line."""
    offsets = np.arange(size) - (size - 1) / 2
    distance = np.hypot(offsets[:, None], offsets)[..., None]
    disc, dot = (np.clip(radius * size - distance, 0, 1) for radius in (0.42, 0.12))
    plain = disc * np.array(PAINT)[:, None, None] + (1 - disc) * np.array(FRAME)
    tiles = np.concatenate([plain, dot * 255 + (1 - dot) * plain]).astype(np.uint8)
    return np.concatenate(np.concatenate(tiles[position.grids()[0] + 3 * winning_cells(position)], axis=1), axis=1)
