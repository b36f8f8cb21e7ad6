import csv
import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
from c4agents import UNKNOWN
from c4env import Board, InputError, Positions, make_player
from c4train import grade
from c4train.datasets.reading import read_file
from c4train.datasets.sampling import shipped_path, shipped_set
from c4train.datasets.writing import format_line
from c4train.judging import exam, score_checks

INPUTS = Path(__file__).parents[1] / "inputs"
CLEAN = [line.split() for line in (INPUTS / "clean.txt").read_text().splitlines()]
GAMES, SCORES = [moves for moves, _ in CLEAN], [int(score) for _, score in CLEAN]
FULL_FORM = "4453 -2 -5 -5 -2 -3 -4 -2 -2\n111111 1 - -2 0 1 -2 0 -2\n"


@pytest.fixture(autouse=True)
def _however_busy_the_machine(monkeypatch):
    monkeypatch.setattr(score_checks, "_SAMPLE_SECONDS", 60)


def read(content):
    Path("mine.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    given = read_file(Path("mine.txt"), Board())
    return given.moves, given.scores.tolist(), given.column_scores.tolist(), given.faults


@pytest.mark.parametrize(
    "content",
    [
        FULL_FORM.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        FULL_FORM.replace(" ", "\t").encode("utf-16"),
        "Moves,Score,S1,S2,S3,S4,S5,S6,S7\n" + FULL_FORM.replace(" ", ",") + ",,,,,,,,\n",
        "# mine\n" + FULL_FORM.replace("\n", "  # a comment\n").replace(" -", ";  -").replace(";  #", " #"),
        "\n".join(",".join(f'"{field}"' for field in line.split()) for line in FULL_FORM.splitlines()),
        FULL_FORM.replace(" - ", ",,").replace("-", "\u2212"),
    ],
    ids=range(6),
)
def test_a_position_file_as_people_save_it_reads_the_same(content):
    assert read(content) == read(FULL_FORM)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("448", "1 to 7"),
        ("1212121", "over"),
        ("44 1 2", "3 fields"),
        ("44 99", "not a score"),
        ("4.45E+20", "spreadsheet"),
        (",1", "no moves"),
        ("44 3 1 1 1 1 1 1 1", "best column"),
    ],
)
def test_a_bad_line_is_reported_with_its_number_and_the_others_are_read(line, cause):
    moves, *_, (fault,) = read(f"4\n\n{line}\n5\n")
    assert moves == ["4", "5"]
    assert "line 3" in fault
    assert cause in fault


def test_a_broken_first_position_is_not_taken_for_a_header():
    assert "line 2" in read("moves,score\nn/a,1\n4,-1\n")[-1][0]


@given(st.integers(0, 10**6), st.text('1234,; -?#\t"x', max_size=20))
def test_a_written_line_reads_back_whatever_follows_it(seed, junk):
    (game,) = reference.random_games(Board(), 1, seed)
    moves, scores, *_ = read(format_line(game.moves, UNKNOWN, np.full(7, UNKNOWN)) + "\n" + junk)
    assert (moves[0], scores[0]) == (game.moves, UNKNOWN)


@pytest.mark.parametrize(
    ("name", "scored"),
    [
        ("best-move-column.csv", False),
        ("id-column.csv", False),
        ("pandas-index.csv", True),
        ("title-and-decimals.csv", True),
        ("zero-based.txt", True),
    ],
)
def test_a_table_reads_as_the_clean_file(name, scored):
    found = read_file(INPUTS / name, Board(), zero_based=name == "zero-based.txt")
    assert (found.moves, found.faults) == (GAMES, ())
    assert found.scores.tolist() == (SCORES if scored else [UNKNOWN] * 6)


