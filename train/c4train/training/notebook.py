"""A progress bar in a notebook's cell."""

import html
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console

from c4train.run_folders.run import Run

_REDRAW_SECONDS = 0.25


class _Bar:
    """It appears at its first call, and is then redrawn in place."""

    def __init__(self, run: Run) -> None:
        self._run, self._drawn = run, float("-inf")
        self._games = 0
        self._total: int | None = None
        self._handle: Any = None

    def __call__(self, games: int, total: int | None) -> None:
        self._games, self._total = games, total
        if time.monotonic() - self._drawn > _REDRAW_SECONDS:
            self._draw()

    def close(self) -> None:
        if self._handle:
            self._draw()

    def _draw(self) -> None:
        self._drawn = time.monotonic()
        text = f"{self._run.path}: {self._games:,} games" + (
            f" ({self._games / self._total:.0%})" if self._total else ""
        )
        amount = f' value="{self._games}" max="{self._total}"' if self._total else ""
        forms = {"text/plain": text, "text/html": f"<progress{amount}></progress> {html.escape(text)}"}
        if self._handle:
            self._handle.update(forms, raw=True)
        else:
            self._handle = sys.modules["IPython"].display.display(forms, raw=True, display_id=True)


@contextmanager
def notebook_bar(run: Run) -> Iterator[Callable[[int, int | None], object]]:
    """Something to call with the games so far and their expected total. Outside a notebook it does nothing."""
    if "IPython" not in sys.modules or not Console().is_jupyter:
        yield lambda games, total: None
        return
    bar = _Bar(run)
    try:
        yield bar
    finally:
        bar.close()
