"""Letters, cells, Kaggle's JSON, the UCI form, and the data sets that `c4 positions` writes."""

import json
from pathlib import Path

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import c4train
import reference
from c4agents import FULL, UNKNOWN, Solver
from c4env import Board, InputError, Positions
from c4train.datasets.notation import typed_moves
from c4train.datasets.sampling import shipped_set
from runs import Favourite

INPUTS = Path(__file__).parents[1] / "inputs"
CLEAN = [line.split() for line in (INPUTS / "clean.txt").read_text().splitlines()]
GAMES, SCORES = [moves for moves, _ in CLEAN], [int(score) for _, score in CLEAN]
BOARDS, UCI = ((INPUTS / name).read_text() for name in ("kaggle-boards.jsonl", "uci.data"))


def read(text, board="7x6", **options):
    Path("mine.txt").write_text(text)
    return c4train.read_positions("mine.txt", board, **options)


def bits(games, board="7x6"):
    return Positions.from_moves(games, board).bits.tolist()


def flat_board(game):
    rows, columns = range(game.board.rows)[::-1], range(game.board.columns)
    return [game.discs.get((column, row), -1) + 1 for row in rows for column in columns]


def episode(moves, board=None, **more):
    board = board or Board()
    games = [reference.Game(board, moves[:ply]) for ply in range(len(moves) + 1)]
    steps = [[{"observation": {"board": flat_board(game), "mark": 1}}, {"observation": {"mark": 2}}] for game in games]
    configuration = {"columns": board.columns, "rows": board.rows, "inarow": board.connect}
    return {"configuration": configuration, "steps": steps, **more}


@pytest.mark.parametrize("zero_based", [False, True])
@pytest.mark.parametrize(
    ("name", "count"), [("letters.txt", 6), ("cells.txt", 6), ("kaggle-boards.jsonl", 6), ("uci.data", 2)]
)
def test_each_published_form_holds_the_positions_of_the_clean_file(name, count, zero_based):
    found = c4train.read_positions(INPUTS / name, zero_based=zero_based)
    assert (found.positions.bits.tolist(), found.faults) == (bits(GAMES[:count]), ())
    assert bits(found.moves) == bits(GAMES[:count])


@given(st.sampled_from(reference.EVERY_WIDTH), st.integers(0, 10**6))
def test_a_game_reads_the_same_in_every_form_on_every_board(board, seed):
    (game,) = reference.random_games(board, 1, seed)
    if not game.moves:
        game = game.after(0)
    cells = [f"{'abcdefghijkl'[column]}{row + 1}" for column, row in game.discs]
    marks = ["xob"[game.discs.get((x, y), 2)] for x in range(board.columns) for y in range(board.rows)]
    for text in (
        "".join(cell[0] for cell in cells),
        " ".join(f"{ply // 2 + 1}. " * (ply % 2 == 0) + cell for ply, cell in enumerate(cells)),
        json.dumps({"board": flat_board(game)}),
        json.dumps(episode(game.moves, board)),
        ",".join([*marks, "draw"]),
    ):
        assert read(text, board).positions.bits.tolist() == bits([game.moves], board), text


@pytest.mark.parametrize(
    "text",
    [
        "DDEC -2\nd -1\n",
        "d d e c -2\nd -1\n",
        "My games\n1.d1 d2 2.e1 c1 -2  # short\n1. d1 -1\n",
        "d1, d2, e1, c1;-2\nd1;-1\n",
        "id,moves,best,score\n1,ddec,c,-2\n2,1. d1 1-0,d,-1\n",
        "moves,best,score\nddec,c,-2\nd,d,-1\n",
        "moves score\nd1 d2 e1 c1 -2\nd1 -1\n",
    ],
    ids=range(7),
)
def test_lettered_games_take_scores_titles_and_headers(text):
    found = read(text)
    assert (found.moves, found.scores.tolist(), found.faults) == (["4453", "4"], [-2, -1], ())


