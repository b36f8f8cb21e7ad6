"""Small drawings of boards, for a batch to show at a prompt or in a notebook. Grids are as `Positions.grids` gives."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from c4env.game.moves import column_marks
from c4env.runtime.kernels import Array

NAMES = ("Red", "Blue")
MARKS = ".XO"  # empty, Red, Blue
PAINT = ((246, 247, 250), (222, 62, 62), (44, 112, 224))
FRAME = (34, 42, 62)

_ACROSS = 4  # boards in a row of text
_CELL = 20  # pixels


def outcome_text(plies: int, winner: int, finished: bool) -> str:
    return ("Draw", "Red wins", "Blue wins")[winner] if finished else f"{NAMES[plies % 2]} to move"


def text_diagrams(grids: Array, captions: Sequence[str], signs: Sequence[str] = ()) -> str:
    """`signs` has a text for each grid, with a character to put under each column."""
    numbers, width = " ".join(column_marks(grids.shape[2])), max(20, 2 * grids.shape[2] + 2)
    boards = [
        [
            *(" ".join(MARKS[disc] for disc in row) for row in grid),
            numbers,
            *([" ".join(below)] if below else []),
            *caption.split("\n"),
        ]
        for grid, caption, below in zip_longest(grids, captions, signs)
    ]
    strips = (zip(*boards[start : start + _ACROSS], strict=True) for start in range(0, len(boards), _ACROSS))
    return "\n\n".join(
        "\n".join("".join(part.ljust(width) for part in line).rstrip() for line in strip) for strip in strips
    )


def html_diagrams(grids: Array, captions: Sequence[str], signs: Sequence[str] = ()) -> str:
    figure = '<figure style="display: inline-block; margin: 6px">{}<figcaption>{}</figcaption></figure>'
    return "".join(
        figure.format(_svg(grid, row), caption) for grid, caption, row in zip_longest(grids, captions, signs)
    )


def _svg(grid: Array, signs: str | None) -> str:
    rows, columns = grid.shape
    discs = (
        f'<circle cx="{column + 0.5}" cy="{row + 0.5}" r="0.42" fill="rgb{PAINT[disc]}"/>'
        for (row, column), disc in np.ndenumerate(grid)
    )
    lines = [column_marks(columns), *filter(None, [signs])]
    numbers = (
        f'<text x="{column + 0.5}" y="{rows + 0.7 + below}">{mark}</text>'
        for below, line in enumerate(lines)
        for column, mark in enumerate(line)
    )
    return (
        f'<svg width="{_CELL * columns}" viewBox="0 0 {columns} {rows + len(lines)}" font-size="0.6" '
        f'text-anchor="middle" fill="currentColor"><rect width="{columns}" height="{rows}" fill="rgb{FRAME}"/>'
        f"{''.join([*discs, *numbers])}</svg>"
    )
