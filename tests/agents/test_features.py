import numpy as np
import pytest

import reference
from c4agents import feature_planes, lambda_returns, mirror, sensible_columns
from c4env import Board, Games, InputError, Positions
from learning import build, flat_features


def planes_by_definition(game):
    board, planes = game.board, np.zeros((8, game.board.rows, game.board.columns))

    def mark(plane, cells):
        for x, y in cells:
            planes[plane, board.rows - 1 - y, x] = 1

    mark(0, map(game.landing, game.open_columns()))
    for first_plane, side in ((1, game.mover), (4, 1 - game.mover)):
        mark(first_plane, [cell for cell, owner in game.discs.items() if owner == side])
        for line in reference.lines(board):
            gaps = [cell for cell in line if cell not in game.discs]
            if all(game.discs.get(cell, side) == side for cell in line):
                is_upright = line[0][0] == line[1][0]
                mark(first_plane + 1, gaps if len(gaps) == 1 else [])
                mark(first_plane + 2, gaps if len(gaps) <= 2 and not is_upright else [])
    planes[7] = game.mover
    return planes


@pytest.fixture(params=[board for board in reference.EVERY_WIDTH if board.columns >= board.connect], ids=str)
def sample(request):
    games = reference.random_games(request.param, 40)
    return games, Positions.from_moves([game.moves for game in games], request.param)


def test_feature_planes_follow_their_definition(sample):
    games, positions = sample
    np.testing.assert_array_equal(feature_planes(positions), list(map(planes_by_definition, games)))
    np.testing.assert_array_equal(feature_planes(positions, "discs"), positions.observations().transpose(0, 3, 1, 2))


@pytest.mark.parametrize("inputs", ["threats", "discs"])
def test_the_flat_features_are_the_planes_by_columns_from_the_bottom(sample, inputs):
    _, positions = sample
    flat, planes = flat_features(positions, inputs), feature_planes(positions, inputs)
    by_columns = planes[:, :, ::-1].transpose(0, 1, 3, 2).reshape(len(planes), -1)
    assert flat.shape[1] == {"threats": 7 * positions.board.cells + 1, "discs": 2 * positions.board.cells}[inputs]
    np.testing.assert_array_equal(flat, by_columns[:, : flat.shape[1]])


def test_mirroring_turns_the_marked_boards_left_to_right(sample):
    _, positions = sample
    views, marks = positions.observations(), np.arange(len(positions)) % 2 == 0
    np.testing.assert_array_equal(mirror(positions).observations(), views[:, :, ::-1])
    np.testing.assert_array_equal(
        mirror(positions, marks).observations(), np.where(marks[:, None, None, None], views[:, :, ::-1], views)
    )
    with pytest.raises(InputError, match="booleans"):
        mirror(positions, [True])


def test_the_sensible_moves_are_wins_or_else_those_that_do_not_lose_at_once(sample):
    games, positions = sample
    expected = [game.wins(game.mover) or game.safe() or game.open_columns() for game in games]
    assert [np.flatnonzero(row).tolist() for row in sensible_columns(positions)] == expected


def test_with_only_the_legal_moves_the_winning_move_and_the_end_are_samples_too():
    samples = lambda_returns(Games.from_moves(["1212121"], [2], Board()), trace=0.5, mask="legal")
    assert samples.positions.plies().tolist() == list(range(8))
    assert samples.targets.tolist() == [1, -1] * 4
    assert samples.columns.tolist() == [0, 1, 0, 1, 0, 1, 0, -1]


@pytest.mark.parametrize("inputs", ["threats", "discs"])
def test_a_gated_network_plays_by_the_places_of_its_ones_as_it_learns_from_the_whole_rows(sample, inputs):
    board = sample[1].board
    positions = Positions.from_moves([game.moves for game in reference.random_games(board, 100)], board)
    model = build(board, kind="neural", inputs=inputs, threads=1).model
    packed = model.tensor(positions)
    places, starts = model.encoder.ones(packed)
    rows = [np.flatnonzero(row).tolist() for row in model.encoder.features(packed)]
    assert [sorted(row) for row in np.split(places.numpy(), starts[1:].numpy())] == rows
    for played, learned in zip(model.infer(positions, model.outputs), model.outputs(packed), strict=True):
        np.testing.assert_allclose(played, learned.detach(), atol=1e-5)
