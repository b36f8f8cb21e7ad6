"""The exported page of `master`: its size, how soon it plays, and the speed of its search in Chromium."""

import shutil
import statistics
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from c4env import Positions, make_player
from c4train import export
from work import seconds

EFFORT = 60_000
GAMES = ["4", "44", "43", "12", "4453", "7534", "445362"]  # openings, which take the whole effort
ROUNDS = 5
_THINK = """async ([search, games]) => {
  for (const moves of games)
    await modules["thinker.js"].scoresOf({ search, proven_from: [] }, moves, new AbortController().signal);
}"""


def master(_):
    """Each time is the median of five. c4env gets one position at a time, which it searches on one thread."""
    from playwright.sync_api import sync_playwright

    original, rng = make_player(f"master:effort={EFFORT}"), np.random.default_rng(0)
    positions = [Positions.from_moves(moves) for moves in GAMES]
    original.choose(positions[0], rng)  # loads the kernels
    ready, ours, theirs = [], [], []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        written = export("master", Path(folder, "master.html"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(ROUNDS):
            with browser.new_page() as page:
                ready.append(seconds(partial(_first_move, page, Path(written.file))))
                ours.append(seconds(partial(page.evaluate, _THINK, [{"effort": EFFORT}, GAMES])))
            theirs.append(seconds(lambda: [original.choose(position, rng) for position in positions]))
    ready, ours, theirs = map(statistics.median, (ready, ours, theirs))
    valued = EFFORT * len(GAMES)
    yield "MB", "Seconds from opening to its first move", "Positions a second, in the page", "In c4env", "Ratio"
    rates = f"{valued / ours:,.0f}", f"{valued / theirs:,.0f}", f"1 / {ours / theirs:.1f}"
    yield f"{written.bytes / 10**6:.1f}", f"{ready:.2f}", *rates


def _first_move(page, file):
    page.goto(f"{file.as_uri()}?red=agent&blue=person")
    page.wait_for_function("() => document.querySelector('#board .disc')")
