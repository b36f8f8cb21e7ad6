import copy
import os
import signal
import threading
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
from c4agents import FULL, UNKNOWN, Solver, build_book
from c4agents.solver.book import Book, default_path, packaged_book
from c4agents.solver.zugzwang import NO_BOUND, claimed_rows, follower_bound
from c4env import Board, InputError, Positions, make_player
from c4env.game.bitboard import shape_of, threats
from c4env.runtime.kernels import kernel
from c4env.runtime.threads import OutOfTimeError
from c4train.datasets.reading import read_positions
from c4train.judging.solutions import solve_position
from made_up import VECTORS, saved


@cache
def bookless(board):
    return Solver(board, book=None, memory_mb=128 if board.cells > 30 else 16)


def test_a_sample_of_ponss_scores_is_reproduced_without_a_book(solved_files):
    for path in solved_files:
        given = read_positions(path, Board())
        count = {"opening-hard": 3, "opening-medium": 20}.get(path.stem, 200)
        assert np.array_equal(bookless(Board()).solve(given.positions[:count]), given.scores[:count])
        assert np.array_equal(Solver().column_scores(given.positions[:50]), given.column_scores[:50])


def test_with_learned_values_the_empty_board_needs_no_book_and_few_positions():
    solver = Solver(book=None, guide="master")
    assert solver.solve(Positions.from_moves([""]))[0] == 1  # a win with the first player's last disc
    assert solver.nodes < 60e6  # ordered by threats alone, it takes over 100 million


def test_a_guide_on_any_board_changes_no_score_and_a_bot_cannot_be_one(monkeypatch):
    monkeypatch.setattr("c4agents.solver.batch._HARD_NODES", 0)
    positions = Positions.from_moves(["", "3", "61"], "6x5")
    guided, plain = (Solver("6x5", None, 16, guide) for guide in (saved(VECTORS, "6x5"), None))
    assert np.array_equal(guided.column_scores(positions), plain.column_scores(positions))
    assert guided.nodes > 1.2 * plain.nodes  # random values are a poor guide
    with pytest.raises(InputError, match="can't guide the solver"):
        Solver(guide="lines")


@pytest.mark.parametrize(
    ("board", "outcome", "last_move"),
    [(board, "draw", None) for board in ("4x4", "5x4", "7x4", "4x5", "5x5", "6x5", "7x5", "4x6", "5x6")]
    + [("6x4", "loss", 24), ("6x6", "loss", 36)],
)
def test_the_published_results_of_small_boards(board, outcome, last_move):
    solution = solve_position(Solver(board, book=None), "")
    assert solution.outcome == outcome
    assert solution.plies_left == len(solution.best_line) == (last_move or Board.parse(board).cells)


def test_the_first_player_wins_7x6_on_move_41_and_only_from_the_centre():
    solution = solve_position(Solver(), "")
    assert (solution.plies_left, np.sign(solution.columns).tolist()) == (41, [-1, -1, 0, 1, 0, -1, -1])
    assert Positions.from_moves([solution.best_line]).winners()[0] == 1


@settings(max_examples=150)
@given(
    st.sampled_from(["7x7", "7x6", "8x7", "5x5", "6x5", "4x4", "4x3c3", "3x5c3", "3x8", "6x5c5", "9x3", "5x1c3"]),
    st.integers(1, 11),
    st.integers(0, 10**6),
)
def test_it_agrees_with_plain_minimax(text, empty_cells, seed):
    board = Board.parse(text)
    (game,) = reference.random_games(
        board, 1, seed, plies=max(0, board.cells - empty_cells - 2 * (board.cells > 50)), careful=True
    )
    scores = bookless(board).column_scores(Positions.from_moves([game.moves], board))[0]
    assert np.where(scores == FULL, -np.inf, scores).tolist() == reference.exact_scores(game)


@kernel
def bounds(code, bits, claimed, out):
    shape = shape_of(code)
    for i in range(len(bits)):
        own, occupied = bits[i, 0], bits[i, 1]
        out[i] = follower_bound(own, occupied, threats(own ^ occupied, occupied, shape), claimed, shape)


