"""Alpha-beta search on the network's values, deeper and deeper until the time is up.

A forced move costs no depth. In a selective search, a move that looks worse than the best gets less depth, and is
searched again in full if it turns out to matter.
"""

import itertools
import math
import time
from contextlib import suppress
from typing import Any

from c4train.exporting.template.network import UNIT, Network
from c4train.exporting.template.rules import count

PROVEN = 2**32  # beyond any output of the network
WIN = 2**40  # less the number of discs once the game is won
INFINITY = 2 * WIN
MARGIN = int(0.4 * UNIT)  # each such gap in value costs a move one ply of depth
DECIDED = 3 * UNIT  # beyond this output a game is as good as over


class SpentError(Exception):
    """The time or the effort is used up."""


class Node:
    """What is known of a position."""

    def __init__(self, moves: list[tuple[int, int]]) -> None:
        self.moves = moves  # the output and the cell of each safe move, with the favourite first
        self.best_output = moves[0][0] if moves else 0
        self.bounds: dict[int, tuple[int, int, bool]] = {}  # by depth: lower, upper, and if they rest on a guess


class Search:
    """For one move. With a `depth` it is not selective. `effort` limits the number of positions that it values."""

    def __init__(self, network: Network, deadline: float, depth: int | None, effort: int | None = None) -> None:
        self.network, self.rules, self.deadline, self.depth = network, network.rules, deadline, depth
        self.effort = effort or math.inf
        self.nodes: dict[int, Node] = {}
        self.guesses = 0  # uses of a learned value in place of a search

    def best_cell(self, own: int, occupied: int) -> int:
        rules = self.rules
        playable, safe = rules.playable(occupied), rules.safe_moves(own, occupied)
        wins = playable & rules.threats(own, occupied)
        if wins or count(safe) < 2:
            blocks = playable & rules.threats(own ^ occupied, occupied)
            return rules.each(wins or safe or blocks or playable)[0]
        places = self.network.locate(own, occupied)
        root = self._node(own, occupied, places)
        with suppress(SpentError):
            for depth in itertools.count(1) if self.depth is None else range(1, self.depth + 1):
                self.guesses = 0
                value = self._value(own, occupied, places, depth, -INFINITY, INFINITY)
                if not self.guesses or (self.depth is None and abs(value) >= PROVEN):
                    break
        return root.moves[0][1]

    def _node(self, own: int, occupied: int, places: Any) -> Node:
        node = self.nodes.get(own + occupied)
        self.effort -= 1
        if node is None:
            cells = self.rules.each(self.rules.safe_moves(own, occupied))
            outputs = self.network.outputs(own, occupied, places, cells) if len(cells) > 1 else [0] * len(cells)
            node = self.nodes[own + occupied] = Node(sorted(zip(outputs, cells), key=lambda move: -move[0]))  # noqa: B905
            self.effort -= len(cells)
        return node

    def _value(self, own: int, occupied: int, places: Any, depth: int, alpha: int, beta: int) -> int:
        """The mover's value, or outside (alpha, beta) a bound on it. The mover has no win in one."""
        if occupied == self.rules.all_cells:
            return 0
        if self.effort < 0 or time.monotonic() > self.deadline:
            raise SpentError
        node, plies = self._node(own, occupied, places), count(occupied)

        def searched(cell: int, depth: int, floor: int) -> int:
            after = self.network.after(places, plies % 2, cell)
            return -self._value(own ^ occupied, occupied | cell, after, depth, -beta, -floor)

        if len(node.moves) < 2:
            return searched(node.moves[0][1], depth, alpha) if node.moves else plies + 2 - WIN
        lower, upper, guessed = node.bounds.get(depth, (-INFINITY, INFINITY, False))
        if lower >= beta or upper <= alpha or lower == upper:
            self.guesses += guessed
            return lower if lower >= beta else upper

        best, guesses = -INFINITY, self.guesses
        for tried, (output, cell) in enumerate(node.moves[:]):
            floor, reduction = max(alpha, best), 0
            if self.depth is None:
                behind = node.best_output - output if tried else 0
                reduction = max(behind, min(floor, DECIDED) - output, output - max(beta, -DECIDED)) // MARGIN
            is_guess = depth - reduction <= 1
            value = output if is_guess else searched(cell, depth - 1 - reduction, floor)
            if reduction and depth > 1 and floor < value < beta:
                value, is_guess = searched(cell, depth - 1, floor), False
            self.guesses += is_guess
            if value > floor:
                node.moves.insert(0, node.moves.pop(tried))
            best = max(best, value)
            if best >= beta:
                break
        lower, upper = best if best > alpha else -INFINITY, best if best < beta else INFINITY
        node.bounds[depth] = lower, upper, self.guesses > guesses
        return best
