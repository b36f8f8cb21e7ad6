"""This code beside the first release, which is taken from git. Each side runs this file, in a process of its own."""

import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from work import seconds

RELEASE = "790d942"
CHECKOUT = Path(__file__).parents[1]
ROUNDS = 3
SAMPLES = {"opening-hard": 15, "opening-medium": 100}  # in each round; the other files are solved whole
NEURAL_GAMES = 10_240


def beside_release(_):
    from solving import files

    games = {name: given.moves for name, given in files().items()}
    with tempfile.TemporaryDirectory() as folder:
        source, site = Path(folder, "release.tar.gz"), Path(folder, "site")
        subprocess.run(["git", "archive", "--prefix=c4env/", "-o", source, RELEASE], cwd=CHECKOUT, check=True)
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", site, source], check=True)
        sides, rounds = (os.environ | {"PYTHONPATH": str(site)}, os.environ), []
        for number in range(ROUNDS):
            jobs = {"the empty board, 2 threads": (2, [""])}
            for name, moves in games.items():
                jobs[name] = (
                    1,
                    moves[number :: len(moves) // SAMPLES[name]][: SAMPLES[name]] if name in SAMPLES else moves,
                )
            rounds.append([ask(jobs, side, folder) for side in sides])
    yield "Work", f"Seconds at {RELEASE}", "Now", "Times as fast"
    for name in rounds[0][0]:
        (then, old_results), (now, new_results) = (
            zip(*(each[side][name] for each in rounds), strict=True) for side in (0, 1)
        )
        if old_results != new_results:
            sys.exit(f"The two disagree on {name}.")
        yield name, *(f"{statistics.mean(side):.3g}" for side in (then, now)), f"{sum(then) / sum(now):.2f}"


def ask(jobs, environment, folder):
    request = {"input": json.dumps(jobs), "env": environment, "cwd": folder}
    return json.loads(
        subprocess.run([sys.executable, __file__], stdout=subprocess.PIPE, text=True, check=True, **request).stdout
    )


def solving_time(threads, moves):
    from c4agents import Solver
    from c4env import Positions, set_threads

    set_threads(threads)
    solver, positions, scores = Solver(book=None, memory_mb=512), Positions.from_moves(moves), []
    solver.solve(Positions.from_moves(["274552224131661"]))  # loads the kernels
    solver._table.fill(0)
    return seconds(lambda: scores.extend(solver.solve(positions).tolist())), scores


def training_time():
    """From the end of the first round, which loads the kernels, to the end of the last but one."""
    from c4env import set_threads
    from c4train import train

    set_threads(None)
    marks, budget = {}, NEURAL_GAMES + 2048
    overrides = {"games": budget, "learner.anneal_games": budget, "evaluation.games": 2, "evaluation.grade": False}
    train("neural", overrides=overrides, watch=lambda _, games, __: marks.setdefault(games, time.perf_counter()))
    return marks[NEURAL_GAMES + 1024] - marks[1024], None


if __name__ == "__main__":
    times = {name: solving_time(*job) for name, job in json.load(sys.stdin).items()}
    if importlib.util.find_spec("torch"):
        times[f"`neural`, {NEURAL_GAMES:,} games"] = training_time()
    print(json.dumps(times))
