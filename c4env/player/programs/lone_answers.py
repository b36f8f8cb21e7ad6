"""A program's moves in positions that are part of no game.

Each is asked of a fresh copy. That is too slow only for a file that takes much longer to load than to move. One copy of
such a file answers them all, for as long as spot checks against fresh copies show no memory.
"""

import logging
from typing import Protocol

from c4env.errors import PlayerError

Answer = tuple[int, bool]  # a column, and whether a global generator was used

_SLOW_SECONDS = 0.005
_TRIALS = 16  # positions that both copies answer, before the kept one answers alone

_log = logging.getLogger("c4env")


class _Copy(Protocol):
    last_seconds: float

    def move(self, cells: list[int], is_lone: bool = False) -> Answer: ...


class LoneAnswers:
    def __init__(self, name: str, warns: bool) -> None:
        self._name, self._warn = name, _log.warning if warns else _log.debug
        self._kept: _Copy | None = None
        self._is_always_fresh = False
        self._asked = 0
        self._saved: list[float] = []  # by the kept copy in each trial, beyond what it took itself, in seconds

    def answer(self, fresh: _Copy, cells: list[int]) -> Answer:
        if self._is_always_fresh:
            return fresh.move(cells, is_lone=True)
        if self._kept is None:
            answer = fresh.move(cells, is_lone=True)
            self._kept = fresh if fresh.last_seconds > _SLOW_SECONDS else None
            return answer
        self._asked += 1
        kept = self._kept_answer(cells)
        is_checked = self._asked <= _TRIALS or self._asked.bit_count() == 1
        if kept and not kept[1] and not is_checked:
            return kept
        answer = fresh.move(cells, is_lone=True)
        self._saved.append(fresh.last_seconds - 2 * self._kept.last_seconds)
        if answer != kept or answer[1]:
            self._give_up()
        elif self._asked == _TRIALS:
            self._decide()
        return answer

    def _kept_answer(self, cells: list[int]) -> Answer | None:
        assert self._kept
        try:
            return self._kept.move(cells, is_lone=True)
        except PlayerError:
            return None

    def _decide(self) -> None:
        if sorted(self._saved)[_TRIALS // 2] < _SLOW_SECONDS:
            self._give_up()
            return
        self._warn(
            "%s is slow to load, so one copy of it answers many positions. In %d trials and in later spot checks, "
            "fresh copies must agree with it.",
            self._name,
            _TRIALS,
        )

    def _give_up(self) -> None:
        if self._asked > _TRIALS:
            self._warn(
                "%s has shown memory or chance. Up to %d of its answers so far may not be those of a fresh copy. "
                "The rest will be.",
                self._name,
                self._asked - _TRIALS,
            )
        self._kept, self._is_always_fresh = None, True
