"""Reading a file of the UCI data set's size, and the search of an exported agent."""

import math
import runpy
import tempfile
from pathlib import Path

import numpy as np
import pandas

from c4env import Positions, make_player
from c4train import export, grade, read_positions
from work import seconds

UCI_LINES = 67_557
EFFORT = 50_000


def uci_file(_):
    """Positions of 8 discs, as the real file's are, but chosen at random."""
    positions = Positions.from_moves("")
    for _ in range(8):
        parents, columns = np.nonzero(positions.masks())
        positions = positions[parents].play(columns)
        positions = positions[~positions.finished()]
        positions = positions[np.unique(positions.keys(), return_index=True)[1]]
    grids = np.random.default_rng(0).permutation(positions.grids())[:UCI_LINES]
    cells = np.array(list("bxo"))[grids[:, ::-1].transpose(0, 2, 1).reshape(UCI_LINES, -1)]
    with tempfile.TemporaryDirectory() as folder:
        whole, part = Path(folder, "whole.data"), Path(folder, "part.data")
        np.savetxt(whole, cells, "%s", ",")
        np.savetxt(part, cells[:10], "%s", ",")
        grade("master:depth=1", part)  # loads the kernels
        theirs = seconds(lambda: pandas.read_csv(whole, header=None))
        yield "Work", "Seconds", "As a multiple of `pandas.read_csv`'s"
        for name, work in (
            ("read", lambda: read_positions(whole)),
            ("read and grade", lambda: grade("master:depth=1", whole)),
        ):
            ours = seconds(work)
            yield name, f"{ours:.1f}", f"{ours / theirs:.0f}"


def submission(_):
    position, rng = Positions.from_moves("4"), np.random.default_rng(0)
    original = make_player(f"master:effort={EFFORT}")
    original.choose(position, rng)  # loads the kernels
    with tempfile.TemporaryDirectory() as folder:
        exported = runpy.run_path(export(f"master:effort={EFFORT}", Path(folder, "master.py")).file)
        player, board = exported["player"](), position.grids().ravel().tolist()
    ours, theirs = seconds(lambda: player.column(board, math.inf)), seconds(lambda: original.choose(position, rng))
    yield "Positions a second, exported", "In c4env", "Ratio"
    yield f"{EFFORT / ours:,.0f}", f"{EFFORT / theirs:,.0f}", f"1 / {ours / theirs:.0f}"
