import io
import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from c4env import Board, Positions, make_player
from c4train import plot, train
from c4train.cli.commands import COMMANDS
from c4train.config.loading import recipes
from c4train.play.pupil import Pupil
from runs import outcome, small


def test_train_ends_with_a_table_and_a_plot_and_the_other_commands_take_its_run(c4):
    done = c4("train", "sequence-7x7", "--set", "games=600", "--set", "evaluation.games=10", "--out", "[red]x")
    assert done.returncode == 0
    assert "Untrained wins" in done.stdout
    assert Path("[red]x/curves.png").read_bytes().startswith(b"\x89PNG")
    report = json.loads(c4("eval", "[red]x", "--games", 4, "--json").stdout)
    assert (report["board"], len(report["matches"]), len(report["untrained"])) == ("7x7", 12, 12)
    assert all(word in c4("move", "[red]x").stdout for word in ("won", "lost", "[red]x plays"))
    assert "[red]x/checkpoints" in c4("tournament", "[red]x", "--games", 2).stdout
    assert "end-easy" in c4("grade", "[red]x").stdout
    assert (
        json.loads(c4("train", "--resume", "[red]x", "--set", "games=1e3", "--json").stdout)["final"]["games"] == 1000
    )


def test_move_and_solve_count_columns_from_1(c4):
    assert json.loads(c4("move", "tactical", "12121", "--json").stdout)["column"] == 1
    assert "Red wins on move 7.\nBest line: 1\n" in c4("solve", "121212").stdout
    assert "doesn't know" in c4("solve", "--board", "8x7", "--time-limit", 0.05).stdout


def test_solve_does_the_good_lines_of_a_file_and_names_the_bad_one(c4):
    Path("mine.txt").write_text("4\n1212121\n")
    done = c4("solve", "--file", "mine.txt")
    assert (done.returncode, done.stdout) == (2, "4 -1 -4 -2 -2 -1 -2 -2 -4\n")
    assert "line 2" in done.stderr


def test_book_and_positions_work_on_a_small_board(c4):
    assert json.loads(c4("book", "--board", "4x3c3", "--json").stdout)["ply"] == 12
    Path("set.txt").write_text(c4("positions", "--board", "4x3c3", "--count", 5).stdout)
    assert json.loads(c4("grade", "perfect", "set.txt", "--board", "4x3c3", "--json").stdout)["overall"]["errors"] == 0


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train sequnce", "Did you mean 'sequence'"),
        ("train sequence --set curriculum=alphabeta:depth=40", "1 to 16"),
        ("train sequence --set learner.guide=lines:x=1", "no option"),
        ("train sequence --set evaluation.opening_plies=50", "0 to 41"),
        ("train sequence --set games", "KEY=VALUE"),
        ("train --resume .", "not a run folder"),
        ("train sequence --resume .", "keeps its config"),
        ("eval random --games 0", "from 2"),
        ("eval random --seed -1", "seed"),
        ("eval random --save-games no/such/file", "Can't write"),
        ("eval champion --board 7x7", "trained on 7x6"),
        ("move random 448", "Move 3"),
        ("move perfect:time_limit=0.01 --board 8x7", "never guesses"),
        ("plot .", "not a run folder"),
        ("plot . --out x.gif", "png"),
        ("grade random missing.txt", "Can't read"),
        ("grade random --board 5x4", "c4 positions"),
        ("solve 1212121", "already over"),
        ("solve --memory 1", "16"),
        ("book --ply 99", "0 to 42"),
        ("play --seat third", "first, second"),
        ("web --port 99999", "65,535"),
        ("sweep sequence --vary learner.decya=1,2", "Did you mean 'decay'"),
        ("sweep sequence --vary learner.decay=0.5,7", "less than or equal to 1"),
        ("sweep sequence --vary curriculum=random,nobody", "nobody"),
        ("sweep sequence --seeds 500 --vary games=1,2,3", "limit is 1,000"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2_before_any_work(c4, command, cause):
    done = c4(*command.split())
    assert (done.returncode, done.stdout, done.stderr.count("Error")) == (2, "", 1)
    assert cause in done.stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
def test_a_plot_of_several_runs_in_each_format(ending, start):
    runs = [train(small(games=500), name) for name in ("_a$^$", "b")]
    with (runs[1].path / "metrics.jsonl").open("a") as live:
        live.write('{"type": "eval')
    assert plot(runs, f"both.{ending}", x="time").read_bytes().startswith(start)


@pytest.fixture
def play(c4, monkeypatch):
    Path("left.py").write_text("def most(observations, masks): return masks.argmax(axis=1)")
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(typed, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.replace(" ", "\r\n").encode())))
        done = c4("play", *arguments)
        assert done.returncode == 0
        return done.stdout

    return run


def test_a_terminal_game_with_typing_errors_undo_and_a_hint(play):
    out = play("u x 9 44 3 U 7 7 7 h 7 5", "py:left.most")
    assert out.endswith("Moves: 7171717\nRed wins\n")
    assert all(text in out for text in ("no move of yours", "'x' is not a column", "'44' is not", "Hint: column 7"))
    assert "\x1b" not in out


def test_the_second_seat_a_full_column_and_quitting(play):
    out = play("1 1 1 1 q", "py:left.most", "--seat", "second", "--board", "7x7")
    assert "Column 1 is full" in out
    assert out.endswith("Moves: 1111111\nGame left unfinished\n")
    assert play("7 6 7", "py:left.most", "--seat", "second").endswith("Red wins\n")


@pytest.mark.parametrize("trained", [False, True])
def test_the_line_that_beat_the_learner_stops_working_after_a_restart(play, trained, rng):
    start = [
        str(train(small(board="7x6", games=20_000, round_games=500, evaluation={"grade": False}), "run").path)
    ] * trained
    board, perfect, moves = Board(), make_player("perfect"), ""
    before = trained and outcome("run")
    sparring, their_rng = Pupil(Path("elsewhere"), board, *start), np.random.default_rng(5)
    while not (position := Positions.from_moves([moves])).finished()[0]:
        moves += str((sparring.choose(position, their_rng) if len(moves) % 2 else perfect.choose(position, rng))[0] + 1)
    line, arguments = " ".join(moves[::2]), [*start, "--learn", "pupil", "--seed", 5]
    assert play(line, *arguments).endswith(f"Moves: {moves}\nRed wins\n")
    assert f"Moves: {moves}\n" not in play(line, *arguments)
    assert make_player("pupil").details(Positions.from_moves([moves[:-2]]))["lost"].sum() == 1
    assert before == (trained and outcome("run"))


@pytest.mark.parametrize("name", COMMANDS)
def test_help_is_plain_takes_import_and_ends_with_an_example_that_parses(c4, name):
    text = c4(name, "-h").stdout
    assert "--import MODULE" in text
    assert not re.search(r"<(bool|str|list)|[{}]|default: \(", text)
    assert max(map(len, text.splitlines())) <= 80
    _, used, *arguments = shlex.split(text.splitlines()[-1].partition(">")[0])
    assert used == name
    assert COMMANDS[name].parse(arguments)


def test_the_help_names_every_recipe_whole(c4):
    assert set(recipes()) <= set(re.findall(r"[\w-]+", c4("train", "-h").stdout))


def test_eval_fits_in_80_columns(c4):
    train(small(games=1), "run")
    assert max(map(len, c4("eval", "run", "--games", 1000).stdout.splitlines())) <= 80
