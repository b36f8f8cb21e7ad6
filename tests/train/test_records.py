"""Any form reads in any kind of file, and what a record says of its game is kept."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
from c4agents import FULL, UNKNOWN
from c4env import Board, InputError, Positions
from c4train import evaluate, read_games, read_positions, review, tournament
from c4train.config.schema import DataStage
from c4train.datasets import reading
from c4train.datasets.sampling import shipped_path, shipped_set
from c4train.training.lessons import Lesson

INPUTS = Path(__file__).parents[1] / "inputs"
SOLVED = shipped_set(Board())[np.arange(0, 6000, 250)]
GRIDS = np.array(
    [
        [[reference.Game(Board(), moves).discs.get((x, y), -1) + 1 for x in range(7)] for y in range(5, -1, -1)]
        for moves in SOLVED.moves
    ]
)
BY_COLUMNS = np.array(list("bxo"))[GRIDS[:, ::-1].transpose(0, 2, 1).reshape(-1, 42)].tolist()
FORMS = {
    "digits": {"moves": SOLVED.moves},
    "list from 1": {"moves": [list(map(int, moves)) for moves in SOLVED.moves]},
    "list from 0": {"actions": [[int(move) - 1 for move in moves] for moves in SOLVED.moves]},
    "padded list": {"moves": [[int(move) - 1 for move in moves.ljust(42, "0")] for moves in SOLVED.moves]},
    "letters": {"position": [moves.translate(str.maketrans("1234567", "abcdefg")) for moves in SOLVED.moves]},
    "flat board": {"board": GRIDS.reshape(-1, 42).tolist(), "moves": list(map(len, SOLVED.moves))},
    "rows of 1 and -1": {"grid": np.where(GRIDS == 2, -1.0, GRIDS).tolist()},
    "board as one word": {"anything": ["".join(map(str, grid.ravel())) for grid in GRIDS]},
    "x and o": {"position": list(map("".join, BY_COLUMNS))},
    "x and o in fields": {f"{'abcdefg'[i // 6]}{i % 6 + 1}": [row[i] for row in BY_COLUMNS] for i in range(42)},
    "cells in fields": {f"pos_{i + 1:02}": cells.tolist() for i, cells in enumerate(GRIDS.reshape(-1, 42).T)},
    "cells and a count": {f"c{i}": cells.tolist() for i, cells in enumerate(GRIDS.reshape(-1, 42).T)}
    | {"moves": list(map(len, SOLVED.moves))},
    "observations": {"observations": SOLVED.observations.tolist()},
    "planes by colour": {"obs": (255 * np.stack([GRIDS == 1, GRIDS == 2], axis=1)).tolist()},
}
TABLE = SOLVED.column_scores.tolist()
SCORES = {
    "none": {},
    "list": {"scores": [[None if score == FULL else score for score in row] for row in TABLE]},
    "target": {"target": [[-1000 if score == FULL else score for score in row] for row in TABLE]},
    "fields": {f"col{column}": [row[column] for row in TABLE] for column in range(7)},
}


def read(text, board="7x6", **options):
    Path("mine.txt").write_text(text, encoding="utf-8")
    return read_positions("mine.txt", board, **options)


def save(fields, container):
    records = [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)]
    path = Path(f"mine.{container}")
    if container == "npz":
        is_ragged = {name: len({np.size(one) for one in values}) > 1 for name, values in fields.items()}
        has_gaps = {name: "None" in str(values) for name, values in fields.items()}
        np.savez(path, **{n: list(map(str, v)) if is_ragged[n] or has_gaps[n] else v for n, v in fields.items()})
    elif container == "csv":
        pandas.DataFrame(fields).to_csv(path)
    elif container == "tsv":
        with path.open("w", encoding="utf-16", newline="") as file:
            csv.writer(file, "excel-tab").writerows([["My data"], fields, *(one.values() for one in records)])
    else:
        path.write_text(json.dumps(records, indent=1) if container == "json" else "\n".join(map(json.dumps, records)))
    return path


@pytest.mark.parametrize("container", ["csv", "tsv", "json", "jsonl", "npz"])
@pytest.mark.parametrize("form", FORMS)
def test_any_form_reads_in_any_container_among_other_fields(form, container):
    for name, scores in SCORES.items():
        others = {"game_id": range(len(SOLVED)), "note": ["a, b"] * len(SOLVED), "turn": [1] * len(SOLVED)}
        found = read_positions(save(others | FORMS[form] | scores | {"mask": SOLVED.masks.tolist()}, container))
        assert (found.positions.bits.tolist(), found.faults) == (SOLVED.positions.bits.tolist(), ()), name
        assert found.column_scores.tolist() == TABLE if scores else not found.has_scores().any()


def test_the_forms_that_people_publish_read():
    games = read_games(INPUTS / "cell-columns.csv")
    assert (games.winners.tolist(), games.lengths().tolist()) == ([1, -1], [7, 8])
    for zero_based in (False, True):
        assert read_positions(INPUTS / "moves-with-commas.csv", zero_based=zero_based).moves == ["4455667", "14152627"]
    assert read_positions(INPUTS / "move-list.jsonl", zero_based=True).moves == ["4455667"]
    planes = read_positions(INPUTS / "planes.jsonl")
    assert (planes.moves, planes.column_scores.tolist()) == (["111111"], [[FULL, -2, 0, 1, -2, 0, -2]])


@pytest.mark.parametrize("line", ["{},17", "17,{}", "{};some words", '"{}"', '3,"{}",x1'])
def test_uci_lines_may_have_further_columns(line):
    found = read("\n".join(line.format(one) for one in (INPUTS / "uci.data").read_text().split()).replace(";", ","))
    assert (found.moves, found.outcomes.tolist()) == (read_positions(INPUTS / "uci.data").moves, [0, 1])


def test_cells_with_no_header_are_refused_if_another_column_could_be_one():
    rows = [",".join(map(str, grid.ravel())) for grid in GRIDS]
    assert read("\n".join(rows)).positions.bits.tolist() == SOLVED.positions.bits.tolist()
    np.savetxt("cells.txt", GRIDS.reshape(-1, 42))  # which writes 1.000000000000000000e+00
    assert read_positions("cells.txt").positions.bits.tolist() == SOLVED.positions.bits.tolist()
    assert read(pandas.DataFrame(GRIDS.reshape(-1, 42)).to_csv(index=False)).moves == read("\n".join(rows)).moves
    with pytest.raises(InputError, match=r"43 cells.*header"):
        read("\n".join(f"{row},1" for row in rows))


@pytest.mark.parametrize("policy", [[0, 0, 0, 1, 0, 0, 0], [0.5, 0.5, 1e-05, 0, 0, 0, 0], [-0.5, 0.25, 0, 0, 0, 0, 0]])
def test_a_target_that_is_no_list_of_scores_is_passed_over(policy):
    found = read(json.dumps({"moves": "4457", "target": policy}))
    assert (found.moves, found.has_scores().any()) == (["4457"], False)


@pytest.mark.parametrize("moves", [[[5, 3], [4, 3]], [3, -1, 4], [3, 4.5], [3, None], [{"column": 3}], [3, 44]])
def test_a_list_of_anything_but_columns_is_a_fault(moves):
    found = read(json.dumps([{"moves": [1, 7]}, {"moves": moves}]))
    assert (found.moves, len(found.faults)) == (["17"], 1)


def test_puzzles_read_back_with_their_kinds(caplog):
    prompts = [f"Your move:\n{position!r}" for position in SOLVED.positions]
    fields = {"prompt": prompts, "moves": SOLVED.moves, **SCORES["list"], "skill": [None] * len(SOLVED)}
    found = read_positions(save(fields, "jsonl"))
    assert (found.moves, found.column_scores.tolist(), caplog.text) == (SOLVED.moves, TABLE, "")
    headings = [line[2:] for line in shipped_path(Board()).read_text().splitlines()[1:] if line[0] == "#"]
    assert found.kinds == [kind for kind in headings for _ in range(4)]
    assert read("4453\n1212121 0\n").kinds == ["", ""]


def test_one_move_on_each_line_gets_a_message_with_both_readings():
    with pytest.raises(InputError, match=r"one game .* or positions .*'3344556'"):
        read_positions(INPUTS / "one-move-a-line.txt")
    assert read("1\n2\n3\n4\n").moves == ["1", "2", "3", "4"]
    assert read("moves\n3\n3\n4\n").moves == ["3", "3", "4"]


def test_moves_from_0_with_no_0_are_told_where_they_can_be(caplog):
    games = [moves for moves in shipped_set(Board()).moves if moves and "1" not in moves][:40]
    from_0 = "\n".join(moves.translate(str.maketrans("234567", "123456")) for moves in games)
    with pytest.raises(InputError, match="could count from 0 or from 1"):
        read(from_0)
    assert read(from_0, zero_based=True).moves == games
    assert read(f"# columns from 1\n{from_0}").moves == from_0.split()
    assert read(from_0.translate(str.maketrans("123456", "abcdef"))).moves == from_0.split()
    with pytest.raises(InputError, match="add --zero-based"):
        read("333333 ? ? ? ? - ? ? ?")
    assert not caplog.text
    assert read_positions(INPUTS / "move-list.jsonl").moves == ["3344556"]
    assert "could count from 0 or from 1" in caplog.text


def test_a_hash_between_moves_starts_no_comment():
    assert "'#'" in read("44#53\n4453#a note\n").faults[0]


@given(st.sampled_from(reference.EVERY_WIDTH), st.integers(0, 10**6))
def test_a_position_s_move_string_gives_that_position(board, seed):
    positions = Positions.from_moves([game.moves for game in reference.random_games(board, 3, seed)], board)
    assert Positions.from_moves(positions.move_strings(), board).bits.tolist() == positions.bits.tolist()


NAMES = "moves board steps score scores target red opening winner col1 obs info configuration".split()  # noqa: SIM905
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, -1, 4, 300, 0.5, 1e30, "", "44", "x", "win", "7x6", "é", [0] * 42, [1] * 7]),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.sampled_from(NAMES), values, max_size=4),
    max_leaves=8,
)


@settings(max_examples=300)
@given(st.lists(st.dictionaries(st.sampled_from(NAMES), VALUES, max_size=4) | VALUES, min_size=1, max_size=3))
def test_each_json_record_is_read_or_is_a_fault(records):
    try:
        found = read(json.dumps([{"moves": "47"}, *records]))
    except InputError as error:
        assert str(error).startswith("mine.txt")
    else:
        assert len(found) + len(found.faults) == 1 + len(records)


def test_a_file_past_the_limit_is_refused_unread():
    with Path("huge.csv").open("wb") as file:
        file.truncate(reading.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 1,048,576 KB"):
        read_positions("huge.csv")


def test_the_built_in_positions_load_without_pandas():
    code = "import sys, c4env, c4train.datasets.sampling as s; s.shipped_set(c4env.Board()); print(*sys.modules)"
    assert "pandas" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def facts(given):
    return list(zip(given.red, given.blue, given.openings.tolist(), given.results.tolist(), strict=True))


def test_each_saved_line_says_who_played_and_which_plies_were_random():
    report = evaluate("alphabeta:depth=1,noise=0.5", "tactical", games=6, board="5x4", opening_plies=3)
    report.save_games("games.txt")
    expected = [
        (*[report.player, "tactical"][:: 1 - 2 * seat], match.opening_plies, winner)
        for match in report.matches
        for seat, winner in zip(match.played.seats.tolist(), match.played.winners.tolist(), strict=True)
    ]
    assert [facts(read(line, "5x4"))[0] for line in Path("games.txt").read_text().splitlines()] == expected
    games = read_games("games.txt", "5x4")
    assert games.openings.tolist() == [0] * 6 + [3] * 6
    lesson = Lesson.of(read_positions("games.txt", "5x4"), DataStage(data="games.txt"), 0)
    assert len(lesson.examples) == games.lengths().sum() - 6 * 3
    assert (lesson.examples.positions.plies() == 0).sum() == 6


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1212121  # win as first against random", ("", "random", UNKNOWN, 1)),
        ("12  # a: b: win by forfeit as second against c, d", ("c, d", "a: b", UNKNOWN, -1)),
        ('"12  # a: loss by forfeit as first against b after 2 random plies",,', ("a", "b", 2, -1)),
        ("12  # A: WIN AS FIRST AGAINST B AFTER 0 RANDOM PLIES;;", ("A", "B", 0, 1)),
        ("Moves;Red;Yellow;Random plies;Result\n127;Zoë;bob;2;1/2-1/2", ("Zoë", "bob", 2, 0)),
        ('{"moves": "127", "player1": "a", "player2": "b", "opening": "centre", "winner": 2}', ("a", "b", UNKNOWN, -1)),
        ("moves,winner\n127,1\n12121232,1", ("", "", UNKNOWN, UNKNOWN)),  # here 1 is the second player
    ],
)
def test_players_openings_and_results_come_from_older_lines_and_from_fields(text, expected):
    assert facts(read(text))[0] == expected


def test_an_episode_names_its_players_and_its_opening():
    episode = json.loads((INPUTS / "arena-episode.json").read_text())
    episode["info"] |= {"TeamNames": ["a", "b"], "actionHistory": ["3", "3", "4"]}
    episode["configuration"]["initialActions"] = [3, 3]
    assert facts(read(json.dumps(episode | {"rewards": [None, 0]}))) == [("a", "b", 2, -1)]


def test_a_review_totals_each_player_s_own_mistakes_after_the_opening():
    board = Board(4, 3, 3)
    tournament(["perfect", "tactical"], games=10, opening_plies=3, board=board, save_games="games.txt")
    report = review(file="games.txt", board=board)
    expected = dict.fromkeys(["perfect", "tactical", "random"], 0)
    for game in report.games:
        for ply in range(3, len(game.moves)):
            scores = reference.exact_scores(reference.Game(board, game.moves[:ply]))
            expected[(game.red, game.blue)[ply % 2]] += np.sign(scores[int(game.moves[ply]) - 1]) < np.sign(max(scores))
    assert {player.name: player.mistakes for player in report.players} == expected
    assert expected["perfect"] == 0 < expected["random"]
    assert any(move.random and move.after < move.before for game in report.games for move in game.plies)
    assert [player["games"] for player in report.as_dict()["players"]] == [20, 20, 20]


def test_a_review_says_when_older_lines_may_hide_random_plies():
    Path("games.txt").write_text("1212121  # a: win as first against b\n")
    assert "1 of the games don't say which plies were random" in str(review(file="games.txt", board="5x4"))


def test_a_review_reads_several_files_and_folders(c4):
    Path("folder").mkdir()
    for name, text in {"a.txt": "12", "folder/b.txt": "21", "folder/c.txt": "22", "folder/.hidden": "11"}.items():
        Path(name).write_text(text)
    done = c4("review", "--file", "a.txt", "--file", "folder", "--file", "folder/b.txt", "--board", "4x3c3", "--json")
    assert ([game["moves"] for game in json.loads(done.stdout)["games"]], done.returncode) == (["12", "21", "22"], 0)
    Path("folder/notes.md").write_text("Some words")
    assert "notes.md" in review(file=Path("folder"), board="4x3c3").skipped[0]
    with pytest.raises(InputError, match="missing"):
        review(file=["a.txt", "missing"])
