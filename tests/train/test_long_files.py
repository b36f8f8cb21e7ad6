"""Reading many lines at once gives what reading each by itself does."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest

from c4env import Board, InputError
from c4train import draw_positions, read_games
from c4train.datasets import tables
from c4train.datasets.reading import read_file
from c4train.datasets.writing import format_line

BOARD = Board(5, 4)


@pytest.fixture(scope="module")
def solved():
    return draw_positions(board=BOARD, count=150)


def contents(name, **options):
    try:
        given = read_file(name, BOARD, **options)
    except InputError as error:
        return str(error)
    arrays = (given.positions.bits, given.scores, given.column_scores, given.outcomes)
    return given.moves, given.places, given.comments, given.faults, [array.tolist() for array in arrays]


def refuse(*arguments, **options):
    raise ValueError


def spoiled(line, rng):
    at, mark = rng.integers(len(line) + 1), rng.choice([*"0123456789 ,;\t-?#x.", "", "# é", "1212121", "--"])
    return line[:at] + mark + line[at + rng.integers(2) :] if rng.random() < 0.4 else line


@pytest.mark.parametrize("separator", " ,;\t")
@pytest.mark.parametrize("fields", [1, 2, 7])
@pytest.mark.parametrize("style", ["plain", "header", "quoted", "commented", "zero_based"])
def test_a_long_table_reads_as_it_does_line_by_line(solved, separator, fields, style, rng, monkeypatch):
    lines = [separator.join(["moves", "score", *(f"col{n}" for n in range(1, 6))][:fields])] * (style == "header")
    for row in rng.permutation(len(solved)):
        moves, *scores = format_line(solved.moves[row], solved.scores[row], solved.column_scores[row]).split()[:fields]
        moves = moves.translate(str.maketrans("12345", "01234")) if style == "zero_based" else moves
        scores = ["" if score == "-" and separator == "," else score for score in scores]
        line = separator.join([f'"{moves}"' if style == "quoted" and moves != '""' else moves, *scores])
        line += "  # a note, 3" * (style == "commented")
        lines.append(spoiled(line, rng) if len(lines) > 40 and style != "quoted" and '"' not in line else line)
    Path("long.txt").write_text("\n".join(lines))
    options = {"zero_based": style == "zero_based", "live": fields > 1}
    monkeypatch.setattr(tables, "_CHUNK", re.compile(r"(?s:.{1,60}).*"))  # so that many chunks have no spoiled line
    with monkeypatch.context() as patch:
        patch.setattr(np, "loadtxt", refuse)
        expected = contents("long.txt", **options)
    split, loadtxt = [], np.loadtxt
    monkeypatch.setattr(np, "loadtxt", lambda *given, **more: split.append(loadtxt(*given, **more)) or split[-1])
    assert contents("long.txt", **options) == expected
    assert sum(map(len, split)) > len(lines) / 10 and len(expected[0]) > len(lines) / 2


def test_cells_of_several_lines_and_long_cells_after_short_ones_are_read_whole(solved, monkeypatch):
    names = ["bob", "Zoë", "王伟", "alexander the great"]
    rows = [[names[row % 4], moves, f'say "a"\n# {row}\n\nnow, {row}'] for row, moves in enumerate(solved.moves)]
    with Path("long.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([["red", "moves", "prompt"], *rows])
    monkeypatch.setattr(tables, "_CHUNK", re.compile(r"(?s:.{1,333}).*"))
    given = read_file("long.csv", BOARD)
    assert (given.moves, given.red, given.faults) == (solved.moves, [row[0] for row in rows], ())
    assert given.places[-1] == f"long.csv, line {4 * len(rows) - 2}"


@pytest.mark.parametrize("form", ["moves", "observations"])
def test_arrays_read_as_json_lines_do(solved, form, rng):
    scores = np.column_stack([solved.scores, solved.column_scores]).astype(float)
    wrong = rng.random(scores.shape) < 0.05
    scores[wrong] = rng.choice([-128, -127, -3, 0, 2, 0.5, 300, np.nan], wrong.sum())
    scores = scores if form == "moves" else np.nan_to_num(scores).astype(int)
    moves = [spoiled(text, rng) for text in solved.moves]
    given = {"moves": moves} if form == "moves" else {"observations": solved.observations}
    np.savez("data.npz", scores=scores[:, 0], column_scores=scores[:, 1:], **given)
    columns = {"scores": scores[:, 0], "column_scores": scores[:, 1:], **given}
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    Path("data.jsonl").write_text("\n".join(json.dumps(dict(zip(columns, row, strict=True))) for row in rows))
    quick, slow = contents("data.npz"), contents("data.jsonl")
    assert (quick[0], quick[4]) == (slow[0], slow[4])
    assert [fault.partition(": ")[2] for fault in quick[3]] == [fault.partition(": ")[2] for fault in slow[3]]
    assert len(quick[0]) > 200 and len(quick[3]) > 50


def test_read_games_gives_the_finished_games_of_any_form(caplog):
    Path("games.txt").write_text("1212121\n33\n12121232\n")
    games = read_games("games.txt", BOARD)
    assert (games.move_strings(), games.winners.tolist()) == (["1212121", "12121232"], [1, -1])
    assert "skipped 1" in caplog.text
    assert read_games(Path(__file__).parents[1] / "inputs" / "arena-episode.json").move_strings() == ["4455326"]
    Path("games.txt").write_text("33\n")
    with pytest.raises(InputError, match="no finished game"):
        read_games("games.txt", BOARD)
