"""Which form a file has: by its content however it was saved, or by `--format`."""

import json
from pathlib import Path

import pytest

from c4env import InputError
from c4train import draw_positions, read_positions, review

INPUTS = Path(__file__).parents[1] / "inputs"
SAVINGS = {
    "clean": lambda text: text.encode(),
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: (text + "\n\n").replace("\n", "\r\n").encode("utf-16"),
}
SPREADSHEETS = {
    "semicolons": lambda text: text.replace(",", ";").replace("\n", ";;\r\n").encode("cp1252"),
    "tabs": lambda text: text.replace(",", "\t").upper().encode("utf-16"),
    "quotes": lambda text: "".join('"' + line.replace(",", '","') + '"\r\n' for line in text.splitlines()).encode(),
}


def saved_as(how, text):
    Path("given").write_bytes((SAVINGS | SPREADSHEETS)[how](text))
    return "given"


@pytest.mark.parametrize("how", SAVINGS | SPREADSHEETS)
def test_a_first_game_in_letters_is_not_taken_for_a_title(how, caplog):
    assert read_positions(saved_as(how, "ddec\n4453\n4454\n")).moves == ["4453", "4453", "4454"]
    assert "If it is a title, put a # before it" in caplog.text


@pytest.mark.parametrize("how", SAVINGS | SPREADSHEETS)
@pytest.mark.parametrize("before_result", ["", ",", " "])
def test_cells_with_no_separators_read_as_those_with_commas(how, before_result):
    text = (INPUTS / "cells-joined.txt").read_text().replace("draw", f"{before_result}draw")
    joined, commas = read_positions(saved_as(how, text)), read_positions(INPUTS / "cells-commas.txt")
    assert (joined.moves, joined.outcomes.tolist()) == (commas.moves, [0])


def test_joined_cells_may_be_the_empty_board_and_a_short_line_is_named():
    Path("cells").write_text(f"{'b' * 42}win\n{'x' + 'b' * 40}loss\n")
    given = read_positions("cells")
    assert (given.moves, "it has 41 cells" in given.faults[0]) == ([""], True)


@pytest.mark.parametrize("how", SAVINGS)
@pytest.mark.parametrize("indent", [None, 2])
def test_an_episode_of_open_spiel_is_its_game(how, indent):
    text = json.dumps(json.loads((INPUTS / "arena-episode.json").read_text()), indent=indent)
    (game,) = review(file=saved_as(how, text)).games
    assert (game.moves, game.result) == ("4455326", "Red wins")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"rows": 6', '"rows": 7', "on the 7x7 board"),
        ('Name": "connect_four"', 'Name": "go"', "not of Connect Four"),
        ('["3",', '["7",', "no column from 0 to 6"),
    ],
)
def test_an_episode_of_another_game_is_refused(old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_positions(saved_as("clean", (INPUTS / "arena-episode.json").read_text().replace(old, new)))


@pytest.mark.parametrize("how", SAVINGS | SPREADSHEETS)
@pytest.mark.parametrize("name", ["hash", "fingerprint"])
@pytest.mark.parametrize("zero_based", [False, True])
def test_a_book_keyed_by_hashes_has_no_column_of_moves(how, name, zero_based):
    text = (INPUTS / "hashed-book.csv").read_text().replace("hash", name)
    with pytest.raises(InputError, match="has no column of moves"):
        read_positions(saved_as(how, text), "8x7", zero_based=zero_based)


def test_format_overrides_the_guess(c4):
    made = draw_positions("end.npz", board="4x4", count=2, phases="end")
    Path("end.npz").rename("end.dat")
    assert read_positions("end.dat", "4x4", format="NPZ").moves == made.moves
    for command in (["grade", "random", "end.dat"], ["solve", "--file", "end.dat"], ["review", "--file", "end.dat"]):
        assert [c4(*command, "--board", "4x4", *flag).returncode for flag in ([], ["--format", "npz"])] == [2, 0]
    assert "Choose from: kaggle, npz, table, uci" in c4("grade", "random", "end.dat", "--format", "xls").stderr


@pytest.mark.parametrize("form", ["npz", "kaggle", "uci", "table"])
@pytest.mark.parametrize("text", ["", "[]", "{}", "7,7,7,7,7,7,7,7,7,7,7,7\n", "{\n"])
def test_a_file_that_is_not_of_the_named_form_gets_a_message(form, text):
    with pytest.raises(InputError, match="given"):
        read_positions(saved_as("clean", text), format=form)
