import os
import signal
import threading

import numpy as np
import pytest

import reference
from c4env import Board, InputError, Positions, make_player
from c4env.runtime.threads import OutOfTimeError, time_limit

BOTS = ["tactical", "lines", "lines:depth=3,fraction=1", "weights", "weights:style=defensive,depth=1", "alphabeta"]
BOTS += ["mcts:simulations=1"]


def batch(games):
    return Positions.from_moves([game.moves for game in games], games[0].board)


def assert_scores(spec, games, score):
    expected = [game.scores(lambda column, game=game: score(game, column)) for game in games]
    np.testing.assert_allclose(make_player(spec, games[0].board).scores(batch(games)), expected, rtol=0, atol=1e-6)


def test_the_base_scores_of_the_empty_board():
    assert make_player("lines:depth=1").scores(Positions.from_moves([""])).tolist() == [[3, 4, 5, 7, 5, 4, 3]]


@pytest.mark.parametrize("board", reference.EVERY_WIDTH, ids=str)
class TestAgainstTheSlowVersion:
    def test_tactical(self, board):
        def score(game, column):
            return 2 if column in game.wins(game.mover) else int(column in game.wins(1 - game.mover))

        assert_scores("tactical", reference.random_games(board, 40), score)

    @pytest.mark.parametrize(("options", "depth", "fraction"), [("", 2, 0.5), (":depth=3,fraction=0.3", 3, 0.3)])
    def test_lines(self, board, options, depth, fraction):
        def score(game, column):
            return reference.look_ahead(game, column, depth, fraction, reference.lines_base)

        assert_scores(f"lines{options}", reference.random_games(board, 10), score)

    @pytest.mark.parametrize(
        ("options", "weights"),
        [("", (2, 10, 1, 5)), (":style=defensive", (1, 5, 2, 10)), (":make2=3,block3=7", (3, 10, 1, 7))],
    )
    def test_weights(self, board, options, weights):
        def score(game, column):
            if column in game.wins(1 - game.mover) and column not in game.wins(game.mover):
                return 499_999
            return reference.look_ahead(game, column, 2, 0.5, reference.weights_base(*weights))

        assert_scores(f"weights{options}", reference.random_games(board, 10), score)

    @pytest.mark.parametrize(("depth", "quiescence"), [(1, 2), (1, 5), (2, 0), (3, 1)])
    def test_alphabeta(self, board, depth, quiescence):
        def score(game, column):
            return reference.maximin(game, column, depth, quiescence, {3: 0.1, 2: 0.35, 1: 0.9})

        games = reference.random_games(board, 24 // depth**2 + 2, seed=depth, careful=True)
        assert_scores(f"alphabeta:depth={depth},quiescence={quiescence},two=0.35", games, score)


def test_pruning_changes_no_value_at_the_default_depth():
    games = reference.random_games(Board(), 3, seed=5, careful=True)
    assert_scores("alphabeta", games, lambda game, c: reference.maximin(game, c, 4, 2, {3: 0.1, 2: 0.3, 1: 0.9}))


@pytest.mark.parametrize("spec", ["random", "tactical", "lines", "weights", "alphabeta"])
def test_a_bot_picks_every_best_column_and_no_other(spec, rng):
    player, positions = make_player(spec), batch(reference.random_games(Board(), 30, careful=True))
    scores, picked = player.scores(positions), np.zeros((30, 7), bool)
    for _ in range(100):
        picked[np.arange(30), player.choose(positions, rng)] = True
    assert np.array_equal(picked, scores == scores.max(axis=1, keepdims=True))


@pytest.mark.parametrize("spec", BOTS)
def test_a_bot_never_passes_up_a_win_in_one(spec, rng):
    games = [game for game in reference.random_games(Board(), 200) if game.wins(game.mover)]
    columns = make_player(spec).choose(batch(games), rng)
    assert len(games) > 50
    assert all(column in game.wins(game.mover) for game, column in zip(games, columns, strict=True))


def test_quiescence_saves_a_position_that_is_lost_without_it(rng):
    positions = batch(reference.random_games(Board(), 300, plies=16, careful=True))
    truth = make_player("perfect").scores(positions)
    without, default = (
        truth[np.arange(300), make_player(s).choose(positions, rng)] for s in ("alphabeta:quiescence=0", "alphabeta")
    )
    loses_just_past_the_cutoff = without == -(43 - 21) // 2
    assert (loses_just_past_the_cutoff & (default >= 0)).any()


@pytest.mark.parametrize("spec", ["lines:depth=10", "alphabeta:depth=16", "mcts:simulations=500000"])
def test_a_deep_search_obeys_ctrl_c_and_a_time_limit(spec, rng):
    board = Board(9, 6)
    player, positions = make_player(spec, board), batch(reference.random_games(board, 400, plies=4))
    with pytest.raises(OutOfTimeError), time_limit(0.05):
        player.choose(positions, rng)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        player.choose(positions, rng)


def test_a_bot_refuses_positions_of_another_board(rng):
    with pytest.raises(InputError, match="7x7"):
        make_player("lines").choose(Positions.from_moves([""], "7x7"), rng)
