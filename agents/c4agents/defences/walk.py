"""The proof: the player plays each move that it may, the opponent plays every reply, and no game may end too badly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from c4agents.defences.paths import Moves, path_to
from c4agents.defences.tree import DRAWS, FORFEITS, WINS, Tree
from c4agents.learners.features import mirror
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array

WIN, DRAW = 1, 0  # the goals: the least that the player must get
OnWalk = Callable[[int, int], object]  # the ply that has been reached, and the positions so far


@dataclass(frozen=True)
class Refutation:
    columns: list[int]  # from the root to the end of the game
    ending: str  # loss, draw, or forfeit: then the player's move into a full column is not among the columns


def walk(tree: Tree, players_moves: Moves, goal: int, progress: OnWalk) -> Refutation | None:
    """A shortest game that ends below the `goal`, or None if there is none. The player is to move at the root."""
    while True:
        players_turn = tree.depth % 2 == 0
        failures = {FORFEITS: "forfeit"} if players_turn else {WINS: "loss"}
        failures |= {DRAWS: "draw"} if goal == WIN else {}
        for positions in tree.frontier():
            moves = players_moves(positions) if players_turn else positions.masks()
            endings = tree.play(positions, moves, players_turn)
            failed = np.logical_or.reduce([endings == ending for ending in failures])
            if failed.any():
                row, column = np.argwhere(failed)[0]
                columns, ending = _line(tree, positions[row], int(column), players_moves), endings[row, column]
                return Refutation(columns[:-1] if ending == FORFEITS else columns, failures[ending])
            progress(int(positions[0].plies()[0]), tree.size)
        if not tree.descend():
            return None


def _line(tree: Tree, position: Positions, column: int, players_moves: Moves) -> list[int]:
    """The columns from the root up to a move. In a symmetric tree, the game may have come to its mirror image."""

    def moves(positions: Positions) -> Array:
        players_turn = (positions.plies()[0] - tree.root.plies()[0]) % 2 == 0
        return players_moves(positions) if players_turn else positions.masks()

    ends = mirror(position[[0, 0]], [False, tree.symmetric])
    columns, end = path_to(ends, tree.root, moves)
    return [*columns, tree.board.columns - 1 - column if end else column]
