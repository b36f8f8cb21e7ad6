"""`prove` and `--repair` against a plain walk, over many small boards, agents, depths and weights."""

import numpy as np
import pytest

import reference
from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4env import Board, Guarantees, InputError, make_player
from c4train import prove
from made_up import NEURAL, NUMBERS, SATURATING, VECTORS, saved
from walks import GOALS, assert_refutes, worst_result

BOARDS = ["5x4", "4x4", "4x4c3", "3x5c3", "5x3c3", "4x5", "6x3"]
BOTS = [
    "tactical",
    "lines:depth=2",
    "weights:depth=3",
    "alphabeta:depth=4",
    "alphabeta:depth=9",
    "perfect:memory_mb=16",
]


def random_start(board, rng):
    plies = int(rng.integers(board.cells // 3))
    return reference.random_games(board, 1, int(rng.integers(10**6)), plies, careful=plies < 3)[0].moves


def random_agent(board, rng):
    seed = int(rng.integers(10**6))
    if rng.random() < 0.1:
        return f"{saved(NEURAL, board, seed=seed)}:depth={rng.integers(3)}"
    learner = (NUMBERS, VECTORS)[rng.integers(2)] | {"cells": 4}
    largest = rng.choice([1, 10**5, 10**7, SATURATING])
    search = rng.choice(["depth=1", "depth=1", "depth=2", "depth=3", "depth=5", "effort=20"])
    return f"{saved(learner, board, largest=largest, seed=seed)}:{search}"


def false_verdicts(spec, start, board, repaired=None):
    """What is untrue in the proofs of both goals, and in those of a repair into the file `repaired`."""
    untrue, worst = [], worst_result(spec, start, board)
    for goal, least in GOALS.items():
        proof = prove(spec, start, goal=goal, board=board, memory_mb=32)
        if proof.proven != (worst >= least):
            untrue.append(proof)
        elif not proof.proven:
            assert_refutes(proof, spec)
        if repaired:
            proof = prove(spec, start, goal=goal, repair=f"{goal}-{repaired}", memory_mb=32)
            reached = worst_result(proof.player if proof.proven else "perfect:memory_mb=16", start, board) >= least
            untrue += [proof] * (proof.proven != reached)
    return untrue


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(len(BOARDS)))
def test_every_verdict_is_that_of_a_plain_walk(seed):
    rng, board = np.random.default_rng(seed), BOARDS[seed]
    for case in range(12):
        spec, start = random_agent(board, rng), random_start(Board.parse(board), rng)
        assert false_verdicts(spec, start, board, f"{case}.npz") == [], (spec, start)
    for spec in BOTS:
        start = random_start(Board.parse(board), rng)
        assert false_verdicts(spec, start, board) == [], (spec, start)


def saturated(seed):
    return f"{saved(NUMBERS | {'cells': 4}, '5x4', largest=SATURATING, seed=seed)}:depth=2"


@pytest.fixture
def _claiming_symmetry(monkeypatch):
    everything = Guarantees(no_chance=True, no_memory=True, symmetric=True, takes_wins=True)
    monkeypatch.setattr(DepthPlayer, "guarantees", everything)


def test_a_search_whose_values_saturate_gets_true_verdicts():
    assert "symmetric" not in make_player(saturated(0)).guarantees.names()
    for seed in range(3):
        assert false_verdicts(saturated(seed), "", "5x4", f"{seed}.npz") == []


@pytest.mark.usefixtures("_claiming_symmetry")
def test_the_walk_exposes_a_mirror_shortcut_that_is_taken_at_every_depth(monkeypatch):
    monkeypatch.setattr("c4agents.defences.subject.check_shortcuts", lambda *_: None)
    proof = prove(saturated(0), goal="draw", repair="wrong.npz", memory_mb=32)
    assert (proof.proven, worst_result("wrong.npz", "")) == (True, -1)


@pytest.mark.usefixtures("_claiming_symmetry")
def test_a_proof_tries_the_guarantees_on_which_it_relies():
    with pytest.raises(InputError, match="guarantees symmetric, but breaks that"):
        prove(saturated(0), goal="draw", repair="wrong.npz", memory_mb=32)
