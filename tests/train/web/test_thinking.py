"""The thinking and the review."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browsing import LOST_AS_RED
from c4env import Positions, make_player
from c4train.play.thinking import bars, verdicts_in_words


def test_a_players_scores_stay_with_its_choice_until_the_person_moves(you):
    you.open("board=5x4&blue=mcts&thinking=1")
    you.drop(3)
    you.sees(r"3\d")
    column = you.setting("moves")[-1]
    expect(you.message).to_contain_text(f"chose column {column}")
    expect(you[".thought.chosen.favourite"]).to_contain_text(f"Column {column}, played")
    expect(you["#span"]).to_contain_text("scores for Blue")
    scores = you["#thoughts .score"].all_text_contents()
    you.page.reload()
    expect(you["#thoughts .score"]).to_have_text(scores)
    you.hold("move")
    you.drop(1)
    expect(you[".thought.chosen"]).to_have_count(0)


def test_the_bars_follow_the_settings_and_the_verdicts_are_the_published_ones(you):
    you.open("board=7x6&blue=alphabeta")
    you["#blue-depth"].fill("1")
    you["#blue-one"].fill("2")
    you.page.get_by_label("Show its thinking").check()
    expect(you["#thoughts .score"]).to_have_text(["6", "6", "6", "8", "6", "6", "6"])
    expect(you["#span"]).to_have_text("scores for Red, from 0 to 8")
    side = ["loses in 20", "loses in 21", "draws"]
    expect(you["#thoughts .outcome"]).to_have_text([*side, "wins in 21", *reversed(side)])
    heights = [bar.bounding_box()["height"] for bar in you[".bar"].all()]
    assert heights[0] / heights[3] == pytest.approx(6 / 8, abs=0.01)
    expect(you.message).to_contain_text("column 4, which wins in 21. The solver agrees.")
    expect(you[".thought.disputed"]).to_have_count(0)


def test_a_sequence_run_has_a_legend_and_its_blunder_is_marked(you):
    you.open("board=5x4&moves=1212123&red=guest-1&blue=person&thinking=1")
    expect(you["#meaning"]).to_contain_text("credit from games won")
    expect(you["#legend"]).to_contain_text("ruled out")
    expect(you["#thoughts .score"]).to_have_text([re.compile(r"\d"), *"✕✕✕✕"])
    expect(you[".thought.disputed"]).to_contain_text("Column 3, played, the solver disagrees")
    expect(you.message).to_contain_text(
        "(now it prefers 1), which loses in 1. The solver disagrees: column 1 wins in 1"
    )
    expect(you["#span"]).to_contain_text("scores now")


@pytest.mark.parametrize("spec", ["alphabeta", "lines", "weights", "mcts", "master", "master:depth=1,noise=0.1"])
def test_a_result_that_a_player_has_seen_is_a_word_at_the_end_of_its_scale(spec):
    player = make_player(spec)
    drawn = bars(player, player.scores(Positions.from_moves(["121212"]))[0].tolist())
    assert drawn["columns"][0] == {"value": drawn["high"], "text": "win"}
    assert all(drawn["low"] <= column["value"] <= drawn["high"] for column in drawn["columns"])


@pytest.mark.parametrize(("run", "span"), [("ppo", "0 to 1"), ("neural", "-1 to 1"), ("ntuple", "-1 to 1")])
def test_chances_and_values_have_fixed_scales(run, span):
    player = make_player(Path(__file__).parents[2] / "fixtures" / "v1" / run)
    assert bars(player, player.scores(Positions.from_moves([""], "5x4"))[0].tolist())["span"] == span


def test_a_verdict_counts_the_winners_moves():
    # After 4455, Red makes an open three and wins with its fourth disc. Blue would win with its own fourth.
    words = verdicts_in_words([18, 0, -18, None], Positions.from_moves(["4455"]))
    assert words == ["wins in 2", "draws", "loses in 2", None]


def test_the_review_draws_who_was_winning_and_a_marked_mistake_is_retried_on_the_same_side(you):
    you.open(f"moves={LOST_AS_RED}&blue=lines")
    expect(you.message).to_contain_text("2 moves threw away a win or a draw.")
    leads = you[".lead"].evaluate_all("steps => steps.map(step => step.classList[1])")
    assert leads == ["draw"] * 6 + ["blue"] * 32
    you["#plies .mistake"].last.click()
    expect(you.message).to_contain_text("Move 7: Red plays 3 and throws away a draw. Now it is a loss. Column")
    expect(you.discs).to_have_count(7)
    you.button("Play from here").click()
    you.sees(LOST_AS_RED[:6])
    expect(you.status).to_have_text("Red to move")
    expect(you["#red"]).to_have_value("person")
    you.page.go_back()
    you[".lead"].nth(11).click()
    you.button("Previous move").click()
    expect(you.discs).to_have_count(11)


def test_a_review_says_how_many_moves_are_unknown(visit, wide_address):
    you = visit(wide_address)
    you.open("moves=abababa&board=12x9")
    expect(you.message).to_contain_text("of 7 moves are unknown")
    unknown = you["#plies .unsolved"].count()
    assert unknown > 0
    expect(you.message).to_have_text(re.compile(f"^{unknown} of 7"))
    expect(you[".lead"].first).to_have_class("lead unknown")
    with you.page.expect_request("**/api/review"):
        you.button("Keep solving").click()
    you.button("Stop solving").click()
    expect(you.button("Keep solving")).to_be_visible()


def test_the_marked_last_move_of_an_unfinished_game_opens_and_the_game_goes_on_after_it(you):
    you.open("moves=43443&blue=person&at=4")
    you['#plies .mistake[data-ply="5"]'].click()
    verdict = re.compile(r"Move 5: Red plays 3 and throws away a draw.* 4 draws\.")
    expect(you.message).to_have_text(verdict)
    you.page.reload()
    expect(you.message).to_have_text(verdict)  # only a move that is known to be a mistake is taken back
    you.button("Play from here").click()
    you.sees("4344")
    you.page.go_back()
    expect(you.status).to_have_text("Move 5 of 5")
    you.button("Next move").click()
    expect(you.status).to_have_text("Blue to move")


def test_on_7x7_perfect_play_shows_its_scores_together_with_the_verdicts(you):
    you.open("board=7x7&moves=246414&red=perfect&blue=person&thinking=1&paused=1&given=6")
    expect(you["#thoughts .bar"]).to_have_count(7)
    assert you[".outcome.unknown"].count() == 0
    expect(you["#thoughts .score"]).to_have_text(["-21"] * 3 + ["-7"] + ["-21"] * 3)
    expect(you["#failure"]).to_be_hidden()


@pytest.mark.slow
def test_on_7x7_an_early_mistake_gets_a_better_column(you):
    you.open("board=7x7&moves=44444533171717&blue=person&at=6")
    you.button("Keep solving").or_(you['#plies .mistake[data-ply="6"]']).first.click()
    expect(you.message).to_contain_text("Move 6: Blue plays 5 and throws away a draw. Now it is a loss. Column 4 draws")


def test_the_page_asks_again_while_the_solver_is_unfinished(you):
    def third_time(route):
        is_due = route.request.post_data_json.get("attempt") == 2
        route.continue_() if is_due else route.fulfill(body=json.dumps({"unfinished": True}))

    you.page.route(re.compile("api/(move|better)"), third_time)
    you.open("moves=&red=perfect")
    you.sees("4")
    you.open("moves=1&blue=person&at=1")
    expect(you.message).to_contain_text("Column 4 wins in 21.")


def test_a_tiny_score_is_drawn_on_its_own_side_of_zero_and_the_legend_has_every_sign(you):
    def tiny(route):
        drawn = bars(make_player("master"), [0.02, -0.02, 1, -1, 0, 0, 0])
        route.fulfill(body=json.dumps(route.fetch().json() | {"bars": drawn}))

    you.page.route("**/api/thoughts", tiny)
    you.open("moves=&blue=lines&thinking=1")
    expect(you[".bar"]).to_have_count(7)
    above, below, highest, lowest = (bar.bounding_box() for bar in you[".bar"].all()[:4])
    assert above["y"] + above["height"] == pytest.approx(highest["y"] + highest["height"], abs=0.1)
    assert above["y"] + above["height"] <= below["y"] == pytest.approx(lowest["y"], abs=0.1)
    expect(you["#legend li"]).to_contain_text(["!", "✕", "win, loss", "?"])
