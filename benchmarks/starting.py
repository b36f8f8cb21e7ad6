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
    """Set C4_BASE to another commit's checkout, to compare with that."""
    base = os.environ.get("C4_BASE")
    yield "Work", "Empty cache", "Full cache", *(["Share of the base's", "Likewise"] if base else [])
    rows = {name: waits(arguments, [None, base] if base else [None]) for name, arguments in WORK.items()}
    for name, (own, *other) in (rows | {"all five": np.sum(list(rows.values()), axis=0)}).items():
        shares = np.divide(own, other[0]) if base else ()
        yield name, *(f"{time:.1f} s" for time in own), *(f"{share:.2f}" for share in shares)


def waits(arguments, checkouts, warm_runs=7):
    """For each checkout: seconds with an empty cache, and the least with a full one. They take turns, against drift."""
    with tempfile.TemporaryDirectory() as folder:
        first, *later = (
            [once(arguments, checkout, Path(folder, str(number))) for number, checkout in enumerate(checkouts)]
            for _ in range(1 + warm_runs)
        )
    return np.column_stack([first, np.min(later, axis=0)])


def once(arguments, checkout, folder):
    """With no `checkout`, it runs the installed code."""
    folder.mkdir(exist_ok=True)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env["C4_CACHE"] = str(folder)
    if checkout:
        env["PYTHONPATH"] = os.pathsep.join(str(Path(checkout, part).absolute()) for part in ("", "agents", "train"))
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, env=env, check=True, capture_output=True)
    return time.perf_counter() - began
