"""Packs a finished run of champion.yaml into the agent that ships.

Usage: python scripts/pack_champion.py runs/champion
"""

import sys
from pathlib import Path

import numpy as np

from c4agents.stored.checkpoint import Checkpoint, open_checkpoint
from c4agents.stored.trained import CHAMPION

DEPTH = 12
SCALE = 2**11  # weights are rounded to 1/512, which keeps the file small

trained = open_checkpoint(Path(sys.argv[1]))
weights = np.rint(trained.state["weights"] / SCALE).astype(np.int16)
state = {"patterns": trained.state["patterns"], "weights": weights, "scale": np.array(SCALE)}
Checkpoint(trained.header.model_copy(update={"search": {"depth": DEPTH}, "trainer": {}}), state).save(
    CHAMPION, compress=True
)
print(f"{CHAMPION}: {CHAMPION.stat().st_size / 2**20:.1f} MB")
