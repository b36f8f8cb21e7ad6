"""How a sweep scales with its workers, and its client's memory with its runs."""

import subprocess
import sys
import tempfile

from work import seconds

# The client's own peak: the processes that train are its children, and are not counted.
CLIENT = """
import resource, sys
from c4train import sweep
folder, runs, workers, games = sys.argv[1], *map(int, sys.argv[2:])
assert not sweep("sequence", folder, seeds=runs, workers=workers, threads=1, overrides={"games": games}).failures
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def run_sweep(runs, workers, games=130_000):
    with tempfile.TemporaryDirectory() as folder:
        command, peaks = [sys.executable, "-c", CLIENT, folder, str(runs), str(workers), str(games)], []
        return seconds(lambda: peaks.append(float(subprocess.check_output(command)))), peaks[0]


def on_two_workers(_):
    run_sweep(1, 1, games=1000)
    yield "Runs", "One-thread workers", "Seconds", "Runs a second, against one worker", "Client's peak memory, MB"
    results = {(runs, workers): run_sweep(runs, workers) for runs, workers in ((8, 1), (8, 2), (16, 2))}
    for (runs, workers), (elapsed, peak) in results.items():
        yield runs, workers, f"{elapsed:.0f}", f"{runs / 8 * results[8, 1][0] / elapsed:.2f}", f"{peak:.0f}"
