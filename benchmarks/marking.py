"""A class's tournament, beside Kaggle's own referee."""

import json
import random
import sys
import tempfile
import time
from contextlib import suppress
from itertools import permutations
from pathlib import Path

import psutil

ENTRANTS, GAMES, SAMPLE = 30, 20, 200
QUICK = """import random
def agent(observation, configuration):
    open_columns = [c for c in range(configuration.columns) if not observation.board[c]]
    return min(open_columns, key=lambda c: {taste} * abs(c - 3) + 3 * random.random())
"""
BROKEN = {
    "syntax": "def agent(:",
    "raises": "agent = lambda o: o.board.index(0) if o.step < 8 else 1 / 0",
    "exits": "import sys\nagent = lambda o: sys.exit()",
    "strays": "agent = lambda o: 9",
    "hangs": "def agent(o):\n    while True: pass",
}


def a_class(peer):
    """Kaggle's referee would end with `exits` and never end with `hangs`, so its sample leaves those out."""
    with tempfile.TemporaryDirectory() as folder:
        sources = BROKEN | {f"student{n}": QUICK.format(taste=n / 20) for n in range(ENTRANTS - len(BROKEN))}
        for name, source in sources.items():
            Path(folder, f"{name}.py").write_text(source)
        pairs = list(permutations([str(Path(folder, f"{n}.py")) for n in sources if n not in ("exits", "hangs")], 2))
        theirs = peer("kaggle_seconds", random.Random(0).sample(pairs, SAMPLE)) / SAMPLE
        _tournament("lines", "--games", "2")  # loads the kernels
        clock = ("--seconds", "0.5", "--overage", "0.5")
        report, seconds, peak = _tournament("--submissions", folder, "--games", str(GAMES), *clock)
    assert {fault["player"] for fault in report["faults"]} == set(BROKEN)
    games = GAMES * ENTRANTS * (ENTRANTS - 1) // 2
    yield "Games", "The whole command", "Kaggle's referee, from a sample", "Times as fast", "Peak memory"
    yield (
        f"{games:,}",
        f"{seconds:.0f} s",
        f"{games * theirs:.0f} s",
        f"{games * theirs / seconds:.1f}",
        f"{peak:,.0f} MB",
    )


def _tournament(*arguments):
    """Its report, its seconds, and the most memory that all its processes took together."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as out:
        process = psutil.Popen([sys.executable, "-m", "c4train", "tournament", *arguments, "--json"], stdout=out)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
                process.wait(0.5)
        seconds = time.perf_counter() - started
        out.seek(0)
        return json.load(out), seconds, peak / 2**20
