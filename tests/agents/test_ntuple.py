from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from c4agents.learner import for_play, restore
from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4agents.learners.ntuple.fitting import FIRST_TALLY, THREAT_STEP, Steps, first_tallies, fit
from c4agents.learners.ntuple.network import UNIT, copy_of
from c4agents.learners.ntuple.selective_search import MAX_EFFORT
from c4agents.solver.scores import plies_left
from c4agents.solver.solver import Solver
from c4agents.stored.checkpoint import Checkpoint, open_checkpoint
from c4agents.stored.trained import CHAMPION
from c4env import Board, InputError, Positions, make_player, set_threads
from c4env.game.moves import format_moves
from c4env.loop.openings import random_openings
from c4env.runtime.threads import OutOfTimeError, time_limit
from c4train import evaluate, load_config, resume, train
from c4train.datasets.sampling import shipped_set
from learning import assert_searches_as_maximin, build, self_play
from runs import LEARNERS, outcome, small

KINDS = {
    "numbers": LEARNERS["ntuple"],
    "vectors": LEARNERS["ntuple"]
    | {"entries": "vectors", "hidden": 16, "threats": True, "balance": 0.9, "adaptive": False, "head_step": 0.001},
}
ADAPTIVE = KINDS["vectors"] | {"adaptive": True, "shuffle": True, "head_step": 0.01}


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


def pattern_entries(learner, game):
    """The entries that the patterns read, from the definition: number each stretch's state. Also their tables' size."""
    entries, start, board = [], 0, game.board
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
            entries.append(start + index)
        start += scale
    return entries, start


def threat_entries(game, start):
    """A table for each mirror pair of columns and each height, with a bit for each side and each of six empty cells."""
    board, entries = game.board, []
    sizes = [4 ** min(6, board.rows - height) for height in range(board.rows + 1)]

    def is_threat(cell, side):
        lines = reference.lines_through(board, cell)
        return any(all(game.discs.get(other) == side for other in line if other != cell) for line in lines)

    for x in range(board.columns):
        _, height = game.landing(x)
        cells = [(x, y) for y in range(height, min(board.rows, height + 6))]
        flags = [is_threat(cell, side) for side in (1 - game.mover, game.mover) for cell in cells]
        table = start + min(x, board.columns - 1 - x) * sum(sizes) + sum(sizes[:height])
        entries.append(table + sum(flag << i for i, flag in enumerate(flags)))
    return entries


def entries_read(learner, game):
    patterns, size = pattern_entries(learner, game)
    return patterns, threat_entries(game, size) if learner.settings.threats else []


def head_output(head, total):
    return total[0] + head[9] @ np.maximum(0, total @ head[:8] + head[8])


def vector_sum(learner, game):
    vectors = learner.network.weights[game.mover].reshape(-1, 8)
    return sum(vectors[entries].sum(axis=0) for entries in entries_read(learner, game)) / UNIT


def plain_value(learner, game):
    if learner.settings.entries == "vectors":
        return np.tanh(head_output(learner.network.heads[game.mover], vector_sum(learner, game)))
    return np.tanh(learner.network.weights[game.mover, pattern_entries(learner, game)[0]].sum() / UNIT)


def trained(board, entries, rng):
    learner = build(board, **KINDS[entries])
    learner.learn(self_play(learner, board, rng))
    return learner


def with_effort(learner, effort):
    return learner.settings.build_player(learner.board, 0, learner.state(), effort=effort)


def random_positions(board, count, **options):
    return Positions.from_moves([game.moves for game in reference.random_games(board, count, **options)], board)


@pytest.mark.parametrize("entries", KINDS)
@pytest.mark.parametrize(
    ("text", "depth"), [("7x6", 1), ("7x7", 2), ("5x4", 3), ("4x4c3", 4), ("4x5", 5), ("3x4", 8), ("5x12", 3)]
)
def test_search_equals_plain_maximin_on_the_learned_values(text, depth, entries, rng):
    board = Board.parse(text)
    learner = trained(board, entries, rng)
    assert_searches_as_maximin(
        DepthPlayer(board, learner.network, depth), board, depth, partial(plain_value, learner), rng
    )


