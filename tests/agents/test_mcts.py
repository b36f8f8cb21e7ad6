import math

import numpy as np
import pytest

import reference
from c4agents import Solver
from c4env import Board, Positions, make_player, set_threads
from c4train.judging.solutions import ask, live_position

MILLION = 1_000_000


def splitmix(state):
    while True:
        bits = state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield ((bits ^ bits >> 31) >> 11) / 2**53


def playout(game, draws):
    if not (columns := game.open_columns()):
        return 0
    column = columns[int(next(draws) * len(columns))]
    return 1 if column in game.wins(game.mover) else -playout(game.after(column), draws)


class Node:
    """The slow version. A proof is 0, or a million less the ply at which the game is won, with the winner's sign."""

    def __init__(self, game):
        self.game, self.children, ply = game, {}, len(game.moves)
        self.results = {column: [] for column in game.open_columns()}
        self.proofs = dict.fromkeys(set(self.results) - set(game.safe()), ply + 2 - MILLION)
        self.proofs |= dict.fromkeys(game.wins(game.mover), MILLION - ply - 1)

    def proof(self):
        best = max(self.proofs.values(), default=0)
        return best if best > 0 or len(self.proofs) == len(self.results) else None

    def bound(self, column, draws):
        if column in self.proofs:
            return -math.inf if self.proofs[column] else 0
        if not (results := self.results[column]):
            return MILLION + next(draws)
        visits = 1 + sum(map(len, self.results.values()))
        return sum(results) / len(results) + 1.4 * math.sqrt(math.log(visits)) / math.sqrt(len(results))

    def simulate(self, draws):
        column = max(self.results, key=lambda column: self.bound(column, draws))
        if column not in self.proofs:
            if child := self.children.get(column):
                result = -child.simulate(draws)
            else:
                child = self.children[column] = Node(self.game.after(column))
                result = -playout(child.game, draws) if child.proof() is None else None
            if child.proof() is not None:
                self.proofs[column] = -child.proof()
        self.results[column].append(np.sign(self.proofs[column]) if column in self.proofs else result)
        return self.results[column][-1]

    def score(self, column):
        proof = self.proofs.get(column, 0)
        return proof + np.sign(proof) * len(self.game.moves) if proof else len(self.results[column])


@pytest.mark.parametrize("board", ["7x6", "5x4c3", "4x4"])
def test_mcts_scores_as_the_slow_version_does(board):
    games = reference.random_games(Board.parse(board), 8, careful=True)
    positions = Positions.from_moves([game.moves for game in games], board)
    found = make_player("mcts:simulations=40", board).scores(positions)
    for game, key, scores in zip(games, positions.keys().tolist(), found, strict=True):
        root, draws = Node(game), splitmix(key)
        for _ in range(40):
            if root.proof() is None:
                root.simulate(draws)
        assert scores.tolist() == game.scores(root.score)


def test_what_mcts_proves_is_true():
    positions = Positions.from_moves([g.moves for g in reference.random_games(Board(), 100, plies=24, careful=True)])
    scores, truth = make_player("mcts").scores(positions), Solver(book=None).column_scores(positions)
    deep = (abs(scores) > MILLION / 2) & (abs(scores) < MILLION - 4)
    assert deep.sum() > 50
    assert np.array_equal(np.sign(scores[deep]), np.sign(truth[deep]))


def test_mcts_follows_its_generator_and_not_the_number_of_threads():
    bot, positions, moves = make_player("mcts:simulations=100"), Positions.from_moves([""] * 200), []
    for threads, seed in ((1, 0), (3, 0), (None, 1)):
        set_threads(threads)
        moves.append(bot.choose(positions, np.random.default_rng(seed)).tolist())
    assert moves[0] == moves[1] != moves[2]
    assert len(set(moves[0])) > 2
    assert np.bincount(moves[0]).argmax() == 3


def test_the_scores_that_are_shown_belong_to_the_move_that_is_played():
    opinions = [ask(make_player("mcts:simulations=30"), live_position("", Board()), seed) for seed in range(10)]
    assert len({opinion["column"] for opinion in opinions}) > 1
    assert all(opinion["scores"][opinion["column"] - 1] == max(opinion["scores"]) for opinion in opinions)
