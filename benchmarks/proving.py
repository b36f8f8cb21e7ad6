"""The whole proofs of `master`, which are too long for the tests."""

import sys

from c4train import prove


def on_7x6(_):
    return _of_master("7x6", ("", "1", "2", "3"), 1400)


def on_7x7(_):
    return _of_master("7x7", ("", "1", "2", "3", "4"), 4500)


def _of_master(board, starts, memory_mb):
    yield "After", "Goal", "Positions", "Seconds"
    for start in starts:  # the rest are mirror images, with the same trees
        proof = prove("master:depth=1", start, board=board, memory_mb=memory_mb)
        if not proof.proven:
            sys.exit(str(proof))
        yield start or "nothing", proof.goal, f"{proof.positions:,}", f"{proof.seconds:.0f}"
