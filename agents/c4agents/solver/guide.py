"""Learned values that order the solver's moves near the root. That changes how soon a score is found, and no score.

The search's recursion passes one pointer, so it can't carry a network's arrays. It has the address of a *note* instead,
which says where they lie.
"""

from functools import cache

import numpy as np
from numba import types

from c4agents.learners.ntuple.network import UNIT, Network, move_output
from c4agents.learners.ntuple.patterns import PatternIndex, locate
from c4agents.learners.ntuple.values import ordering_network
from c4agents.trained import master
from c4env.bitboard import STANDARD_CODE, Bits, shape_of
from c4env.board import STANDARD
from c4env.kernels import Array, kernel
from c4env.machine import by_address

PLACES = 192  # room for the readings of one position

_POINTS = 200  # for one unit of the network's output, beside the solver's own promise of a move
_HOPELESS = -8.0
_SURE, _SLOPE_BEYOND = 1.5, 0.2  # among moves that surely win, threats show the quicker way

_PATTERNS = types.NamedTuple([types.int64, types.uint32[::1], types.uint32[:, :, ::1]], PatternIndex)
_NETWORK = [_PATTERNS, types.int64[:, ::1], types.int64, types.int32[:, ::1], types.float32[:, :, ::1]]
_write_note, _read_note = by_address(types.NamedTuple(_NETWORK, Network))


class Guide:
    """The values of `master`, so for 7x6 alone."""

    def __init__(self) -> None:
        network = ordering_network(master(STANDARD), STANDARD)
        assert network is not None and network.readings <= PLACES
        self._network, self._note = network, np.zeros(64, np.int64)
        self.address = self._note.ctypes.data
        _note_down(self._network, self.address)


standard_guide = cache(Guide)


@kernel
def _note_down(network: Network, address: int) -> None:
    _write_note(network, address)


@kernel
def like_moves(address: int, own: Bits, occupied: Bits, cells: Array, places: Array, out: Array) -> None:
    """The points, 0 or more, that each of the `cells` gains in the order. `places` is (2, PLACES) to work in."""
    network, shape = _read_note(address), shape_of(STANDARD_CODE)
    locate(network.patterns, own, occupied, places[0])
    for move in range(len(cells)):
        output = move_output(network, own, occupied, cells[move], shape, places[0], places[1]) / UNIT
        output = min(output, _SURE + _SLOPE_BEYOND * (output - _SURE))
        out[move] = _POINTS * max(0.0, output - _HOPELESS)
