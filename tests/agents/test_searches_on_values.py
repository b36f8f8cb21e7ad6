"""`depth`, `effort` and `simulations` on the values of any agent."""

from pathlib import Path

import numpy as np
import pytest

import c4env
from c4agents import Solver
from c4agents.searches.maximin import Maximin
from c4agents.searches.scale import Search
from c4env import Board, InputError, Positions, make_player, register_player
from c4train import draw_positions, grade, train
from runs import small

BOARD = Board(5, 4)
SEARCHES = ["depth=3", "effort=300", "simulations=60"]


class Clueless:
    def __init__(self, board=None):
        self.board = BOARD

    def expected_results(self, positions):
        return np.sin(positions.keys().astype(float)) / 10

    def choose(self, positions, rng):
        return positions.masks().argmax(axis=1)


@pytest.fixture(scope="module")
def solved():
    return draw_positions(board=BOARD, count=25)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("learner", ["ntuple", "neural", "registered", "py"])
def test_every_search_works_on_every_agent_with_values_and_what_it_proves_is_true(learner, search, solved, rng):
    register_player("registered")(Clueless)
    Path("clueless.py").write_text(f"from {__name__} import Clueless")
    name = {"registered": "registered", "py": "py:clueless.Clueless"}.get(learner)
    player = make_player(f"{name or train(small(learner, games=0)).path}:{search}", BOARD)
    scores, truth = player.scores(solved.positions), solved.column_scores
    is_open, is_proven = solved.masks, solved.masks & (np.abs(scores) > 1)
    assert (scores[~is_open] == -np.inf).all()
    assert is_proven.sum() > 50
    assert (np.sign(scores[is_proven]) == np.sign(truth[is_proven])).all()
    assert (np.abs(scores[is_proven]) < 2).all()
    assert is_open[np.arange(len(scores)), player.choose(solved.positions, rng)].all()
    assert player.scores(Positions.from_moves("112233", BOARD))[0, 3] == pytest.approx(2 - 0.07)


@pytest.mark.parametrize("search", ["depth=9", "effort=100000", "simulations=20000"])
def test_with_enough_search_any_values_give_perfect_play(search, solved, rng):
    register_player("clueless")(Clueless)
    late = np.flatnonzero(solved.positions.plies() >= 11)
    columns = make_player(f"clueless:{search}").choose(solved.positions[late], rng)
    assert len(late) > 30
    assert (np.sign(solved.column_scores[late, columns]) == np.sign(solved.scores[late])).all()


def test_the_compiled_depth_search_gives_the_scores_of_the_general_one():
    positions = Positions.from_moves(["4453", "1234567", "44444433", "263761314554"])
    compiled = make_player("champion:depth=3")
    np.testing.assert_allclose(Maximin(compiled.values, 3).scores(positions), compiled.scores(positions), atol=1e-6)


def test_best_first_search_on_the_champions_values_errs_less_than_they_do():
    from c4agents.searches.best_first import BestFirst

    plain = make_player("champion:depth=1")
    assert (
        grade(BestFirst(plain.values, 1000), sample=600).overall.errors < 0.7 * grade(plain, sample=600).overall.errors
    )


def test_a_search_of_a_users_own_is_an_option_of_every_agent(rng):
    @c4env.register_search("glance")
    class Glance(Search):
        def __init__(self, values, amount, sign=1):
            super().__init__(values)
            self.sign = amount * sign

        def search(self, positions):
            return self.sign * Maximin(self.values, 1).scores(positions)

    position = Positions.from_moves("4453")
    assert make_player("champion:glance=1").choose(position, rng) == make_player("champion:depth=1").choose(
        position, rng
    )
    assert make_player("champion:glance=1,sign=-1").choose(position, rng) != Solver().best_moves(position)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("tactical:effort=5", "no values to search on"),
        ("champion:depth=2,simulations=5", "different searches"),
        ("champion:simulations=5,reach=1", "no option 'reach'"),
    ],
)
def test_a_search_that_cant_be_had_says_why(spec, message):
    with pytest.raises(InputError, match=message):
        make_player(spec)
