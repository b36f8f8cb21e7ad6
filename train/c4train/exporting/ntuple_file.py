"""An n-tuple agent as a submission that needs only NumPy."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from c4agents.learners.ntuple.network import Network
from c4agents.stored.repaired import Exceptions
from c4env.game.board import Board
from c4env.runtime.lanes import LANES
from c4train.exporting.submission import submission

_BIASES_FIRST = [LANES, *range(LANES), LANES + 1]


def ntuple_submission(board: Board, network: Network, exceptions: Exceptions, settings: Mapping[str, object]) -> str:
    file = io.BytesIO()
    recorded = np.column_stack([exceptions.keys.view(np.uint64), exceptions.columns.astype(np.uint64)])
    np.savez_compressed(file, **ntuple_arrays(network), exceptions=recorded)
    return submission(("rules", "network", "selective_search", "ntuple"), "NumPy", board, settings, file.getvalue())


def ntuple_arrays(network: Network) -> dict[str, Any]:
    """An exported file counts its places in entries, where a `Network` counts them in weights."""
    patterns, size = network.patterns, LANES if network.heads.size else 1
    scale = int(np.gcd.reduce(network.weights, axis=None)) or 1  # rounded weights stay as small as they were stored
    entries = (network.weights // scale).reshape(2, -1, size)
    threat_tables = network.threats // (size, 1)
    return {
        "origins": patterns.origins[: patterns.readings].astype(np.int64) // size,
        "steps": patterns.steps[:, :, : patterns.readings].astype(np.int64) // size,
        "entries": entries.astype(np.int16) if -(2**15) <= entries.min() <= entries.max() < 2**15 else entries,
        "scale": scale,
        "heads": network.heads[:, _BIASES_FIRST],
        "threat_tables": threat_tables if network.readings > patterns.readings else threat_tables[:0],
    }
