"""The whole proofs of `master`, which are too long for the tests."""

import sys

from c4train import prove


def of_master(_):
    yield "After", "Goal", "Positions", "Seconds"
    for start in ("", "1", "2", "3"):  # the rest are mirror images, with the same trees
        proof = prove("master:depth=1", start)
        if not proof.proven:
            sys.exit(str(proof))
        yield start or "nothing", proof.goal, f"{proof.positions:,}", f"{proof.seconds:.0f}"
