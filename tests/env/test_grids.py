import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from c4env import Board, InputError, Positions
from c4env.game.grids import find_games
from c4env.game.moves import format_moves

EVERY_BOARD = [
    Board(columns, rows, connect)
    for columns in range(3, 13)
    for rows in range(1, 128 // columns)
    for connect in (3, 4, 5)
]


def grid_of(game):
    grid = np.zeros((game.board.rows, game.board.columns), int)
    for (column, height), side in game.discs.items():
        grid[-1 - height, column] = 1 + side
    return grid


def drawn(*rows):
    """A 7x6 grid from its lowest rows."""
    return [[".XO".index(mark) for mark in row.ljust(7, ".")] for row in [""] * (6 - len(rows)) + list(rows)]


@given(st.sampled_from(reference.EVERY_WIDTH), st.integers(0, 10**6))
def test_a_game_s_grid_gives_its_position_even_once_it_is_won(board, seed):
    (game,) = reference.random_games(board, 1, seed)
    games = [game, *(game.after(column) for column in game.open_columns())]
    expected, grids = Positions.from_moves([one.moves for one in games], board), [grid_of(one) for one in games]
    assert Positions.from_grids(grids, board).bits.tolist() == expected.bits.tolist()


def test_moves_to_grid_to_position_is_the_identity_on_every_board(rng):
    for board in EVERY_BOARD:
        layers = [live := Positions.from_moves([""] * 3, board)]
        while len(live):
            layers.append(live.play((rng.random((len(live), board.columns)) + live.masks()).argmax(axis=1)))
            live = layers[-1][~layers[-1].finished()]
        positions = Positions(board, np.concatenate([layer.bits for layer in layers]))
        games = [format_moves(game, board) for game in find_games(positions.grids(), board).moves.tolist()]
        for again in (
            Positions.from_grids(positions.grids(), board),
            Positions.from_observations(positions.observations(), board),
            Positions.from_moves(games, board),
        ):
            assert np.array_equal(again.bits, positions.bits), board


@pytest.mark.parametrize("board", [Board(3, 3, 3), Board(4, 2, 3)], ids=str)
def test_of_all_grids_exactly_those_that_a_game_gives_are_taken(board):
    reached, waiting = set(), [(reference.Game(board), False)]
    while waiting:
        game, over = waiting.pop()
        if (cells := tuple(grid_of(game).ravel().tolist())) not in reached:
            reached.add(cells)
            if not over:
                waiting += [(game.after(column), column in game.wins(game.mover)) for column in game.open_columns()]
    every = list(itertools.product(range(3), repeat=board.cells))
    faults = find_games(np.reshape(every, (-1, board.rows, board.columns)), board).faults
    assert {cells for index, cells in enumerate(every) if index not in faults} == reached


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        (drawn("..O", "X"), "floats above an empty cell in column 3"),
        (drawn("XX"), "the first player has 2 discs and the second has 0"),
        (drawn("O"), "the first player has 0 discs and the second has 1"),
        (drawn("OOOO", "XXXX"), "both players"),
        (drawn("OOO", "XXXX..O"), "after the game had been won"),
        (drawn("O", "X", "XO", "XO", "XO....X"), "after the game had been won"),
        (drawn("X", "O"), "taking turns"),
        (np.full((6, 7), -1), "it holds -1"),
        (np.full((6, 7), np.nan), "it holds nan"),
    ],
)
def test_a_grid_that_no_game_gives_is_refused_with_its_index_and_the_cause(grid, cause):
    with pytest.raises(InputError, match=f"grid 1: .*{cause}"):
        Positions.from_grids([drawn("X"), grid])


def test_a_lone_grid_and_flat_ones_are_read_as_they_are_meant():
    grid, expected = np.array(drawn("...O", "...XX")), Positions.from_moves("445").bits.tolist()
    for form in (grid, grid.astype(float), grid.ravel().tolist(), grid.reshape(1, 42)):
        assert Positions.from_grids(form).bits.tolist() == expected
    assert len(Positions.from_grids([])) == 0


@pytest.mark.parametrize(
    "wrong", [np.zeros((2, 7, 6)), np.zeros((1, 6, 7, 2)), "4453", [[0], [0, 0]], None], ids=range(5)
)
def test_grids_of_another_shape_are_refused(wrong):
    with pytest.raises(InputError, match=r"\(n, 6, 7\)"):
        Positions.from_grids(wrong)


def test_an_observation_must_be_the_mover_s_with_one_disc_in_a_cell():
    observations = Positions.from_moves(["", "4"]).observations()
    with pytest.raises(InputError, match=r"observation 1: .*Plane 0 is for the side to move"):
        Positions.from_observations(observations[..., ::-1])
    with pytest.raises(InputError, match=r"observation 1: .*both planes"):
        Positions.from_observations(observations | observations[..., ::-1])


@pytest.mark.parametrize("wrong", [np.zeros((6, 7), int), np.zeros(2, int), np.zeros((1, 2)), ["4453"]], ids=range(4))
def test_the_constructor_refuses_what_is_not_bitboards(wrong):
    with pytest.raises(InputError, match="from_grids"):
        Positions(Board(), wrong)


def test_the_constructor_takes_bitboards_of_any_integer_type():
    position = Positions.from_moves("12")
    assert Positions(Board(), position.bits.astype(np.uint32)).play([0]).grids().tolist() == [drawn("X", "XO")]
