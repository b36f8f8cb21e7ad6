"""Every command on boards of more than nine columns, or more than 64 bits."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest

import c4train
import reference
from c4agents.stored.checkpoint import Checkpoint, numbered
from c4env import Board, InputError, Positions, make_player
from learning import assert_searches_as_maximin
from made_up import NEURAL, NUMBERS, sample, saved
from runs import LEARNERS, outcome, small

TEN_COLUMNS = "# 0-based; the first player wins with the next disc\n909090\n"


def test_a_file_that_counts_ten_columns_from_0_is_read_only_when_that_is_said(c4):
    Path("ten.txt").write_text(TEN_COLUMNS)
    solved = c4("solve", "--file", "ten.txt", "--board", "10x6", "--zero-based", "--time-limit", 0.05, "--json")
    (position,) = json.loads(solved.stdout)["positions"]
    assert (position["moves"], position["score"], position["plies_left"]) == ("jajaja", 27, 1)
    assert "--zero-based" in c4("solve", "--file", "ten.txt", "--board", "10x6").stderr


@pytest.mark.parametrize(
    ("text", "games"),
    [
        ("llk\nAB\n", ["llk", "ab"]),
        ('moves,score\n"12 1 11",\n3104,\n', ["lak", "cjd"]),
        ("1. l1 l2 2. k1\n", ["llk"]),
    ],
)
def test_files_on_twelve_columns_may_have_letters_cells_or_numbers(text, games):
    Path("given.txt").write_text(text)
    assert c4train.read_positions("given.txt", "12x9").moves == games


def test_digits_with_two_meanings_are_a_fault_of_their_line():
    Path("given.txt").write_text("345\n3125\n")
    given = c4train.read_positions("given.txt", "12x9")
    assert given.moves == ["cde"]
    assert "line 2" in given.faults[0]
    assert "the 12 in '3125' could be one move or two" in given.faults[0]


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".npz"])
def test_drawn_positions_read_back_and_the_perfect_player_makes_no_error_in_them(suffix):
    drawn = c4train.draw_positions(f"set{suffix}", board="10x6", count=30, phases=["end"], min_plies=42)
    given = c4train.read_positions(f"set{suffix}", "10x6")
    assert (given.moves, given.faults, given.positions.plies().min()) == (drawn.moves, (), 42)
    assert np.array_equal(given.column_scores, drawn.column_scores)
    assert c4train.grade("perfect", f"set{suffix}", board="10x6").overall.errors == 0
    assert c4train.grade("random", f"set{suffix}", board="10x6").overall.errors > 0


def test_openings_of_a_large_board_are_drawn_only_on_request():
    with pytest.raises(InputError, match="smaller --min-plies"):
        c4train.draw_positions(board="8x8", phases=["opening"])


def test_a_review_names_columns_by_letter_and_counts_them_from_1_for_programs(c4):
    game = reference.late_game(Board(10, 7), 60).moves
    (reviewed,) = c4train.review(game.upper(), board="10x7", time_limit=0.01).games
    assert "".join("abcdefghij"[move.column - 1] for move in reviewed.plies) == reviewed.moves == game
    assert reviewed.plies[-1].after is not None
    assert reviewed.plies[0].before is None
    assert "threw away a win; j was best" in c4("review", "jajajab", "--board", "10x7", "--time-limit", 0.05).stdout
    assert "plays column j" in c4("move", "tactical", "10 1 10 1 10 1", "--board", "10x7").stdout


def test_in_the_terminal_h_is_a_column_and_a_question_mark_asks_for_a_hint(c4, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"h\n12\n?\nm\nq\n")))
    played = c4("play", "tactical", "--board", "12x9", "--seed", 0).stdout
    assert played.split("Moves: ")[1][:4:2] == "hl"
    assert played.count("Hint: column") == played.count("is not a column") == 1


@pytest.mark.parametrize("command", ["book --ply 2", "prove lines --goal draw", "exploit lines"])
def test_books_and_proofs_say_that_they_end_at_64_bits(c4, command):
    refused = c4(*command.split(), "--board", "8x8")
    assert refused.returncode == 2
    assert "columns * (rows + 1) <= 64" in refused.stderr


@pytest.mark.slow
def test_a_proof_on_ten_columns_stores_its_start_in_letters_and_its_submission_keeps_to_it(one_copy):
    assert c4train.prove(saved(NUMBERS, "10x2c3"), "510", goal="win", repair="mended.npz").proven
    start_and_its_mirror_image = ["ej", "fa"]
    assert c4train.export("mended.npz", "out.py").proven_from == start_and_its_mirror_image
    for start in start_and_its_mirror_image:
        assert c4train.prove("kaggle:out.py:seconds=0", start, goal="win", board="10x2c3").proven


@pytest.mark.slow
@pytest.mark.parametrize("learner", LEARNERS)
def test_a_resumed_run_on_a_wide_board_equals_one_that_never_stopped(learner):
    config = small(learner, board="10x7", games=256, curriculum=[{"opponent": {"tactical": 1, "self": 2}}])
    config["evaluation"] = {"every": 128, "games": 4, "opponents": ["random"]}
    config["learner"] = config["learner"] | ({} if learner == "sequence" else {"anneal_games": 256})
    c4train.train(config, "straight")
    c4train.train(config | {"games": 128}, "stopped")
    c4train.resume("stopped", 256)
    assert outcome("stopped") == outcome("straight")
    first, *_, last = (Checkpoint.load(path).state for path in numbered(Path("straight")))
    assert any(first[name].tobytes() != last[name].tobytes() for name in first if not name.startswith("training"))


def test_a_run_learns_from_a_file_of_a_wide_board_and_knows_its_positions_again():
    c4train.draw_positions("set.txt", board="10x6", count=30, phases=["end"], min_plies=42)
    config = {"board": "10x6", "learner": LEARNERS["ntuple"], "curriculum": [{"data": "set.txt", "epochs": 20}]}
    c4train.train(config | {"evaluation": {"games": 4, "opponents": ["random"]}}, "run")
    graded, given = c4train.grade("run", "set.txt"), c4train.read_positions("set.txt", board="10x6")
    assert (graded.in_data, graded.overall.positions) == (30, 0)

    def errors(spec):
        columns = make_player(spec).choose(given.positions, np.random.default_rng(0))
        return (np.sign(given.column_scores[np.arange(30), columns]) != np.sign(given.scores)).sum()

    assert errors("run") < errors("run:untrained=yes")


@pytest.mark.parametrize(
    "spec", ["numbers.npz:depth=3", "numbers.npz:effort=200", "net.npz:depth=2", "net.npz:simulations=8"]
)
def test_a_win_late_on_a_large_board_still_outranks_every_learned_value(spec):
    board = Board(12, 9, 5)
    saved(NUMBERS, str(board), "numbers.npz", largest=10**8), saved(NEURAL, str(board), "net.npz")
    games = [reference.late_game(board, 96, seed) for seed in range(8)]
    games = [after for game in games for after in map(game.after, game.open_columns()) if after.wins(after.mover)]
    scores = make_player(spec).scores(Positions.from_moves([game.moves for game in games], board))
    assert games
    assert all(
        row.argmax() in game.wins(game.mover) and row.max() > 1.2 for game, row in zip(games, scores, strict=True)
    )


def test_a_network_on_a_wide_board_searches_as_maximin_and_leaves_as_a_submission(rng):
    board, player = Board(10, 7), make_player(f"{saved(NEURAL, '10x7')}:depth=2")

    def value(game):
        return player.values.model.symmetric_values(Positions.from_moves([game.moves], board))[0]

    assert_searches_as_maximin(player, board, 2, value, rng)
    c4train.export("agent.npz:depth=1", "out.py")
    positions = sample("10x7", 100)
    columns = make_player("kaggle:out.py:seconds=600", board).choose(positions, rng)
    assert make_player("agent.npz:depth=1").choices(positions)[np.arange(100), columns].all()
