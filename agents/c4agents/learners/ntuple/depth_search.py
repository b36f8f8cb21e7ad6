"""Plays by an n-tuple network's values, without search or with alpha-beta to a fixed depth."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from c4agents.bots.scoring import score_columns
from c4agents.learners.ntuple.network import Network, empty_places, move_output
from c4agents.learners.ntuple.patterns import descend, locate
from c4agents.learners.ntuple.values import INFINITY, LEARNED, SATURATED, WIN, NTupleForm, NTuplePlayer, as_score
from c4env.errors import whole_number
from c4env.game.bitboard import (
    Bits,
    Shape,
    after_move,
    central_column,
    column_cells,
    landing_cell,
    position_key,
    safe_moves,
    shape_of,
    winning_moves,
)
from c4env.game.positions import Positions
from c4env.player.declarations import Guarantees
from c4env.runtime.kernels import Array, inline, kernel, piece
from c4env.runtime.machine import count_bits, lowest_index, plain
from c4env.runtime.splitmix import scrambled
from c4env.runtime.threads import borrow, hand_back, thread_count
from c4env.runtime.wide import read_words, write_words

MAX_DEPTH = 20
_SHALLOW = 6  # up to this depth, valuing every move just to order the moves costs more than it saves
_SURE = 1 << 12  # the record of a cell that always refutes
_DEPTH, _LOWER, _UPPER, _KEY = range(4)  # the fields of a remembered result; the key takes one word or two


class _Scratch(NamedTuple):
    """One thread's working arrays."""

    places: Array  # (plies, readings): the entries in use along the current line of play
    ranks: Array  # (plies, columns): how promising each untried move is
    memory: Array  # (entries, fields): remembered results
    history: Array  # (2, width): for each side and cell, how often of late a disc there was a refutation
    halt: Array


class _Scratches(NamedTuple):
    """Those of every thread, one after another."""

    lent: Array
    places: Array
    ranks: Array
    memory: Array
    history: Array


