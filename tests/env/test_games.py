import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from c4env import Board, Games, InputError, Positions, as_player, make_player
from c4env.loop.openings import random_openings
from c4env.loop.whole_games import play_games


class Counting:
    """Plays at random, and notes the number of discs and the open columns."""

    def choose(self, positions, rng):
        return make_player("random", positions.board).choose(positions, rng)

    def choose_with_notes(self, positions, rng):
        return self.choose(positions, rng), {"plies": positions.plies(), "open": positions.masks()}


def play(player, opponent, board, rng, count=12):
    openings = random_openings(board, rng.integers(4, size=count), rng)
    return play_games(player, opponent and make_player(opponent, board), board, openings, np.arange(count) % 2, rng)


@given(st.sampled_from(reference.EVERY_WIDTH), st.sampled_from([None, "random"]), st.booleans(), st.integers(0, 99))
def test_transitions_are_the_agents_moves_as_the_move_strings_tell_them(board, opponent, both_sides, seed):
    games = play(Counting(), opponent, board, np.random.default_rng(seed))
    rows = []
    for game, moves in enumerate(games.move_strings()):
        for ply in range(games.openings[game], len(moves)):
            is_own = games.seats[game] in (2, ply % 2)
            if is_own or both_sides:
                result, last = games.winners[game] * (-1) ** ply, ply + 2 >= len(moves)
                rows.append(
                    (
                        moves[:ply],
                        moves[: ply + 2],
                        reference.marks(board).index(moves[ply]),
                        result * last,
                        last,
                        result,
                        game,
                        is_own,
                    )
                )
    before, after, *expected, is_own = map(np.array, zip(*rows, strict=True))
    got = games.transitions(both_sides)
    assert np.array_equal(got.positions.bits, Positions.from_moves(before, board).bits)
    assert np.array_equal(got.next_positions.bits, Positions.from_moves(after, board).bits)
    assert np.array_equal([got.columns, got.rewards, got.finished, got.results, got.games], expected)
    np.testing.assert_array_equal(got.notes["plies"], np.where(is_own, got.positions.plies(), np.nan))
    np.testing.assert_array_equal(got.notes["open"][is_own], got.positions.masks()[is_own])


def test_a_move_into_a_full_column_is_the_transition_that_loses(rng):
    stubborn = as_player(lambda observations, masks: np.full(len(masks), 2))
    games = play_games(stubborn, stubborn, Board(), np.full((1, 42), -1, np.int8), np.zeros(1), rng)
    moves = Games.join([games, games])[1:].transitions()
    assert (moves.columns.tolist(), moves.rewards.tolist()) == ([2] * 4, [0, 0, 0, -1])
    assert not moves.positions.masks()[-1, 2]


def test_a_note_of_the_wrong_length_is_named(rng):
    class Short(Counting):
        def choose_with_notes(self, positions, rng):
            return self.choose(positions, rng), {"mood": np.zeros(1)}

    with pytest.raises(InputError, match="note 'mood'"):
        play(Short(), None, Board(), rng)
