"""What comes with 7x7: its `master`, its book and its openings. The whole proofs are in the benchmarks."""

import json

import numpy as np
import pytest

import c4train
from c4agents import Solver
from c4agents.solver.book import packaged_book
from c4agents.stored.checkpoint import Checkpoint
from c4agents.stored.claims import claims_of
from c4agents.stored.trained import shipped_file
from c4env import Board, InputError, Positions, make_player
from c4env.game.moves import format_moves
from c4env.game.positions import positions_of
from c4train.config import load_config
from c4train.datasets.sampling import shipped_set
from c4train.play.menu import build_menu
from c4train.play.thinking import adviser
from runs import small

BOARD = Board(7, 7)
STARTS = ["", *"1234567"]


def test_master_claims_the_best_result_that_the_book_allows_from_every_start():
    claims = {claim.start: int(claim.goal == "win") for claim in claims_of(make_player("master:depth=1", BOARD))}
    assert claims == dict(zip(STARTS, Solver(BOARD).outcomes(Positions.from_moves(STARTS, BOARD)), strict=True))
    assert claims_of(make_player("master", BOARD)) == []


@pytest.mark.parametrize("start", STARTS)
def test_master_is_proven_again_from_the_middle_of_one_of_its_games(start):
    """The defender knows its values, and plays close to them."""
    master, rng = make_player("master:depth=1", BOARD), np.random.default_rng(STARTS.index(start))
    positions, games = Positions.from_moves([start] * 200, BOARD), np.empty((200, 0), int)
    for ply in range(18):
        scores = master.scores(positions)
        columns = (scores + 0.03 * (ply % 2) * rng.gumbel(size=scores.shape)).argmax(axis=1)
        live = ~positions.play(columns).finished()
        positions, games = positions.play(columns)[live], np.column_stack([games, columns])[live]
    (goal,) = (claim.goal for claim in claims_of(master) if claim.start == start)
    assert c4train.prove(master, start + format_moves(games[0], BOARD), goal=goal).proven


def test_masters_exceptions_mend_real_mistakes():
    master = make_player("master:depth=1", BOARD)
    recorded = positions_of(master.exceptions.keys, BOARD)
    positions = recorded[np.flatnonzero(recorded.plies() >= 26)[::500]]
    results = np.sign(Solver(BOARD).column_scores(positions))
    own = np.where(master.player.choices(positions), results, 1).min(axis=1)
    repaired = results[np.arange(len(positions)), master.choose(positions, np.random.default_rng(0))]
    assert len(positions) > 100
    assert (repaired > own).all()


def test_masters_documented_command_gives_its_settings():
    header, config = Checkpoint.load(shipped_file("master", BOARD)).header, load_config("ntuple-master-7x7")
    assert (config.learner, config.seed, config.games) == (header.learner, header.seed, header.games)


def test_master_is_the_expert_and_each_board_has_its_own_claims():
    menu = build_menu([], None)
    assert (adviser(BOARD), list(menu["level-expert"].players)) == ("master", [Board(), BOARD])
    first = {
        board: (claims[0]["start"], claims[0]["goal"]) for board, claims in menu["master:depth=1"].claims().items()
    }
    assert first == {"7x6": ("", "win"), "7x7": ("", "draw")}
    with pytest.raises(InputError, match="trained on 7x6 and 7x7"):
        make_player("master", "8x7")


def test_master_is_exported_for_the_board_that_is_named(c4):
    report = json.loads(c4("export", "master:depth=1", "--board", "7x7", "--out", "seven.py", "--json").stdout)
    assert (report["board"], [claim["start"] for claim in report["claims"]]) == ("7x7", STARTS)


def test_the_book_is_whole_and_each_score_is_the_best_of_the_next_plys():
    book, solver = packaged_book(BOARD), Solver(BOARD, guide=None)
    positions = positions_of(book.keys, BOARD)
    earlier = positions.plies() < book.last_ply
    assert book.unsolved() == 0
    assert np.array_equal(solver.column_scores(positions[earlier]).max(axis=1), book.scores[earlier])
    assert solver.solve(Positions.from_moves([""], BOARD))[0] == 0  # as John Tromp found
    assert solver.nodes < 100 * len(positions)


def test_the_books_quicker_results_are_found_again_with_no_book_and_no_guide():
    book = packaged_book(BOARD)
    sample = np.flatnonzero((np.abs(book.scores) >= 10) & (np.abs(book.scores) <= 18))
    solved = Solver(BOARD, None, guide=None).solve(positions_of(book.keys[sample], BOARD))
    assert len(sample) >= 5
    assert np.array_equal(solved, book.scores[sample])


def test_exploit_perfect_and_review_start_from_the_empty_board(rng):
    assert c4train.exploit("master:depth=1", board=BOARD, plies=4).limit is None
    (line, *_) = c4train.exploit("tactical", board=BOARD, seat="first", plies=1).lines
    assert (line.moves in ("2", "6"), Positions.from_moves([line.game], BOARD).winners()[0]) == (True, -1)
    assert set(make_player("perfect", BOARD).choose(Positions.from_moves([""] * 200, BOARD), rng)) == {0, 2, 3, 4, 6}
    (game,) = c4train.review("2444", board=BOARD).games
    assert (game.plies[0].before, game.plies[0].after, game.plies[-1].mistake is None) == (0, -1, False)


def test_the_openings_come_after_the_released_test_positions_and_a_run_keeps_those_that_it_began_with():
    graded = shipped_set(BOARD)
    assert graded.positions.plies()[:900].min() > 16 >= graded.positions.plies()[900:].max()
    config = small(board="7x7", games=128, evaluation={"every": 128, "games": 2, "opponents": ["random"]})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("c4train.training.assembly.shipped_set", lambda _: graded[:900])
        c4train.train(config, "old")
    runs = c4train.resume("old", 256), c4train.train(config, "new")
    counts = [{record["grade"]["positions"] for record in run.records("evaluation")} for run in runs]
    assert counts == [{900}, {len(graded)}]