@dataclass(frozen=True)
class DepthPlayer(NTuplePlayer):
    depth: int = 1

    def __post_init__(self) -> None:
        whole_number("An n-tuple agent's depth", self.depth, 1, MAX_DEPTH)

    @property
    def guarantees(self) -> Guarantees:
        """Where tanh saturates, different outputs have one score. A search then ties those that it happens to meet
        in rising order, which is not the same for a mirror image. Without search, all of them tie."""
        return Guarantees(no_chance=True, no_memory=True, symmetric=self.depth == 1, takes_wins=True)

    def portable(self) -> NTupleForm:
        return NTupleForm(self.board, self.network, {"depth": int(self.depth)})

    def scores(self, positions: Positions) -> Array:
        """Learned values from -1 to 1. A proven win or loss lies beyond them."""
        return self._search(positions, exact=True)

    def rank(self, positions: Positions) -> Array:
        """Quicker than `scores`: only the best columns are sure to be exact, and a forced move isn't looked at."""
        return self._search(positions, exact=False)

    def _search(self, positions: Positions, exact: bool) -> Array:
        microseconds = 1.0 * 2.6 ** (self.depth - 1)
        threads, plies = max(1, min(thread_count(), len(positions))), self.board.cells + 2
        scratches = _Scratches(
            lent=np.zeros(threads, np.int64),
            places=empty_places(self.network, threads * plies),
            ranks=np.empty((threads, plies, self.board.columns), np.int64),
            memory=np.zeros((threads, 1 << min(self.depth + 3, 19), _KEY + self.board.width // 64), np.int64),
            history=np.zeros((threads, 2, self.board.width), np.int64),
        )
        beyond = self.depth - 1 or None  # with None, the search is not even compiled
        return score_columns(_score, self.board, positions, microseconds, beyond, exact, self.network, scratches)


@inline
def _take_best(ranks: Array) -> int:
    """The highest-ranked column, which is struck off."""
    column = 0
    for other in range(1, len(ranks)):
        column = other if ranks[other] > ranks[column] else column
    ranks[column] = -INFINITY
    return column


@piece
def _value(
    own: Bits, occupied: Bits, depth: int, alpha: int, beta: int, shape: Shape, network: Network, scratch: _Scratch
) -> int:
    """The mover's value at `depth` >= 1: exact within (alpha, beta), else a bound. It has no win in one."""
    if occupied == shape.all_cells or scratch.halt[0]:
        return 0
    plies = count_bits(occupied)
    places, next_places = scratch.places[plies], scratch.places[plies + 1]
    moves = safe_moves(own, occupied, shape)
    if not moves:
        return plies + 2 - WIN
    soonest_win, soonest_loss = WIN - plies - 3, plies + 4 - WIN
    if alpha >= soonest_win:
        return soonest_win
    if beta <= soonest_loss:
        return soonest_loss
    if (moves & (moves - 1)) == 0:
        descend(network.patterns, places, plies & 1, moves, next_places)
        theirs, after = after_move(own, occupied, moves)
        return -_value(theirs, after, depth, -beta, -alpha, shape, network, scratch)

    best = -INFINITY
    if depth == 1:
        if alpha >= LEARNED or beta <= -LEARNED:  # only a proof would matter, and no leaf gives one
            return LEARNED if alpha >= LEARNED else -LEARNED
        for rank in range(shape.columns):
            cell = moves & column_cells(central_column(rank, shape), shape)
            if cell:
                best = max(best, move_output(network, own, occupied, cell, shape, places, next_places))
                if best >= beta:
                    break
        return best

    # A result is reused only at its own depth, so that no value depends on what was searched before.
    key = position_key(own, occupied)
    known = scratch.memory[scrambled(key) & (len(scratch.memory) - 1)]
    if read_words(known, _KEY, key) == key and known[_DEPTH] == depth:
        if known[_LOWER] >= beta or known[_LOWER] == known[_UPPER]:
            return known[_LOWER]
        if known[_UPPER] <= alpha:
            return known[_UPPER]

    ranks, history = scratch.ranks[plies], scratch.history[plies & 1]
    by_value = depth > _SHALLOW or (depth > 2 and beta - alpha > 1)
    for rank in range(shape.columns):
        column = central_column(rank, shape)
        cell = moves & column_cells(column, shape)
        if not cell:
            ranks[column] = -INFINITY
        elif by_value:
            ranks[column] = move_output(network, own, occupied, cell, shape, places, next_places)
        else:
            ranks[column] = history[lowest_index(cell)] - rank
    for tried in range(count_bits(moves)):
        cell = moves & column_cells(_take_best(ranks), shape)
        descend(network.patterns, places, plies & 1, cell, next_places)
        theirs, after = after_move(own, occupied, cell)
        floor = max(alpha, best)
        ceiling = floor + 1 if tried and depth > 2 else beta
        value = -_value(theirs, after, depth - 1, -ceiling, -floor, shape, network, scratch)
        if ceiling <= value < beta:
            value = -_value(theirs, after, depth - 1, -beta, 1 - value, shape, network, scratch)
        best, bit = max(best, value), lowest_index(cell)
        if best >= beta:
            history[bit] += (_SURE - history[bit]) >> 2
            break
        history[bit] -= history[bit] >> 4
    write_words(known, _KEY, key)
    known[_DEPTH] = depth
    known[_LOWER], known[_UPPER] = best if best > alpha else -INFINITY, best if best < beta else INFINITY
    return best


@inline
def _score_position(
    own: Bits, occupied: Bits, scores: Array,
    beyond: int | None, exact: bool, shape: Shape, network: Network, scratch: _Scratch,
) -> None:  # fmt: skip
    """`beyond` is the depth of the search after each move."""
    plies, wins, safe = count_bits(occupied), winning_moves(own, occupied, shape), safe_moves(own, occupied, shape)
    obvious = not exact and (wins != 0 or (safe & (safe - 1)) == 0)
    places, next_places = scratch.places[plies], scratch.places[plies + 1]
    if not obvious:
        locate(network.patterns, own, occupied, places)
    best = lowest = plain(-INFINITY)
    for rank in range(shape.columns):
        column = central_column(rank, shape)
        cell = landing_cell(occupied, column, shape)
        if not cell:
            continue
        if cell & wins:
            value = WIN - plies - 1
        elif not cell & safe:
            value = plies + 2 - WIN
        elif obvious:
            value = 0
        elif beyond is None:
            value = move_output(network, own, occupied, cell, shape, places, next_places)
            if not exact and value < best and abs(best) < SATURATED:  # spares the tanh of a move that is out
                value = -WIN
        else:
            descend(network.patterns, places, plies & 1, cell, next_places)
            theirs, after = after_move(own, occupied, cell)
            beta = -lowest if exact else 1 - best
            value = -_value(theirs, after, beyond, lowest, beta, shape, network, scratch)
            if value <= -beta:  # only a bound, which a saturated tanh could round up to the best
                value = -WIN
        scores[column], best = as_score(value), max(best, value)


@kernel
def _score(
    start: int, stop: int, halt: Array, code: int, bits: Array, scores: Array,
    beyond: int | None, exact: bool, network: Network, scratches: _Scratches,
) -> None:  # fmt: skip
    shape, mine, plies = shape_of(code), borrow(scratches.lent), scratches.ranks.shape[1]
    places = scratches.places[mine * plies : (mine + 1) * plies]
    scratch = _Scratch(places, scratches.ranks[mine], scratches.memory[mine], scratches.history[mine], halt)
    for side in range(2):  # one at a time, so that without search only half of the weights compete for the cache
        for i in range(start, stop):
            if (count_bits(bits[i, 1]) & 1) == side:
                _score_position(bits[i, 0], bits[i, 1], scores[i], beyond, exact, shape, network, scratch)
    hand_back(scratches.lent, mine)