@pytest.mark.parametrize("threats", [False, True])
@pytest.mark.parametrize("board", reference.EVERY_WIDTH, ids=str)
def test_vectors_give_their_plain_value_on_any_board(board, threats, rng):
    learner = build(board, **KINDS["vectors"] | {"threats": threats})
    learner.network.weights[:] = rng.integers(-UNIT // 16, UNIT // 16, learner.network.weights.shape)
    assert_searches_as_maximin(learner.player(), board, 1, partial(plain_value, learner), rng)


def test_a_position_and_its_mirror_image_have_exactly_the_same_values(rng):
    player, games = trained(Board(), "vectors", rng).player(), reference.random_games(Board(), 100, careful=True)
    images = [game.moves.translate(str.maketrans("1234567", "7654321")) for game in games]
    scores = player.scores(Positions.from_moves([game.moves for game in games]))
    assert np.array_equal(scores, player.scores(Positions.from_moves(images))[:, ::-1])


def slopes(function, point):
    """The gradient, by central differences."""
    nudges = 1e-6 * np.eye(point.size).reshape(-1, *point.shape)
    return np.reshape([(function(point + nudge) - function(point - nudge)) / 2e-6 for nudge in nudges], point.shape)


@pytest.mark.parametrize("adaptive", [False, True])
@pytest.mark.parametrize(("moves", "target"), [("4455", 1.0), ("43443552", -1.0), ("1122335", 0.3), ("", -0.5)])
def test_an_update_follows_the_gradient_of_the_cross_entropy(moves, target, adaptive, rng):
    learner, game, step = build(**KINDS["vectors"]), reference.Game(Board(), moves), 2.0
    network = learner.network
    network.weights[:] = rng.integers(-UNIT // 8, UNIT // 8, network.weights.shape)
    steps = Steps(step, 0.001, first_tallies(network, adaptive))
    steps.tallies[:] = rng.uniform(1, 100, steps.tallies.shape)
    before, tallies, total = copy_of(network), steps.tallies.copy(), vector_sum(learner, game)
    head, value = before.heads[game.mover].astype(float), plain_value(learner, game)

    def likelihood(head, total):
        value = np.tanh(head_output(head, total))
        return ((1 + target) * np.log(1 + value) + (1 - target) * np.log(1 - value)) / 2

    loss = fit(network, Positions.from_moves([moves]), np.float32([target]), steps)

    assert loss == pytest.approx((target - value) ** 2, rel=1e-4)
    expected_heads = np.zeros(network.heads.shape)
    expected_heads[game.mover] = steps.head_step * step * slopes(partial(likelihood, total=total), head)
    np.testing.assert_allclose(network.heads - before.heads, expected_heads, atol=1e-7)
    patterns, threats = entries_read(learner, game)
    length = max(1, np.linalg.norm(slopes(partial(head_output, head), total)))
    change = step * UNIT * slopes(partial(likelihood, head), total) / (len(patterns + threats) * length)
    expected = np.zeros(network.weights.shape).reshape(2, -1, 8)
    shares = np.ones(len(patterns + threats))
    if adaptive:
        shares = [0.0] * len(shares)
        for reading, entry in enumerate(patterns + threats):
            tallies[game.mover, entry] += loss
            shares[reading] = tallies[game.mover, entry] ** -0.5
    changes = np.outer(shares / np.mean(shares), change)
    np.add.at(expected[game.mover], patterns, changes[: len(patterns)])
    np.add.at(expected[game.mover], threats, THREAT_STEP * changes[len(patterns) :])
    np.testing.assert_allclose(network.weights - before.weights, expected.reshape(2, -1), atol=1.5)
    np.testing.assert_allclose(steps.tallies, tallies, rtol=1e-6)


def test_shuffling_changes_the_order_of_the_updates_and_no_target(rng):
    learner = trained(Board(), "vectors", rng)
    games, losses = self_play(learner, Board(), rng), {}
    for step, shuffle in product((1e-12, 0.8), (False, True)):
        other = build(**KINDS["vectors"] | {"step": step, "shuffle": shuffle})
        other.load_state(learner.state())
        losses[step, shuffle] = other.learn(games)["value_loss"]
    assert losses[1e-12, True] == pytest.approx(losses[1e-12, False])
    assert losses[0.8, True] != pytest.approx(losses[0.8, False])


def test_tallies_are_for_training_alone_and_start_afresh_without_it(rng):
    learner = build(**ADAPTIVE)
    learner.learn(self_play(learner, Board(), rng))
    assert learner.tallies.max() > FIRST_TALLY
    assert set(for_play(learner.state())) == {"patterns", "weights", "heads"}
    learner.load_state(for_play(learner.state()))
    assert np.all(learner.tallies == FIRST_TALLY)


@pytest.mark.parametrize("damage", [lambda tallies: tallies[:1], np.zeros_like, lambda tallies: tallies * np.inf])
def test_damaged_tallies_are_refused(damage):
    learner = build(**ADAPTIVE)
    with pytest.raises(InputError, match="don't fit"):
        restore(learner, learner.state() | {"training/tallies": damage(learner.tallies)})


@pytest.mark.parametrize("search", [{"depth": 4}, {"effort": 300}])
def test_a_search_chooses_a_best_move_even_where_values_round_to_one(search, rng):
    learner = build(**KINDS["numbers"])
    learner.network.weights[:] = rng.integers(-8 * UNIT, 8 * UNIT, learner.network.weights.shape)
    player = learner.settings.build_player(Board(), 0, learner.state(), **search)
    positions = random_positions(Board(), 300, careful=True)
    scores = player.scores(positions)
    assert np.array_equal(scores[np.arange(300), player.choose(positions, rng)], scores.max(axis=1))


@pytest.mark.parametrize("entries", KINDS)
def test_the_least_effort_is_no_search(entries, rng):
    learner, positions = trained(Board(), entries, rng), random_positions(Board(), 200, careful=True)
    assert np.array_equal(with_effort(learner, 1).scores(positions), learner.player().scores(positions))


@pytest.mark.parametrize("entries", KINDS)
@pytest.mark.parametrize("text", ["4x4", "5x4", "5x4c3", "4x5", "5x5", "6x4", "3x7c3"])
def test_what_the_selective_search_calls_proven_the_solver_confirms(text, entries, rng):
    board = Board.parse(text)
    learner = trained(board, entries, rng)
    positions = random_positions(board, 300, careful=True)
    truth = Solver(board, memory_mb=16).column_scores(positions)
    plies_at_the_end = positions.plies()[:, None] + 1 + plies_left(board.cells, positions.plies()[:, None] + 1, -truth)
    counts = []
    for effort in (1, 30, 300, 5000):
        scores = with_effort(learner, effort).scores(positions)
        proven = positions.masks().astype(bool) & (np.abs(scores) > 1)
        assert np.array_equal(np.sign(scores[proven]), np.sign(truth[proven]))
        assert np.all(np.rint((2 - np.abs(scores[proven])) * 100) >= plies_at_the_end[proven])
        counts.append(proven.sum())
    assert counts[0] < counts[1] < counts[3]


@pytest.mark.parametrize("text", ["4x4", "4x4c3", "5x3c3"])
def test_with_effort_to_spare_the_selective_search_solves_a_position_and_stops(text, rng):
    board = Board.parse(text)
    positions = random_positions(board, 100)
    truth = np.sign(Solver(board, memory_mb=16).column_scores(positions))
    player = with_effort(trained(board, "vectors", rng), 1_000_000)
    results = np.where(positions.masks(), truth, -1).max(axis=1)
    assert np.array_equal(np.sign(player.scores(positions).max(axis=1)), results)
    assert np.array_equal(truth[np.arange(100), player.choose(positions, rng)], results)


def test_a_selective_search_depends_on_neither_the_batch_nor_the_threads():
    player, positions = make_player("champion:effort=2000"), random_positions(Board(), 150, careful=True)
    alone = np.concatenate([player.scores(positions[i : i + 1]) for i in range(150)])
    try:
        for threads in (1, 3):
            set_threads(threads)
            assert np.array_equal(player.scores(positions), alone)
    finally:
        set_threads(None)


def test_more_effort_makes_fewer_errors():
    graded, rng = shipped_set(Board()), np.random.default_rng(0)
    truth = np.sign(graded.column_scores[::3])
    errors = []
    for effort in (1, 100, 3000):
        columns = make_player(f"champion:effort={effort}").choose(graded.positions[::3], rng)
        errors.append(np.sum(truth[np.arange(len(truth)), columns] != np.sign(graded.scores[::3])))
    assert errors[0] > errors[1] > errors[2]


def test_an_untrained_selective_search_breaks_its_ties_at_random(rng):
    player = with_effort(build(**KINDS["vectors"]), 200)
    assert set(player.choose(Positions.from_moves([""] * 100), rng).tolist()) == set(range(7))


def test_a_time_limit_stops_a_selective_search(rng):
    player = make_player(f"champion:effort={MAX_EFFORT}")
    with pytest.raises(OutOfTimeError), time_limit(0.05):
        player.choose(Positions.from_moves(["", "1", "2", "3"]), rng)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("effort=0", "effort must be .* from 1 to 10,000,000"),
        ("effort=10000001", "effort must be"),
        ("effort=lots", "effort"),
        ("effort=100,depth=3", "Give one of them"),
    ],
)
def test_a_bad_effort_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        make_player(f"champion:{options}")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"entries": "numbers", "threats": True}, "entries: vectors"),
        ({"entries": "numbers", "hidden": 64}, "entries: vectors"),
        ({"entries": "numbers", "adaptive": True}, "`adaptive` is for vector entries"),
        ({"entries": "numbers", "head_step": 0.01}, "`head_step` is for vector entries"),
        ({"entries": "vectors", "head_step": 0}, "head_step"),
        ({"entries": "vectors", "hidden": 20}, "hidden.*multiple of 8"),
        ({"entries": 8}, "entries.*'numbers' or 'vectors'"),
        ({"balance": 2}, "balance"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        load_config({"games": 1, "learner": {"kind": "ntuple"} | settings})


@pytest.mark.parametrize(
    ("stored", "wanted"),
    [("numbers", {"entries": "vectors"}), ("vectors", {"hidden": 8}), ("vectors", {"threats": False})],
)
def test_the_state_of_another_kind_of_network_is_refused(stored, wanted):
    with pytest.raises(InputError, match="don't fit"):
        restore(build(**KINDS[stored] | wanted), build(**KINDS[stored]).state())


def test_a_player_keeps_its_play_while_its_learner_goes_on(rng):
    learner, positions = trained(Board(), "vectors", rng), random_positions(Board(), 20, careful=True)
    player = learner.player()
    scores = player.scores(positions)
    learner.learn(self_play(learner, Board(), rng))
    assert np.array_equal(player.scores(positions), scores)


def test_balanced_openings_keep_their_lengths_and_leave_the_game_open(rng):
    champion, lengths = Checkpoint.load(CHAMPION), rng.integers(0, 20, 600)
    lopsided = []
    for balance in (0.01, 1):
        learner = champion.header.learner.model_copy(update={"balance": balance}).build(Board(), 0)
        learner.load_state(champion.state)
        openings = learner.choose_openings(600, lambda _: random_openings(Board(), lengths, rng), rng)
        games = [reference.Game(Board(), format_moves(opening, Board())) for opening in openings.tolist()]
        assert [len(game.moves) for game in games] == lengths.tolist()
        assert not Positions.from_moves([game.moves for game in games]).finished().any()
        assert np.mean([bool(game.wins(game.mover)) for game in games]) < 0.03
        lopsided.append(np.mean([abs(plain_value(learner, game)) > 0.9 for game in games[:100]]))
    assert lopsided[1] < lopsided[0] / 2


@pytest.mark.parametrize("settings", [*KINDS.values(), ADAPTIVE], ids=[*KINDS, "adaptive"])
def test_ntuple_learns_the_same_on_any_number_of_threads(settings):
    try:
        for threads in (1, 3):
            set_threads(threads)
            train(small(round_games=700) | {"learner": settings}, f"on{threads}")
    finally:
        set_threads(None)
    assert outcome("on1") == outcome("on3")


@pytest.mark.parametrize("settings", [KINDS["vectors"], ADAPTIVE], ids=["vectors", "adaptive"])
def test_a_resumed_run_with_vectors_equals_one_that_never_stopped(settings):
    config = small(games=1280) | {"learner": settings | {"anneal_games": 1280}}
    train(config, "whole")
    train(config | {"games": 640}, "parts")
    resume("parts", games=1280)
    whole, parts = (open_checkpoint(Path(name)).state for name in ("whole", "parts"))
    assert all(np.array_equal(whole[name], parts[name]) for name in whole)


def test_vectors_learn_to_beat_the_tactical_bot():
    config = small(games=20_000, round_games=500, curriculum="self", board="7x6") | {"learner": KINDS["vectors"]}
    run = train(config | {"evaluation": {"every": 20_000, "games": 2, "opponents": ["tactical"], "grade": False}})
    untrained, learned = (evaluate(f"{run.path}{option}", "tactical", games=200) for option in (":untrained=yes", ""))
    assert untrained.matches[0].both.score < 0.75 < 0.9 < learned.matches[0].both.score


@pytest.mark.slow
def test_the_champion_beats_perfect_play_as_first_player():
    report = evaluate("champion", "perfect", games=10, opening_plies=0)
    assert report.matches[0].first.wins == 5
    with pytest.raises(InputError, match="7x6"):
        make_player("champion", "7x7")


def test_the_champions_seed_still_draws_its_patterns():
    stored = Checkpoint.load(CHAMPION)
    assert np.array_equal(stored.header.learner.build(Board(), stored.header.seed).patterns, stored.state["patterns"])


def test_the_champions_documented_command_gives_its_settings():
    header, config = Checkpoint.load(CHAMPION).header, load_config("ntuple-champion")
    assert config.learner.anneal_games == "auto"
    learner = config.learner.model_copy(update={"anneal_games": config.games})
    assert (learner, config.seed, config.games) == (header.learner, header.seed, header.games)
