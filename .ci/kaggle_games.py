"""`kaggle_games.py FILE SEED...`: a submission must beat Kaggle's negamax from both seats, within the clock.

The seeds fix negamax's choices. The last game is left in episode.json.
"""

import json
import random
import sys
from importlib.util import find_spec
from pathlib import Path

from kaggle_environments import make

assert find_spec("c4env") is None, "the submission must not be able to use c4env"
file, *seeds = sys.argv[1:]
failures = 0
for seed in map(int, seeds):
    for seat in (0, 1):
        game = make("connectx")
        random.seed(seed)
        steps = game.run([file, "negamax"] if seat == 0 else ["negamax", file])
        moves = "".join(
            str(step[ply % 2].action + 1) for ply, step in enumerate(steps[1:]) if step[ply % 2].action is not None
        )
        end, seconds = steps[-1][seat], [log[seat].get("duration", 0) for log in game.logs if log]
        print(
            f"seed {seed}, seat {seat + 1}: {end.status}, reward {end.reward}, slowest move {max(seconds):.2f} s, "
            f"{end.observation.remainingOverageTime:.1f} s of extra time left: {moves}"
        )
        failures += [(one.status, one.reward) for one in (end, steps[-1][1 - seat])] != [("DONE", 1), ("DONE", -1)]
Path("episode.json").write_text(json.dumps(game.toJSON()))
sys.exit(failures > 0)
