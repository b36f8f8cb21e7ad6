"""Whole games, the keys, and choosing who plays."""

import re

import pytest
from playwright.sync_api import expect

from browsing import RUN
from c4env import Positions, make_player
from c4train import exploit


@pytest.mark.parametrize(("board", "seats"), [("7x6", "blue=level-hard"), ("7x7", "red=mcts&blue=person")])
def test_a_whole_game_with_undo_and_a_reload(you, board, seats, rng):
    you.hurry()
    you.open(f"board={board}&{seats}")
    you.hold("review")
    assert you.has_a_move()
    start = you.setting("moves")
    you.drop(1)
    expect(you.discs).to_have_count(len(start) + 2)
    you.page.reload()
    expect(you.discs).to_have_count(len(start) + 2)
    expect(you[".cell"]).to_have_count(7 * int(board[-1]))
    you.button("Undo").click()
    you.sees(start)
    while you.has_a_move():
        you.drop(make_player("random", board).choose(Positions.from_moves([you.setting("moves")], board), rng)[0] + 1)
    winner = Positions.from_moves([you.setting("moves")], board).winners()[0]
    expect(you.status).to_have_text(["Draw", "Red wins", "Blue wins"][winner])
    assert you[".winning"].count() >= 4
    expect(you[".last"]).to_have_count(1)


def test_two_people_play_by_keyboard_and_touch(you):
    you.open("board=7x7&red=person&blue=person")
    you.press("2")
    you.sees("2")
    you.press("ArrowRight", "ArrowRight", "Enter")
    you.sees("24")
    you.button("Column 7, empty").tap()
    expect(you.button("Column 7, from the bottom Red")).to_be_visible()
    you.sees("247")
    you.press("u")
    you.sees("24")


def test_the_keys_play_after_a_control_was_used_and_the_page_shows_where(you):
    you.open("board=7x6&blue=lines")
    for control, choice in (("#size", "7x7"), ("#blue", "person")):
        you[control].focus()
        you[control].select_option(choice)
        you.settle()
        you.press("ArrowDown", "ArrowUp", "ArrowUp")
        expect(you[control]).to_have_value(choice)
    you["#size"].focus()  # as after a look at its list
    you.press("5")
    you.sees("5")
    you["#size"].focus()
    you.press("ArrowLeft", "ArrowLeft")
    expect(you[".column:focus .number"]).to_have_text("3")
    expect(you[".column:focus .number"]).to_have_css("background-color", "rgb(255, 255, 255)")
    assert (you.setting("board"), you.setting("moves")) == ("7x7", "5")
    you.button("New game").click()
    you.sees("")
    you.press("Enter")
    you.sees("4")


def test_the_keys_type_in_a_field_until_escape(you):
    you.open("board=7x6&blue=person")
    you["#moves"].focus()
    you.press("3")
    expect(you["#moves"]).to_have_value("3")
    you.press("Escape", "6")
    you.sees("6")


def test_a_hint_names_and_marks_a_column_until_the_next_move(you):
    you.open("moves=171727&blue=person")
    you.press("h")
    expect(you.message).to_contain_text("Hint: column 7, says Expert.")
    expect(you[".hinted .number"]).to_have_text("7")
    you.drop(7)
    expect(you[".hinted"]).to_have_count(0)


def test_two_players_wait_for_start_and_each_has_its_own_settings(you):
    you.open("board=5x4&blue=alphabeta")
    asked = []
    you.page.on("request", lambda request: request.url.endswith("/move") and asked.append(request.post_data_json))
    you["#red"].select_option("alphabeta")
    you["#red-depth"].fill("1")
    you["#blue-depth"].fill("3")
    expect(you.message).to_contain_text("press Start")
    assert (asked, you.setting("moves")) == ([], "")
    you.button("Start").click()
    you.sees(r"\d\d+")
    assert [question["tuning"]["depth"] for question in asked[:2]] == [1, 3]


def test_a_released_link_gives_both_seats_its_settings_and_plays(you):
    you.hurry()
    you.open("moves=4455&board=7x6&red=alphabeta&blue=alphabeta&depth=6&two=0.5")
    expect(you.status).to_have_text("Red wins")
    values = [you[f"#{seat}-{key}"].input_value() for seat in ("red", "blue") for key in ("depth", "two")]
    assert values == ["6", "0.5"] * 2


def test_a_slow_player_shows_that_it_thinks_and_the_controls_still_work(you):
    you.hold("move")
    you.open("board=7x7&red=alphabeta&blue=person")
    expect(you.status).to_have_text("Red is thinking…")
    you.button("Swap seats").click()
    expect(you.status).to_have_text("Red to move")


