"""The rules, on bitboards.

A set of cells is one integer: an int64, or 128 bits on a wide board. Each column takes `rows + 1` bits, and its spare
top bit, which never holds a disc, keeps lines from wrapping round an edge. On 7x6:

     .  .  .  .  .  .  .
     5 12 19 26 33 40 47
     4 11 18 25 32 39 46
     3 10 17 24 31 38 45
     2  9 16 23 30 37 44
     1  8 15 22 29 36 43
     0  7 14 21 28 35 42

A position is `own`, the discs of the side to move, and `occupied`, all the discs.
"""

from typing import Any, NamedTuple

from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from c4env.game.board import STANDARD, Board
from c4env.runtime.kernels import inline
from c4env.runtime.machine import count_bits, lowest_index, wrapping_add
from c4env.runtime.wide import WIDE_TYPE

Bits = int

USUAL_WIDE = Board(8, 8)
_SHORT = 63  # no step is longer. A compiler that knows it needs fewer instructions to shift 128 bits


class Shape(NamedTuple):
    """A board as kernels see it."""

    columns: int
    rows: int
    connect: int
    cells: int
    stride: int  # bits from one column to the next
    bottom_row: Bits
    all_cells: Bits
    across: int  # bits between neighbours in a row
    rising: int  # ... on a rising diagonal
    falling: int  # ... on a falling diagonal


def _is_wide(code_type: Any) -> bool:
    return bool(code_type == types.uint32)


@intrinsic
def usual_code(typing: Any, code: Any) -> Any:
    """That of 7x6, or on a wide board of 8x8. It is a constant, so a hot loop on its shape is compiled anew for it."""
    kind, board = (types.uint32, USUAL_WIDE) if _is_wide(code) else (types.int64, STANDARD)
    return kind(kind), lambda context, builder, signature, values: context.get_constant(kind, int(board.code))


def _first_cell(code: int) -> Bits:
    """1, which in a kernel has the board's width."""
    return 1


@type_callable(_first_cell)
def _type_of_cells(context: Any) -> Any:
    return lambda code: WIDE_TYPE if _is_wide(code) else types.int64


