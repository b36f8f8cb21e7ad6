import itertools

import numpy as np
import pyspiel
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from c4env import Board, InputError, Positions, make_player
from c4env.game.cell_arrays import from_integers
from c4env.game.render import as_picture, as_text, winning_cells


def position(moves, board="7x6"):
    return Positions.from_moves([moves], board)


@pytest.mark.parametrize("board", reference.EVERY_WIDTH, ids=str)
def test_random_games_agree_with_open_spiel(board, rng):
    assert_plays_as_open_spiel(board, 500, rng)


@given(st.integers(3, 12), st.sampled_from([64, 128]), st.integers(-1, 1), st.integers(3, 5), st.integers(0, 999))
def test_the_boards_around_64_bits_and_up_to_128_agree_with_open_spiel(columns, bits, more_rows, connect, seed):
    rows = min(bits // columns + more_rows, 128 // columns) - 1
    assert_plays_as_open_spiel(Board(columns, rows, connect), 20, np.random.default_rng(seed))


def assert_plays_as_open_spiel(board, count, rng):
    referee = pyspiel.load_game(
        "connect_four", {"rows": board.rows, "columns": board.columns, "x_in_row": board.connect}
    )
    states = [referee.new_initial_state() for _ in range(count)]
    positions, player = Positions.from_moves([""] * count, board), make_player("random", board)
    while states:
        assert positions.masks().tolist() == [[bool(x) for x in state.legal_actions_mask()] for state in states]
        columns = player.choose(positions, rng)
        positions = positions.play(columns)
        for state, column in zip(states, columns, strict=True):
            state.apply_action(column)
        assert positions.finished().tolist() == [state.is_terminal() for state in states]
        assert positions.winners().tolist() == [state.returns()[0] for state in states]
        states, positions = [state for state in states if not state.is_terminal()], positions[~positions.finished()]


def test_the_number_of_positions_after_each_ply_is_the_published_one():
    layer, counts = position(""), [1]
    for _ in range(9):
        layer = layer[~layer.finished()]
        parents, columns = np.nonzero(layer.masks())
        layer = layer[parents].play(columns)
        layer = layer[np.unique(layer.bits.sum(axis=1), return_index=True)[1]]
        counts.append(len(layer))
    assert counts == [1, 7, 49, 238, 1120, 4263, 16422, 54859, 184275, 558186]


@pytest.mark.parametrize(
    ("moves", "winner"),
    [
        ("473725347123341712511124675567466466235235", -1),
        ("442761225377252342545563474175371666631311", 0),
        ("112244553", 1),
    ],
    ids=["a win with the last disc", "a full board", "five in a row"],
)
def test_endings(moves, winner):
    assert position(moves).finished()[0]
    assert position(moves).winners()[0] == winner


@pytest.mark.parametrize("board", reference.EVERY_WIDTH, ids=str)
def test_every_line_wins_and_no_other_evenly_spaced_discs_do(board):
    stride = board.rows + 1
    lines = {sum(1 << x * stride + y for x, y in line) for line in reference.lines(board)}
    cells = {x * stride + y for x in range(board.columns) for y in range(board.rows)}
    spaced = (
        [first + i * step for i in range(board.connect)]
        for first, step in itertools.product(cells, range(1, stride + 4))
    )
    sets = sorted(lines | {sum(1 << bit for bit in bits) for bits in spaced if cells.issuperset(bits)})
    wins = Positions(board, from_integers([[0, discs] for discs in sets], board)).winners() != 0
    assert wins.tolist() == [discs in lines for discs in sets]


def test_the_line_counts_are_the_published_ones():
    assert [len(reference.lines(Board(7, rows))) for rows in (6, 7)] == [69, 88]


@given(st.integers(3, 12), st.integers(1, 41), st.integers(3, 5), st.integers(0, 1000))
def test_an_observation_has_the_top_row_and_the_movers_plane_first(columns, rows, connect, seed):
    board = Board(columns, min(rows, 128 // columns - 1), connect)
    games = reference.random_games(board, 3, seed)
    expected = np.zeros((3, board.rows, board.columns, 2), np.int8)
    for i, game in enumerate(games):
        for (x, y), owner in game.discs.items():
            expected[i, board.rows - 1 - y, x, int(owner != game.mover)] = 1
    assert np.array_equal(Positions.from_moves([game.moves for game in games], board).observations(), expected)


def test_a_position_shares_its_key_with_its_mirror_image_alone():
    keys = Positions.from_moves(["1123", "7765", "1132"]).keys()
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        ("408", "Move 2"),
        ("48", "1 to 7"),
        ("1111111", "full"),
        ("12121212", "ended"),
        ("4" * 10**6, "42 cells"),
        (44, "text"),
    ],
    ids=range(6),
)
def test_a_bad_move_string_is_refused_with_the_cause(moves, cause):
    with pytest.raises(InputError, match=cause):
        position(moves)


@given(st.text("0123456789 x\u0664", max_size=50))
def test_any_text_is_a_legal_game_or_is_refused(text):
    try:
        plies = position(text).plies()[0]
    except InputError:
        return
    assert plies == len(text.strip())
    assert set(text.strip()) <= set("1234567")


@pytest.mark.parametrize("columns", [[7], [-1], [0], [1.0], [1, 2], [[1]], [2**62], ["1"]])
def test_play_refuses_a_column_that_is_not_legal(columns):
    with pytest.raises(InputError):
        position("111111").play(columns)


@pytest.mark.parametrize(
    ("text", "limit"),
    [("8x16", "<= 128"), ("2x6", "3 to 12"), ("13x4", "3 to 12"), ("7x6c6", "3 to 5"), ("7", "COLUMNSxROWS")],
)
def test_an_unsupported_board_is_refused_with_the_limit(text, limit):
    with pytest.raises(InputError, match=limit):
        Board.parse(text)


def test_a_board_reads_in_any_letter_case():
    assert Board.parse(" 5X4C3 ") == Board(5, 4, 3)


def test_a_rendering_shows_both_sides_and_the_winning_line():
    won = position("1122334")
    assert as_text(won).splitlines()[-3:] == [" O  O  O  .  .  .  . ", "[X][X][X][X] .  .  . ", " 1  2  3  4  5  6  7 "]
    assert winning_cells(won).sum() == 4
    (red, _, not_blue), (not_red, _, blue) = as_picture(won, size=20)[[115, 95], 10]
    assert red > not_blue
    assert blue > not_red
