"""The page says what it shows and what it waits for, and does nothing that wasn't meant."""

import json
import re
import time

import httpx
import pytest
from playwright.sync_api import expect

RED_WINS_AT_ONCE = "444441566666233323433221567112277751"


def test_a_move_belongs_to_the_player_that_made_it_whoever_sits_there_now(you, visit):
    you.open("board=5x4&red=person&blue=random&thinking=1")
    you.drop(3)
    you.sees(r"3\d")
    chose = f"Random chose column {you.setting('moves')[1]}"
    you["#blue"].select_option("lines")
    expect(you["#blue-about"]).to_contain_text("lines")
    for _ in range(2):
        expect(you.message).to_contain_text(chose)
        expect(you["#thinker"]).to_have_text("Random:")
        you.page.reload()
    friend = visit(you.address)
    friend.open(you.page.url.partition("?")[2])
    expect(friend.message).to_contain_text("As Red, Winning lines would choose")


def test_a_move_keeps_the_settings_that_made_it(you):
    you.open("board=7x6&red=alphabeta&blue=person&depth=1&one=2&thinking=1")
    you.sees("4")
    you["#red-one"].fill("5")
    you.press("Enter")
    assert you.setting("red_one") == "5"
    you.page.reload()
    expect(you["#thoughts .score"]).to_have_text(["6", "6", "6", "8", "6", "6", "6"])


def test_the_row_says_which_move_it_is_about(you):
    you.open(f"moves={RED_WINS_AT_ONCE}&thinking=1&blue=level-medium")
    expect(you["#subject"]).to_have_text("About Blue's last move, in column 1")
    expect(you["#thoughts .outcome"].first).to_have_text("loses in 1")
    you.open(f"moves={RED_WINS_AT_ONCE}&thinking=1")  # nobody is known to have made that move
    expect(you["#subject"]).to_have_text("About Red's next move")
    expect(you["#thoughts .outcome"].first).to_have_text("wins in 1")


def test_a_persons_mistake_is_marked_and_the_better_column_is_named(you):
    you.open("moves=4344434334325555&red=person&blue=level-hard&at=13&thinking=1")
    expect(you[".thought.disputed"]).to_have_text(re.compile("^Column 5, played, the solver disagrees"))
    named = re.compile(r"Red plays 5 and throws away a win\. .* Column \d wins in \d+\.")
    expect(you.message).to_have_text(named)
    column, words = re.search(r"Column (\d) (.*)\.", you.message.text_content()).groups()
    expect(you[".thought"].nth(int(column) - 1)).to_contain_text(words)
    you["#thinking"].uncheck()
    expect(you.message).to_have_text(named)


def test_a_review_goes_on_solving_when_it_is_asked_to(you):
    game, asked = "1212121", []
    whole = httpx.post(f"{you.address}api/review", json={"board": "5x4", "moves": game}).json()["moves"]

    def two_positions_at_a_time(route):
        asked.append(route.request.post_data_json["moves"])
        moves = route.fetch().json()["moves"]
        for move in moves[:-1]:
            move["before"] = None
        for move in moves[:-2]:
            move["after"] = None
        route.fulfill(body=json.dumps({"moves": moves}))

    you.page.route("**/api/review", two_positions_at_a_time)
    you.open(f"board=5x4&moves={game}&blue=person")
    expect(you.message).to_contain_text("6 of 7 moves are unknown")
    you.button("Keep solving").click()
    expect(you["#plies .unsolved"]).to_have_count(0)
    expect(you["#solve"]).to_be_hidden()
    assert asked == [game, game[:5], game[:3], game[:1]]
    marked = you["#plies .mistake"].evaluate_all("moves => moves.map(move => move.dataset.ply - 1)")
    assert marked == [ply for ply, move in enumerate(whole) if move["after"] < move["before"]] != []


def test_a_server_that_hangs_is_noticed_and_the_move_is_kept(on_a_clock):
    you, unanswered = on_a_clock, ["443"]
    you.page.route("**/api/state", lambda ask: ask.request.post_data_json["moves"] in unanswered or ask.continue_())
    you.open("moves=44&blue=lines")
    expect(you.message).to_contain_text("Your move")
    with you.page.expect_request("**/api/state"):
        you.press("3")
    you.page.clock.run_for(1500)
    expect(you.message).to_have_text("Waiting for the server…")
    you.page.clock.run_for(15_000)
    expect(you.page.get_by_role("alert")).to_contain_text("doesn't answer")
    unanswered.clear()
    you.page.clock.resume()
    you.button("Retry").click()
    you.sees(r"443\d")


def test_a_random_move_and_a_slow_win_are_explained(you):
    you.open("moves=4455661&red=guest-3&blue=person&thinking=1")
    expect(you.message).to_contain_text("25% of its moves are random.")
    expect(you.message).to_contain_text("which wins in 2. ")
    expect(you.message).to_contain_text("Quicker: column 3 wins in 1.")
    you.open("moves=4&red=guest-3&blue=person&thinking=1")
    expect(you.message).to_have_text(re.compile(r"chose column 4, which wins in 21\. The solver agrees\.$"))