@pytest.mark.parametrize(
    ("first", "cause"),
    [("aafdxeea", "letter from a to g"), ("1. d1 d3", "lands on d2"), ("ddddddd", "full"), ("ddec 99", "not a score")],
)
def test_a_wrong_lettered_game_is_reported_and_not_taken_for_a_title(first, cause):
    (fault,) = read(f"{first}\nddec\ndd\n").faults
    assert "line 1" in fault
    assert cause in fault


def test_a_title_of_column_letters_is_no_game_in_a_file_of_digits():
    assert read("Bad\n4453\n").moves == ["4453"]


def test_letters_work_for_every_moves_argument(c4):
    assert typed_moves(" 1. D1 D2 2. E1 ", Board()) == "445"
    for command in (["solve"], ["move", "tactical"], ["review"], ["prove", "tactical", "--goal", "win", "--from"]):
        by_letters, by_digits = (c4(*command, moves, "--board", "4x3c3", "--json") for moves in ("bbc", "223"))
        assert "223" in by_letters.stdout
        assert json.loads(by_letters.stdout) | {"seconds": 0} == json.loads(by_digits.stdout) | {"seconds": 0}


def test_kaggle_boards_bring_their_scores_as_lines_or_as_one_list():
    records = [json.loads(line) for line in BOARDS.splitlines()]
    for text in (BOARDS, "# mine\n\n" + BOARDS, f"```json\n{BOARDS}```", json.dumps(records, indent=2)):
        found = read(text)
        assert found.scores.tolist() == SCORES
        assert found.column_scores.tolist() == [record["move score"] for record in records]
    full = {
        "board": flat_board(reference.Game(Board(), "111111")),
        "score": 1,
        "move score": [-99, -2, 0, 1, -2, 0, -2],
    }
    assert read(json.dumps(full)).column_scores.tolist() == [[FULL, -2, 0, 1, -2, 0, -2]]


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        (BOARDS, json.dumps({"board": [1] + [0] * 41}), "floats"),
        (BOARDS, json.dumps({"board": [0] * 49}), "49 cells"),
        (BOARDS, json.dumps({"board": [0] * 42, "move score": [1, 2]}), "7 scores"),
        (BOARDS, json.dumps({"board": [0] * 42, "score": 99}), "not a score"),
        (BOARDS, '{"board": [0, 0', "not JSON"),
        (BOARDS, "[" * 100_000, "not JSON"),
        (BOARDS, json.dumps({"steps": [[{}]]}), "not a ConnectX episode"),
        (BOARDS, json.dumps(episode("1", Board(7, 7))), "--board 7x7"),
        (BOARDS, json.dumps({"steps": episode("4453")["steps"][::2]}), "one move at a time"),
        (UCI, "x,x," + "b," * 40 + "win", "first player has 2 discs"),
        (UCI, "b," * 41 + "win", "41 cells"),
        (UCI, "b," * 42 + "won", "'won' is neither"),
    ],
    ids=range(12),
)
def test_a_bad_record_is_reported_with_its_line_and_the_others_are_read(good, bad, cause, caplog):
    first, *others = good.splitlines()
    found = read("\n".join([first, bad, *others]))
    assert len(found) == 1 + len(others)
    assert "line 2" in found.faults[0]
    assert cause in found.faults[0]
    assert cause in caplog.text


def test_json_that_is_cut_short_gets_one_message():
    with pytest.raises(InputError, match="not whole JSON"):
        read(json.dumps(episode("4453"), indent=1)[:-40])


def test_uci_results_are_the_first_player_s_and_are_no_scores():
    header = ",".join(f"{column}{row}" for column in "abcdefg" for row in range(1, 7)) + ",class\n"
    after_one_move = "b," * 18 + "x," + "b," * 23 + "win\n"
    found = read(header + UCI.upper().replace(",", ";") + header + after_one_move)
    assert (found.outcomes.tolist(), found.scores.tolist(), found.faults) == ([0, 1, -1], [UNKNOWN] * 3, ())


