import math

import numpy as np
import pytest

import reference
from c4agents import Solver
from c4agents.learners.neural.methods.gumbel import improve
from c4agents.searches.forest import Forest
from c4agents.searches.tree_search import cautious_values
from c4agents.searches.trees import UNPROVEN
from c4env import Board, InputError, Positions, make_player
from c4train import train
from runs import LEARNERS, small


def batch(games):
    return Positions.from_moves([game.moves for game in games], games[0].board)


def arbitrary(positions):
    """A network that is a fixed jumble of the position."""
    waves = np.sin((positions.bits.sum(axis=1) % 9973)[:, None] * np.arange(1.0, positions.board.columns + 2))
    odds = np.exp(waves[:, 1:]) * positions.masks() + 1e-30
    return np.log(odds / odds.sum(axis=1, keepdims=True)), waves[:, 0]


def searched(positions, simulations, foresight, appraise=arbitrary):
    forest = Forest(positions, appraise, simulations, foresight)
    for _ in range(simulations):
        forest.simulate()
    return forest


class Node:
    """Plain PUCT, for positions so early that no search reaches the end of a game."""

    def __init__(self, position):
        (log_chances,), (self.value,) = arbitrary(position)
        odds = np.sqrt(np.exp(log_chances))
        self.position, self.priors, self.children = position, odds / odds.sum(), {}
        self.visits, self.totals = np.zeros((2, position.board.columns))

    def simulate(self):
        count = 1 + self.visits.sum()
        means = np.where(self.visits, self.totals / np.maximum(self.visits, 1), (self.value + sum(self.totals)) / count)
        column = (means + 1.2 * self.priors * math.sqrt(count) / (1 + self.visits)).argmax()
        if column in self.children:
            result = -self.children[column].simulate()
        else:
            self.children[column] = Node(self.position.play([column]))
            result = -self.children[column].value
        self.visits[column] += 1
        self.totals[column] += result
        return result


def test_each_tree_of_a_batch_is_searched_as_plain_puct_searches_it_alone():
    positions = Positions.from_moves(["", "1", "45", "771"], "7x8c5")
    roots = [Node(positions[i]) for i in range(4)]
    for root in roots * 50:
        root.simulate()
    assert searched(positions, 50, foresight=False).roots().visits.tolist() == [root.visits.tolist() for root in roots]


@pytest.mark.parametrize("foresight", [True, False])
@pytest.mark.parametrize(("board", "plies"), [("7x6", 30), ("4x4", 8)])
def test_whatever_the_network_says_its_proofs_are_true_and_what_it_settles_is_played_perfectly(board, plies, foresight):
    positions = batch(reference.random_games(Board.parse(board), 40, plies=plies, careful=True))
    forest = searched(positions, 1000, foresight)
    roots, scores = forest.roots(), cautious_values(forest)
    truth = Solver(board, book=None).column_scores(positions)
    proven = np.isfinite(scores) & (abs(scores) > 1)
    assert proven.any()
    assert np.array_equal(np.sign(scores[proven]), np.sign(truth[proven]))
    assert np.array_equal(np.isfinite(scores), positions.masks())
    settled = (scores.max(axis=1) > 1) | (roots.proofs != UNPROVEN).all(axis=1) | ((roots.proofs >= 0).sum(axis=1) == 1)
    played = truth[np.arange(40), scores.argmax(axis=1)]
    assert settled.sum() > 30
    assert np.array_equal(np.sign(played[settled]), np.sign(truth.max(axis=1)[settled]))


def test_without_foresight_a_win_in_one_must_be_tried_to_be_found():
    positions = batch([game for game in reference.random_games(Board(), 100) if len(game.wins(game.mover)) == 1])
    scores = (cautious_values(searched(positions, 1, foresight)) for foresight in (True, False))
    told, blind = ((each.max(axis=1) > 1).mean() for each in scores)
    assert (told, 0 < blind < 0.5) == (1, True)


def test_a_forced_move_gets_the_positions_value_and_the_others_a_loss_on_the_next_ply():
    position = Positions.from_moves(["12121"])
    expected = [arbitrary(position)[1][0], *[-(2 - 0.01 * 7)] * 6]
    assert cautious_values(searched(position, 5, foresight=True))[0] == pytest.approx(expected)


def constant(chances, values=lambda positions: np.zeros(len(positions))):
    return lambda positions: (np.tile(np.log(chances), (len(positions), 1)), values(positions))


CHANCES = np.array([0.05, 0.1, 0.15, 0.4, 0.15, 0.1, 0.05])


def test_where_all_moves_are_worth_the_same_gumbel_search_draws_from_the_policy_and_keeps_it(rng):
    forest = Forest(Positions.from_moves([""] * 4000), constant(CHANCES), 21, foresight=True)
    found = improve(forest, 21, rng)
    assert np.bincount(found.columns) / 4000 == pytest.approx(CHANCES, abs=0.025)
    assert found.policy[0] == pytest.approx(CHANCES)
    assert sorted(forest.roots().visits[0]) == [1, 1, 1, 2, 3, 6, 7]  # seven simulations each for 7, 4 and then 2 moves


def test_gumbel_search_moves_the_policy_to_a_better_move(rng):
    def first_player_likes_the_corner(positions):
        return 0.5 * (positions.grids()[:, -1, 0] == 1) * (positions.plies() % 2 * -2 + 1)

    forest = Forest(Positions.from_moves([""] * 200), constant(CHANCES, first_player_likes_the_corner), 21, True)
    found = improve(forest, 21, rng)
    assert np.mean(found.columns == 0) > 0.8
    assert found.policy[:, 0].mean() > 0.8
    assert found.estimates.mean() == pytest.approx(0.5, abs=0.08)


def test_gumbel_search_takes_a_proven_win_and_gives_a_forced_move_no_value(rng):
    found = improve(Forest(Positions.from_moves(["121212", "12121"]), constant(CHANCES), 4, foresight=True), 4, rng)
    assert (found.columns.tolist(), found.policy[:, 0].tolist()) == ([0, 0], [1, 1])
    np.testing.assert_array_equal(found.estimates, [1, np.nan])


@pytest.mark.parametrize("kind", [kind for kind, settings in LEARNERS.items() if settings["kind"] == "neural"])
def test_every_method_plays_by_either_search(kind, rng):
    learner = LEARNERS[kind] | {"mask": "legal"}
    run = train(small(kind, games=64, learner=learner)).path
    trap = Positions.from_moves(["2233"], "5x4")  # on five columns, three in the middle of a row make two threats
    for option in ("simulations=300", "depth=3"):
        assert make_player(f"{run}:{option}").choose(trap, rng).tolist() == [3]
    assert make_player(f"{run}:simulations=20").details(Positions.from_moves([""], "5x4"))["visits"].sum() == 20
    assert make_player(f"{run}:simulations=20").scores(trap[:0]).shape == (0, 5)
    for options, cause in (("simulations=0", "from 1 to 500,000"), ("depth=2,simulations=9", "Give one of them")):
        with pytest.raises(InputError, match=cause):
            make_player(f"{run}:{options}")
