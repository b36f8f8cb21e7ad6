"""The replay buffer, and the two methods that learn from it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from c4agents.learner import for_play, restore
from c4agents.learners.neural.methods.replay import Replay
from c4env import Board, Games, InputError, Positions
from c4train import resume, train
from learning import build, self_play
from runs import LEARNERS, outcome, small

BOARD = Board(5, 4)


def numbers(size):
    return Replay(size, {"number": (np.int64, ())}, seed=0)


@given(st.integers(1, 9), st.lists(st.integers(0, 20), min_size=1, max_size=6))
def test_a_buffer_holds_just_the_latest_samples_and_goes_on_alike_from_its_state(size, counts):
    straight, resumed, total = numbers(size), numbers(size), 0
    for count in counts:
        state, resumed = resumed.state(), numbers(size)
        resumed.load_state(state)
        for replay in (straight, resumed):
            replay.add(number=np.arange(total, total + count))
        total += count
        drawn = straight.draw(300 if total else 0)["number"]
        assert set(drawn) == set(range(total)[-size:])
        assert np.array_equal(resumed.draw(len(drawn))["number"], drawn)


@pytest.mark.parametrize(
    ("seat", "n_step", "plies_ahead", "weight", "endings"),
    [
        (0, 1, 2, 0.5, {6: 1}),
        (1, 2, 4, 0.25, {3: -0.5, 5: -1}),
        (2, 1, 1, -0.5, {6: 1}),
        (2, 3, 3, -0.125, {4: 0.25, 5: -0.5, 6: 1}),
    ],
)
def test_dqns_target_is_the_result_or_the_target_networks_value_of_the_networks_best_allowed_move(
    seat, n_step, plies_ahead, weight, endings
):
    settings = {"mask": "legal", "discount": 0.5, "n_step": n_step, "replay": 7}
    learner, moves = build(BOARD, **LEARNERS["dqn"] | settings), "1122334"
    target = learner.player()
    learner.load_state(
        learner.state() | {"training/objective/games": np.array(1)} | {"head.bias": np.float32([0, 0, 9, 0, 0, 0])}
    )
    positions = Positions.from_moves([moves[:ply] for ply in range(7)], BOARD)
    best = learner.player().scores(positions).argmax(axis=1)
    assert not np.array_equal(best, target.scores(positions).argmax(axis=1))
    values = target.scores(positions)[np.arange(7), best]

    samples = learner.method.samples(Games.from_moves([moves] * 20, [seat] * 20, BOARD))
    plies = samples["positions"].plies().tolist()
    assert set(plies) == set(range(7) if seat == 2 else range(seat, 7, 2))
    expected = [endings[ply] if ply in endings else weight * values[ply + plies_ahead] for ply in plies]
    assert samples["targets"] == pytest.approx(expected, abs=1e-5)


def test_dqns_target_network_and_epsilon_follow_the_games(rng):
    learner = build(BOARD, **LEARNERS["dqn"] | {"target_games": 300, "exploration_games": 500, "exploration": 0.1})
    weights, targets, epsilons = [], [], []
    for _ in range(3):
        weights.append(learner.state()["head.bias"].tolist())
        epsilons.append(learner.learn(self_play(learner, BOARD, rng))["epsilon"])
        targets.append(learner.state()["training/objective/target/head.bias"].tolist())
    assert targets == weights != [weights[0]] * 3
    assert epsilons == pytest.approx([0.64, 0.28, 0.1])
    learner.learn(self_play(learner, BOARD, rng))  # from 600 to 800 games
    assert learner.state()["training/objective/target/head.bias"].tolist() == weights[2]


def test_a_dqn_agents_value_of_a_position_is_that_of_its_best_move():
    learner, positions = build(BOARD, **LEARNERS["dqn"]), Positions.from_moves(["", "1111", "12121"], BOARD)
    scores = learner.player().scores(positions)
    assert scores.max(axis=1) == pytest.approx(learner.model.values(positions), abs=1e-6)
    assert np.isfinite(scores).sum(axis=1).tolist() == [5, 4, 1]


def test_with_a_trace_of_one_alphazero_learns_the_games_result(rng):
    learner = build(BOARD, **LEARNERS["alphazero"] | {"trace": 1, "mask": "legal"})
    game = self_play(learner, BOARD, rng, count=20)
    game = game[game.winners != 0][:1]
    samples, moves = learner.method.samples(game), game.transitions()
    plies = samples["positions"].plies()
    assert (len(plies), samples["targets"].tolist()) == (2 * len(moves), moves.results[plies].tolist())
    assert samples["policy"] == pytest.approx(moves.notes["policy"][plies], abs=1e-3)


@pytest.mark.parametrize("kind", ["dqn", "alphazero"])
def test_a_buffer_that_does_not_fit_is_refused_and_an_agent_without_one_starts_afresh(kind, rng):
    learner = build(BOARD, **LEARNERS[kind] | {"replay": 500})
    games = self_play(learner, BOARD, rng)
    assert learner.learn(games)["replay_size"] == 500
    with pytest.raises(InputError, match="replay buffer"):
        restore(build(BOARD, **LEARNERS[kind] | {"replay": 400}), learner.state())
    restore(learner, for_play(learner.state()))
    assert learner.learn(games[:1])["replay_size"] <= BOARD.cells


@pytest.mark.parametrize("kind", ["dqn", "alphazero"])
def test_it_learns_from_games_that_it_did_not_play(kind):
    figures = build(**LEARNERS[kind]).learn(Games.from_moves(["1212121", "1213121"], [0, 1], Board()))
    assert 0 < figures["loss"] < 20


@pytest.mark.parametrize("kind", ["dqn", "alphazero"])
def test_a_convolutional_network_with_batch_norm_resumes_exactly(kind):
    config = small(kind, games=300, learner=LEARNERS[kind] | {"network": "conv", "width": 4, "replay": 500})
    assert outcome(resume(train(config, "extended", {"games": 150}), 300).path) == outcome(train(config).path)
