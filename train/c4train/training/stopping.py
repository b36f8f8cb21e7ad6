"""Ctrl-C and SIGTERM, held back while a run's state is changing."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Stopper:
    """Within its `with` block, a signal raises `KeyboardInterrupt` only inside `allowed()`, at once or on entry."""

    def __init__(self) -> None:
        self._asked = self._allowed = False
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> "Stopper":
        if threading.current_thread() is threading.main_thread():
            self._previous = {number: signal.signal(number, self._ask) for number in (signal.SIGINT, signal.SIGTERM)}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    @contextmanager
    def allowed(self) -> Iterator[None]:
        self._allowed = True
        try:
            if self._asked:
                raise KeyboardInterrupt
            yield
        except Exception:
            if self._asked:  # Numba turns an interrupt inside its compiler or dispatcher into other errors
                raise KeyboardInterrupt from None
            raise
        finally:
            self._allowed = False

    def _ask(self, *_: object) -> None:
        self._asked = True
        if self._allowed:
            self._allowed = False
            raise KeyboardInterrupt
