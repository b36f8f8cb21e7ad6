"""The head: one small hidden layer, which turns the sum `t` of a position's vectors into `t[0] + c . relu(A t + b)`.

A head is a float32 array (10, hidden units): a row of `A` for each lane of `t`, then `b`, then `c`.
"""

import numpy as np

from c4env.runtime.kernels import Array, inline
from c4env.runtime.lanes import (
    LANES,
    Lanes,
    add_lanes,
    dot_products,
    lane,
    lane_sum,
    load_lanes,
    repeated,
    store_lanes,
    where_positive,
    with_lane,
)

_BIASES, _OUTPUTS = LANES, LANES + 1
HEAD_ROWS = LANES + 2


def draw_heads(hidden: int, rng: np.random.Generator) -> Array:
    """One for each side to move. Entries start at zero, so it is these random weights that set the lanes apart."""
    heads = np.empty((2, HEAD_ROWS, hidden), np.float32)
    heads[:, :LANES] = rng.uniform(-0.6, 0.6, (2, LANES, hidden))
    heads[:, _BIASES] = rng.uniform(-0.5, 0.5, (2, hidden))
    heads[:, _OUTPUTS] = np.resize((0.2, -0.2), hidden)
    return heads


@inline
def _activations(head: Array, total: Lanes, unit: int) -> Lanes:
    """Of the eight hidden units from `unit` on."""
    inputs = load_lanes(head[_BIASES], unit)
    for index in range(LANES):
        inputs += load_lanes(head[index], unit) * repeated(lane(total, index))
    return where_positive(inputs, inputs)


@inline
def head_output(head: Array, total: Lanes) -> float:
    terms = repeated(0.0)
    for unit in range(0, head.shape[1], LANES):
        terms += _activations(head, total, unit) * load_lanes(head[_OUTPUTS], unit)
    return lane(total, 0) + lane_sum(terms)


@inline
def output_for_training(head: Array, total: Lanes, kept: Array) -> float:
    """`head_output`, which also leaves each hidden unit's activation in `kept`."""
    terms = repeated(0.0)
    for unit in range(0, head.shape[1], LANES):
        activations = _activations(head, total, unit)
        store_lanes(kept, unit, activations)
        terms += activations * load_lanes(head[_OUTPUTS], unit)
    return lane(total, 0) + lane_sum(terms)


@inline
def train_head(head: Array, total: Lanes, kept: Array, change: float) -> Lanes:
    """Add `change` times the output's gradient to the head. Returns the gradient with respect to `total`."""
    gradient, rate = with_lane(repeated(0.0), 0, 1.0), repeated(change)
    for unit in range(0, head.shape[1], LANES):
        activations = load_lanes(kept, unit)
        slopes = where_positive(activations, load_lanes(head[_OUTPUTS], unit))
        add_lanes(head[_OUTPUTS], unit, rate * activations)
        add_lanes(head[_BIASES], unit, rate * slopes)
        gradient += dot_products(head, unit, slopes)
        for index in range(LANES):
            add_lanes(head[index], unit, rate * slopes * repeated(lane(total, index)))
    return gradient
