"""Learned values that order the search's moves. That changes how soon a score is found, and no score.

The search's recursion passes one pointer, so it can't carry a network's arrays. It has the address of a *note* instead,
which says where they lie.
"""

import numpy as np
from numba import types

from c4agents.learners.ntuple.network import UNIT, Network, empty_places, move_output
from c4agents.learners.ntuple.patterns import PatternIndex, locate
from c4env.game.bitboard import Bits, shape_of
from c4env.runtime.kernels import Array, kernel, piece
from c4env.runtime.machine import by_address

_POINTS = 200  # for one unit of the network's output, beside the solver's own promise of a move
_HOPELESS = -8.0
_SURE, _SLOPE_BEYOND = 1.5, 0.2  # among moves that surely win, threats show the quicker way

_PATTERNS = types.NamedTuple([types.int64, types.uint32[::1], types.uint32[:, :, ::1]], PatternIndex)
_NETWORK = [_PATTERNS, types.int64[:, ::1], types.int64, types.int32[:, ::1], types.float32[:, :, ::1]]
_write_note, _read_note = by_address(types.Tuple([types.NamedTuple(_NETWORK, Network), types.uint32[:, ::1]]))


class Guide:
    """`addresses` has a note for each thread, with the network and that thread's room to work in."""

    def __init__(self, network: Network, threads: int) -> None:
        self._network, self._places = network, [empty_places(network, 2) for _ in range(threads)]
        self._notes = np.zeros((threads, 64), np.int64)
        self.addresses = np.array([note.ctypes.data for note in self._notes])
        for places, address in zip(self._places, self.addresses, strict=True):
            _note_down(network, places, address)


@kernel
def _note_down(network: Network, places: Array, address: int) -> None:
    _write_note((network, places), address)


@piece
def like_moves(address: int, code: int, own: Bits, occupied: Bits, cells: Array, out: Array) -> None:
    """The points, 0 or more, that each of the `cells` gains in the order."""
    (network, places), shape = _read_note(address), shape_of(code)
    locate(network.patterns, own, occupied, places[0])
    for move in range(len(cells)):
        output = move_output(network, own, occupied, cells[move], shape, places[0], places[1]) / UNIT
        output = min(output, _SURE + _SLOPE_BEYOND * (output - _SURE))
        out[move] = _POINTS * max(0.0, output - _HOPELESS)
