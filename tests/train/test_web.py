import mimetypes
import re
import subprocess
from contextlib import contextmanager
from urllib.parse import parse_qs, urlparse

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from starlette.testclient import TestClient

from c4env import Positions, make_player
from c4train import train
from c4train.play.menu import build_menu
from c4train.play.referee import Referee
from c4train.play.server import make_app
from runs import C4, small

expect.set_options(timeout=30_000)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextmanager
def server(*arguments, cwd=None):
    with subprocess.Popen(
        [*C4, "web", "--port", "0", *arguments], stdout=subprocess.PIPE, text=True, cwd=cwd
    ) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    train(small(games=1), folder / "<b>x</b>")
    with server("<b>x</b>", cwd=folder) as address:
        yield address


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(has_touch=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield page
    page.close()
    assert not faults


def moves_of(page):
    return parse_qs(urlparse(page.url).query).get("moves", [""])[0]


def is_over(page):
    """Wait for the person's turn or the end of the game."""
    page.locator('.column[aria-disabled="false"], #review:not([hidden])').first.wait_for()
    return page.locator("#review").is_visible()


def drop(page, column):
    before = moves_of(page)
    page.get_by_role("button", name=f"Column {column},").click()
    page.wait_for_url(re.compile(f"moves={before}{column}"))


@pytest.mark.parametrize(("board", "seats"), [("7x6", "red=person&blue=lines"), ("7x7", "red=alphabeta&blue=person")])
def test_a_whole_game_with_undo_and_a_reload(page, address, board, seats, rng):
    page.goto(f"{address}?board={board}&{seats}")
    assert not is_over(page)
    start = moves_of(page)
    drop(page, 1)
    expect(page.locator("#board .disc")).to_have_count(len(start) + 2)
    played = moves_of(page)
    page.reload()
    expect(page.locator("#board .disc")).to_have_count(len(played))
    expect(page.locator(".cell")).to_have_count(7 * int(board[-1]))
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#board .disc")).to_have_count(len(start))
    while not is_over(page):
        drop(page, make_player("random", board).choose(Positions.from_moves([moves_of(page)], board), rng)[0] + 1)
    winner = Positions.from_moves([moves_of(page)], board).winners()[0]
    expect(page.get_by_role("status")).to_have_text(["Draw", "Red wins", "Blue wins"][winner])
    assert page.locator(".winning").count() >= 4
    expect(page.locator(".last")).to_have_count(1)


def test_two_people_play_by_keyboard_and_touch_on_a_phone(page, address):
    page.set_viewport_size({"width": 340, "height": 640})
    page.goto(f"{address}?board=7x7&red=person&blue=person&thinking=1")
    for count, keys in enumerate((["2"], ["ArrowRight", "ArrowRight", "Enter"]), start=1):
        assert not is_over(page)
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("#board .disc")).to_have_count(count)
    page.get_by_role("button", name="Column 7, empty").tap()
    expect(page.get_by_role("button", name="Column 7, from the bottom Red")).to_be_visible()
    assert moves_of(page) == "257"
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_two_players_can_be_watched_to_the_end(page, address):
    page.goto(f"{address}?board=7x6&red=perfect&blue=random&moves=4455")
    expect(page.get_by_role("status")).to_have_text("Red wins")


def test_a_pasted_game_is_reviewed_with_its_mistakes_marked(page, address):
    page.goto(f"{address}?board=7x6&blue=alphabeta")
    expect(page.get_by_role("status")).to_have_text("Red to move")  # until then, the page is still setting itself up
    page.get_by_role("textbox", name="Moves").fill("1212121  # win as first against random")
    page.keyboard.press("Enter")
    expect(page.locator("#plies .mistake").first).to_have_accessible_name(
        "Move 1: Red plays 1 and throws away a win. Now it is a loss."
    )
    expect(page.locator("#plies button").last).to_have_class("")
    page.get_by_role("button", name="Previous move").click()
    expect(page.locator("#board .disc")).to_have_count(6)
    page.get_by_role("button", name="Move 2:").click()
    expect(page.locator("#board .disc")).to_have_count(2)
    page.get_by_role("button", name="Play from here").click()
    page.wait_for_url(re.compile("moves=12&"))


def test_its_thinking_follows_the_depth_and_weights_on_the_page(page, address):
    page.goto(f"{address}?board=7x6&blue=alphabeta")
    expect(page.get_by_role("status")).to_have_text("Red to move")  # until then, the page is still setting itself up
    page.get_by_label("Depth").fill("1")
    page.get_by_label("1 disc").fill("2")
    page.get_by_label("Show its thinking").check()
    expect(page.locator("#thoughts .score")).to_have_text(["6", "6", "6", "8", "6", "6", "6"])
    expect(page.locator("#thoughts .outcome")).to_have_text(["loss", "loss", "draw", "win", "draw", "loss", "loss"])


