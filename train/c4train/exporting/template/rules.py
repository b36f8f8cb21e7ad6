"""The rules, on bitboards.

A set of cells is one integer. Each column takes `rows + 1` bits, from the bottom up, and its top bit is always empty.
A position is `own`, the discs of the side to move, and `occupied`, all the discs.
"""


def count(cells: int) -> int:
    return bin(cells).count("1")


class Rules:
    def __init__(self, columns: int, rows: int, connect: int) -> None:
        self.columns, self.rows, self.connect, self.stride = columns, rows, connect, rows + 1
        self.bottom_row = sum(1 << (column * self.stride) for column in range(columns))
        self.all_cells = self.bottom_row * ((1 << rows) - 1)
        self.directions = (1, self.stride, self.stride + 1, self.stride - 1)
        self.column_cells = [((1 << rows) - 1) << (column * self.stride) for column in range(columns)]
        by_distance = sorted(range(columns), key=lambda column: abs(2 * column - columns + 1))
        self.centre_first = [self.column_cells[column] for column in by_distance]

    def position(self, board: list[int]) -> tuple[int, int]:
        """From Kaggle's flat board: top row first, with 1 for the first player and 2 for the second."""
        discs = [0, 0, 0]
        for index, mark in enumerate(board):
            row, column = divmod(index, self.columns)
            discs[mark] |= 1 << (column * self.stride + self.rows - 1 - row)
        occupied = discs[1] | discs[2]
        return discs[1 + count(occupied) % 2], occupied

    def column_of(self, cell: int) -> int:
        return (cell.bit_length() - 1) // self.stride

    def each(self, moves: int) -> list[int]:
        """The cells of `moves`, which has at most one in a column, from the centre outwards."""
        return [moves & column for column in self.centre_first if moves & column]

    def playable(self, occupied: int) -> int:
        return (occupied + self.bottom_row) & self.all_cells

    def threats(self, discs: int, occupied: int) -> int:
        """The empty cells, playable or not, where one more disc gives `discs` a line."""
        cells = 0
        for step in self.directions:
            before, after = discs << step, discs >> step
            before2, after2 = before & (before << step), after & (after >> step)
            if self.connect == 4:
                cells |= (before2 & ((before2 << step) | after)) | (after2 & ((after2 >> step) | before))
            elif self.connect == 3:
                cells |= before2 | after2 | (before & after)
            else:
                before3, after3 = before2 & (before2 << step), after2 & (after2 >> step)
                cells |= (before3 & ((before3 << step) | after)) | (after3 & ((after3 >> step) | before))
                cells |= before2 & after2
        return cells & (self.all_cells ^ occupied)

    def safe_moves(self, own: int, occupied: int) -> int:
        """The moves after which the opponent has no win in one."""
        playable, dangers = self.playable(occupied), self.threats(own ^ occupied, occupied)
        blocks = playable & dangers
        return 0 if blocks & (blocks - 1) else (blocks or playable) & ~(dangers >> 1)
