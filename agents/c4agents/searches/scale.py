"""The one scale of every search on values: -1 to 1 for what was learned, and beyond that what is proven."""

from typing import Any

from c4env.game.positions import Positions
from c4env.game.repeats import without_repeats
from c4env.player import BoardBound, ByScores, Player, check_board
from c4env.player.declarations import REPEATABLE, Guarantees, Scale, guarantees_of
from c4env.player.searches import Values
from c4env.runtime.kernels import Array, inline

VALUES = Scale("the result that it has learned to expect, from -1 for a loss to 1 for a win.", (-1, 1), certain=1.2)
A_PLY = 0.01
_AT_ONCE = 2.0
_LATE, _RELIEF = 64, 0.008  # plies beyond this cost that much less, or on a large board a late win would look learned


@inline
def proven_score(discs: Any) -> Any:
    """Of a game that is won with so many discs on the board: a number, an array or a tensor. Sooner is higher."""
    return _AT_ONCE - A_PLY * discs + _RELIEF * ((discs - _LATE) * (discs > _LATE))


class Search(ByScores):
    """A base for the players that search on `values`. A subclass writes `search`, and may offer a quicker `rank`."""

    score_scale = VALUES

    def __init__(self, values: Values) -> None:
        self.values = values

    def search(self, positions: Positions) -> Array:
        """(n, columns): each move's score on the scale, and -inf for a full column."""
        raise NotImplementedError

    def scores(self, positions: Positions) -> Array:
        if isinstance(self.values, BoardBound):
            check_board(self.values.board, positions)
        distinct, copies = without_repeats(positions)
        return self.search(distinct)[copies]

    def expected_results(self, positions: Positions) -> Array:
        return self.scores(positions).max(axis=1).clip(-1, 1)

    def values_guarantees(self) -> Guarantees:
        """A player's own guarantees are of its moves, and say nothing of its values."""
        return Guarantees() if isinstance(self.values, Player) else REPEATABLE & guarantees_of(self.values)
