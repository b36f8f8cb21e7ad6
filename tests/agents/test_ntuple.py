import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from c4agents.checkpoint import Checkpoint
from c4agents.learners.ntuple.patterns import UNIT
from c4agents.trained import CHAMPION
from c4env import Board, InputError, Positions, make_player, set_threads
from c4train import evaluate, load_config, train
from learning import assert_searches_as_maximin, build, self_play
from runs import LEARNERS, outcome, small


def cells_of(pattern):
    return {(x, y) for x, (low, size) in enumerate(pattern.tolist()) for y in range(low, low + size)}


@pytest.mark.parametrize("text", ["7x6", "7x7", "5x4c3", "9x6c5"])
def test_patterns_grown_from_lines_see_every_row_and_diagonal_whole(text):
    board = Board.parse(text)
    seen = [cells_of(pattern) for pattern in build(text, kind="ntuple", shape="Lines", cells=5).patterns]
    seen += [{(board.columns - 1 - x, y) for x, y in cells} for cells in seen]
    for x, y, rise in np.ndindex(board.columns - board.connect + 1, board.rows, 3):
        line = {(x + k, y + k * (rise - 1)) for k in range(board.connect)}
        assert any(line <= cells for cells in seen) == all(0 <= row < board.rows for _, row in line)


@given(st.integers(3, 9), st.integers(1, 6), st.integers(3, 5), st.integers(1, 8))
def test_patterns_grown_from_lines_have_their_size_on_any_board(columns, rows, connect, cells):
    learner = build(Board(columns, rows, connect), kind="ntuple", shape="lines", patterns=6, cells=cells)
    assert {len(cells_of(pattern)) for pattern in learner.patterns} == {min(cells, columns * rows)}


def pattern_sum(learner, game):
    """An n-tuple value from the definition: number each stretch's state, and add up one weight a reading."""
    total, start, board = 0, 0, game.board
    for pattern in learner.patterns.tolist():
        for flip in (False, True):
            index, scale = 0, 1
            for column, (low, size) in enumerate(pattern):
                x = board.columns - 1 - column if flip else column
                discs = [game.discs[x, y] for y in range(low, low + size) if (x, y) in game.discs]
                index += scale * (
                    sum((1 + disc) << i for i, disc in enumerate(discs)) + (size > 0 and (x, low - 1) in game.discs)
                )
                scale *= 2 ** (size + 1) - (low == 0) if size else 1
            total += int(learner.network.weights[game.mover, start + index])
        start += scale
    return np.tanh(total / UNIT)


@pytest.mark.parametrize(("text", "depth"), [("7x6", 1), ("7x7", 2), ("5x4", 3), ("4x4c3", 4), ("4x5", 5), ("3x4", 8)])
def test_search_equals_plain_maximin_on_the_learned_values(text, depth, rng):
    board = Board.parse(text)
    learner = build(text, **LEARNERS["ntuple"])
    learner.learn(self_play(learner, board, rng))

    def value(game):
        return pattern_sum(learner, game)

    assert_searches_as_maximin(learner.searcher(depth), board, depth, value, rng)


def test_a_deep_search_chooses_a_best_move_even_where_values_round_to_one(rng):
    learner = build(**LEARNERS["ntuple"])
    learner.network.weights[:] = rng.integers(-8 * UNIT, 8 * UNIT, learner.network.weights.shape)
    player, games = learner.searcher(4), reference.random_games(Board(), 300, seed=0, careful=True)
    positions = Positions.from_moves([game.moves for game in games])
    scores = player.scores(positions)
    assert np.array_equal(scores[np.arange(300), player.choose(positions, rng)], scores.max(axis=1))


def test_ntuple_learns_the_same_on_any_number_of_threads():
    try:
        for threads in (1, 3):
            set_threads(threads)
            train(small("ntuple", round_games=700), f"on{threads}")
    finally:
        set_threads(None)
    assert outcome("on1") == outcome("on3")


def test_the_champion_beats_perfect_play_as_first_player():
    report = evaluate("champion", "perfect", games=10, opening_plies=0)
    assert report.matches[0].first.wins == 5
    with pytest.raises(InputError, match="7x6"):
        make_player("champion", "7x7")


def test_the_champions_seed_still_draws_its_patterns():
    stored = Checkpoint.load(CHAMPION)
    assert np.array_equal(stored.header.learner.build(Board(), stored.header.seed).patterns, stored.state["patterns"])


def test_the_champions_documented_command_gives_its_settings():
    header, config = Checkpoint.load(CHAMPION).header, load_config("ntuple", {"learner.shape": "walks"})
    assert (config.learner, config.seed, config.games) == (header.learner, header.seed, header.games)
