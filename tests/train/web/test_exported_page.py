"""An exported page, as its visitor meets it."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect
from torch import nn

import c4agents
import c4train
from browsing import Visitor
from c4agents.solver.solver import Solver
from c4agents.stored.checkpoint import Checkpoint
from c4env import InputError, Positions
from c4env.player.source import DataFile, Source
from c4train.exporting.web.assembly import bundled
from made_up import NEURAL, NUMBERS, saved
from pages import agent


@pytest.fixture
def friend(tab):
    """Exports a player, and opens its page."""

    def open_page(spec, query="", **options):
        c4train.export(spec, "play.html", **options)
        you = Visitor(tab, Path("play.html").resolve().as_uri())
        you.hurry()
        you.open(query)
        return you

    return open_page


def test_a_game_is_played_from_disk_and_kept_in_the_address(any_tab, master_page):
    any_tab.goto(f"{master_page.as_uri()}?red=agent&blue=person&thinking=1")
    any_tab.click('[data-column="1"][aria-disabled="false"]')
    any_tab.wait_for_selector('#board:has([data-key^="7x6 41"] .red.last) [aria-disabled="false"]')
    address = any_tab.evaluate("() => location.href")
    assert re.search(r"moves=41\d&", address)
    any_tab.goto("about:blank")
    any_tab.goto(address)
    any_tab.wait_for_selector(".thought.chosen.favourite .bar")
    assert any_tab.evaluate("() => document.querySelectorAll('#board .disc').length") == 3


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
    expect(you.message).to_have_text(re.compile(r"^Move 4: Blue plays 2\.( Now agent.npz prefers \d\.)?$"))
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
    expect(you["#about"]).to_contain_text(
        "When it moves first, it always wins. When you move first, it always wins if you start in column 1, 2, 6 or 7, "
        "and it never loses if you start in column 3 or 5. You can beat it by starting in column 4"
    )
    assert Solver().outcomes(Positions.from_moves(["4"])).tolist() == [-1]
    expect(you["#about"]).to_contain_text("In a position that is set up for it, as in a test, it can make mistakes.")
    you["#blue"].select_option("level-easy")
    expect(you["#blue-about"]).to_have_text("Plays 40% of its moves at random.")
    assert master_page.stat().st_size < 12 * 10**6


def test_a_claim_is_shown_only_while_it_covers_the_game(tab, master_page):
    you = Visitor(tab, master_page.as_uri())
    you.hurry()
    red, blue = you["#red-about"], you["#blue-about"]
    you.open("blue=master")
    expect(you.notice).to_be_hidden()
    expect(you["#blue"]).to_have_value("agent")
    for first, claim in (("3", "Proven never to lose as Blue"), ("4", None), ("1", "Proven to win as Blue")):
        you.button("New game").click()
        you.sees("")
        expect(blue).not_to_contain_text("Proven")
        you.press(first)
        you.sees(rf"{first}\d")
        expect(blue).to_have_text(re.compile(rf"proof\. {claim} in this game\.$" if claim else r"proof\.$"))
    you.button("Swap seats").click()
    expect(red).to_have_text(re.compile(r"proof\.$"))

    you.open("red=agent")
    you.sees("4")
    expect(you["#blue"]).to_have_value("person")
    expect(red).to_contain_text("Proven to win as Red in this game.")
    you["#red"].select_option("level-easy")
    you.press("1")
    you.sees(r"41\d")
    you["#red"].select_option("agent")
    expect(red).to_have_text(re.compile(r"proof\.$"))
    you.button("Undo").click()
    expect(red).to_contain_text("Proven to win")
    you.open("moves=1&red=agent")  # which is not a move that it makes
    expect(red).to_have_text(re.compile(r"proof\.$"))


def test_the_about_card_promises_nothing_for_a_start_without_a_claim(friend, tab):
    assert not re.search("prove|proof", friend(saved(NUMBERS, "5x4"))["#about"].inner_text())
    claims = [{"start": start, "goal": "draw", "assumptions": ["no_memory"]} for start in ("2", "33")]
    offer = {"label": "mine", "claims": {"5x4": claims}}
    assert tab.evaluate("(offer) => modules['claims.js'].claimsInFull(offer, '5x4')[0]", offer).endswith(
        "no hidden chance or memory: When you move first, it never loses if you start in column 2. Nothing is proven "
        "if you start in column 1, 3, 4 or 5. As Red, it never loses a game that begins with the columns 3, 3."
    )


def test_a_position_is_sent_as_a_link_without_the_senders_folder(friend, tab):
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    you = friend(saved(NUMBERS, "5x4"), "moves=3321&blue=level-hard")
    expect(you["#sending"]).to_contain_text("To send this position")
    you.button("Copy link").click()
    expect(you.button("Copied")).to_be_visible()
    link = tab.evaluate("navigator.clipboard.readText()")
    assert link.startswith("play.html?moves=3321&")
    you.open("")
    you.paste(f"Your turn: {link}!")
    you.sees("3321")
    expect(you["#blue"]).to_have_value("level-hard")


def test_a_file_that_was_cut_short_says_so(any_tab, tmp_path):
    whole = Path(c4train.export(saved(NUMBERS, "5x4"), "play.html").file).read_bytes()
    parts = (b"<style>", b'id="board"', b'id="exported"', b'id="arrays"')
    for length in (*(whole.index(part) + 30 for part in parts), len(whole) - 100):
        (cut := tmp_path / f"{length}.html").write_bytes(whole[:length])
        any_tab.goto(cut.as_uri())
        assert any_tab.evaluate("() => document.body.innerText").startswith("This file was cut short")


def test_a_claim_is_made_only_of_a_page_that_plays_as_was_proven(c4):
    def claims(spec, *options):
        report = json.loads(c4("export", spec, "--out", "play.html", "--json", *options).stdout)
        stored = re.search(r'id="exported".*?>(.*)</script>', Path("play.html").read_text("utf-8"))[1]
        assert json.loads(stored)["offers"]["players"][0]["claims"] == {report["board"]: report["claims"]}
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
    source = Source(
        warm_start="C:\\Users\\ada\\<i>old", data=(DataFile("/home/ada/</script>.txt", True),), is_complete=False
    )
    replace(stored, source=source).save(Path(name))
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
        with pytest.raises(InputError, match=r"can't be exported as \.html\. That takes.* built-in network"):
            c4train.export(spec, "play.html")
    assert not Path("play.html").exists()


@pytest.mark.parametrize("code", ["export let live = 1;", 'import other from "./b.js";', 'const end = "</script>";'])
def test_a_script_that_would_break_inside_a_page_is_not_put_there(code):
    with pytest.raises(ValueError, match=r"a\.js"):
        bundled("a.js", {"a.js": code})
