import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from c4agents.checkpoint import Checkpoint
from c4agents.learner import learner_settings
from c4agents.learners.patterns import UNIT
from c4agents.learners.returns import lambda_returns
from c4agents.trained import CHAMPION
from c4env import Board, Games, InputError, Positions, make_player, set_threads
from c4env.play import play_games
from c4train import evaluate, load_config, train
from runs import LEARNERS, outcome, small


def build(board="7x6", **settings):
    return learner_settings(settings).build(Board.parse(board), seed=0)


def self_play(learner, board, rng, count=200):
    return play_games(learner.explorer(), None, board, np.full((count, board.cells), -1, np.int8), np.zeros(count), rng)


def test_credit_decays_with_the_learners_own_later_moves_and_is_shared_with_the_mirror_image():
    learner = build(kind="sequence", decay=0.5)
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
    learner, counts = build(kind="sequence", memory_mb=1, temperature=1e6), []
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
    samples = lambda_returns(Games(**vars(game) | {"notes": notes}), trace=0.5)
    assert samples.positions.plies().tolist() == [0, 1, 2, 3, 4, 5]
    assert samples.targets == pytest.approx([-0.2, 0.2, 0.1, -0.6, 0.6, -1])


def cells_of(pattern):
    return {(x, y) for x, (low, size) in enumerate(pattern.tolist()) for y in range(low, low + size)}


@pytest.mark.parametrize("text", ["7x6", "7x7", "5x4c3", "9x6c5"])
def test_patterns_grown_from_lines_see_every_row_and_diagonal_whole(text):
    board = Board.parse(text)
    seen = [cells_of(pattern) for pattern in build(text, kind="ntuple", shape="Lines", cells=5).patterns]
    seen += [{(board.columns - 1 - x, y) for x, y in cells} for cells in seen]
    for x, y, rise in np.ndindex(board.columns - board.connect + 1, board.rows, 3):
        line = {(x + k, y + k * (rise - 1)) for k in range(board.connect)}
        assert any(line <= cells for cells in seen) == all(0 <= row < board.rows for _, row in line)


@given(st.integers(3, 9), st.integers(1, 6), st.integers(3, 5), st.integers(1, 8))
def test_patterns_grown_from_lines_have_their_size_on_any_board(columns, rows, connect, cells):
    learner = build(Board(columns, rows, connect), kind="ntuple", shape="lines", patterns=6, cells=cells)
    assert {len(cells_of(pattern)) for pattern in learner.patterns} == {min(cells, columns * rows)}


def pattern_sum(learner, game):
    """An n-tuple value from the definition: number each stretch's state, and add up one weight a reading."""
    total, start, board = 0, 0, game.board
    for pattern in learner.patterns.tolist():
        for flip in (False, True):
            index, scale = 0, 1
            for column, (low, size) in enumerate(pattern):
                x = board.columns - 1 - column if flip else column
                discs = [game.discs[x, y] for y in range(low, low + size) if (x, y) in game.discs]
                index += scale * (
                    sum((1 + disc) << i for i, disc in enumerate(discs)) + (size > 0 and (x, low - 1) in game.discs)
                )
                scale *= 2 ** (size + 1) - (low == 0) if size else 1
            total += int(learner.network.weights[game.mover, start + index])
        start += scale
    return np.tanh(total / UNIT)


@pytest.mark.parametrize("kind", ["ntuple", "neural"])
@pytest.mark.parametrize(("text", "depth"), [("7x6", 1), ("7x7", 2), ("5x4", 3), ("4x4c3", 4), ("4x5", 5), ("3x4", 8)])
def test_search_equals_plain_maximin_on_the_learned_values(kind, text, depth, rng):
    board = Board.parse(text)
    learner = build(text, **LEARNERS[kind])
    learner.learn(self_play(learner, board, rng))

    def value(game):
        if kind == "ntuple":
            return pattern_sum(learner, game)
        return learner.network.symmetric_values(Positions.from_moves([game.moves], board))[0]

    games = reference.random_games(board, 12, seed=depth, careful=True)
    positions, player = Positions.from_moves([game.moves for game in games], board), learner.searcher(depth)
    expected = np.array([game.scores(lambda c, game=game: reference.searched(game, c, depth, value)) for game in games])
    np.testing.assert_allclose(player.scores(positions), expected, atol=1e-5)
    np.testing.assert_allclose(expected[np.arange(12), player.choose(positions, rng)], expected.max(axis=1), atol=1e-5)


