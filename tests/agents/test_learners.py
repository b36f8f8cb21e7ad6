import numpy as np
import pytest

from c4agents.learners.exploring import Explorer
from c4agents.learners.returns import lambda_returns
from c4env import Board, Games, Positions, make_player, set_threads
from c4env.loop.openings import random_openings
from c4env.loop.whole_games import play_games
from c4train import evaluate, train
from learning import build, self_play
from runs import LEARNERS, small


def test_credit_decays_with_the_learners_own_later_moves_and_is_shared_with_the_mirror_image():
    learner = build(kind="sequence", guide=None, decay=0.5)
    learner.learn(Games.from_moves(["1212121", "1213121"], [0, 1], Board()))
    positions = Positions.from_moves(["", "12", "1212", "121212", "1", "121", "7", "76"])
    expected = np.zeros((8, 7))
    expected[:4, 0], expected[0, 6], expected[7, 6] = [0.125, 0.25, 0.5, 1], 0.125, 0.25
    expected[4, 1], expected[5, 2], expected[6, 5] = -0.25, -0.5, -0.25
    assert np.array_equal(learner.player().scores(positions), expected)
    details = learner.player().details(positions)
    assert np.array_equal(details["won"] - details["lost"], np.sign(expected))


def test_a_draw_records_nothing():
    learner = build(kind="sequence")
    assert (
        learner.learn(Games.from_moves(["442761225377252342545563474175371666631311"], [0], Board()))["positions"] == 0
    )


def test_in_training_it_samples_the_softmax_of_weight_and_bonus(rng):
    learner = build(kind="sequence", guide="lines:depth=1", bonus=3, temperature=2)
    shares = np.bincount(learner.explorer().choose(Positions.from_moves([""] * 8000), rng)) / 8000
    odds = np.exp([0, 0, 0, 1.5, 0, 0, 0])
    assert shares == pytest.approx(odds / odds.sum(), abs=0.02)


def test_a_guided_learner_takes_a_win_and_blocks_a_loss_whatever_its_table_says(rng):
    learner = build(kind="sequence", guide="random")
    learner.learn(Games.from_moves(["12121232"] * 50, [1] * 50, Board()))  # passing up the block has always won
    assert set(learner.explorer().choose(Positions.from_moves(["12121", "121212"] * 100), rng)) == {0}


def test_a_full_table_forgets_its_rarest_positions_and_stays_within_its_limit(rng):
    learner, counts = build(kind="sequence", guide=None, memory_mb=1, temperature=1e6), []
    for _ in range(30):
        games = self_play(learner, Board(), rng)
        counts.append(learner.learn(games)["positions"])
    assert max(counts) * 40 <= 2**20
    assert min(np.diff(counts)) < 0
    details = learner.player().details(Positions.from_moves([""]))
    assert (details["won"] + details["lost"])[0, :4].sum() > 5900


def test_a_return_flows_back_from_the_end_and_is_cut_at_an_experiment():
    game = Games.from_moves(["1212121"], [2], Board())
    notes = np.full((1, 42, 2), np.nan, np.float32)
    notes[0, [4, 2, 1]] = [(0.2, 0), (0.1, 1), (0.5, 0)]
    samples = lambda_returns(
        Games(**vars(game) | {"notes": notes, "note_shapes": {"estimate": (), "explored": ()}}), trace=0.5
    )
    assert samples.positions.plies().tolist() == [0, 1, 2, 3, 4, 5]
    assert samples.targets == pytest.approx([-0.2, 0.2, 0.1, -0.6, 0.6, -1])


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_snapshot_never_changes(kind, rng):
    learner, positions = build("5x4", **LEARNERS[kind]), Positions.from_moves(["", "3", "33"], "5x4")
    snapshot = learner.player()
    before = snapshot.scores(positions)
    learner.learn(self_play(learner, Board(5, 4), rng))
    assert np.array_equal(snapshot.scores(positions), before)
    assert not np.array_equal(learner.player().scores(positions), before)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "opponent", "games"),
    [
        ("sequence", "tactical", 30_000),
        ("ntuple", "self", 20_000),
        ("neural", "self", 6000),
        ("ppo", "alphabeta:depth=2", 20_000),
        ("alphazero", "self", 8000),
    ],
)
def test_each_learner_really_learns(kind, opponent, games):
    plies = 0 if kind == "sequence" else 4
    config = small(
        kind, board="5x5", games=games, curriculum=opponent, openings={"share": 0.7 * bool(plies), "max_plies": 6}
    )
    config["evaluation"]["every"] = games
    if kind == "alphazero":  # more search than the other tests need, in rounds that make it cheap
        stronger = {"simulations": 8, "replay": 10_000, "anneal_games": "auto"}
        config |= {"round_games": 256, "learner": LEARNERS[kind] | stronger}
    report = evaluate(
        train(config), "tactical" if kind == "sequence" else "alphabeta:depth=2", games=600, opening_plies=plies
    )
    assert report.matches[-1].both.score > report.untrained[-1].both.score + 0.15


@pytest.mark.parametrize("mask", ["sensible", "legal"])
def test_a_round_and_its_returns_are_the_same_on_any_number_of_threads(mask):
    def samples(threads):
        set_threads(threads)
        board, rng, seats = Board(), np.random.default_rng(0), np.arange(3500) % 2
        explorer = Explorer(make_player("tactical").scores, 0.1, mask, keeps_scores=True)
        openings = random_openings(board, rng.integers(12, size=len(seats)), rng)
        batches = [play_games(explorer, other, board, openings, seats, rng) for other in (None, make_player("random"))]
        found = lambda_returns(Games.join(batches), 0.7, mask)
        return found.positions.bits, found.columns, found.targets, found.outcomes, dict(found.notes)

    try:
        np.testing.assert_equal(samples(1), samples(3))
    finally:
        set_threads(None)
