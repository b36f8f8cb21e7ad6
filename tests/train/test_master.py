"""The shipped `master`. Its proofs as second player take minutes, and are in the benchmarks."""

from pathlib import Path

import numpy as np
import pytest

from c4agents import Solver
from c4agents.stored.checkpoint import Checkpoint
from c4agents.stored.claims import claims_of
from c4agents.stored.trained import MASTER
from c4env import Board, Positions, make_player
from c4env.game.positions import positions_of
from c4train import prove
from c4train.config import load_config

LEAST = {"": 1, "1": 1, "2": 1, "3": 0, "5": 0, "6": 1, "7": 1}  # its result after each start, as John Tromp found


@pytest.mark.parametrize(("start", "least"), LEAST.items())
def test_without_search_it_gets_the_best_result_against_a_defender_that_knows_its_values(start, least, rng):
    master, sign = make_player("master:depth=1"), (-1) ** len(start)
    positions, results = Positions.from_moves([start] * 3000), []
    while len(positions):
        if positions.plies()[0] % 2 == len(start):
            positions = positions.play(master.choose(positions, rng))
        else:
            scores = master.scores(positions)
            positions = positions.play((scores + 0.05 * rng.gumbel(size=scores.shape)).argmax(axis=1))
        results += (sign * positions.winners()[positions.finished()]).tolist()
        positions = positions[~positions.finished()]
    assert min(results) == least


def test_its_exceptions_mend_real_mistakes():
    master, solver = make_player("master:depth=1"), Solver()
    recorded = positions_of(master.exceptions.keys, Board())
    positions = recorded[np.flatnonzero(recorded.plies() >= 20)[::50]]
    results = np.sign(solver.column_scores(positions))
    own = np.where(master.player.choices(positions), results, 1).min(axis=1)
    repaired = results[np.arange(len(positions)), master.choose(positions, np.random.default_rng(0))]
    assert len(positions) > 100
    assert (repaired > own).all()


@pytest.mark.slow
def test_without_search_it_is_proven_to_win_as_first_player():
    proof = prove("master:depth=1")
    assert (proof.goal, proof.proven, proof.assumptions) == ("win", True, [])


def test_its_claims_are_the_published_results_and_hold_only_without_search():
    claims = claims_of(make_player("master:depth=1"))
    assert {claim.start: int(claim.goal == "win") for claim in claims} == LEAST
    for spec in ("master", "master:depth=2", "master:depth=1,noise=0.01", "master:depth=1,untrained=yes"):
        assert claims_of(make_player(spec)) == []


def test_it_is_its_scripts_recipe_in_a_small_file():
    header, config = Checkpoint.load(MASTER).header, load_config(Path(__file__).parents[2] / "scripts/master.yaml")
    assert (header.learner, header.games) == (config.learner, config.games)
    assert MASTER.stat().st_size < 12e6