def test_a_column_that_is_not_the_score_is_passed_over_with_a_note(caplog):
    assert grade("perfect", INPUTS / "best-move-column.csv").overall.errors == 0
    assert "best_move" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "id,moves\n1,4\n2,44\n",
        "id moves\n1 4\n2 44\n",
        "#,moves\n1,4\n2,44\n",
        "Opening moves\n4 -1\n44 1\n",
        "Connect Four, positions\n4 -1\n\u2003\n44 1\n",
        "C4 tests\n4\n44\n",
        "Positions\nmoves\n4\n44\n",
        "2024 results\n2024-05-01\nsep=;\nScore (pts);Move string\n-1;4\n1;44\n",
        "```\n4E+00\n4,4E+01\n```\n",
        "moves\n4.0\n44.0\n",
        "moves;score\n4,0;-1,0\n4 4;#N/A\n",
        "moves score\n4 -1 -4 -2 -2 -1 -2 -2 -4\n44\n",
        "moves,score\n4,-1\nmoves,score\n44 1\n",
        'note,moves,score\nGame #1,4,-1 # a comment, with a comma\n"two\nlines; ""quoted""",44,1\n',
        "| moves | score |\n|---|--:|\n| 4 | -1 |\n| 44 | 1 |\n",
        "\tmoves\n0\t4\n1\t44\n",
        '="4"\n\'44\n',
        " 4\n 44\n",
        "4\t-1 -4,-2,-2,-1,-2,-2,-4\n44,\t1\n",
        "4\n" + "\n" * 500_000 + "44",
    ],
    ids=range(20),
)
def test_short_games_are_not_confused_with_other_numbers(content):
    moves, *_, faults = read(content)
    assert (moves, faults) == (["4", "44"], ())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((INPUTS / "zero-based.txt").read_text(), "add --zero-based"),
        ((INPUTS / "spaced-moves.txt").read_text(), "spaces"),
        ("4 4", "spaces"),
        ("44 53", "spaces"),
        (" 1", "empty board"),
        ("4,45E+15", "spreadsheet"),
        ("moves;score\n4,45E+15;1", "spreadsheet"),
        ('"11,645,551"', "spreadsheet"),
        ("1614315672711570", "spreadsheet"),
        ("16143156727115776.0", "spreadsheet"),
        ("1,4\n2,4453\n3,445312\n", "header row"),
        ("id\n1\n2\n", "no column called `moves`"),
        ("position,moves\n1,4\n", "both 'position' and 'moves'"),
        ("4" * 200_000, "limit"),
    ],
    ids=range(14),
)
def test_an_ambiguous_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("4453 -2\n 1\n", 2, "empty board"),
        ("l4\n4453\n", 1, "'l'"),
        ("~4453  # many words of comment\n4453\n", 1, "'~'"),
        ("4453\n4 4\n", 2, "spaces"),
        ("4453\n#VALUE!,1\n", 2, "#VALUE!"),
        ("7\n77\n407\n", 3, "--zero-based"),
        ("id,moves\n1,4453\nTotal,1\n", 3, "Total"),
        ("id,moves,score\n1,4453,-2\n44,1\n", 3, "header has 3"),
        ('4453\n"44x\n5\n', 2, "'x'"),
    ],
)
def test_a_line_that_could_be_misread_is_reported(content, line, cause):
    (fault,) = read(content)[-1]
    assert f"line {line}:" in fault
    assert cause in fault


def test_a_mistyped_first_line_and_a_spreadsheet_error_are_reported(c4):
    done = c4("grade", "random", INPUTS / "lost-rows.csv", "--json")
    assert (done.returncode, json.loads(done.stdout)["overall"]["positions"]) == (2, 2)
    assert all(text in done.stderr for text in ("line 1", "line 3"))


def test_zero_based_works_on_both_commands_and_is_refused_for_a_file_that_counts_from_1(c4):
    assert c4("grade", "perfect", INPUTS / "zero-based.txt", "--zero-based").returncode == 0
    solved = c4("solve", "--file", INPUTS / "zero-based.txt", "--zero-based").stdout
    assert [line.split()[:2] for line in solved.splitlines()] == CLEAN
    assert json.loads(c4("solve", "010101", "--zero-based", "--json").stdout)["moves"] == "121212"
    assert "Leave out --zero-based" in c4("grade", "random", INPUTS / "clean.txt", "--zero-based").stderr


def test_solve_reads_standard_input_when_told_to(c4, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"4453\r\n")))
    assert "--file -" in c4("solve", "--board", "4x3c3").stderr
    assert c4("solve", "--file", "-").stdout == FULL_FORM.splitlines(keepends=True)[0]
    monkeypatch.setattr(sys, "stdin", None)
    assert "closed" in c4("solve", "--file", "-").stderr


def test_wrong_scores_stop_grade_and_solve_reports_them(c4):
    graded = c4("grade", "random", INPUTS / "wrong-scores.txt")
    assert (graded.returncode, graded.stdout) == (2, "")
    assert "line 1: it gives '11645551' the score 5, but the solver proves 0" in graded.stderr
    solved = c4("solve", "--file", INPUTS / "wrong-scores.txt", "--json")
    report = json.loads(solved.stdout)
    assert (solved.returncode, len(report["wrong_scores"])) == (2, 6)
    assert [position["score"] for position in report["positions"]] == SCORES


def test_two_spaced_moves_in_a_file_with_scores_are_not_graded_as_one():
    Path("mine.txt").write_text("4453 -2\n4 4\n")
    with pytest.raises(InputError, match=r"line 2.*spaces"):
        grade("random", "mine.txt")


def test_a_second_column_of_best_moves_with_no_header_is_refused():
    Path("mine.csv").write_text((INPUTS / "best-move-column.csv").read_text().partition("\n")[2])
    with pytest.raises(InputError, match="header row"):
        grade("perfect", "mine.csv")


