"""The score of a result that a search has proven. It lies beyond every learned value, and further the sooner it is."""

from typing import Any

from c4env.runtime.kernels import inline

A_PLY = 0.01
_AT_ONCE = 2.0
_LATE, _RELIEF = 64, 0.008  # plies beyond this cost that much less, or on a large board a late win would look learned


@inline
def proven_score(discs: Any) -> Any:
    """Of a game that is won with so many discs on the board: a number, an array or a tensor."""
    return _AT_ONCE - A_PLY * discs + _RELIEF * ((discs - _LATE) * (discs > _LATE))
