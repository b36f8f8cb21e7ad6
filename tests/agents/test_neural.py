import numpy as np
import pytest

from c4env import Board, InputError, Positions, make_player
from c4train import train
from learning import assert_searches_as_maximin, build, self_play
from runs import LEARNERS, small


@pytest.mark.parametrize(("text", "depth"), [("7x6", 1), ("7x7", 2), ("5x4", 3), ("4x4c3", 4), ("4x5", 5), ("3x4", 8)])
def test_search_equals_plain_maximin_on_the_learned_values(text, depth, rng):
    board = Board.parse(text)
    learner = build(text, **LEARNERS["neural"])
    learner.learn(self_play(learner, board, rng))

    def value(game):
        return learner.model.symmetric_values(Positions.from_moves([game.moves], board))[0]

    assert_searches_as_maximin(learner.searcher(depth), board, depth, value, rng)


def test_a_ppo_agent_plays_its_policy_unless_it_is_given_a_depth():
    run, position = train(small("ppo", games=64)), Positions.from_moves([""], "5x4")
    assert make_player(run).scores(position).sum() == pytest.approx(1)
    assert np.array_equal(make_player(f"{run.path}:depth=0").scores(position), make_player(run).scores(position))
    assert make_player(f"{run.path}:depth=2").scores(position).sum() != pytest.approx(1)
    with pytest.raises(InputError, match="0 to 9"):
        make_player(f"{run.path}:depth=10")
