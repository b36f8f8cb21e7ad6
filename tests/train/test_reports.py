"""Reviews, and how reports and positions show themselves."""

import io
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import reference
from c4env import Board, Positions, as_player
from c4train import evaluate, grade, review, tournament, train
from c4train.datasets.sampling import shipped_set
from runs import small


def test_a_review_marks_the_moves_that_change_the_outcome_by_plain_minimax():
    board = Board(4, 3, 3)
    report = evaluate("random", "tactical", games=8, board=board)
    report.save_games("games.txt")
    games = review(file="games.txt", board=board).games
    assert [game.moves for game in games] == [
        moves for match in report.matches for moves in match.played.move_strings()
    ]
    assert "against tactical" in games[0].comment
    assert [game.opening_plies for game in games] == [0] * 8 + [4] * 8
    assert any(game.mistakes() for game in games)
    for game in games:
        for move in game.plies[3:]:
            scores = reference.exact_scores(reference.Game(board, game.moves[: move.ply - 1]))
            assert (move.before, move.after) == (np.sign(max(scores)), np.sign(scores[move.column - 1]))
            assert move.mistake == (move.before != move.after and move.ply > game.opening_plies)
            assert scores[move.better - 1] == max(scores) if move.mistake else move.better is None


def test_the_review_command_names_the_mistakes_of_a_published_opening(c4):
    text = c4("review", "14").stdout  # opening in column 1 loses, and then 4 keeps the second player's win
    assert "threw away a win; 4 was best" in text
    assert "Red 1, Blue 0" in text
    assert c4("review", "03", "--zero-based").stdout == text


def test_a_review_says_what_it_could_not_solve_or_read(c4):
    Path("games.txt").write_text("44 # on --board 8x7\n449\n")
    assert "Use --board 8x7" in c4("review", "--file", "games.txt").stderr
    done = c4("review", "--file", "games.txt", "--board", "8x7", "--time-limit", 0.01)
    assert "2 of the 2 moves were not solved" in done.stdout
    assert (done.returncode, "line 2" in done.stderr) == (2, True)


def test_move_shows_the_solvers_verdict_where_that_is_quick(c4):
    assert json.loads(c4("move", "lines", "4453", "--json").stdout)["solver"] == [-5, -5, -2, -3, -4, -2, -2]
    shown = c4("move", "lines:depth=1").stdout
    assert 0 < shown.index("plays column 4.") < shown.index("With perfect play, that is a win.")
    assert "That throws away a win." in c4("move", "champion:depth=1", "4366755552").stdout
    assert "no quick verdict" in c4("move", "lines", "--board", "8x7").stdout


def test_grade_lists_every_mistake_and_gives_the_share_of_best_moves(c4):
    solved = shipped_set(Board())
    first_open = solved.positions.masks().argmax(axis=1)
    played = solved.column_scores[np.arange(6000), first_open]
    report = grade(as_player(lambda observations, masks: masks.argmax(axis=1)), mistakes=True)
    assert report.overall.best_move_rate == np.mean(played == solved.scores)
    wrong = np.flatnonzero(np.sign(played) != np.sign(solved.scores))
    assert sorted(report.to_frame().moves) == sorted(solved.moves[index] for index in wrong)
    assert report.worst == report.mistakes[:5]
    Path("one.txt").write_text("4453\n")
    assert c4("grade", "perfect", "one.txt", "--mistakes", "--csv").stdout.startswith("moves,played,")


@pytest.mark.parametrize(
    ("command", "call"),
    [
        (["eval", "=<b>x", "--games", 4], lambda: evaluate("=<b>x", games=4)),
        (["grade", "=<b>x"], lambda: grade("=<b>x")),
        (["tournament", "=<b>x", "lines", "--games", 4], lambda: tournament(["=<b>x", "lines"], games=4)),
    ],
    ids=["eval", "grade", "tournament"],
)
def test_a_report_prints_as_its_command_and_a_users_text_stays_text(c4, command, call):
    train(small(board="7x6", games=1, evaluation={"games": 2, "grade": False}), "=<b>x")
    report = call()

    def timeless(text):
        return [line for line in text.splitlines() if "ms a move" not in line]

    assert timeless(repr(report)) == timeless(str(report)) == timeless(c4(*command).stdout)
    assert "=&lt;b&gt;x" in report._repr_html_()
    assert "<b>" not in report._repr_html_()
    table = pd.read_csv(io.StringIO(c4(*command, "--csv").stdout))
    written = (
        report.to_frame().replace({"=<b>x": "'=<b>x", "": float("nan")}).fillna(float("nan"))
    )  # pandas reads an empty cell as NaN
    pd.testing.assert_frame_equal(table, written, check_dtype=False)


def test_an_evaluations_frame_has_the_figures_of_its_matches():
    report = evaluate("lines", "tactical", games=20)
    row, match = report.to_frame().iloc[1], report.matches[1]
    assert (row.opening_plies, row.win_rate, row.second_losses) == (4, match.both.win_rate, match.second.losses)
    assert (row.score_low, row.score_high) == match.both.score_interval


def test_positions_show_their_boards():
    positions = Positions.from_moves(["2", "21212"], "3x3c3")
    assert repr(positions).splitlines() == [
        "2 positions on 3x3c3",
        "",
        ". . .               . X .",
        ". . .               O X .",
        ". X .               O X .",
        "1 2 3               1 2 3",
        "Blue to move        Red wins",
    ]
    assert positions._repr_html_().count("<circle") == 18
    assert repr(positions[np.zeros(1000, int)]).count("to move") == 8


def test_in_a_notebook_training_shows_one_bar_that_it_updates(monkeypatch):
    shown = []
    handle = SimpleNamespace(update=lambda forms, raw: shown.append(forms["text/html"]))
    display = SimpleNamespace(display=lambda forms, **_: shown.append("new") or handle)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(display=display))
    monkeypatch.setattr("c4train.training.notebook.Console", lambda: SimpleNamespace(is_jupyter=True))
    train(small(), "<run>")
    assert shown.count("new") == 1
    assert shown[-1] == '<progress value="1500" max="1500"></progress> &lt;run&gt;: 1,500 games (100%)'


def test_the_callback_gets_every_record_once_and_in_order():
    seen = []
    run = train(small(), watch=lambda run, games, record: seen.append(record))
    assert json.dumps(list(filter(None, seen))) == json.dumps(run.records())


@pytest.mark.parametrize(
    "command", ["solve 33", "book --ply 2 --out b.npz", "review 33", "exploit lines", "grade lines", "positions"]
)
def test_a_command_that_solves_hands_the_solver_its_guide(c4, command):
    done = c4(*command.split(), "--board", "7x7", "--guide", "champion")
    assert (done.returncode, "trained on 7x6" in done.stderr) == (2, True)
