"""What every form of position file comes down to: the cells of one position after another, as text."""

from dataclasses import dataclass, field
from typing import NamedTuple

from c4env.game.board import Board
from c4env.game.grids import find_games
from c4env.runtime.kernels import Array
from c4train.datasets.bulk import Bulk, move_strings
from c4train.datasets.letters import as_letters


class Entry(NamedTuple):
    """One position's cells, as they are written."""

    moves: str
    scores: list[str]  # none, the position's, or that and then the columns'
    comment: str = ""
    result: int | None = None  # +1, 0 or -1 for the first player with perfect play, where a file gives no score


@dataclass(frozen=True)
class Entries:
    """By their number in the file: the entries, and the reasons for those that could not be made."""

    found: dict[int, Entry] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    unit: str = "line"  # what the numbers count
    passed_over: list[str] = field(default_factory=list)  # the names of the columns that weren't read
    names_board: bool = True  # whether the file shows which board it is for
    bulk: Bulk | None = None  # further positions, which are checked already

    def add_grids(self, grids: Array, entries: dict[int, Entry], board: Board) -> None:
        """Add `entries`, each with a game that gives its grid, in letters, which `--zero-based` leaves alone."""
        _, moves, faults = find_games(grids.reshape(-1, board.rows, board.columns), board)
        for index, (game, (number, entry)) in enumerate(zip(move_strings(moves, board), entries.items(), strict=True)):
            if index in faults:
                self.errors[number] = f"no game gives this grid: {faults[index]}."
            else:
                self.found[number] = Entry(as_letters(game), *entry[1:])
