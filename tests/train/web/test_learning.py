"""The opponent that learns from you."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from browsing import RUN
from c4env import Board, Positions, make_player
from c4train.play.pupil import Pupil
from runs import stored_games

TWO_LOSSES = ["444444533353557677755222233111717112266", "444444355535331213311557777771166666622"]
CLICKS = "636447355"


def game(learner, seat, opponent, rng, board="7x6"):
    """`opponent` gives a 1-based column for a move string, or None to leave the game."""
    moves = ""
    while not (position := Positions.from_moves([moves], board)).finished()[0]:
        column = learner.choose(position, rng)[0] + 1 if len(moves) % 2 == seat else opponent(moves)
        if column is None or not position.masks()[0, int(column) - 1]:
            break
        moves += str(column)
    return moves


def clicking(clicks):
    return lambda moves: clicks[len(moves) // 2 :][:1] or None


def lost(moves, seat, board="7x6"):
    return Positions.from_moves([moves], board).winners()[0] == (1 if seat else -1)


def could_repeat(learner, moves, seat):
    plies = range(seat, len(moves), 2)
    scores = learner.scores(Positions.from_moves([moves[:ply] for ply in plies]))
    return all(row[int(moves[ply]) - 1] == row.max() for row, ply in zip(scores, plies, strict=True))


@pytest.mark.parametrize(("board", "seat"), [("7x6", 1), ("4x3c3", 1)])
def test_in_100_games_against_perfect_no_loss_repeats_while_it_has_an_untried_move(board, seat, rng):
    learner, perfect = Pupil(Path(), Board.parse(board)), make_player("perfect", board)

    @cache  # an opponent that always plays alike is the one that a repeat would reward
    def reply(moves):
        return perfect.choose(Positions.from_moves([moves], board), rng)[0] + 1

    losses, lost_with = [], defaultdict(set)
    for _ in range(100):
        moves = game(learner, seat, reply, rng, board)
        turns = Positions.from_moves([moves[:ply] for ply in range(seat, len(moves), 2)], board)
        turns_after = [
            {turns[turn].play([column]).keys()[0] for column in np.flatnonzero(mask)}
            for turn, mask in enumerate(turns.masks())
        ]
        if moves in losses:
            assert all(after <= lost_with[key] for key, after in zip(turns.keys(), turns_after, strict=True))
        if lost(moves, seat, board):
            losses.append(moves)
            for key, after in zip(turns.keys(), turns.play([int(c) - 1 for c in moves[seat::2]]).keys(), strict=True):
                lost_with[key].add(after)
        learner.record(moves, seat)
    assert len(losses) > 50
    assert (len(set(losses)) == len(losses)) == (board == "7x6")  # the small board runs out of moves to try


def test_a_second_loss_does_not_send_it_back_to_the_first_even_after_a_restart():
    learner = Pupil(Path(), Board())
    assert could_repeat(learner, TWO_LOSSES[0], 1)
    for moves in TWO_LOSSES:
        learner.record(moves, 1)
    for agent in (learner, Pupil(Path(), Board()), make_player("7x6.npz")):
        assert not any(could_repeat(agent, moves, 1) for moves in TWO_LOSSES)


def test_the_same_clicks_do_not_win_again_by_another_order_of_its_moves(rng):
    learner = Pupil(Path(), Board())

    def losses():
        return {moves for _ in range(40) if lost(moves := game(learner, 1, clicking(CLICKS), rng), 1)}

    first, *other_orders = sorted(losses())
    assert other_orders
    learner.record(first, 1)
    assert not losses()


def test_on_the_page_it_leaves_the_lines_that_beat_it(you):
    you.hurry()
    for moves in TWO_LOSSES:
        you.open(f"moves={moves[:-1]}&blue=learner")
        you.drop(moves[-1])
        expect(you.message).to_contain_text("The learner has recorded this game.")
    line = TWO_LOSSES[0]
    you.open("moves=&blue=learner")
    while you.has_a_move() and line.startswith(played := you.setting("moves")):
        you.drop(line[len(played)])
    assert not line.startswith(you.setting("moves"))


def test_on_the_page_the_same_clicks_do_not_win_twice(you, rng, folder):
    you.hurry()
    untaught = Pupil(folder / "pupil", Board())
    moves = next(moves for _ in range(200) if lost(moves := game(untaught, 1, clicking(CLICKS), rng), 1))
    you.open(f"moves={moves[:-1]}&blue=learner")
    you.drop(moves[-1])
    expect(you.message).to_contain_text("recorded")
    you.button("New game").click()
    you.sees("")
    for column in CLICKS:
        if you.has_a_move():
            you.drop(column)
    assert not lost(you.setting("moves"), 1)


def recorded_games(folder):
    """On 5x4, where the learner began from a run of 300."""
    file = folder / "pupil" / "5x4.npz"
    return stored_games(file) - 300 if file.exists() else 0


def won_game(folder, rng):
    """A new win on 5x4 against the served learner, as it plays now."""
    learner, opponent = Pupil(folder / "pupil", Board.parse("5x4"), str(folder / RUN)), make_player("tactical", "5x4")

    def reply(moves):
        return opponent.choose(Positions.from_moves([moves], "5x4"), rng)[0] + 1

    return next(moves for _ in range(500) if lost(moves := game(learner, 1, reply, rng, "5x4"), 1, "5x4"))


def test_a_game_counts_once_after_a_failed_save_an_undo_and_a_reopened_link(you, folder, rng):
    before, moves, file = recorded_games(folder), won_game(folder, rng), folder / "pupil" / "5x4.npz"
    file.unlink(missing_ok=True)
    file.mkdir()  # in the way of the file
    you.open(f"board=5x4&moves={moves[:-1]}&blue=learner")
    you.drop(moves[-1])
    expect(you.page.get_by_role("alert")).to_contain_text("could not be saved")
    expect(you.status).to_have_text("Red wins")
    expect(you.message).to_be_visible()
    file.rmdir()
    you.button("Retry").click()
    expect(you.message).to_contain_text("has recorded")
    you.button("Undo").click()
    you.sees(moves[:-1])
    you.page.reload()
    you.drop(moves[-1])
    expect(you.message).to_contain_text("has recorded")
    you.open(f"board=5x4&moves={moves}&blue=learner")
    expect(you.message).to_contain_text("threw away")
    assert recorded_games(folder) == before + 1


def test_it_records_no_game_whose_moves_were_not_its_own(you, folder):
    before = recorded_games(folder)
    for link, pasted in (("moves=&blue=learner", "112233"), ("moves=112233&blue=learner", None)):
        you.open(f"board=5x4&{link}")
        if pasted:
            you.paste(pasted)
        you.sees("112233")
        you.drop(4)
        expect(you.message).to_contain_text("Not recorded: the learner didn't make all its side's moves.")
    assert recorded_games(folder) == before


def test_a_win_while_the_server_is_away_is_recorded_even_after_a_new_game_and_in_another_tab(you, visit, folder, rng):
    before, moves = recorded_games(folder), won_game(folder, rng)
    you.open(f"board=5x4&moves={moves[:-1]}&blue=learner")
    you.lose_the_server()
    you.press(moves[-1])
    you.button("New game").click()
    expect(you.page.get_by_role("alert")).to_contain_text("Your game is kept for the learner.")
    you.page.close()
    later = visit(you.address)
    with later.page.expect_response("**/api/record"):
        later.open("")
    assert recorded_games(folder) == before + 1
    later.page.wait_for_function("() => Object.values(localStorage).every((games) => games === '[]')")


def test_a_move_keeps_the_scores_that_it_was_played_by_and_a_link_says_that_they_are_new(you, visit):
    you.open("board=7x7&moves=&blue=learner&thinking=1")
    you.drop(4)
    you.sees(r"4\d")
    expect(you[".thought.chosen.favourite"]).to_be_visible()
    start, scores = you.setting("moves"), you["#thoughts .score"].all_text_contents()
    mine, its = [column for column in "1267" if column not in start][:2]
    loss = {"board": "7x7", "moves": start + (mine + its) * 3 + mine, "learner_seats": [1]}
    assert httpx.post(f"{you.address}api/record", json=loss).json()["learned"]
    you.page.reload()
    expect(you["#span"]).to_contain_text("scores for Blue")
    expect(you["#thoughts .score"]).to_have_text(scores)
    friend = visit(you.address)
    friend.open(you.page.url.partition("?")[2])
    expect(friend["#span"]).to_contain_text("scores now for Blue")
    assert friend["#thoughts .score"].all_text_contents() != scores
