"""Integers of 128 bits, and moves on more than nine columns."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from c4env import Board, InputError, Positions, connect_four_v3
from c4env.game.cell_arrays import as_integers, cell_counts, from_integers
from c4env.game.moves import as_marks, format_moves, from_numbers
from c4env.game.render import as_text, winning_cells
from c4env.runtime.kernels import kernel
from c4env.runtime.machine import count_bits, lowest_index

NUMBERS = st.integers(0, 2**128 - 1) | st.sampled_from([0, 2**63, 2**64 - 1, 2**64, 2**127])


@kernel
def operate(given, shift, small, numbers, facts):
    x, y = given[0], given[1]
    for i, number in enumerate((x & y, x | y, x ^ y, ~x, -x, x + y, x - y, x * y, x << shift, x >> shift, x & small)):
        numbers[i] = number
    for i, fact in enumerate((x == y, x != y, x < y, x <= y, bool(x), not x)):
        facts[i] = fact
    facts[6], facts[7] = count_bits(x), lowest_index(x)


@given(NUMBERS, NUMBERS, st.integers(0, 127), st.integers(-(2**63), 2**63 - 1))
def test_a_wide_integer_computes_as_pythons_do_modulo_2_to_the_128(x, y, shift, small):
    board = Board(8, 15)
    operands, numbers, facts = from_integers([x, y], board), np.empty(11, board.dtype), np.empty(8, np.int64)
    operate(operands, shift, small, numbers, facts)
    expected = x & y, x | y, x ^ y, ~x, -x, x + y, x - y, x * y, x << shift, x >> shift, x & small
    assert as_integers(numbers) == [number % 2**128 for number in expected]
    lowest = (x & -x).bit_length() - 1 if x else 128
    assert facts.tolist() == [x == y, x != y, x < y, x <= y, bool(x), not x, x.bit_count(), lowest]
    assert cell_counts(operands).tolist() == [x.bit_count(), y.bit_count()]


def readings(digits, first, columns):
    """Every way to cut `digits` into columns."""
    if not digits:
        return [[]]
    starts = [column for column in range(columns) if digits.startswith(str(first + column))]
    return [[c, *rest] for c in starts for rest in readings(digits[len(str(first + c)) :], first, columns)]


@given(st.text("0112390", min_size=1, max_size=6), st.integers(0, 1), st.integers(10, 12))
def test_digits_are_read_exactly_where_they_have_one_meaning(digits, first, columns):
    board, meanings = Board(columns, 6), readings(digits, first, columns)
    if len(meanings) == 1:
        assert from_numbers(digits, board, first) == format_moves(meanings[0], board)
    else:
        with pytest.raises(InputError, match="one move or two" if meanings else None):
            from_numbers(digits, board, first)


@pytest.mark.parametrize("text", ["aakl", " AAKL ", "1 1 11 12", "1, 1, 11, 12"])
def test_moves_may_be_letters_in_any_case_or_numbers_with_separators(text):
    assert as_marks(text, Board(12, 6)) == "aakl"


@pytest.mark.parametrize(
    ("text", "cause"), [("aak", "a to j"), ("1 11", "1 to 10"), ("a1", "Move 2"), ("j" * 8, "column j")]
)
def test_a_bad_move_on_ten_columns_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        Positions.from_moves([text], "10x7")


def test_a_wide_board_is_drawn_over_its_letters_with_the_winning_line():
    won = Positions.from_moves(["ggHhiij"], "10x7")
    assert as_text(won).splitlines()[-2:] == [" . " * 6 + "[X]" * 4, " a  b  c  d  e  f  g  h  i  j "]
    assert winning_cells(won).sum() == 4
    assert "a b c d e f g h i j" in repr(won)


def test_a_wide_position_shares_its_key_with_its_mirror_image_alone():
    keys = Positions.from_moves(["aabl", "llka", "aabk", "aalb"], "12x9").keys()
    assert keys[0] == keys[1]
    assert len(np.unique(keys)) == 3


@pytest.mark.parametrize("board", ["8x8", "12x9"])
@pytest.mark.parametrize("opponent", [None, "random", "tactical"])
def test_the_environments_show_the_games_that_they_report(board, opponent, rng):
    envs = gymnasium.make_vec("c4env:ConnectFour-v0", 16, board=board, opponent=opponent, autoreset_mode="SameStep")
    (_, info), board, games = envs.reset(seed=0), Board.parse(board), 0
    while games < 40:
        _, rewards, over, _, info = envs.step(
            (rng.random(info["action_mask"].shape) + info["action_mask"]).argmax(axis=1)
        )
        for i in np.flatnonzero(over):
            end, games = Positions.from_moves([format_moves(info["final_info"]["moves"][i], board)], board), games + 1
            seen = end.observations()[0]
            assert end.finished()[0]
            assert abs(rewards[i]) == abs(end.winners()[0])
            assert np.array_equal(info["final_obs"][i], seen[..., ::-1] if opponent and rewards[i] > 0 else seen)


def test_the_single_environments_go_on_from_given_moves_and_from_an_edited_board():
    env = gymnasium.make("c4env:ConnectFour-v0", board="12x9", opponent=None)
    env.reset(options={"moves": "lalala"})
    assert env.step(11)[1:3] == (1, True)
    zoo = connect_four_v3.env(board="12x9")
    zoo.reset()
    zoo.unwrapped.board = Positions.from_moves("lalala", "12x9").grids().ravel().tolist()
    zoo.step(11)
    assert zoo.rewards == {"player_0": 1, "player_1": -1}


@pytest.mark.parametrize("board", ["8x8", "10x7", "12x9c5", "8x15c5"])
def test_a_nearly_full_grid_is_traced_back_to_a_game(board):
    board = Board.parse(board)
    positions = Positions.from_moves(
        [reference.late_game(board, board.cells - 4, seed).moves for seed in range(3)], board
    )
    assert np.array_equal(Positions.from_grids(positions.grids(), board).bits, positions.bits)


def test_a_grid_with_too_many_orders_to_try_is_refused_with_no_more_than_is_known():
    """The second player has the whole bottom row, which shows only once all the discs above it have been taken off."""
    grid = np.tile(np.array([[0, 1, 2, 1, 2, 1, 2, 1, 2], [0, 2, 1, 2, 1, 2, 1, 1, 2]]).T, 6) * (np.arange(12) % 5 != 4)
    with pytest.raises(InputError, match="none was found in 50,000,000 tries"):
        Positions.from_grids(grid, "12x9c5")
