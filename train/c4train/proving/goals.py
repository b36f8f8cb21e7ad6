"""The best that a position allows, which is what `prove` claims unless it is given a goal."""

from c4agents.solver.scores import UNKNOWN
from c4agents.solver.solver import Solver
from c4env.errors import InputError
from c4env.game.positions import Positions

_DRAWN = ("4x4", "5x4", "7x4", "4x5", "5x5", "6x5", "7x5", "4x6", "5x6", "7x7")
# For the side to move, by board and moves, as John Tromp has published them.
_PUBLISHED = (
    {(board, ""): 0 for board in _DRAWN}
    | {("6x4", ""): -1, ("6x6", ""): -1, ("7x6", ""): 1}
    | {("7x6", first): result for first, result in zip("1234567", (1, 1, 0, -1, 0, 1, 1), strict=True)}
)
_SECONDS = 3


def best_goal(moves: str, position: Positions) -> str:
    """The solver may pick the claim for a position with no published result. It takes no part in the proof."""
    result = _PUBLISHED.get((str(position.board), moves))
    if result is None:
        result = Solver(position.board, memory_mb=64).outcomes(position, _SECONDS)[0]
        if result == UNKNOWN:
            raise InputError("The best result from this position is not known. Give --goal win or --goal draw.")
    if result < 0:
        raise InputError(
            "With perfect play the side to move loses from here, so there is nothing to prove. Choose another start "
            "with --from, or give --goal draw to see a game that refutes it."
        )
    return "win" if result else "draw"
