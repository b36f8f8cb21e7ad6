"""No game is lost or changed: by Back, a reload, a paste, or a server that goes away."""

import http.client
import json
import signal
import subprocess
from urllib.parse import urlparse

import httpx
import pytest
from playwright.sync_api import expect

from browsing import LOST_AS_RED, server


def test_back_returns_to_each_earlier_game_and_forward_to_the_later(you):
    you.open(f"moves={LOST_AS_RED}&blue=lines&at=4")
    you.button("Play from here").click()
    you.sees("5444")
    you.paste("4453")
    you.sees("4453")
    you.button("New game").click()
    you.sees("")
    you.drop(1)
    you.sees(r"1\d")
    you.page.once("dialog", lambda dialog: dialog.accept())
    you["#size"].select_option("7x7")
    expect(you[".cell"]).to_have_count(49)
    for moves, discs in ((r"1\d", 2), ("4453", 4), ("5444", 4), (LOST_AS_RED, 4)):
        you.page.go_back()
        you.sees(moves)
        expect(you.discs).to_have_count(discs)
        expect(you["#size"]).to_have_value("7x6")
    you.page.go_forward()
    expect(you["#moves"]).to_have_value("5444")


def test_a_reload_stays_paused_and_keeps_its_place_in_a_review(you):
    you.hold("move")
    you.open("moves=44&red=lines&blue=lines")
    you.button("Pause").click()
    you.page.reload()
    expect(you.button("Continue")).to_be_enabled()
    expect(you.status).to_have_text("Red to move")
    you.open("moves=1212121")
    you.press("ArrowLeft", "ArrowLeft")
    you.page.reload()
    expect(you.status).to_have_text("Move 5 of 7")
    expect(you.discs).to_have_count(5)


def test_swapping_seats_after_the_end_is_a_rematch(you):
    you.open("moves=1212121&blue=lines")
    you.button("Swap seats").click()
    you.sees(r"\d")
    assert (you.setting("red"), you.setting("blue")) == ("lines", "person")
    you.page.go_back()
    expect(you.status).to_have_text("Red wins")
    expect(you["#red"]).to_have_value("person")


def test_a_paste_loads_that_very_game_or_says_why_not(you):
    you.open("moves=&blue=lines")
    for text in ("4 4 5 3", "#4453", "Moves: 4453", "4453     1     -5   4 5     -2"):
        you.button("New game").click()
        you.sees("")
        you.paste(text)
        you.sees("4453")
    expect(you.notice).to_contain_text("passed over “1 -5 4 5 -2”")
    you.paste("44 52")
    expect(you["#paste-fault"]).to_contain_text("no spaces")
    expect(you["#moves"]).to_have_value("44 52")
    assert you.setting("moves") == "4453"


def test_a_pasted_position_waits_to_be_looked_at_and_nobody_changes_sides(you):
    you.open("moves=&blue=lines")
    you.paste("445")
    expect(you.message).to_contain_text("waits for Continue")
    expect(you["#red"]).to_have_value("person")
    you.button("Continue").click()
    you.sees(r"445\d")


@pytest.mark.parametrize("slow", ["game.js", "api/offers"])
def test_a_paste_in_the_first_moments_is_kept(you, slow):
    release = you.hold(slow)
    with you.page.expect_request(f"**/{slow}"):
        you.page.goto(f"{you.address}?moves=11&blue=lines", wait_until="commit")
    you["#moves"].fill("4453")
    release()
    you.sees("11")
    you["#moves"].press("Enter")
    you.sees("4453")


def test_a_refused_paste_leaves_a_thinking_player_to_go_on(you):
    release = you.hold("move")
    you.open("moves=4&blue=lines")
    you.paste("99")
    expect(you["#paste-fault"]).to_contain_text("Move 1")
    expect(you.status).to_have_text("Blue is thinking…")
    release()
    you.sees(r"4\d")


def test_a_late_answer_never_lands_on_another_game(you):
    release = you.hold("move")
    you.open("moves=4&blue=lines")
    you.button("New game").click()
    you.drop(1)
    release()
    you.sees(r"1\d")


