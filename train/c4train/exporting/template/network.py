"""The n-tuple network: it adds up one learned entry for each of many small patterns of cells.

A position's `places` say which entries those are. A disc adds one row of `steps` to them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from c4train.exporting.template.rules import Rules, count

UNIT = 2**20  # a value is tanh(output / UNIT)
MAX_OUTPUT = 2**31


class Network:
    """The first axis of `steps`, `entries` and `heads` is for the first and the second player."""

    def __init__(self, rules: Rules, arrays: Mapping[str, Any]) -> None:
        self.rules = rules
        self.origins = arrays["origins"]  # (readings,): the places on the empty board
        self.steps = arrays["steps"]  # (2, bits, readings)
        self.entries = arrays["entries"].astype(np.int32) * np.int32(arrays["scale"])  # (2, places, 1 or 8)
        self.heads = arrays["heads"]  # (2, 10, hidden units): biases, 8 rows of weights, and output weights
        self.threat_tables = arrays["threat_tables"].tolist()  # by a column's lowest empty bit: first place, cells

    def locate(self, own: int, occupied: int) -> Any:
        seconds = own if count(occupied) % 2 else own ^ occupied
        bits = (bit for bit in range(occupied.bit_length()) if (occupied >> bit) & 1)
        return self.origins + sum(self.steps[(seconds >> bit) & 1, bit] for bit in bits)

    def after(self, places: Any, side: int, cell: int) -> Any:
        return places + self.steps[side, cell.bit_length() - 1]

    def outputs(self, own: int, occupied: int, places: Any, cells: list[int]) -> list[int]:
        """What each move is worth to its maker, without search."""
        side = count(occupied) % 2
        read = places + self.steps[side].take([cell.bit_length() - 1 for cell in cells], axis=0)
        if self.threat_tables:
            read = np.concatenate([read, self._threat_places(own, occupied, cells)], axis=1)
        totals = self.entries[1 - side].take(read.T, axis=0).sum(axis=0, dtype=np.int32)
        if not self.heads.size:
            return (-totals[:, 0]).tolist()
        return [-int(max(-MAX_OUTPUT, min(MAX_OUTPUT, x * UNIT))) for x in self._head(self.heads[1 - side], totals)]

    def _threat_places(self, own: int, occupied: int, cells: list[int]) -> list[list[int]]:
        """After each move, one more place for each column: by its height, and by both sides' threats in it."""
        rules, rows = self.rules, []
        theirs, tops = rules.threats(own ^ occupied, occupied), occupied + rules.bottom_row
        bits = [((tops >> start) & -(tops >> start)).bit_length() - 1 + start for start in self._column_starts()]
        for cell in cells:
            ours, row = rules.threats(own | cell, occupied | cell), []
            for bit in bits:
                bit += cell == 1 << bit
                first, size = self.threat_tables[bit]
                covered = (1 << size) - 1
                row.append(first + ((((theirs >> bit) & covered) << size) | ((ours >> bit) & covered)))
            rows.append(row)
        return rows

    def _column_starts(self) -> range:
        return range(0, self.rules.columns * self.rules.stride, self.rules.stride)

    @staticmethod
    def _head(head: Any, totals: Any) -> list[float]:
        """One hidden layer. It adds in the order in which c4env does, so that even close moves rank alike."""
        inputs = np.ones((9, len(totals), 1), np.float32)
        inputs[1:, :, 0] = totals.T / UNIT
        hidden = np.maximum((inputs * head[:9, None]).sum(axis=0), 0)
        terms = (hidden * head[9]).reshape(len(totals), -1, 8).sum(axis=1)
        for half in (4, 2, 1):
            terms = terms[:, :half] + terms[:, half:]
        return (inputs[1, :, 0] + terms[:, 0]).tolist()
