"""Agents with random weights, which unlike a short training leave few moves tied, and positions to ask them about."""

from functools import cache
from pathlib import Path

import numpy as np

from c4agents.learner import learner_settings
from c4agents.stored.checkpoint import Checkpoint, Header
from c4env import Board, Positions, make_player

NUMBERS = {"kind": "ntuple", "patterns": 12, "cells": 5}
VECTORS = NUMBERS | {"entries": "vectors", "threats": True, "hidden": 16}
NEURAL = {"kind": "neural", "width": 16, "blocks": 1, "threads": 1}
SATURATING = 10**8  # with weights this large, tanh gives exactly 1 or -1 in most positions


def saved(learner, board="7x6", name="agent.npz", exceptions=None, largest=10**5, seed=0):
    """The name of a new checkpoint. An n-tuple agent's weights reach up to `largest`."""
    settings, rng = learner_settings(learner), np.random.default_rng(seed)
    state = dict(settings.build(Board.parse(board), seed).state())
    if learner["kind"] == "ntuple":
        state["weights"] = rng.integers(-largest, largest, state["weights"].shape, np.int32)
    Checkpoint(Header(board=board, seed=seed, games=0, learner=settings), state, exceptions=exceptions).save(Path(name))
    return name


@cache
def sample(board, count=1000):
    """Live positions of every length from random games, so with wins in one, forced moves and lost causes."""
    rng, layers = np.random.default_rng(0), []
    for spec in ("random", "tactical"):
        player, live = make_player(spec, board), Positions.from_moves([""] * 100, board)
        while len(live):
            layers.append(live.bits)
            live = live.play(player.choose(live, rng))
            live = live[~live.finished()]
    return Positions(Board.parse(board), rng.permutation(np.unique(np.concatenate(layers), axis=0))[:count])