def test_a_player_waits_until_its_depth_is_typed_to_the_end(you):
    you.open("board=5x4&red=alphabeta&blue=person&depth=")
    asked = []
    you.page.on("request", lambda request: request.url.endswith("/move") and asked.append(request.post_data_json))
    you["#red-depth"].press("1")
    expect(you.message).to_contain_text("Press Enter")
    you.press("0", "Enter")
    you.sees(r"\d")
    assert [question["tuning"]["depth"] for question in asked] == [10]


def test_the_moves_box_reads_sentences_and_the_pages_own_address(you):
    you.open("board=5x4&moves=1122&blue=lines")
    address = you.page.url
    for text in ("4 4 5 3.", "Game 1: 4453"):
        you.open("moves=&blue=person")
        you.paste(text)
        you.sees("4453")
        expect(you.notice).to_be_hidden()
    you.paste(address)
    you.sees("1122")
    assert (you.setting("board"), you.setting("blue")) == ("5x4", "lines")


def test_a_refused_paste_names_no_flag_and_is_forgotten_when_play_goes_on(you):
    you.open("moves=&blue=person")
    you.paste("4408")
    expect(you["#paste-fault"]).to_have_text("'4408' has a 0. Columns are 1 to 7.")
    you.drop(2)
    expect(you["#paste-fault"]).to_be_hidden()
    expect(you["#moves"]).to_have_value("2")


@pytest.mark.parametrize(("width", "height"), [(320, 568), (390, 664)])
def test_on_a_phone_the_players_are_on_the_first_screen_and_verdicts_can_be_read(you, width, height):
    you.page.set_viewport_size({"width": width, "height": height})
    you.open("board=7x6&blue=level-medium")
    for menu in ("#red", "#blue"):
        expect(you[menu]).to_be_in_viewport(ratio=0.99)
    you["#thinking"].check()
    expect(you[".outcome"]).to_have_count(7)
    sizes = you[".outcome, .score"].evaluate_all("all => all.map(text => parseFloat(getComputedStyle(text).fontSize))")
    assert min(sizes) >= 12


def test_a_double_tap_plays_one_move_however_late_the_page_handles_it(you):
    you.open("board=7x6&blue=person")
    screen, start = you.page.context.new_cdp_session(you.page), time.time()
    for seconds, column, moves in ((0, 4, "4"), (0.15, 4, "4"), (0.65, 4, "44"), (0.8, 3, "443")):
        box = you[f'.column[data-column="{column}"]'].bounding_box()
        for kind, points in (("touchStart", [{"x": box["x"] + 20, "y": box["y"] + 20}]), ("touchEnd", [])):
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": start + seconds})
        you.page.wait_for_timeout(0 if seconds else 800)  # the later taps reach the page this late
        you.sees(moves)


def test_a_double_click_and_a_held_key_play_one_move(you):
    you.open("board=7x6&blue=person")
    you['.column[data-column="4"]'].dblclick()
    for key, moves in (("2", "42"), ("Enter", "422"), ("u", "42")):
        for _ in range(3):
            you.settle()
            you.page.keyboard.down(key)
        you.page.keyboard.up(key)
        you.settle()
        assert you.setting("moves") == moves


def test_changing_the_board_asks_before_it_ends_a_game(you):
    you.open("moves=44&blue=person")
    you.page.once("dialog", lambda dialog: dialog.dismiss())
    you["#size"].select_option("7x7")
    expect(you["#size"]).to_have_value("7x6")
    assert you.setting("moves") == "44"
    you.page.once("dialog", lambda dialog: dialog.accept())
    you["#size"].select_option("7x7")
    you.sees("")
    assert you.setting("board") == "7x7"


@pytest.mark.parametrize("thinking", ["", "&thinking=1"])
def test_changing_a_watched_player_says_that_the_game_is_paused(you, thinking):
    you.hold("move")
    you.open(f"board=5x4&moves=33&red=lines&blue=lines{thinking}")
    you["#red"].select_option("random")
    expect(you.message).to_have_text(re.compile("^Paused.*Continue"))


def test_hints_and_errors_use_the_menus_names_and_the_solver_is_introduced(you):
    you.page.route("**/api/move", lambda request: request.continue_(post_data='{"player": "level-eas"}'))
    you.open("board=5x4&moves=&blue=level-easy")
    expect(you["#chart"]).to_contain_text("the solver (a program that plays perfectly)")
    you.press("h")
    expect(you.message).to_contain_text("says Hard.")
    you.drop(1)
    expect(you.page.get_by_role("alert")).to_contain_text("no player of that name")
    expect(you.page.get_by_role("alert")).not_to_contain_text("level-")
