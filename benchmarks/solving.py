"""The solver's speed and exactness on Pons's positions, with no book."""

import sys
from pathlib import Path

import numpy as np

from c4agents import Solver
from c4env import Board, Positions, make_player, set_threads
from c4train.datasets.reading import read_positions
from work import seconds

FOLDER = Path(__file__).parents[2] / "shared" / "positions"
MEMORY_MB = 512


def files():
    if not list(FOLDER.glob("*.txt")):
        sys.exit(f"The solver's benchmarks need Pons's position files in {FOLDER}. See docs/benchmarks.md.")
    return {path.stem: read_positions(path, Board()) for path in sorted(FOLDER.glob("*.txt"))}


def sample(given):
    return np.random.default_rng(0).permutation(len(given.moves))[:100]


def new_solver():
    solver = Solver(book=None, memory_mb=MEMORY_MB)
    solver.solve(Positions.from_moves(["274552224131661"]))  # loads the kernels
    solver._table.fill(0)  # setting up the table is timed on neither side
    return solver


def beside_bitbully(peer):
    """One thread each, on a seeded 100 from each file."""
    set_threads(1)
    yield "Positions", "Ours, ms each", "BitBully", "Times as fast"
    for name, given in files().items():
        chosen = sample(given)
        games, positions, solver = [given.moves[i] for i in chosen], given.positions[chosen], new_solver()
        pairs = {name: (seconds(lambda s=solver, p=positions: s.solve(p)), peer("bitbully_seconds", "mtdf", games))}
        if name.startswith("middle"):
            player, rng = make_player(f"perfect:book=none,memory_mb={MEMORY_MB}"), np.random.default_rng(0)
            player.solver = new_solver()
            ours = sum(seconds(lambda a=player, p=positions[i], r=rng: a.choose(p, r)) for i in range(len(games)))
            pairs[f"{name}, choosing one move"] = (ours, peer("bitbully_seconds", "best_move", games))
        for title, (ours, theirs) in pairs.items():
            yield title, f"{10 * ours:.3g}", f"{10 * theirs:.3g}", f"{theirs / ours:.1f}"
    set_threads(None)


def all_scores(_):
    yield "File", "Scores that match", "Positions whose columns all match"
    for name, given in files().items():
        solver, chosen = new_solver(), sample(given)
        scores = (solver.solve(given.positions) == given.scores).sum()
        columns = (solver.column_scores(given.positions[chosen]) == given.column_scores[chosen]).all(axis=1).sum()
        yield name, f"{scores} of {len(given.moves)}", f"{columns} of {len(chosen)}"
        if (scores, columns) != (len(given.moves), len(chosen)):
            sys.exit(f"The solver disagrees with {name}.")
