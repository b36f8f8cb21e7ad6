"""The option `depth`: maximin a level at a time, for values that are cheap only in large batches."""

from collections.abc import Callable

import numpy as np

from c4agents.searches.scale import Search, proven_score
from c4env.errors import whole_number
from c4env.game.bitboard import after_move, column_of, playable_cells, safe_moves, shape_of, winning_moves
from c4env.game.positions import Positions, plain_keys
from c4env.player.searches import Values
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.machine import count_bits
from c4env.runtime.threads import check_time

MAX_DEPTH = 9
ROUNDING = 1e-5  # a network's output varies by less than this with the size of its batch
_AT_ONCE = 8192  # positions, which bounds the memory of a level

Evaluate = Callable[[Positions], Array]  # the value of each position for its side to move


class Maximin(Search):
    """Looks `depth` plies ahead after every move. A forced move costs no depth."""

    rounding = ROUNDING

    def __init__(self, values: Values, depth: int) -> None:
        super().__init__(values)
        self.depth = whole_number("depth", depth, 1, MAX_DEPTH)
        self.guarantees = self.values_guarantees()

    def search(self, positions: Positions) -> Array:
        return search_scores(positions, self.depth, self.values.expected_results)

    def rank(self, positions: Positions) -> Array:
        return search_scores(positions, self.depth, self.values.expected_results, skip_obvious=True)


def search_scores(
    positions: Positions, depth: int, evaluate: Evaluate, skip_obvious: bool = False, merge: bool = True
) -> Array:
    """(n, columns): each move's value, `depth` plies deep. With `skip_obvious`, a forced move just gets 0.

    With `merge`, a position that several of the first moves reach is searched once.
    """
    board = positions.board
    scores = np.full((len(positions), board.columns), -np.inf)
    children, places = np.empty((scores.size, 2), board.dtype), np.empty(scores.size, np.int64)
    count = _expand(board.code, positions.bits, skip_obvious, scores, children, places)
    scores.reshape(-1)[places[:count]] = -_values(Positions(board, children[:count]), depth - 1, evaluate, merge)
    return scores


def unaided_scores(positions: Positions, evaluate: Evaluate, merge: bool = True) -> Array:
    """One ply with no help from the rules: even a move that ends the game gets only its learned value."""
    masks = positions.masks()
    scores, (parents, columns) = np.full(masks.shape, -np.inf), np.nonzero(masks)
    scores[masks] = -_values(positions[parents].play(columns), 0, evaluate, merge)
    return scores


def _values(positions: Positions, depth: int, evaluate: Evaluate, merge: bool) -> Array:
    if not len(positions):
        return np.empty(0)
    if merge:  # sorted, unlike `without_repeats`: the order sets the rounding, and so what a stored config learns
        _, firsts, copies = np.unique(plain_keys(positions), return_index=True, return_inverse=True)
        return _values(positions[firsts], depth, evaluate, merge=False)[copies]
    if depth == 0:
        return evaluate(positions)
    parts = (positions[start : start + _AT_ONCE] for start in range(0, len(positions), _AT_ONCE))
    return np.concatenate([_searched_values(part, depth, evaluate) for part in parts])


def _searched_values(positions: Positions, depth: int, evaluate: Evaluate) -> Array:
    check_time()
    bits, signs = positions.bits.copy(), np.ones(len(positions))
    _play_forced(positions.board.code, bits, signs)
    return signs * search_scores(Positions(positions.board, bits), depth, evaluate).max(axis=1)


@kernel
def _expand(code: int, bits: Array, skip_obvious: bool, scores: Array, children: Array, places: Array) -> int:
    """Score the moves that end the game or lose at once, and list the positions that the others lead to."""
    shape = shape_of(code)
    count = 0
    for i in range(len(bits)):
        own, occupied = bits[i, 0], bits[i, 1]
        plies, wins, safe = count_bits(occupied), winning_moves(own, occupied, shape), safe_moves(own, occupied, shape)
        moves = playable_cells(occupied, shape)
        while moves:
            cell = moves & -moves
            moves ^= cell
            column = column_of(cell, shape)
            if cell & wins:
                scores[i, column] = proven_score(plies + 1)
            elif not cell & safe:
                scores[i, column] = -proven_score(plies + 2)
            elif plies + 1 == shape.cells or (skip_obvious and (wins != 0 or cell == safe)):
                scores[i, column] = 0.0
            else:
                children[count, 0], children[count, 1] = after_move(own, occupied, cell)
                places[count] = i * shape.columns + column
                count += 1
    return count


@kernel
def _play_forced(code: int, bits: Array, signs: Array) -> None:
    """Play on while only one move doesn't lose at once, short of filling the board."""
    shape = shape_of(code)
    for i in range(len(bits)):
        while True:
            own, occupied = bits[i, 0], bits[i, 1]
            safe = safe_moves(own, occupied, shape)
            if count_bits(safe) != 1 or occupied | safe == shape.all_cells:
                break
            bits[i, 0], bits[i, 1] = after_move(own, occupied, safe)
            signs[i] = -signs[i]