@pytest.mark.parametrize("text", ["5x4", "4x5", "4x6", "6x3", "4x5c3", "5x3c3"])
def test_odd_and_even_threats_never_promise_too_much_in_any_position_of_a_board(text):
    """The true scores come from backing up the whole game tree, with no search and no shortcut."""
    board = Board.parse(text)
    layers = [Positions.from_moves([""], board)]
    for _ in range(board.cells - 1):
        parents, columns = np.nonzero(layers[-1].masks())
        children = layers[-1][parents].play(columns)
        children = children[~children.finished()]
        layers.append(children[np.unique(children.keys(), return_index=True)[1]])
    keys, scores, promised = np.zeros(1, np.int64), np.zeros(1, np.int64), 0
    for plies, layer in reversed(list(enumerate(layers))):
        parents, columns = np.nonzero(layer.masks())
        children = layer[parents].play(columns)
        later = -scores[np.minimum(np.searchsorted(keys, children.keys()), len(keys) - 1)]
        values = np.where(children.finished(), np.abs(children.winners()) * ((board.cells + 1 - plies) // 2), later)
        keys, scores, bound = layer.keys(), np.full(len(layer), -99), np.empty(len(layer), np.int64)
        np.maximum.at(scores, parents, values)
        bounds(board.code, layer.bits, claimed_rows(shape_of(board.code)), bound)
        assert (bound <= -scores).all()
        promised += (bound != NO_BOUND).sum()
        assert np.array_equal(bookless(board).solve(layer[::97]), scores[::97])
    assert promised > 100


def test_at_its_time_limit_it_says_that_it_does_not_know():
    late = reference.random_games(Board(7, 7), 1, plies=36, careful=True)[0].moves
    scores = bookless(Board(7, 7)).solve(Positions.from_moves(["", "4", late], "7x7"), time_limit=0.3)
    assert (scores == UNKNOWN).tolist() == [True, True, False]
    with pytest.raises(OutOfTimeError, match="never guesses"):
        make_player("perfect:time_limit=0.05", "7x7").choose(
            Positions.from_moves([""] * 9999, "7x7"), np.random.default_rng()
        )


def test_it_obeys_ctrl_c():
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        bookless(Board(9, 6)).solve(Positions.from_moves([""], "9x6"))


def test_a_finished_game_has_no_score():
    with pytest.raises(InputError, match="finished"):
        Solver(book=None).solve(Positions.from_moves(["1212121"]))


def test_perfect_is_random_among_the_best_moves_and_plays_no_other(rng):
    games = reference.random_games(Board(), 40, seed=2)
    positions, player = Positions.from_moves([game.moves for game in games]), copy.deepcopy(make_player("perfect"))
    scores, picked = player.scores(positions), np.zeros((40, 7), bool)
    for _ in range(70):
        picked[np.arange(40), player.choose(positions, rng)] = True
    assert np.array_equal(picked, scores == scores.max(axis=1, keepdims=True))


def test_the_packaged_book_agrees_with_the_solver():
    positions = Positions.from_moves(
        [game.moves for game in reference.random_games(Board(), 100, plies=12, careful=True)]
    )
    book = packaged_book()
    places = np.searchsorted(book.keys, positions.keys())
    listed = book.keys[places] == positions.keys()
    assert listed.sum() > 80
    assert np.array_equal(book.scores[places[listed]], bookless(Board()).solve(positions[listed]))


def test_a_book_resumes_deepens_and_spares_the_search():
    board = Board(4, 4)

    def stop(done, total):
        if done > 100:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_book(board, 6, progress=stop)
    part = Book.load(default_path(board), board)
    assert 0 < part.unsolved() < len(part.keys)
    reports = []
    assert build_book(board, 6, progress=lambda done, total: reports.append(done)).unsolved() == 0
    assert reports[0] >= len(part.keys) - part.unsolved()
    whole = build_book(board)
    assert np.array_equal(whole.scores, build_book(board, path="fresh.npz").scores)
    positions, solver = (
        Positions.from_moves([game.moves for game in reference.random_games(board, 50)], board),
        Solver(board),
    )
    assert np.array_equal(solver.solve(positions), bookless(board).solve(positions))
    assert solver.nodes < 10 * len(positions)
    with pytest.raises(InputError, match="4x4"):
        Solver("5x4", book="fresh.npz")
