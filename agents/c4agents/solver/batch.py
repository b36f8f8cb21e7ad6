"""One question about a batch of positions, which the solver's threads answer together."""

import threading
import time
from collections.abc import Callable

import numpy as np

from c4agents.learners.ntuple.network import Network
from c4agents.solver.guide import Guide
from c4agents.solver.ordering import BUSY_WORDS
from c4agents.solver.questions import answer
from c4agents.solver.record import NO_LIMIT
from c4agents.solver.scores import UNKNOWN
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array
from c4env.runtime.threads import is_time_up, supervise, thread_count

_QUICK_NODES = 20_000  # about a millisecond: a search this small isn't worth handing to a thread
_TRIFLING_NODES = 100  # as long as it takes to hand a position out
_HARD_NODES = 1_000_000  # on one position, after which it is worth ordering the moves by learned values

OnProgress = Callable[[int, int], object]  # positions answered, nodes searched
Values = Callable[[], Network | None]  # those of the guide, which are loaded only once a search needs them


class Batch:
    """Shares positions out among threads. A thread with none left joins another's search."""

    def __init__(
        self, blank: Array, question: int, positions: Positions, orders: Array, seconds: float, values: Values
    ) -> None:
        self.question, self.bits, self.orders, self.seconds = question, positions.bits, orders, seconds
        self.out = np.full((len(positions), positions.board.columns), UNKNOWN, np.int8)
        self.searches = blank.view(np.int64)[None].repeat(thread_count(), axis=0).view(blank.dtype)[:, 0]
        self.busy = np.zeros(BUSY_WORDS, np.int64)
        self.searches["busy"] = self.busy.ctypes.data
        self.next, self.end = 0, len(positions)  # the positions that wait for a thread
        self.deadlines: dict[int, float] = {}  # of the positions in hand
        self.in_hand: dict[int, int] = {}  # the position that each thread has
        self.taken_at: dict[int, int] = {}  # ... and the thread's nodes when it took it
        self.values = values
        self.guide: Guide | None = None  # kernels have only its addresses
        self.lock = threading.Lock()

    def nodes(self) -> int:
        return int(self.searches["nodes"].sum())

    def run(self, progress: OnProgress | None, all_or_none: bool) -> None:
        # A short try on this thread answers most small batches, and keeps compiling out of the time limit.
        never = np.zeros(1, np.int64)
        self.searches["halt"] = never.ctypes.data
        self._answer_quickly(0, _QUICK_NODES)
        if self.next == self.end:
            return

        def tick() -> None:
            with self.lock:
                for index in [index for index, deadline in self.deadlines.items() if deadline < time.monotonic()]:
                    self._close(index)
                    if all_or_none:
                        self.end = self.next
                answered = self.next - len(self.deadlines)
            self._guide_hard_searches()
            if progress:
                progress(answered, self.nodes())

        supervise(self._work, len(self.searches), tick)

    def glance(self) -> None:
        """In place of `run`: a short try at each position, and no more."""
        never = np.zeros(1, np.int64)
        self.searches["halt"] = never.ctypes.data
        while self.next < self.end and not is_time_up():
            self.searches["node_limit"][0] = self.searches["nodes"][0] + _QUICK_NODES
            self._answer(0, self.next, self.next + 1)
            self.next += 1

    def _guide_hard_searches(self) -> None:
        with self.lock:
            nodes, taken = self.searches["nodes"], self.in_hand.items()
            hard = {index for thread, index in taken if nodes[thread] - self.taken_at[thread] > _HARD_NODES}
        if hard and (network := self.values()) is not None:
            self.guide = self.guide or Guide(network, len(self.searches))
            with self.lock:
                threads = [thread for thread, index in self.in_hand.items() if index in hard]
                self.searches["guide"][threads] = self.guide.addresses[threads]

    def _answer(self, thread: int, start: int, stop: int) -> int:
        return answer(self.searches, thread, self.question, start, stop, self.bits, self.orders, self.out)

    def _answer_quickly(self, thread: int, nodes: int) -> None:
        """As many of the waiting positions as that many nodes are enough for."""
        self.searches["node_limit"][thread] = self.searches["nodes"][thread] + nodes
        self.next = self._answer(thread, self.next, self.end)

    def _work(self, thread: int, halt: Array) -> None:
        self.searches["halt"][thread] = halt.ctypes.data
        while not halt[0] and (index := self._take(thread)) is not None:
            self._answer(thread, index, index + 1)
            with self.lock:
                self._close(index)

    def _take(self, thread: int) -> int | None:
        with self.lock:
            self.searches["guide"][thread] = 0
            self._answer_quickly(thread, _TRIFLING_NODES)
            if self.next < self.end:
                index, self.next = self.next, self.next + 1
                self.deadlines[index] = time.monotonic() + self.seconds
            elif self.deadlines:
                index = next(iter(self.deadlines))
            else:
                return None
            self.in_hand[thread], self.taken_at[thread] = index, self.searches["nodes"][thread]
            self.searches["node_limit"][thread] = NO_LIMIT
            return index

    def _close(self, index: int) -> None:
        """Stop every thread that is on this position."""
        if self.deadlines.pop(index, None) is not None:
            for thread in [thread for thread, held in self.in_hand.items() if held == index]:
                self.searches["node_limit"][thread] = 0