@pytest.mark.parametrize("with_columns", [False, True])
def test_a_wrong_score_that_the_sample_misses_is_not_counted_against_perfect(with_columns, monkeypatch):
    monkeypatch.setattr(exam, "check_sample", lambda solver, given: np.zeros(len(given), bool))
    # The only winning move is said to lose, and a losing one to win.
    wrong = "121212 18 -18 18 -18 -18 -18 -18 -18" if with_columns else "121212 -5"
    Path("mine.txt").write_text(f"{FULL_FORM}{wrong}\n")
    with pytest.raises(InputError, match=r"line 3.*solver proves"):
        grade("perfect", "mine.txt")


def test_the_built_in_positions_need_no_solver(monkeypatch):
    monkeypatch.setattr(exam, "Solver", None)
    assert grade("random").overall.positions == 6000


@pytest.mark.parametrize("options", [[], ["--seed", 1]])
def test_positions_leaves_out_the_test_set(c4, caplog, options):
    made = c4("positions", "--count", 5, "--phase", "end", *options).stdout.splitlines()
    keys = Positions.from_moves([line.split()[0] for line in made if line[0] != "#"]).keys()
    assert (len(keys), caplog.text) == (5, "")
    assert not np.isin(keys, shipped_set(Board()).positions.keys()).any()


# Late positions, which are quick to solve, and short games, which look like ids and scores.
SOLVED = [line.split() for line in shipped_path(Board()).read_text().splitlines()[-6:]] + [
    line.split() for line in FULL_FORM.splitlines()
]
COLUMN_NAMES = [f"col{column}" for column in range(7)]


@st.composite
def tables(draw):
    """SOLVED as a file's bytes, whether it counts from 0, and whether anything says what its columns are."""
    zero_based, has_header = draw(st.booleans()), draw(st.booleans())
    separator = draw(st.sampled_from(",;\t| "))
    decimals = draw(st.sampled_from(["", ".0", ",0" if separator == ";" else ""]))
    columns = {
        "moves": ["".join(str(int(move) - zero_based) for move in row[0]) for row in SOLVED],
        "score": [row[1] + decimals for row in SOLVED],
        "id": range(1, len(SOLVED) + 1),
        "best_move": [4] * len(SOLVED),
        "note": ['a "good" one, really'] * len(SOLVED),
    } | {name: [row[2 + column] for row in SOLVED] for column, name in enumerate(COLUMN_NAMES)}
    extras = draw(st.lists(st.sampled_from([["score"], ["id"], ["best_move"], ["note"], COLUMN_NAMES]), unique_by=str))
    groups = draw(st.permutations([["moves"], *extras]))
    names = [name for group in groups for name in group]
    out = io.StringIO()
    out.write(draw(st.sampled_from(["", "# mine\n", "My test positions\n\n", "Set 1\n" * has_header])))
    writer = csv.writer(out, delimiter=separator, quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])))
    if has_header:
        writer.writerow(map(draw(st.sampled_from([str, str.upper, str.title])), names))
    writer.writerows(zip(*(columns[name] for name in names), strict=True))
    is_plain = names in (["moves"], ["moves", "score"], ["moves", "score", *COLUMN_NAMES])
    # Between spaces, a heading could be a title, unless it has the moves first or another name that c4 knows.
    is_named = has_header and (separator != " " or names[0] == "moves" or {"id", "score"} & set(names))
    return (
        out.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))),
        zero_based,
        is_plain or is_named,
    )


@pytest.fixture(scope="module")
def perfect():
    return make_player("perfect")


@settings(max_examples=150)
@given(tables(), st.booleans())
def test_one_solved_set_in_any_form_reads_as_the_clean_one_or_is_refused(perfect, table, flag):
    content, zero_based, is_clear = table
    Path("mine.csv").write_bytes(content)
    try:
        result = grade(perfect, "mine.csv", zero_based=flag)
    except InputError as error:
        assert "--zero-based" in str(error) if is_clear else "mine.csv" in str(error)
        assert not is_clear or flag != zero_based
        return
    found = read_file("mine.csv", Board(), zero_based=flag)
    assert (result.overall.positions, result.overall.errors, result.skipped) == (len(SOLVED), 0, [])
    assert found.moves == [row[0] for row in SOLVED]
    assert found.scores.tolist() in ([int(row[1]) for row in SOLVED], [UNKNOWN] * len(SOLVED))


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'40-,;|\t "#\n\n.\f=', "moves", "score", "id", "44", "#N/A"]), max_size=25))
def test_any_text_is_read_or_refused(pieces):
    try:
        moves = read("".join(pieces))[0]
    except InputError as error:
        assert str(error).startswith("mine.txt")
    else:
        assert set("".join(moves)) <= {"4"}