def test_a_slow_player_shows_that_it_thinks_and_blocks_nothing(page, address):
    page.goto(f"{address}?board=7x7&red=alphabeta&blue=person&depth=16")
    expect(page.get_by_role("status")).to_have_text("Red is thinking…")
    assert httpx.post(f"{address}api/move", json={"player": "lines"}).json()["outcome"] == "Blue to move"
    expect(page.get_by_role("status")).to_have_text("Red is thinking…")
    page.get_by_role("button", name="Swap seats").click()
    expect(page.get_by_role("status")).to_have_text("Red to move")


def test_names_and_bad_links_show_as_text(page, address):
    page.goto(f"{address}?board=5x4&moves=<i>")
    expect(page.get_by_role("alert")).to_contain_text("'<i>'")
    expect(page.locator("#blue option:checked")).to_have_text("<b>x</b>")
    expect(page.locator(".cell")).to_have_count(20)
    assert page.locator("b").count() == 0


def test_a_depth_past_the_limit_can_be_put_right_after_a_reload(page, address):
    page.goto(f"{address}?board=7x6&red=alphabeta&blue=person&depth=20")
    expect(page.get_by_role("alert")).to_contain_text("16")
    page.get_by_label("Depth").fill("2")
    page.keyboard.press("Tab")
    expect(page.get_by_role("status")).to_have_text("Blue to move")


def test_the_learner_leaves_the_line_that_beat_it(page, rng):
    perfect = make_player("perfect")
    with server("--learn", "pupil") as address:
        page.goto(address)
        while not is_over(page):
            drop(page, perfect.choose(Positions.from_moves([moves_of(page)]), rng)[0] + 1)
        expect(page.locator("#caption")).to_have_text("The learner has recorded this game.")
        line = moves_of(page)
    with server("--learn", "pupil") as address:
        page.goto(address)
        while not is_over(page) and line.startswith(moves_of(page)):
            drop(page, line[len(moves_of(page))])
        assert not line.startswith(moves_of(page))


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"headers": {"Origin": "http://example.test"}, "json": {}}, 403, "Origin"),
        ({"content": b" " * 5000}, 413, "limit"),
        ({"content": [b" " * 3000] * 2}, 413, "limit"),
        ({"content": b"[" * 4000}, 400, "JSON"),
        ({"json": {"moves": "448", "player": "random"}}, 400, "Move 3"),
        ({"json": {"moves": "111111", "column": 1}}, 400, "full"),
        ({"json": {"player": "alphabeta", "tuning": {"depth": 17}}}, 400, "16"),
        ({"json": {"player": "py:os.getcwd"}}, 400, "no player"),
        ({"json": {"player": "<b>x</b>"}}, 400, "no player"),
        ({"json": {"player": "champion", "board": "7x7"}}, 400, "doesn't play"),
        ({"json": {"column": 1, "learner_seats": [0]}}, 400, "no player"),
    ],
)
def test_a_bad_request_gets_a_clear_4xx_and_the_server_goes_on(address, request_, status, cause):
    response = httpx.post(f"{address}api/move", **request_)
    assert response.status_code == status
    assert cause in response.json()["error"]
    assert httpx.get(address).status_code == 200


@pytest.mark.parametrize("path", ["", "game.js", "api/offers"])
@pytest.mark.parametrize("host", ["example.test", "localhost.example.test", "www.localhost", "localhost:1@a.test", ""])
def test_only_this_machines_names_are_answered(address, path, host):
    assert httpx.get(address + path, headers={"Host": host}).status_code == 400
    assert httpx.get(address + path, headers={"Host": "localhost:80"}).status_code == 200


@pytest.mark.parametrize(("path", "status"), [("%2e%2e/server.py", 404), ("..%5cserver.py", 404), ("api/move", 405)])
def test_nothing_but_the_pages_files_can_be_fetched(address, path, status):
    assert httpx.get(address + path).status_code == status


def test_a_script_is_served_as_one_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")
    headers = TestClient(make_app(Referee(build_menu([], None))), "http://127.0.0.1").get("/game.js").headers
    assert headers["content-type"].startswith("text/javascript")
    assert headers["x-content-type-options"] == "nosniff"


def test_a_request_has_a_time_limit():
    client = TestClient(make_app(Referee(build_menu([], None)), seconds=0.05), "http://127.0.0.1")
    response = client.post("/api/move", json={"player": "alphabeta", "board": "7x7", "tuning": {"depth": 16}})
    assert (response.status_code, "0.05 seconds" in response.json()["error"]) == (503, True)


def test_a_port_in_use_gets_a_message(address, c4):
    done = c4("web", "--port", urlparse(address).port)
    assert (done.returncode, "in use" in done.stderr) == (2, True)
