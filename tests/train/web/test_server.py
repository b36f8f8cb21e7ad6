import math
import mimetypes
from urllib.parse import urlparse

import httpx
import pytest
from starlette.testclient import TestClient

from browsing import RUN
from c4env import Board, InputError, Positions, make_player
from c4train import grade
from c4train.play.menu import build_menu
from c4train.play.pasting import read_pasted
from c4train.play.referee import Question, Referee
from c4train.play.server import make_app


@pytest.fixture(scope="module")
def referee():
    return Referee(build_menu([], None))


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"headers": {"Origin": "http://example.test"}, "json": {}}, 403, "Origin"),
        ({"content": b" " * 5000}, 413, "limit"),
        ({"content": [b" " * 3000] * 2}, 413, "limit"),
        ({"content": b"[" * 4000}, 400, "JSON"),
        ({"json": {"moves": "448", "player": "random"}}, 400, "Move 3"),
        ({"json": {"moves": "1111111", "player": "random"}}, 400, "full"),
        ({"json": {"player": "alphabeta", "tuning": {"depth": 17}}}, 400, "16"),
        ({"json": {"player": "py:os.getcwd"}}, 400, "no player"),
        ({"json": {"player": RUN}}, 400, "no player"),
        ({"json": {"player": "champion", "board": "7x7"}}, 400, "doesn't play"),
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


def test_a_script_is_served_as_one_whatever_the_system_says(referee):
    mimetypes.add_type("text/plain", ".js")
    headers = TestClient(make_app(referee), "http://127.0.0.1").get("/game.js").headers
    assert headers["content-type"].startswith("text/javascript")
    assert headers["x-content-type-options"] == "nosniff"


def test_a_request_has_a_time_limit(referee):
    client = TestClient(make_app(referee, seconds=0.05), "http://127.0.0.1")
    response = client.post("/api/move", json={"player": "alphabeta", "board": "7x7", "tuning": {"depth": 16}})
    assert (response.status_code, "0.05 seconds" in response.json()["error"]) == (503, True)


def test_a_port_in_use_gets_a_message(address, c4):
    done = c4("web", "--port", urlparse(address).port)
    assert (done.returncode, "in use" in done.stderr) == (2, True)


def test_only_a_server_with_a_learner_records_games(referee):
    client = TestClient(make_app(referee), "http://127.0.0.1")
    assert "no player" in client.post("/api/record", json={"moves": "1212121", "learner_seats": [0]}).json()["error"]


def test_the_stand_in_plays_on_a_guests_board_too(address, folder):
    offers = Referee(build_menu([str(folder / RUN)], None)).offers()
    (stand_in,) = (player for player in offers["players"] if player["id"] == offers["stand_in"])
    assert sorted(stand_in["boards"]) == offers["boards"] == ["5x4", "7x6", "7x7"]


def test_the_solver_out_of_time_says_that_it_is_unfinished_and_guesses_nothing(referee, monkeypatch):
    monkeypatch.setattr("c4train.play.referee._SOLVING_SECONDS", 0)
    monkeypatch.setattr("c4train.judging.solutions._QUICK_SECONDS", 0)
    question = Question(board="7x7", moves="24641", player="perfect")
    assert referee.move(question) == referee.better(question) == {"unfinished": True}
    thoughts = referee.thoughts(question)
    assert (thoughts["unfinished"], thoughts["scores"], thoughts["bars"]) == (True, None, None)


def test_perfect_play_is_shown_with_its_own_scores(referee):
    for moves in ("", "4444443", "121212"):
        scores = make_player("perfect").scores(Positions.from_moves([moves]))[0].tolist()
        shown = referee.thoughts(Question(moves=moves, player="perfect"))["scores"]
        assert shown == [None if score == -math.inf else score for score in scores]


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        *((text, "") for text in ("4453", " 4453\r\n", "\ufeff4453", "4 4 5 3", "4,4,5,3", "[4, 4, 5, 3]", "4453.0")),
        *((text, "") for text in ("#4453", "Moves: 4453", "moves=4453", '"4453"', "4453  # a win in 12")),
        *((text, "") for text in ("4 4 5 3.", "4453.", "Game 1: 4453", "Game #12: 4, 4, 5, 3.")),
        ("Moves: 4453 Game left unfinished", "Game left unfinished"),
        *((text, "") for text in ("ddec", "D D E C", "1. d1 d2 2. e1 c1")),
        ("4 4 5 3 0-1", "0-1"),
        ("4453 1-0.", "1-0"),
        ("4453  # alice: win as first against bob after 4 random plies", ""),
        ("http://127.0.0.1:8000/?moves=4453&red=person&blue=runs/mine&thinking=1", ""),
        ("Look at http://127.0.0.1:8000/?board=7x6&moves=4453.", ""),
        ("4453,-2,-5", "-2 -5"),
        ("4453*  win to draw  2", "win to draw 2"),
    ],
)
def test_a_pasted_game_is_read_however_it_is_written(text, rest):
    assert read_pasted(text, Board()) == ("4453", rest)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *(
            (text, "no spaces")
            for text in ("44 53", "4453 2", "44 58", "1. 4 2. 4", "44,53", "44 53 Red wins", "1 4453 -2", "dd ec")
        ),
        ("4 4 5 3 -2", "no spaces"),
        ("44#53", "Move 3"),
        ("See http://127.0.0.1:8000/?moves=44&board=5x4", "another board"),
        ("4 4 5 0", "has a 0"),
        ("4,45E+15", "spreadsheet"),
        ("Moves:", "no moves"),
        ("4-4-5-3", "Move 2"),
        ("1111111", "full"),
    ],
)
def test_a_paste_that_could_be_another_game_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_pasted(text, Board())


def test_every_row_of_a_grade_can_be_pasted(tmp_path):
    (tmp_path / "few.txt").write_text('""\n4\n45\n445\n121212\n4453\n44\n')
    report = grade("random", tmp_path / "few.txt", mistakes=True, seed=1)
    rows = str(report.blocks()[-2]).splitlines()[3:]
    assert len(rows) > 2
    assert [read_pasted(row, Board())[0] for row in rows] == [mistake.moves for mistake in report.mistakes]
