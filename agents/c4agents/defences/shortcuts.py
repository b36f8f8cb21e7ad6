"""Tries the guarantees by which a proof leaves positions out, on a few of those that it leaves out."""

import numpy as np

from c4agents.bots.tactical import WINS, Tactical
from c4agents.learners.features import mirror
from c4env.errors import InputError
from c4env.game.positions import Positions, plain_keys
from c4env.player import Player, chosen_columns
from c4env.player.declarations import Guarantees
from c4env.player.faults import position_name
from c4env.runtime.kernels import Array


def check_shortcuts(
    player: Player, guarantees: Guarantees, positions: Positions, moves: Array, rng: np.random.Generator
) -> None:
    """`moves` are the player's in `positions`, as (n, columns) bool."""
    if guarantees.symmetric:
        images = mirror(positions)
        differ = plain_keys(images) != plain_keys(positions)
        _expect(player, images[differ], moves[differ, ::-1], rng, "symmetric")
    if guarantees.takes_wins:
        after = _children(positions, moves)
        turns = _children(after, after.masks())
        wins = Tactical(positions.board).scores(turns) == WINS
        chances = np.flatnonzero(wins.any(axis=1))[: len(positions)]
        _expect(player, turns[chances], wins[chances], rng, "takes_wins")


def _children(positions: Positions, moves: Array) -> Positions:
    rows, columns = np.nonzero(moves & positions.masks())
    children = positions[rows].play(columns)
    return children[~children.finished()]


def _expect(player: Player, positions: Positions, allowed: Array, rng: np.random.Generator, guarantee: str) -> None:
    if not len(positions):
        return
    columns = chosen_columns(player, positions, rng)
    for row in np.flatnonzero(~allowed[np.arange(len(columns)), columns])[:1]:
        raise InputError(
            f"This player guarantees {guarantee}, but breaks that on {position_name(positions[row])}, where it plays "
            f"column {columns[row] + 1}. Take {guarantee} out of its guarantees."
        )
