"""Makes `master` for the board of a finished run: rounds its weights, repairs it, and sets its search.

Usage: python scripts/make_master.py runs/master
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from c4agents.stored.checkpoint import Checkpoint, open_checkpoint
from c4agents.stored.trained import shipped_file
from c4env import Board
from c4train import prove

# Each repair also covers its start's mirror image. On 7x6 the second player is lost after 4.
STARTS = {"7x6": ("", "1", "2", "3"), "7x7": ("", "2", "4", "3", "1")}
EFFORT = 60_000  # the search that takes a little less time than the champion's
MEMORY_MB = {"7x6": 4000, "7x7": 9000}
SECONDS = 4 * 3600
SCALE = 2**11  # weights are rounded to 1/512, which keeps the file small

trained = open_checkpoint(Path(sys.argv[1])).for_play()
board = trained.header.board
target = shipped_file("master", Board.parse(board))
rounded = {"weights": np.rint(trained.state["weights"] / SCALE).astype(np.int16), "scale": np.array(SCALE)}
with tempfile.TemporaryDirectory() as folder:
    plain, repaired = Path(folder, "rounded.npz"), Path(folder, "repaired.npz")
    replace(trained, state={**trained.state, **rounded}).save(plain)
    for start in STARTS[board]:
        proof = prove(plain, start, repair=repaired, memory_mb=MEMORY_MB[board], time_limit=SECONDS)
        print(proof, end="\n\n", flush=True)
        if not proof.proven:
            sys.exit(1)
    master = Checkpoint.load(repaired)
replace(master, header=master.header.model_copy(update={"search": {"effort": EFFORT}})).save(target, compress=True)
print(f"{target}: {target.stat().st_size / 2**20:.1f} MB")
