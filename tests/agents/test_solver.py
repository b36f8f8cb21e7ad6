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
from c4agents.solver.table import bucket_of, look_up, new_table, remember
from c4agents.solver.zugzwang import NO_BOUND, claimed_rows, follower_bound
from c4env import Board, InputError, Positions, make_player
from c4env.game.bitboard import shape_of, threats
from c4env.game.cell_arrays import from_integers
from c4env.runtime.kernels import kernel
from c4env.runtime.threads import OutOfTimeError
from c4train.datasets.reading import read_positions
from c4train.judging.solutions import solve_position
from made_up import VECTORS, saved


@cache
def bookless(board):
    return Solver(board, book=None, memory_mb=128 if board.cells > 30 else 16)


@pytest.mark.slow
def test_a_sample_of_ponss_scores_is_reproduced_without_a_book(solved_files):
    for path in solved_files:
        given = read_positions(path, Board())
        count = {"opening-hard": 3, "opening-medium": 20}.get(path.stem, 200)
        assert np.array_equal(bookless(Board()).solve(given.positions[:count]), given.scores[:count])
        assert np.array_equal(Solver().outcomes(given.positions[:200]), np.sign(given.scores[:200]))
        assert np.array_equal(Solver().column_scores(given.positions[:50]), given.column_scores[:50])


@pytest.mark.slow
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


@pytest.mark.slow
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
    assert bookless(board).outcomes(Positions.from_moves([game.moves], board))[0] == np.sign(scores.max())


@pytest.mark.parametrize("board", ["5x12", "8x8", "9x7", "10x7", "12x9c5", "8x15c5", "4x31c5", "12x4"])
def test_it_agrees_with_plain_minimax_late_on_a_large_board(board):
    board = Board.parse(board)
    for seed, empty_cells in enumerate([6, 8, 9, 10]):
        game = reference.late_game(board, board.cells - empty_cells, seed)
        scores = bookless(board).column_scores(Positions.from_moves([game.moves], board))[0]
        assert np.where(scores == FULL, -np.inf, scores).tolist() == reference.exact_scores(game)


def test_a_large_table_with_a_second_one_for_late_positions_gives_ponss_scores(solved_files):
    solver = Solver(book=None, memory_mb=1024)
    given = read_positions(next(path for path in solved_files if path.stem == "opening-medium"))[:10]
    assert np.array_equal(solver.solve(given.positions), given.scores)
    assert solver._late_table.any()


class Widened(Board):
    width = 128


def test_in_128_bits_it_reproduces_ponss_scores_from_a_crowded_table(solved_files):
    solver = Solver(Widened(), book=None, memory_mb=16, guide=None)
    for path in solved_files:
        given, count = read_positions(path), {"opening-hard": 1, "opening-medium": 5}.get(path.stem, 100)
        positions = Positions.from_moves(given.moves[:count], solver.board)
        assert np.array_equal(solver.solve(positions), given.scores[:count])


def test_a_quick_win_on_a_large_board_has_a_score_beyond_those_of_small_ones():
    """Its table needs a further bit for those. Seven plies of alpha-beta see the same wins by other means."""
    board = Board(12, 9)
    positions = Positions.from_moves(
        [game.moves for game in reference.random_games(board, 60, plies=30, careful=True)], board
    )
    plies_to_win = 10**6 - make_player("alphabeta:depth=7,quiescence=0", board).scores(positions).max(axis=1)
    won = plies_to_win <= 7
    assert (plies_to_win[won] == 7).any()
    assert np.array_equal(bookless(board).solve(positions[won]), (108 + 1 - 30 - (plies_to_win[won] - 1)) // 2)


@kernel
def stored_and_found(table, shift, hashes, found):
    remember(bucket_of(table, shift, hashes[0]), hashes[0], -60, 61, 11, 1)
    for i in range(len(hashes)):
        found[i, 0], found[i, 1], found[i, 2] = look_up(bucket_of(table, shift, hashes[i]), hashes[i])


def test_a_wide_table_tells_apart_hashes_that_differ_in_any_one_bit():
    board, hashed = Board(8, 15), 0x9E3779B97F4A7C15F39CC0605CEDC834
    (table, shift), found = new_table(16, board), np.empty((129, 3), np.int64)
    stored_and_found(
        table.ctypes.data, shift, from_integers([hashed, *(hashed ^ 1 << bit for bit in range(128))], board), found
    )
    assert found.tolist() == [[-60, 61, 11], *[[-64, 64, -1]] * 128]


@kernel
def bounds(code, bits, claimed, out):
    shape = shape_of(code)
    for i in range(len(bits)):
        own, occupied = bits[i, 0], bits[i, 1]
        out[i] = follower_bound(own, occupied, threats(own ^ occupied, occupied, shape), claimed, shape)


@pytest.mark.slow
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
        make_player("perfect:time_limit=0.05,book=none", "7x7").choose(
            Positions.from_moves([""] * 9999, "7x7"), np.random.default_rng()
        )


def test_a_column_that_is_too_hard_does_not_hide_the_easy_ones():
    won, threatened = bookless(Board(12, 9)).column_scores(Positions.from_moves(["lalalb", "ffg"], "12x9"), 0.05)
    assert (won[11], UNKNOWN in won) == (51, True)
    assert threatened.tolist() == [-51] * 4 + [UNKNOWN, -51, -51, UNKNOWN] + [-51] * 4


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
