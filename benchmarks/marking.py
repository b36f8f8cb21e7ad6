"""A class's tournament, beside Kaggle's own referee."""

import json
import os
import random
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from itertools import permutations
from pathlib import Path

import psutil

ENTRANTS, GAMES, SAMPLE = 30, 20, 200
STUDENTS, LADDER = 300, ("tactical", "lines", "alphabeta")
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


def a_large_class(peer):
    """The teacher's command of examples/assignment, on a download of 300. Then the same command again."""
    broken = [*BROKEN.values(), None]  # None hands in no program
    with tempfile.TemporaryDirectory() as folder:
        download, out = Path(folder, "download.zip"), Path(folder, "marked")
        with zipfile.ZipFile(download, "w") as archive:
            for n in range(STUDENTS):
                source = QUICK.format(taste=n / 100) if n % 10 else broken[n // 10 % len(broken)]
                name = f"Student {n}_{1000 + n}_assignsubmission_file_/{'agent.py' if source else 'report.pdf'}"
                archive.writestr(name, source or "")
        ladder = [word for bot in LADDER for word in ("--vs", bot)]
        _tournament("lines", *ladder, "--games", "2", "--out", Path(folder, "warm"))  # loads the kernels
        command = ("--submissions", download, *ladder, "--games", "40", "--seconds", "0.5", "--overage", "0.5")
        yield "Run", "Entrants", "Games", "Pages", "Wall time", "Processor time", "Peak memory"
        for run in ("first", "again"):
            before = sum(os.times()[2:4])
            report, seconds, peak = _tournament(*command, "--out", out)
            assert len({fault["player"] for fault in report["faults"]}) == STUDENTS // 10
            yield (
                run,
                len(report["ratings"]),
                f"{sum(rating['games'] for rating in report['ratings']):,}",
                len(list(out.glob("feedback/*.html"))),
                f"{seconds:.0f} s",
                f"{sum(os.times()[2:4]) - before:.0f} s",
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
