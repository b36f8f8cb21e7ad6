from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from c4agents import Solver
from c4env import Board, InputError, Positions, as_player
from c4train import evaluate, grade, tournament, train
from c4train.datasets.position_set import KINDS, kinds_of
from c4train.datasets.sampling import shipped_path, shipped_set
from c4train.datasets.writing import as_lines, draw_positions
from runs import small

LEFTMOST = as_player(lambda observations, masks: masks.argmax(axis=1))
STUBBORN = as_player(lambda observations, masks: np.zeros(len(masks), int))


def test_one_game_played_a_thousand_times_counts_once_in_the_interval():
    empty, opened = evaluate(LEFTMOST, LEFTMOST, games=1000).matches
    assert (empty.first.games, empty.first.distinct, empty.first.win_rate) == (500, 1, 1)
    assert empty.first.win_interval == pytest.approx(tuple(binomtest(1, 1).proportion_ci()))
    assert opened.first.distinct > 400


def test_each_opening_is_played_from_both_sides():
    games = evaluate("random", "tactical", games=40, opening_plies=5).matches[1].played
    assert np.array_equal(games.moves[games.seats == 0, :5], games.moves[games.seats == 1, :5])
    assert len(np.unique(games.moves[:, :5], axis=0)) == 20


def test_a_forfeit_is_a_loss_and_is_counted():
    both = evaluate(STUBBORN, LEFTMOST, games=10, opening_plies=0).matches[0].both
    assert (both.losses, both.forfeits, both.draws) == (10, 10, 0)
    assert tournament([STUBBORN, "tactical"], games=20).ratings[0].player == "tactical"


def test_saved_games_replay_to_the_reported_results():
    report = evaluate("lines", "tactical", games=30, board="7x7")
    report.save_games("games.txt")
    lines = Path("games.txt").read_text().splitlines()
    winners = Positions.from_moves([line.split()[0] for line in lines], "7x7").winners()
    wins = sum(winner == (1 if "as first" in line else -1) for winner, line in zip(winners, lines, strict=True))
    assert wins == sum(match.both.wins for match in report.matches) == sum("# lines: win" in line for line in lines)


def test_random_errs_in_about_35_percent_of_ponss_positions_and_perfect_in_none(solved_files):
    result = grade("random", solved_files)
    assert result.overall.error_rate == pytest.approx(0.351, abs=0.015)
    assert {kind: errors.positions for kind, errors in result.kinds.items()} == {
        path.stem: 1000 for path in solved_files
    }
    Path("sample.txt").write_text(
        "\n".join(line for path in solved_files for line in path.read_text().splitlines()[:100])
    )
    assert grade("perfect", "sample.txt").overall.errors == 0


def test_missing_scores_are_solved_to_the_same_grade():
    lines = [line.split() for line in shipped_path(Board()).read_text().splitlines()[2::41] if line[0] != "#"]
    grades = []
    for fields in (9, 2, 1):
        Path("some.txt").write_text("\n".join(" ".join(line[:fields]) for line in lines))
        result = grade("lines:noise=0.5", "some.txt")
        grades.append((result.kinds, [(m.moves, m.played, m.played_score, m.best_score) for m in result.worst]))
    assert grades[0] == grades[1] == grades[2]
    assert all(played < 0 < best for *_, played, best in grades[0][1])


def test_a_move_into_a_full_column_is_an_error_even_in_a_lost_position():
    Path("lost.txt").write_text("1111114455")
    assert grade(STUBBORN, "lost.txt").overall.errors == 1


@pytest.mark.parametrize("board", [Board(), Board(7, 7)], ids=str)
def test_a_sample_of_a_shipped_set_has_the_solvers_scores(board):
    shipped = shipped_set(board)
    sample = np.flatnonzero(shipped.positions.plies() > (0 if board.rows == 6 else 22))[::40]
    assert not shipped.faults
    assert np.array_equal(Solver(board).column_scores(shipped.positions[sample]), shipped.column_scores[sample])


def test_the_seeded_command_makes_the_shipped_positions():
    shipped = shipped_path(Board()).read_text().splitlines()
    made = as_lines(draw_positions(count=30, phases=["end"], exclude_graded=False))
    assert made == shipped[shipped.index("# end-easy") :][:31]
    given = shipped_set(Board())
    assert [KINDS[kind] for kind in kinds_of(given.positions, given.scores)[::1000]] == [
        line[2:] for line in shipped[1::1001]
    ]


def test_a_clean_sweep_has_a_finite_rating():
    result = tournament(["alphabeta:depth=6"], games=20)
    assert result.scores[0][1] == 1
    assert 400 < result.ratings[0].elo < 1000
    assert (result.ratings[1].player, result.ratings[1].elo) == ("random", 0)


def test_a_run_alone_enters_all_of_its_checkpoints():
    run = train(small(checkpoints={"keep": 2, "spread": 0}))
    assert len(tournament([run], games=4).ratings) == 5
    assert len(tournament([run, "lines"], games=4).ratings) == 3
    with pytest.raises(InputError, match="2 or more players"):
        tournament(["random"])


def test_scores_for_another_board_are_refused():
    with pytest.raises(InputError, match="for the 7x6 board"):
        grade("random", shipped_path(Board()), board="7x7")
