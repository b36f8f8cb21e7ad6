"""Learners outside a run."""

import numpy as np

import reference
from c4agents.learner import learner_settings
from c4agents.learners.features import feature_places, plane_bits, spread
from c4env import Board, Positions
from c4env.loop.whole_games import play_games


def build(board="7x6", **settings):
    return learner_settings(settings).build(Board.parse(board), seed=0)


def flat_features(positions, inputs):
    return spread(plane_bits(positions, inputs), feature_places(positions.board, inputs, flat=True))


def self_play(learner, board, rng, count=200):
    return play_games(learner.explorer(), None, board, np.full((count, board.cells), -1, np.int8), np.zeros(count), rng)


def assert_searches_as_maximin(player, board, depth, value, rng):
    """`value` gives a `reference.Game`'s learned value for its side to move."""
    known = {}

    def leaf(game):
        key = frozenset(game.discs.items())
        if key not in known:
            known[key] = value(game)
        return known[key]

    games = reference.random_games(board, 12, seed=depth, careful=True)
    positions = Positions.from_moves([game.moves for game in games], board)
    expected = np.array([game.scores(lambda c, game=game: reference.searched(game, c, depth, leaf)) for game in games])
    np.testing.assert_allclose(player.scores(positions), expected, atol=1e-5)
    np.testing.assert_allclose(expected[np.arange(12), player.choose(positions, rng)], expected.max(axis=1), atol=1e-5)
