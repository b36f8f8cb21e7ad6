"""Makes `master` from a finished `ntuple` run: rounds its weights, repairs it, and sets its search.

Usage: python scripts/make_master.py runs/master
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from c4agents.checkpoint import Checkpoint, open_checkpoint
from c4agents.trained import MASTER
from c4train import prove

STARTS = ("", "1", "2", "3", "5", "6", "7")  # after 4 the second player is lost
EFFORT = 60_000  # the search that takes a little less time than the champion's
MEMORY_MB = 4000
SCALE = 2**11  # weights are rounded to 1/512, which keeps the file small

trained = open_checkpoint(Path(sys.argv[1]))[1].for_play()
rounded = {"weights": np.rint(trained.state["weights"] / SCALE).astype(np.int16), "scale": np.array(SCALE)}
with tempfile.TemporaryDirectory() as folder:
    plain, repaired = Path(folder, "rounded.npz"), Path(folder, "repaired.npz")
    replace(trained, state={**trained.state, **rounded}).save(plain)
    for start in STARTS:
        proof = prove(plain, start, repair=repaired, memory_mb=MEMORY_MB)
        print(proof, end="\n\n", flush=True)
        if not proof.proven:
            sys.exit(1)
    master = Checkpoint.load(repaired)
replace(master, header=master.header.model_copy(update={"search": {"effort": EFFORT}})).save(MASTER, compress=True)
print(f"{MASTER}: {MASTER.stat().st_size / 2**20:.1f} MB")
