"""How a sweep scales with its workers, and its client's memory with its runs."""

import subprocess
import sys
import tempfile

from work import seconds

# The client's own memory: the processes that train are its children, and are not counted.
CLIENT = """
import sys, psutil
from c4train import sweep
folder, runs, workers, games = sys.argv[1], *map(int, sys.argv[2:])
sizes = []
result = sweep(
    "sequence", folder, seeds=runs, workers=workers, threads=1, overrides={"games": games},
    progress=lambda *_: sizes.append(psutil.Process().memory_info().rss),
)
assert not result.failures
print(max(sizes) / 2**20)
"""


def run_sweep(runs, workers, games):
    """The seconds of the whole command, and its client's peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        command, peaks = [sys.executable, "-c", CLIENT, folder, str(runs), str(workers), str(games)], []
        return seconds(lambda: peaks.append(float(subprocess.check_output(command)))), peaks[0]


def on_two_workers(_):
    run_sweep(1, 1, games=1000)
    yield "Eight runs on one worker", "On two", "Times as fast"
    one, two = (run_sweep(8, workers, games=300_000)[0] for workers in (1, 2))
    yield f"{one:.0f} s", f"{two:.0f} s", f"{one / two:.2f}"


def client_memory(_):
    yield "Runs", "The client's peak memory"
    for runs in (6, 24):
        yield runs, f"{run_sweep(runs, 2, games=50_000)[1]:.0f} MB"
