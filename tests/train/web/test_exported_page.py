"""An exported page, as its visitor meets it."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from torch import nn

import c4agents
import c4train
from browsing import Visitor
from c4agents.stored.checkpoint import Checkpoint
from c4env import InputError
from c4env.player.source import DataFile
from c4train.exporting.web.bundling import bundled
from made_up import NEURAL, NUMBERS, saved
from pages import agent


@pytest.fixture
def friend(tab):
    """Exports a player, and opens its page."""

    def open_page(spec, query="", **options):
        c4train.export(spec, "play.html", **options)
        you = Visitor(tab, Path("play.html").resolve().as_uri())
        you.open(query)
        return you

    return open_page


def test_a_game_is_played_from_disk_and_kept_in_the_address(either_tab, master_page):
    either_tab.goto(f"{master_page.as_uri()}?red=agent&blue=person&thinking=1")
    either_tab.click('[data-column="1"][aria-disabled="false"]')
    either_tab.wait_for_selector('#board:has([data-key^="7x6 41"] .red.last) [aria-disabled="false"]')
    address = either_tab.evaluate("() => location.href")
    assert re.search(r"moves=41\d&", address)
    either_tab.goto("about:blank")
    either_tab.goto(address)
    either_tab.wait_for_selector(".thought.chosen.favourite .bar")
    assert either_tab.evaluate("() => document.querySelectorAll('#board .disc').length") == 3


def test_it_has_both_seats_undo_hints_and_difficulties(friend):
    you = friend(saved(NUMBERS, "5x4"))
    expect(you.message).to_have_text("You are Red, against agent.npz. Pick a column.")
    expect(you["#blue option"]).to_have_text(["Person", "agent.npz", "Easy", "Medium", "Hard", "Expert"])
    you.press("3")
    you.sees(r"3\d")
    you.press("h")
    expect(you.message).to_have_text(re.compile(r"Hint: column \d, says agent.npz."))
    you.press("u")
    you.sees("")
    you["#blue"].select_option("level-expert")
    you.button("Swap seats").click()
    expect(you.message).to_have_text(re.compile(r"Expert played column \d. Your move."))
    while you.has_a_move():
        you.drop(you['.column[aria-disabled="false"]'].first.get_attribute("data-column"))
    expect(you.message).to_contain_text(f"{you.status.text_content()}. Step back")


def test_what_needs_the_solver_or_the_server_is_left_out(friend):
    you = friend(saved(NUMBERS, "5x4"), "moves=1212121&blue=agent&thinking=1&at=4")
    expect(you["#thoughts .bar"]).to_have_count(5)
    expect(you.message).to_have_text("Move 4: Blue plays 2.")
    assert not re.search("solve|verdict|server|Board", you["main"].inner_text(), re.IGNORECASE)
    you.open("moves=44&blue=level-easy&red=mcts&board=7x6")
    expect(you.notice).to_contain_text("This page doesn't have the player “mcts”, so agent.npz plays Red.")
    expect(you.notice).not_to_contain_text("c4")


def test_the_moves_box_and_a_link_take_games_alone(friend):
    you = friend(saved(NUMBERS, "5x4"), "moves=11111&blue=person")
    expect(you.notice).to_contain_text("Move 5 of '11111' is in column 1, which is full.")
    for text, cause in (("4408", "Move 3"), ("44 53", "no spaces"), ("12121212", "has ended"), ("Moves:", "no moves")):
        you.paste(text)
        expect(you["#paste-fault"]).to_contain_text(cause)
    you.paste("Game 1: 4 4 5 3.")
    you.sees("4453")


def test_the_page_goes_on_during_a_search_that_would_never_end(friend):
    you = friend(f"{saved(NUMBERS, '9x6')}:depth=20", "red=agent&blue=person")
    expect(you.status).to_have_text("Red is thinking…")
    you["#red"].select_option("level-hard")
    you.button("Start").click()
    you.sees(r"\d")


def test_it_says_what_the_agent_is_how_often_it_errs_and_what_is_proven(tab, master_page):
    you = Visitor(tab, master_page.as_uri())
    you.open("")
    graded = c4train.grade("master:depth=1").overall
    expect(you["#about"]).to_contain_text("master is an n-tuple network")
    expect(you["#about"]).to_contain_text(
        f"Without search, it throws away a win or a draw in {graded.error_rate:.1%} of {graded.positions:,} test"
    )
    expect(you["#blue-about"]).to_contain_text("Proven to win as Red, and to win as Blue after 1 or 2 or 6 or 7, and")
    you["#blue"].select_option("level-easy")
    expect(you["#blue-about"]).to_have_text("Plays 40% of its moves at random.")
    assert master_page.stat().st_size < 12 * 10**6


def test_a_claim_is_made_only_of_a_page_that_plays_as_was_proven(c4):
    def claims(spec, *options):
        report = json.loads(c4("export", spec, "--out", "play.html", "--json", *options).stdout)
        assert ("Proven to" in Path("play.html").read_text("utf-8")) == bool(report["claims"])
        return [claim["search"] for claim in report["claims"]], report["proven_from"]

    c4train.prove(saved(NUMBERS, "5x4c3"), repair="plain.npz")
    c4train.prove("agent.npz:depth=2", repair="deep.npz")
    assert c4train.prove(saved(NEURAL, "4x3c3", "net.npz"), repair="neural.npz").proven
    assert claims("plain.npz") == ([{"depth": 1}], [])
    assert claims("plain.npz:depth=3") == claims("deep.npz:depth=3") == claims("neural.npz") == ([], [])
    assert claims("plain.npz:depth=3", "--proven-from", "") == ([{"depth": 1}], [""])
    assert claims("deep.npz") == ([{"depth": 2}], [])
    assert "Kaggle" not in c4("export", "deep.npz", "--out", "play.html").stdout


def test_it_tells_of_a_warm_start_and_of_solver_scores_with_names_as_text_and_no_folders(friend, tmp_path):
    stored, name = Checkpoint.load(Path(saved(NUMBERS))), "<!--<script><b>é$&.npz"
    origin = {"start_from": "C:\\Users\\ada\\<i>old", "data": [DataFile("/home/ada/</script>.txt", True)]}
    Checkpoint(stored.header.model_copy(update=origin), stored.state).save(Path(name))
    you = friend(str(tmp_path / name))
    expect(you["#about"]).to_contain_text(f"{name} is an n-tuple network")
    expect(you["#about"]).to_contain_text("began from another agent, <i>old.")
    expect(you["#about"]).to_contain_text("has seen solver scores (script>.txt), so it didn't learn from play alone.")
    expect(you["#about"]).to_contain_text("may have been in its training data")
    expect(you.page).to_have_title(f"Connect Four against {name}")
    assert you["b"].count() == 0
    assert not re.search(rf"[/\\]ada[/\\]|{re.escape(tmp_path.name)}", Path("play.html").read_text("utf-8"))


def test_on_a_phone_the_board_and_the_menus_are_on_the_first_screen(tab, master_page):
    tab.set_viewport_size({"width": 360, "height": 640})
    you = Visitor(tab, master_page.as_uri())
    you.open("")
    for part in ("#table", "#message", "#undo", "#red", "#blue"):
        expect(you[part]).to_be_in_viewport(ratio=0.99)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_any_other_player_is_refused_with_a_list_of_those_that_work():
    @c4agents.register_network("own")
    class Own(nn.Module):
        def __init__(self, board, planes):
            super().__init__()
            self.head = nn.Linear(planes * board.cells, board.columns + 1)

        def forward(self, inputs):
            outputs = self.head(inputs.flatten(1))
            return outputs[:, :-1], outputs[:, -1]

    others = ["alphabeta", "mcts", "perfect", "master:noise=0.1", f"{saved(NEURAL, '5x4')}:depth=2"]
    others.append(saved({"kind": "neural", "network": "own"}, "5x4", "own.npz"))
    others.append(agent({"kind": "sequence", "guide": "mcts"}, "5x4", "guided.npz"))
    for spec in others:
        with pytest.raises(InputError, match=r"can't be exported as \.html\. A page takes.* built-in network"):
            c4train.export(spec, "play.html")
    assert not Path("play.html").exists()


@pytest.mark.parametrize("code", ["export let live = 1;", 'import other from "./b.js";', 'const end = "</script>";'])
def test_a_script_that_would_break_inside_a_page_is_not_put_there(code):
    with pytest.raises(ValueError, match=r"a\.js"):
        bundled("a.js", {"a.js": code})
