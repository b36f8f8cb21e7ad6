"""Plays by an n-tuple network's values, with an alpha-beta search that spends its effort on the moves that matter.

A move's *gap* is how far its value without search trails the best move's, or lies outside the window (alpha, beta).
Each `_MARGIN` of gap costs the move a ply of depth, and it is searched again in full if it then lands in the window.
The search deepens until it has valued `effort` positions, by the network or from its table. No move is ever left out:
one that is not searched keeps its learned value, which is why a proven result can't rest on it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from c4agents.bots.scoring import score_columns
from c4agents.learners.ntuple.network import UNIT, Network, empty_places, move_output
from c4agents.learners.ntuple.patterns import locate
from c4agents.learners.ntuple.values import INFINITY, LEARNED, SATURATED, WIN, NTupleForm, NTuplePlayer, as_score
from c4env.errors import whole_number
from c4env.game.bitboard import (
    Bits,
    Shape,
    after_move,
    column_of,
    landing_cell,
    nth_cell,
    position_key,
    safe_moves,
    shape_of,
    winning_moves,
)
from c4env.game.positions import Positions
from c4env.player.declarations import Guarantees
from c4env.runtime.kernels import Array, inline, kernel, piece
from c4env.runtime.machine import count_bits, plain
from c4env.runtime.splitmix import scrambled
from c4env.runtime.wide import read_words, write_words

MAX_EFFORT = 10_000_000
_MARGIN = int(0.4 * UNIT)
_DECIDED = 3 * UNIT  # beyond this output a game is as good as over, so the window makes no gap wider
_TO_THE_END = 2**30  # the depth of a result that rests on no learned value
_MICROSECONDS = 0.2  # to value a position

# The fields of a node. Its moves follow, best first, each packed as `output * _CHOICES + n` for the nth safe move,
# and after the room for those comes its key.
_DEPTH, _LOWER, _UPPER, _FAVOURITE, _MOVES = range(5)
_CHOICES = 16
# The fields of a tally. A guess is the use of a learned value in place of a search.
_NODES, _VALUED, _GUESSES, _ROOT_PLIES = range(4)


class _Search(NamedTuple):
    """One thread's search. Its table is emptied for each position, so no result depends on the batch."""

    effort: int
    nodes: Array  # (n, fields): the positions met so far that offer a choice; row 0 is not used
    slots: Array  # (a power of 2,) int32: a hash table of rows in `nodes`, with 0 in an empty slot
    tally: Array
    places: Array  # (2, readings)
    values: Array  # (columns,): of the moves at the root
    halt: Array


