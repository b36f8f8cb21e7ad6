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
    rows = {name: [waits(arguments), *([waits(arguments, base)] if base else [])] for name, arguments in WORK.items()}
    for name, (own, *other) in (rows | {"all five": np.sum(list(rows.values()), axis=0)}).items():
        shares = np.divide(own, other[0]) if base else ()
        yield name, *(f"{time:.1f} s" for time in own), *(f"{share:.2f}" for share in shares)


def waits(arguments, checkout=None, warm_runs=3):
    """Seconds with an empty cache, and the least with a full one. `checkout` has another commit's code."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    if checkout:
        env["PYTHONPATH"] = os.pathsep.join(str(Path(checkout, part).absolute()) for part in ("", "agents", "train"))
    with tempfile.TemporaryDirectory() as folder:

        def once():
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, *arguments],
                cwd=folder,
                env=env | {"C4_CACHE": folder},
                check=True,
                capture_output=True,
            )
            return time.perf_counter() - began

        return once(), min(once() for _ in range(warm_runs))
