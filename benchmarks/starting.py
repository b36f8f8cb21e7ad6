"""How long a newcomer waits: whole processes, with an empty cache of kernels and then with a full one."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

_C4 = ["-m", "c4train"]
WORK = {
    "one step": ["-c", "import gymnasium; e = gymnasium.make('c4env:ConnectFour-v0'); e.reset(seed=0); e.step(3)"],
    "solve": [*_C4, "solve", "4453"],
    "move": [*_C4, "move", "master", "44"],
    "train sequence": [*_C4, "train", "sequence", "--set", "games=1000"],
    "train ntuple-quick": [*_C4, "train", "ntuple-quick", "--set", "games=8192"],
}


def first_and_later(_):
    """To compare with another commit, set C4_BASE to its checkout, after `make .venv/ready` there."""
    base = os.environ.get("C4_BASE")
    pythons = [sys.executable, *([Path(base, ".venv/bin/python").absolute()] if base else [])]
    yield "Work", "Empty cache", "Full cache", *(["Share of the base's", "Likewise"] if base else [])
    rows = {name: waits(arguments, pythons) for name, arguments in WORK.items()}
    for name, (own, *other) in (rows | {"all five": np.sum(list(rows.values()), axis=0)}).items():
        shares = np.divide(own, other[0]) if base else ()
        yield name, *(f"{time:.1f} s" for time in own), *(f"{share:.2f}" for share in shares)


def waits(arguments, pythons, warm_runs=7):
    """For each Python: seconds with an empty cache, and the least with a full one. They take turns, against drift."""
    with tempfile.TemporaryDirectory() as folder:
        first, *later = (
            [once([python, *arguments], Path(folder, str(number))) for number, python in enumerate(pythons)]
            for _ in range(1 + warm_runs)
        )
    return np.column_stack([first, np.min(later, axis=0)])


def once(command, folder):
    folder.mkdir(exist_ok=True)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env["C4_CACHE"] = str(folder)
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    return time.perf_counter() - began
