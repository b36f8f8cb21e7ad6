"""Reading large files, and the search of an exported agent."""

import json
import math
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas

from c4env import Board, Positions, make_player
from c4train import export, grade, read_positions
from c4train.datasets.position_set import PositionSet
from c4train.datasets.sampling import shipped_set
from c4train.datasets.writing import WRITERS, as_lines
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


LOADER = """
import re, sys, time
from c4train import load_config
from c4train.training.materials import read_materials
config = load_config({"learner": "ntuple", "curriculum": {"data": sys.argv[1]}})
started = time.perf_counter()
read_materials(config)
print(time.perf_counter() - started, int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024)
"""


def a_million(_):
    """The built-in test positions, repeated, from the file to a data stage's examples."""
    yield "File", "Seconds", "As a multiple of `pandas.read_csv`'s", "Peak memory"
    solved = shipped_set(Board())
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"solved{suffix}") for suffix in WRITERS]
        for file in files:
            WRITERS[file.suffix](file, PositionSet.join([solved] * 167))
        theirs = seconds(lambda: pandas.read_csv(Path(folder, "solved.csv"), dtype={"moves": str}))
        for file in files:
            for _ in range(2):  # the first loads the kernels
                taken, peak = map(float, subprocess.check_output([sys.executable, "-c", LOADER, file]).split())
            yield f"`{file.suffix}`", f"{taken:.1f}", f"{taken / theirs:.1f}", f"{peak:.0f} MB"


READER = """
import re, sys, time
from c4train import read_positions
read_positions(sys.argv[2])  # loads the kernels
started, used = time.perf_counter(), time.process_time()
count = len(read_positions(sys.argv[1]))
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(count, time.perf_counter() - started, time.process_time() - used, peak)
"""


def large_files(_):
    """The built-in test positions in three forms, repeated until the file has 70 MB, and then 700."""
    solved = shipped_set(Board())
    cells = np.array(["0.0", "1.0", "-1.0"])[solved.positions.grids().reshape(len(solved), -1)]
    lists = (json.dumps({"moves": [int(move) - 1 for move in moves], "winner": 1}) for moves in solved.moves)
    forms = {
        "moves and scores": ("", as_lines(solved)),
        "a column for each cell": (",".join(f"cell{cell + 1}" for cell in range(42)) + "\n", map(",".join, cells)),
        "JSON Lines with lists of moves": ("", lists),
    }
    yield "File", "MB", "Positions", "Seconds", "Processor seconds", "Peak memory"
    with tempfile.TemporaryDirectory() as folder:
        large, small = Path(folder, "large"), Path(folder, "small")
        for name, (header, lines) in forms.items():
            body = "\n".join([*lines, ""])
            small.write_text(header + body)
            for size in (70, 700):
                large.write_text(header + body * (size * 10**6 // len(body)))
                output = subprocess.check_output([sys.executable, "-c", READER, large, small])
                count, taken, used, peak = map(float, output.split())
                yield name, size, f"{count:,.0f}", f"{taken:.1f}", f"{used:.1f}", f"{peak:,.0f} MB"