def test_grading_on_uci_lines_solves_the_moves():
    Path("clean.txt").write_text("\n".join(GAMES[:2]))
    on_grids, on_moves = (c4train.grade(Favourite(None, 1), file) for file in (INPUTS / "uci.data", "clean.txt"))
    assert on_grids.overall == on_moves.overall
    assert [(one.best_score, one.played_score) for one in on_grids.worst] == [(0, -5), (3, 0)]


def test_solving_uci_lines_reports_a_wrong_result(c4):
    Path("mine.data").write_text(UCI.replace("draw", "loss"))
    done = c4("solve", "--file", "mine.data")
    assert done.returncode == 2
    assert "line 1" in done.stderr
    assert "a loss, but the solver proves a draw" in done.stderr


def test_an_episode_is_reviewed_as_its_moves_are_with_its_names_and_its_ending():
    played = episode("1212121", Board(5, 4), info={"TeamNames": ["a\nb", "c"]}, statuses=["DONE", "TIMEOUT"])
    played["steps"].append(played["steps"][-1])  # a step that made no move
    Path("episode.json").write_text(json.dumps(played, indent=1))
    (game,) = c4train.review(file="episode.json", board="5x4").games
    assert (game.moves, game.comment) == ("1212121", "a b vs c, player 2 TIMEOUT")
    assert game.plies == c4train.review("1212121", board="5x4").games[0].plies


@pytest.mark.parametrize("name", ["set.txt", "set.CSV", "set.npz"])
def test_a_data_set_reads_back_whole_from_each_form(c4, name, caplog):
    done = c4("positions", "--board", "4x3c3", "--count", 30, "--out", name, "--json")
    found = c4train.read_positions(name, "4x3c3")
    printed = read(c4("positions", "--board", "4x3c3", "--count", 30).stdout, "4x3c3")
    assert (found.moves, json.loads(done.stdout)["count"], caplog.text) == (printed.moves, len(printed), "")
    assert "" in found.moves
    assert np.array_equal(found.column_scores, Solver("4x3c3").column_scores(found.positions))
    assert np.array_equal(found.masks, found.column_scores != FULL)
    with pytest.raises(InputError, match="--board 4x3c3"):
        c4train.read_positions(name)


def test_numpy_and_pandas_read_a_data_set_as_it_is():
    solved = c4train.draw_positions("set.npz", count=20, phases="end", exclude_graded=True)
    c4train.draw_positions("set.csv", count=20, phases="end", exclude_graded=True)
    arrays, frame = np.load("set.npz"), pandas.read_csv("set.csv", dtype={"moves": str})
    assert Positions.from_observations(arrays["observations"]).bits.tolist() == bits(frame.moves)
    assert np.array_equal(arrays["masks"], frame.filter(like="col").notna())
    assert arrays["scores"].tolist() == frame.score.tolist() == solved.scores.tolist()
    assert not np.isin(solved.positions.keys(), shipped_set(Board()).positions.keys()).any()
    np.savez("own.npz", observations=arrays["observations"], scores=arrays["scores"])
    own = c4train.read_positions("own.npz")
    assert (own.positions.bits.tolist(), own.scores.tolist()) == (bits(frame.moves), frame.score.tolist())


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [({"x": [1]}, "neither"), ({"moves": ["4"], "scores": [1, 2]}, "shape"), ({"moves": [None]}, "plain arrays")],
)
def test_an_archive_of_other_arrays_is_refused(arrays, cause):
    np.savez("own.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        c4train.read_positions("own.npz")


def test_positions_from_a_player_s_games_follow_its_moves_after_the_opening(caplog):
    solved = c4train.draw_positions(board="5x4", count=500, player=Favourite(None, 1), opening_plies=2)
    assert max(map(len, solved.moves)) > 6
    for moves in solved.moves:
        for ply in range(2, len(moves)):
            assert int(moves[ply]) - 1 == reference.Game(Board(5, 4), moves[:ply]).open_columns()[0]
    assert "gave only" in caplog.text


def test_an_unknown_kind_of_data_set_is_refused_before_the_work(c4):
    done = c4("positions", "--out", "set.xlsx")
    assert (done.returncode, Path("set.xlsx").exists()) == (2, False)
    assert ".npz" in done.stderr