def test_a_wrong_setting_is_explained_at_its_field_and_can_be_put_right(you):
    you.open("board=7x6&red=alphabeta&blue=person&depth=20")
    for field, text, fault in (("depth", "", "Depth must be a whole number from 1 to 16."), ("two", "-1", "0 to 1000")):
        you[f"#red-{field}"].fill(text)
        expect(you[f"#red-{field}"]).to_have_attribute("aria-invalid", "true")
        you["#red-two"].fill("-1")
        expect(you["#red-fault"]).to_contain_text(fault)
        you["#red-depth"].fill("2")
    expect(you["#failure"]).to_be_hidden()
    you["#red-two"].fill("1")
    you.press("Enter")
    expect(you.status).to_have_text("Blue to move")


def test_a_player_that_lacks_the_board_has_a_stand_in_and_comes_back(you):
    you.open("board=7x6&blue=champion")
    you["#size"].select_option("7x7")
    expect(you.notice).to_have_text("Champion doesn't play on 7 \u00d7 7, so Medium plays Blue.")
    you.drop(4)
    expect(you.notice).to_be_hidden()
    you.page.once("dialog", lambda dialog: dialog.accept())
    you["#size"].select_option("7x6")
    expect(you["#blue"]).to_have_value("champion")
    expect(you.notice).to_be_hidden()


@pytest.mark.parametrize(
    ("link", "note", "opponent"),
    [
        ("board=7x6&blue=runs/other", "not started with the player “runs/other”, so Medium", "level-medium"),
        ("board=9x6&moves=99&blue=lines", "board “9x6” isn't offered", "lines"),
        ("board=5x4&moves=<i>&blue=guest-1", "'<i>'", "guest-1"),
    ],
)
def test_what_a_link_cannot_have_gets_a_note(you, link, note, opponent):
    you.open(link)
    expect(you.notice).to_contain_text(note)
    expect(you["#blue"]).to_have_value(opponent)
    assert you["b"].count() == 0
    you.drop(1)
    expect(you.notice).to_be_hidden()
    you.button("New game").click()
    you.sees("")
    expect(you.notice).to_be_hidden()


def test_a_long_run_name_keeps_its_end_and_stays_text(you):
    you.open("board=5x4")
    expect(you["#blue"]).to_have_value("learner")
    you["#blue"].select_option("guest-1")
    expect(you["#blue option:checked"]).to_have_text("…/<b>x</b>-seed-3")
    expect(you["#blue-about"]).to_have_text(RUN)
    assert you.setting("blue") == RUN


def test_every_difficulty_and_method_is_offered(you):
    you.hurry()
    you.open("board=7x6")
    expect(you['#blue [label="By difficulty"] option']).to_have_text(["Easy", "Medium", "Hard", "Expert"])
    for player in ("mcts", "master", "master:depth=1"):
        you["#blue"].select_option(player)
        you.drop(4)
        assert you.has_a_move()


def test_a_line_from_exploit_opens_against_that_agent(you):
    line = exploit("tactical", seat="first", plies=1).lines[0]
    you.open(line.link.partition("?")[2])
    expect(you.message).to_contain_text(re.compile(f"Tactical chose column {line.moves}, .* The solver disagrees"))
    you.open(line.link.partition("?")[2].replace("tactical", "champion:depth%3D1"))
    expect(you["#red option:checked"]).to_have_text("champion:depth=1")
    you.drop(4)
    you.sees(rf"{line.moves}4\d")


def test_the_game_waits_for_start_in_whichever_order_the_seats_are_set(you):
    you.open("moves=&blue=lines")
    you["#red"].select_option("random")
    you["#blue"].select_option("person")
    expect(you.message).to_have_text("Set up the players, and then press Start.")
    you.button("Start").click()
    you.sees(r"\d")


def test_keys_and_clicks_that_come_before_the_servers_answer_are_played_in_order(you):
    release = you.hold("offers")
    with you.page.expect_request("**/api/offers"):
        you.page.goto(f"{you.address}?moves=&blue=person")
    you.press("4", "4")
    release()
    you.sees("44")
    release = you.hold("state")
    you.press("5", "3", "1", "u")
    you['[data-column="7"]'].click(force=True)
    release()
    you.sees("44537")


def test_a_key_on_the_opponents_turn_plays_nothing(you):
    release = you.hold("move")
    you.open("moves=&blue=lines")
    you.press("4", "4", "3")
    release()
    you.sees(r"4\d")
    expect(you.message).to_contain_text("Your move")


def test_a_served_players_claim_ends_when_it_takes_over_anothers_side(you):
    you.open("moves=&blue=master:depth%3D1")
    you.drop(1)
    you.sees(r"1\d")
    expect(you["#blue-about"]).to_contain_text("Proven to win as Blue in this game.")
    you.button("Swap seats").click()
    expect(you["#red-about"]).to_have_text("The master without search.")