@lower_builtin(_first_cell, types.Integer)
def _compiled_first_cell(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.get_value_type(signature.return_type)(1)


@inline
def shape_of(code: int) -> Shape:
    """Unpack `Board.code`."""
    columns, rows, connect = int(code) & 255, int(code) >> 8 & 255, int(code) >> 16
    stride = rows + 1
    bottom_row = _first_cell(code)
    for _ in range(columns - 1):
        bottom_row = bottom_row << stride | 1
    # A board narrower than a line has only vertical lines, and its sideways shifts could pass the width.
    across, rising, falling = (stride, stride + 1, stride - 1) if columns >= connect else (1, 1, 1)
    all_cells = bottom_row * ((1 << rows) - 1)
    return Shape(columns, rows, connect, columns * rows, stride, bottom_row, all_cells, across, rising, falling)


@inline
def column_cells(column: int, shape: Shape) -> Bits:
    return (shape.all_cells & ((1 << shape.rows) - 1)) << column * shape.stride


@inline
def column_of(cell: Bits, shape: Shape) -> int:
    return lowest_index(cell) // shape.stride


@inline
def playable_cells(occupied: Bits, shape: Shape) -> Bits:
    """The lowest empty cell of every open column."""
    return wrapping_add(occupied, shape.bottom_row) & shape.all_cells


@inline
def landing_cell(occupied: Bits, column: int, shape: Shape) -> Bits:
    """Where a disc dropped in `column` comes to rest; 0 if the column is full."""
    return playable_cells(occupied, shape) & column_cells(column, shape)


@inline
def after_move(own: Bits, occupied: Bits, cell: Bits) -> tuple[Bits, Bits]:
    """The position once the mover has put a disc on `cell`, as the other side sees it."""
    return own ^ occupied, occupied | cell


@inline
def line_starts(cells: Bits, step: int, shape: Shape) -> Bits:
    """The first cell of every line in one direction that lies wholly in `cells`."""
    step &= _SHORT
    pairs = cells & cells >> step
    if shape.connect == 4:
        return pairs & pairs >> 2 * step
    triples = pairs & pairs >> step
    return triples if shape.connect == 3 else triples & triples >> 2 * step


@inline
def line_cells(cells: Bits, step: int, shape: Shape) -> Bits:
    """Every cell of every line in one direction that lies wholly in `cells`."""
    starts = line_starts(cells, step, shape)
    pairs = starts | starts << step
    return pairs | pairs << step | pairs << (shape.connect - 2) * step


@inline
def has_line(discs: Bits, shape: Shape) -> bool:
    return (
        line_starts(discs, 1, shape)
        | line_starts(discs, shape.across, shape)
        | line_starts(discs, shape.rising, shape)
        | line_starts(discs, shape.falling, shape)
    ) != 0


@inline
def _gaps(discs: Bits, step: int, shape: Shape) -> Bits:
    """The cells that would complete a line in one direction."""
    step &= _SHORT
    before, after = discs << step, discs >> step
    two_before, two_after = before & before << step, after & after >> step
    if shape.connect == 3:
        return two_before | two_after | before & after
    if shape.connect == 4:
        return two_before & (two_before << step | after) | two_after & (two_after >> step | before)
    three_before, three_after = two_before & two_before << step, two_after & two_after >> step
    return (
        three_before & (three_before << step | after)
        | three_after & (three_after >> step | before)
        | two_before & two_after
    )


@inline
def threats(discs: Bits, occupied: Bits, shape: Shape) -> Bits:
    """The empty cells, playable or not, where one more disc gives `discs` a line."""
    on_top = discs << 1 & discs << 2 & discs << (shape.connect - 2 & _SHORT) & discs << (shape.connect - 1 & _SHORT)
    sideways = _gaps(discs, shape.across, shape) | _gaps(discs, shape.rising, shape)
    return (on_top | sideways | _gaps(discs, shape.falling, shape)) & (shape.all_cells ^ occupied)


@inline
def winning_moves(discs: Bits, occupied: Bits, shape: Shape) -> Bits:
    return threats(discs, occupied, shape) & playable_cells(occupied, shape)


@inline
def moves_that_survive(playable: Bits, opposing_threats: Bits) -> Bits:
    """The moves after which the opponent has no win in one."""
    blocks = playable & opposing_threats
    if blocks & (blocks - 1):
        return 0
    return (blocks if blocks else playable) & ~(opposing_threats >> 1)


@inline
def safe_moves(own: Bits, occupied: Bits, shape: Shape) -> Bits:
    return moves_that_survive(playable_cells(occupied, shape), threats(own ^ occupied, occupied, shape))


@inline
def sensible_moves(own: Bits, occupied: Bits, shape: Shape) -> Bits:
    """The wins in one; failing those, the moves that don't lose at once; failing those, every move."""
    moves = winning_moves(own, occupied, shape)
    if not moves:
        moves = safe_moves(own, occupied, shape)
    return moves if moves else playable_cells(occupied, shape)


@inline
def is_over(own: Bits, occupied: Bits, shape: Shape) -> bool:
    return occupied == shape.all_cells or has_line(own ^ occupied, shape)


@inline
def nth_cell(cells: Bits, n: int) -> Bits:
    for _ in range(n):
        cells &= cells - 1
    return cells & -cells


@inline
def pick_cell(cells: Bits, draw: float) -> Bits:
    """One of `cells`, chosen by a uniform `draw` in [0, 1)."""
    return nth_cell(cells, int(draw * count_bits(cells)))


@inline
def mirrored(bits: Bits, shape: Shape) -> Bits:
    one_column = (1 << shape.stride) - 1
    image = 0
    for _ in range(shape.columns):
        image = image << shape.stride | bits & one_column
        bits >>= shape.stride
    return image


@inline
def position_key(own: Bits, occupied: Bits) -> Bits:
    """A number that no other position has. No column carries into the next, so it mirrors as a board does."""
    return wrapping_add(own, occupied)


@inline
def shared_key(own: Bits, occupied: Bits, shape: Shape) -> Bits:
    """The key that a position shares with its mirror image."""
    key = position_key(own, occupied)
    image = mirrored(key, shape)
    return image if image < key else key


@inline
def central_column(rank: int, shape: Shape) -> int:
    """The columns from the centre outwards, for `rank` = 0, 1, 2..."""
    return shape.columns // 2 + (-(rank + 1) // 2 if rank & 1 else rank // 2)