@dataclass(frozen=True)
class SelectivePlayer(NTuplePlayer):
    effort: int

    guarantees = Guarantees(no_chance=True, no_memory=True, takes_wins=True)

    def __post_init__(self) -> None:
        whole_number("An n-tuple agent's effort", self.effort, 1, MAX_EFFORT)

    def portable(self) -> NTupleForm:
        return NTupleForm(self.board, self.network, {"effort": int(self.effort)})

    def scores(self, positions: Positions) -> Array:
        """Learned values from -1 to 1, with proven results beyond them. Below the best, a score is an upper bound."""
        return self._search(positions, obvious_too=True)

    def rank(self, positions: Positions) -> Array:
        return self._search(positions, obvious_too=False)

    def _search(self, positions: Positions, obvious_too: bool) -> Array:
        """A position with a win in one or a forced move is searched only if `obvious_too`."""
        return score_columns(self._work, self.board, positions, 1 + _MICROSECONDS * self.effort, obvious_too)

    def _work(
        self, start: int, stop: int, halt: Array, code: int, bits: Array, scores: Array, obvious_too: bool
    ) -> None:
        rows = self.effort // 2 + 3  # a node values two positions or more
        search = _Search(
            effort=int(self.effort),
            nodes=np.empty((rows, _MOVES + self.board.columns + self.board.width // 64), np.int64),
            slots=np.empty(1 << (rows + rows // 4).bit_length(), np.int32),
            tally=np.empty(4, np.int64),
            places=empty_places(self.network, 2),
            values=np.empty(self.board.columns, np.int64),
            halt=halt,
        )
        _score(start, stop, code, bits, scores, obvious_too, self.network, search)


@inline
def _is_spent(search: _Search) -> bool:
    return search.tally[_VALUED] > search.effort or search.halt[0] != 0


@inline
def _find_node(own: Bits, occupied: Bits, moves: Bits, shape: Shape, network: Network, search: _Search) -> int:
    """The position's row in the table. A new one has its `moves` valued and ranked."""
    key, last_slot = position_key(own, occupied), len(search.slots) - 1
    slot = scrambled(key) & last_slot
    while search.slots[slot]:
        if read_words(search.nodes[search.slots[slot]], _MOVES + shape.columns, key) == key:
            search.tally[_VALUED] += 1
            return search.slots[slot]
        slot = (slot + 1) & last_slot
    search.tally[_NODES] += 1
    search.tally[_VALUED] += count_bits(moves)
    row = search.slots[slot] = search.tally[_NODES]
    node, places, spare = search.nodes[row], search.places[0], search.places[1]
    node[_DEPTH] = node[_FAVOURITE] = 0
    write_words(node, _MOVES + shape.columns, key)
    locate(network.patterns, own, occupied, places)
    for n in range(count_bits(moves)):
        node[_MOVES + n] = move_output(network, own, occupied, nth_cell(moves, n), shape, places, spare) * _CHOICES + n
    for n in range(_MOVES + 1, _MOVES + count_bits(moves)):
        while n > _MOVES and node[n] > node[n - 1]:
            node[n], node[n - 1] = node[n - 1], node[n]
            n -= 1
    return row


@inline
def _rank_to_try(node: Array, tried: int) -> int:
    """The favourite, which was the best in the node's last search, and then the others in their order."""
    return node[_FAVOURITE] if tried == 0 else tried - (tried <= node[_FAVOURITE])


@inline
def _move_of(node: Array, rank: int, moves: Bits) -> tuple[int, Bits]:
    """The output and the cell of one of a node's `moves`."""
    output, n = divmod(node[_MOVES + rank], _CHOICES)
    return output, nth_cell(moves, n)


@inline
def _reduction(output: int, best_output: int, alpha: int, beta: int) -> int:
    return max(best_output - output, min(alpha, _DECIDED) - output, output - max(beta, -_DECIDED)) // _MARGIN


@inline
def _record(values: Array, column: int, value: int, best: int) -> None:
    """Note a move at the root, where `best` is the best of the others so far at this depth.

    A new best outranks whatever shallower searches made of the others. Those that tied with the favourite stay tied
    with it until their turn, or the order of the search would break the tie.
    """
    if value > max(best, -LEARNED):
        tie = values[column] if best == -INFINITY and value < LEARNED else INFINITY
        for other in range(len(values)):
            values[other] = value if values[other] == tie else min(values[other], value - 1)
    values[column] = value


@piece
def _value(
    own: Bits, occupied: Bits, depth: int, alpha: int, beta: int, shape: Shape, network: Network, search: _Search
) -> int:
    """The mover's value, or outside (alpha, beta) a bound on it. A win or a loss is proven, whatever the window.

    Once the effort is spent the value means nothing, but the root has recorded each move that it had finished.
    """
    if occupied == shape.all_cells:
        return 0
    moves, is_root = safe_moves(own, occupied, shape), count_bits(occupied) == search.tally[_ROOT_PLIES]
    if not moves:
        return count_bits(occupied) + 2 - WIN
    if count_bits(moves) == 1 and not is_root:
        theirs, after = after_move(own, occupied, moves)
        return -_value(theirs, after, depth, -beta, -alpha, shape, network, search)
    node = search.nodes[_find_node(own, occupied, moves, shape, network, search)]
    lower, upper = node[_LOWER], node[_UPPER]
    if node[_DEPTH] >= depth and (lower >= beta or upper <= alpha or lower == upper):
        search.tally[_GUESSES] += node[_DEPTH] != _TO_THE_END
        return lower if lower >= beta else upper

    best, favourite, guesses = -INFINITY, node[_FAVOURITE], search.tally[_GUESSES]
    for tried in range(count_bits(moves)):
        rank = _rank_to_try(node, tried)
        output, cell = _move_of(node, rank, moves)
        theirs, after = after_move(own, occupied, cell)
        floor = max(alpha, best - 1 if is_root else best)  # the root must tell a tie from a worse move
        reduction = _reduction(output, _move_of(node, 0, moves)[0] if tried else output, floor, beta)
        value, is_guess = output, depth - reduction <= 1
        if not is_guess and not _is_spent(search):
            value = -_value(theirs, after, depth - 1 - reduction, -beta, -floor, shape, network, search)
        if reduction and depth > 1 and floor < value < beta and not _is_spent(search):
            value, is_guess = -_value(theirs, after, depth - 1, -beta, -floor, shape, network, search), False
        if depth > 1 and _is_spent(search):
            return 0
        search.tally[_GUESSES] += is_guess
        if is_root:
            _record(search.values, column_of(cell, shape), value, best)
        if value > best:
            best, favourite = value, rank if value > alpha else favourite
        if best >= min(beta, LEARNED):
            break

    is_proven = abs(best) >= LEARNED
    if is_proven:
        search.tally[_GUESSES] = guesses
    node[_DEPTH], node[_FAVOURITE] = _TO_THE_END if search.tally[_GUESSES] == guesses else depth, favourite
    node[_LOWER] = best if best > alpha or is_proven else -INFINITY
    node[_UPPER] = best if best < beta or is_proven else INFINITY
    return best


@inline
def _deepen(own: Bits, occupied: Bits, shape: Shape, network: Network, search: _Search) -> None:
    """Fill `search.values` for the safe moves, searching deeper until the effort is spent or nothing is in doubt."""
    search.slots[:] = 0
    search.tally[:] = 0
    search.tally[_ROOT_PLIES] = count_bits(occupied)
    for depth in range(1, _TO_THE_END):
        search.tally[_GUESSES] = 0
        _value(own, occupied, depth, plain(-INFINITY), plain(INFINITY), shape, network, search)
        if _is_spent(search) or not search.tally[_GUESSES]:
            return


@inline
def _score_below(value: int, best: int) -> float:
    """`as_score`, but a move that is worse than the `best` stays so where tanh would round both to 1."""
    if max(abs(value), abs(best)) >= LEARNED:
        return as_score(value)
    ceiling = max(-SATURATED, min(SATURATED, best))
    return as_score(ceiling if value == best else min(value, ceiling - 1))


@kernel
def _score(
    start: int, stop: int, code: int, bits: Array, scores: Array, obvious_too: bool, network: Network, search: _Search
) -> None:
    shape, values = shape_of(code), search.values
    for i in range(start, stop):
        own, occupied = bits[i, 0], bits[i, 1]
        plies, wins, safe = count_bits(occupied), winning_moves(own, occupied, shape), safe_moves(own, occupied, shape)
        values[:] = 0
        if (safe & ~wins) and (obvious_too or (not wins and count_bits(safe) > 1)):
            _deepen(own, occupied, shape, network, search)
        best = -INFINITY
        for column in range(shape.columns):
            cell = landing_cell(occupied, column, shape)
            if cell & wins:
                values[column] = WIN - plies - 1
            elif not cell & safe:
                values[column] = plies + 2 - WIN
            best = max(best, values[column])
        for column in range(shape.columns):
            if landing_cell(occupied, column, shape):
                scores[i, column] = _score_below(values[column], best)
