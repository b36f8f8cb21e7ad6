"""The proof: the player plays each move that it may, the opponent plays every reply, and no game may end too badly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from c4agents.defences.tree import DRAWS, FORFEITS, WINS, Tree
from c4agents.learners.features import mirror
from c4env.errors import InputError
from c4env.game.positions import Positions, plain_keys
from c4env.game.repeats import without_repeats
from c4env.runtime.kernels import Array

Moves = Callable[[Positions], Array]  # (n, columns) bool: the columns that may be played in positions of one ply


def path_to(ends: Positions, root: Positions, moves: Moves) -> tuple[list[int], int]:
    """The columns of one way from `root` to any of the `ends`, by `moves` alone, and the index of that end.

    Taking discs back gives every position from which an end can be reached. The way then leads forward through those.
    """
    layers = [ends]
    for _ in range(int(ends.plies()[0] - root.plies()[0])):
        earlier, columns = _taken_back(layers[-1], root)
        earlier = earlier[moves(earlier)[np.arange(len(earlier)), columns]]
        layers.append(without_repeats(earlier)[0])
        if not len(earlier):
            raise InputError("This player no longer plays the moves that it did, so it uses chance or memory.")
    line: list[int] = []
    here = root
    for layer in layers[-2::-1]:
        columns = np.flatnonzero(moves(here)[0] & here.masks()[0])
        children = here[np.zeros(len(columns), int)].play(columns)
        step = int(np.isin(plain_keys(children), plain_keys(layer)).argmax())
        line, here = [*line, int(columns[step])], children[step]
    return line, int((plain_keys(ends) == plain_keys(here)).argmax())


def _taken_back(positions: Positions, root: Positions) -> tuple[Positions, Array]:
    """The positions before, and the columns, for each top disc that the last mover has played since `root`."""
    own, occupied = positions.bits.view(np.uint64).T
    theirs, cells = own ^ occupied, np.uint64(1) << np.arange(64, dtype=np.uint64)
    top_discs = theirs & ~(occupied >> np.uint64(1)) & ~root.bits.view(np.uint64)[0, 1]
    rows, bits = np.nonzero(top_discs[:, None] & cells)
    earlier = np.stack([theirs[rows] ^ cells[bits], occupied[rows] ^ cells[bits]], axis=1)
    return Positions(positions.board, earlier.view(np.int64)), bits // (positions.board.rows + 1)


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
