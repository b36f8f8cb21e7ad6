"""The page on twelve columns, from the server and as an exported file."""

import pytest
from playwright.sync_api import expect

import c4train
from browsing import Visitor
from made_up import NUMBERS, saved

OVERFLOWING = """(columns) => columns.flatMap((column) => [...column.querySelectorAll(".score, .outcome span")]
  .filter((text) => text.checkVisibility() && getComputedStyle(text).clipPath === "none")
  .filter((text) => Math.max(text.scrollWidth, text.offsetWidth) > column.offsetWidth)
  .map((text) => text.textContent))"""


@pytest.fixture(scope="module")
def wide_page(folder):
    c4train.export(saved(NUMBERS, "12x9", str(folder / "wide.npz")), folder / "wide.html")
    return folder / "wide.html"


@pytest.fixture(params=["served", "exported"])
def player(request, visit):
    if request.param == "served":
        return visit(request.getfixturevalue("wide_address"))
    return Visitor(request.getfixturevalue("tab"), request.getfixturevalue("wide_page").as_uri())


def test_letters_play_their_columns_and_a_question_mark_asks_for_a_hint(player):
    player.open("board=12x9&moves=&blue=person")
    for moves, key in (("h", "h"), ("hl", "L"), ("hlc", "3"), ("hl", "u")):
        assert player.has_a_move()
        player.press(key)
        player.sees(moves)
    assert player[".number"].all_inner_texts() == list("abcdefghijkl")
    assert player['.column[data-column="12"]'].get_attribute("aria-label") == "Column l, from the bottom Blue"
    player.open("board=12x9&moves=lalala&blue=person&thinking=1")
    player.press("?")
    expect(player.message).to_contain_text("Hint: column l")
    player[".column"].last.click()
    expect(player.status).to_have_text("Red wins")
    expect(player["#subject"]).to_contain_text("in column l")


def test_a_link_or_a_paste_may_have_numbers_unless_they_have_two_meanings(player):
    player.open("board=12x9&moves=3104&blue=person")
    player.sees("cjd")
    player.paste("12, 1, 11")
    player.sees("lak")
    player.paste("3125")
    expect(player["#paste-fault"]).to_contain_text("12 in '3125' could be one move or two")
    assert player.discs.count() == 3


def test_all_twelve_columns_and_their_thinking_fit_a_phone(player):
    player.open("board=12x9&moves=ffgglala&blue=level-hard&thinking=1")
    expect(player[".thought .bar"]).to_have_count(12)
    for width, height in [(320, 568), (390, 664), (667, 375)]:
        player.page.set_viewport_size({"width": width, "height": height})
        for part in ("#status", "#table", "#message", "#new"):
            expect(player[part]).to_be_in_viewport(ratio=0.99)
        assert player.page.evaluate("document.documentElement.scrollWidth") <= width
        assert player[".column"].first.bounding_box()["width"] >= 24
        assert player[".thought"].evaluate_all(OVERFLOWING) == []


def test_with_a_menu_in_focus_a_letter_plays_its_column_and_picks_no_player(player):
    player.open("board=12x9&moves=&blue=person")
    player["#blue"].focus()
    player.press("e")  # as in Easy
    player.sees("e")
    expect(player["#blue"]).to_have_value("person")