def test_ctrl_c_stops_a_reviewing_server_cleanly_and_the_page_goes_on_when_it_returns(visit):
    with server("--board", "8x7", stderr=subprocess.PIPE) as (address, process):
        playing, reviewing, port = visit(address), visit(address), urlparse(address).port
        releases = [playing.hold("move"), reviewing.hold("review")]
        playing.open("moves=4")
        reviewing.open("moves=1212121")
        expect(playing["#blue"]).to_have_value("level-medium")
        expect(reviewing.message).to_have_text("Solving the game…")
        slow = http.client.HTTPConnection("127.0.0.1", port)
        slow.request("POST", "/api/review", json.dumps({"board": "8x7", "moves": "1212121"}))
        assert httpx.post(f"{address}api/state", json={}).is_success  # the review is in hand, and blocks nothing
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert [line for line in process.stderr if not line.startswith("Compiling")] == []
        slow.close()
    for you, release in zip((playing, reviewing), releases, strict=True):
        release()
        expect(you.page.get_by_role("alert")).to_contain_text("doesn't answer")
        expect(you.message).to_be_hidden()
    with server(port=port):
        for you in (playing, reviewing):
            you.button("Retry").click()
        playing.sees(r"4\d")
        expect(reviewing.message).to_contain_text("threw away")
        for you in (playing, reviewing):
            expect(you["#failure"]).to_be_hidden()


def test_an_error_ends_when_the_server_answers_again_and_nothing_lands_later(you):
    you.open("moves=44&blue=person")
    come_back = you.lose_the_server()
    you.paste("1212")
    expect(you["#paste-fault"]).to_contain_text("doesn't answer")
    expect(you["#failure"]).to_be_hidden()
    you["#thinking"].check()
    expect(you.page.get_by_role("alert")).to_contain_text("doesn't answer")
    expect(you.message).to_be_visible()
    come_back()
    you.press("Escape", "h")
    expect(you.message).to_contain_text("Hint: column")
    expect(you["#failure"]).to_be_hidden()
    expect(you[".outcome"]).to_have_count(7)
    assert you.setting("moves") == "44"


def test_a_hint_shows_that_it_waits_and_can_be_asked_again_after_a_failure(you):
    you.open("moves=171727&blue=person")
    come_back = you.lose_the_server()
    you.press("h")
    expect(you.page.get_by_role("alert")).to_contain_text("doesn't answer")
    come_back()
    release = you.hold("hint")
    you.press("h")
    expect(you.message).to_have_text("Looking for a hint…")
    release()
    expect(you.message).to_contain_text("Hint: column 7")


def test_a_paste_that_is_no_game_leaves_the_game_in_progress(you):
    you.open("moves=44&blue=person")
    for text, cause in (
        ("", "The box is empty"),
        (f"{you.address}?moves=1111111&blue=lines", "full"),
        ("  ", "The box is empty"),
        (f"{you.address}?moves=11&board=9x6", "board “9x6” isn't offered"),
        (f"{you.address}?moves=11 or {you.address}?moves=22", "2 links"),
    ):
        you.paste(text)
        expect(you["#paste-fault"]).to_contain_text(cause)
        assert (you.setting("moves"), you.setting("blue")) == ("44", "person")


def test_a_link_is_found_among_words_and_punctuation(you):
    you.open("moves=&blue=person")
    for column, text in enumerate(("Look at {}, please", "{}.", "(see {})", "<{}>", "[{0}]({0})", "“{}”?"), start=1):
        you.paste(text.format(f"{you.address}?moves=4{column}&red=person&blue=lines"))
        you.sees(f"4{column}")
        assert you.setting("blue") == "lines"
        you.paste(text.format(f"play.html?blue=person&moves=3{column}"))
        you.sees(f"3{column}")


def test_undo_after_a_swap_takes_back_only_the_persons_own_moves(you):
    you.hurry()
    you.open("moves=&blue=lines")
    you.drop(4)
    you.sees(r"4\d")
    you.button("Swap seats").click()
    you.sees(r"4\d\d")
    expect(you.button("Undo")).to_be_disabled()
    swapped = you.setting("moves")
    you.drop(1)
    you.sees(rf"{swapped}1\d")
    you.press("u", "u")
    you.sees(swapped)
    expect(you.button("Undo")).to_be_disabled()
