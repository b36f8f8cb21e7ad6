"""The shortcuts for long files give what reading each line does."""

from pathlib import Path

import numpy as np
import pytest

from c4env import Board, InputError
from c4train import draw_positions, read_games
from c4train.datasets.forms import npz, table
from c4train.datasets.reading import read_file
from c4train.datasets.text_tables import clean_lines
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
    expected, taken, shortcut = contents("long.txt", **options), [], table._with_shortcut
    for module, name, value in ((table, "_LONG", 0), (table, "HEAD", 40), (clean_lines, "HEAD", 40)):
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(table, "_with_shortcut", lambda file: taken.append(shortcut(file)) or taken[0])
    assert contents("long.txt", **options) == expected
    assert (taken[0] is None and style == "header") or len(taken[0][2].numbers) > len(lines) / 3


@pytest.mark.parametrize("form", ["moves", "observations"])
def test_arrays_read_as_they_do_one_by_one(solved, form, rng, monkeypatch):
    scores = np.column_stack([solved.scores, solved.column_scores]).astype(float)
    wrong = rng.random(scores.shape) < 0.05
    scores[wrong] = rng.choice([-128, -127, -3, 0, 2, 0.5, 300, np.nan], wrong.sum())
    scores = scores if form == "moves" else np.nan_to_num(scores).astype(int)
    moves = [spoiled(text, rng) for text in solved.moves]
    given = {"moves": moves} if form == "moves" else {"observations": solved.observations}
    np.savez("data.npz", scores=scores[:, 0], column_scores=scores[:, 1:], **given)
    quick, checked = contents("data.npz"), npz.checked_bulk
    monkeypatch.setattr(npz, "checked_bulk", lambda *arguments: checked(*arguments).only(slice(0)))
    assert quick == contents("data.npz")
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