def test_a_deep_search_chooses_a_best_move_even_where_values_round_to_one(rng):
    learner = build(**LEARNERS["ntuple"])
    learner.network.weights[:] = rng.integers(-8 * UNIT, 8 * UNIT, learner.network.weights.shape)
    player, games = learner.searcher(4), reference.random_games(Board(), 300, seed=0, careful=True)
    positions = Positions.from_moves([game.moves for game in games])
    scores = player.scores(positions)
    assert np.array_equal(scores[np.arange(300), player.choose(positions, rng)], scores.max(axis=1))


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_snapshot_never_changes(kind, rng):
    learner, positions = build("5x4", **LEARNERS[kind]), Positions.from_moves(["", "3", "33"], "5x4")
    snapshot = learner.player()
    before = snapshot.scores(positions)
    learner.learn(self_play(learner, Board(5, 4), rng))
    assert np.array_equal(snapshot.scores(positions), before)
    assert not np.array_equal(learner.player().scores(positions), before)


@pytest.mark.parametrize(
    ("kind", "opponent", "games"),
    [
        ("sequence", "tactical", 30_000),
        ("ntuple", "self", 20_000),
        ("neural", "self", 6000),
        ("ppo", "alphabeta:depth=2", 20_000),
    ],
)
def test_each_learner_really_learns(kind, opponent, games):
    plies = 0 if kind == "sequence" else 4
    config = small(
        kind, board="5x5", games=games, curriculum=opponent, openings={"share": 0.7 * bool(plies), "max_plies": 6}
    )
    config["evaluation"]["every"] = games
    report = evaluate(
        train(config), "tactical" if kind == "sequence" else "alphabeta:depth=2", games=600, opening_plies=plies
    )
    assert report.matches[-1].both.score > report.untrained[-1].both.score + 0.15


def test_ntuple_learns_the_same_on_any_number_of_threads():
    try:
        for threads in (1, 3):
            set_threads(threads)
            train(small("ntuple", round_games=700), f"on{threads}")
    finally:
        set_threads(None)
    assert outcome("on1") == outcome("on3")


def test_a_ppo_agent_plays_its_policy_unless_it_is_given_a_depth():
    run, position = train(small("ppo", games=64)), Positions.from_moves([""], "5x4")
    assert make_player(run).scores(position).sum() == pytest.approx(1)
    assert np.array_equal(make_player(f"{run.path}:depth=0").scores(position), make_player(run).scores(position))
    assert make_player(f"{run.path}:depth=2").scores(position).sum() != pytest.approx(1)
    with pytest.raises(InputError, match="0 to 9"):
        make_player(f"{run.path}:depth=10")


def test_the_champion_beats_perfect_play_as_first_player():
    report = evaluate("champion", "perfect", games=10, opening_plies=0)
    assert report.matches[0].first.wins == 5
    with pytest.raises(InputError, match="7x6"):
        make_player("champion", "7x7")


def test_the_champions_seed_still_draws_its_patterns():
    stored = Checkpoint.load(CHAMPION)
    assert np.array_equal(stored.header.learner.build(Board(), stored.header.seed).patterns, stored.state["patterns"])


def test_the_champions_documented_command_gives_its_settings():
    header, config = Checkpoint.load(CHAMPION).header, load_config("ntuple", {"learner.shape": "walks"})
    assert (config.learner, config.seed, config.games) == (header.learner, header.seed, header.games)
