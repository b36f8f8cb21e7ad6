"""Ratings, and simulations of what is said of them."""

import json
import signal
from itertools import combinations

import numpy as np
import pytest

from c4train import tournament
from c4train.cli.display import Bar
from c4train.judging.tournaments.ratings import Ratings, Results, in_blocks


def played(elo, games, rng, table=None):
    """Each opening suits each player more or less, in all its pairs."""
    pairs = np.array(list(combinations(range(len(elo)), 2)))
    form = elo[:, None] + 100 * rng.standard_normal((len(elo), games // 2)).repeat(2, axis=1)
    chances = 1 / (1 + 10 ** ((form[pairs[:, 1]] - form[pairs[:, 0]]) / 400)) if table is None else table[:, None]
    points = [in_blocks(row) for row in rng.random((len(pairs), games)) < chances]
    return Results(
        pairs, np.array(points), np.tile(in_blocks(np.ones(games)), (len(pairs), 1)), np.full(len(pairs), games)
    )


def test_ratings_recover_known_strengths():
    elo, pairs = np.array([300.0, 0, -150, 500]), np.array(list(combinations(range(4), 2)))
    scores = 1 / (1 + 10 ** ((elo[pairs[:, 1]] - elo[pairs[:, 0]]) / 400))
    games = np.full((6, 100), 1000)
    assert Ratings.of(Results(pairs, scores[:, None] * games, games, games.sum(axis=1)), 4).elo == pytest.approx(
        elo - elo.mean(), abs=0.1
    )


@pytest.mark.slow
@pytest.mark.parametrize("games", [20, 200])
@pytest.mark.parametrize("elo", [[0, 200, 200, 400, 400], [0, 1500, 1500]])
def test_intervals_hold_the_long_runs_rating_and_equals_seldom_lead(elo, games, rng):
    elo = np.array(elo, float)
    truth, covered, false_leads = Ratings.of(played(elo, 400_000, rng), len(elo)).elo, [], []
    for _ in range(200):
        ratings = Ratings.of(played(elo, games, rng), len(elo))
        order = np.argsort(-ratings.elo).tolist()
        covered.append(np.abs(ratings.elo - truth) <= ratings.margins())
        false_leads.append((ratings.leads(order) & (elo[order[:-1]] <= elo[order[1:]])).any())
    assert np.mean(covered) > 0.93
    assert np.mean(false_leads) <= 0.05


def test_intervals_narrow_and_ratings_settle_where_random_never_scores():
    few, many, more = (
        tournament(["alphabeta:depth=4", "alphabeta:depth=3"], games=n, opening_plies=2, sample=0)
        for n in (20, 2000, 6000)
    )
    assert np.ptp(many.ratings[0].interval) < np.ptp(few.ratings[0].interval) / 4
    assert more.ratings[0].elo == pytest.approx(many.ratings[0].elo, abs=60)
    assert [rating.beats_next for rating in more.ratings] == [True, True, None]


def test_results_that_go_round_in_a_circle_are_named(rng):
    circle = played(np.zeros(3), 200, rng, table=np.array([0.9, 0.1, 0.9]))
    assert len(Ratings.of(circle, 3).misfits(circle)) == 3
    for _ in range(10):
        ladder = played(np.array([0.0, 100, 300, 350]), 200, rng)
        assert not Ratings.of(ladder, 4).misfits(ladder)


def test_ctrl_c_gives_status_130_a_mark_in_the_table_and_no_rank_without_a_game(c4, monkeypatch):
    monkeypatch.setattr(Bar, "__call__", lambda *_: signal.raise_signal(signal.SIGINT))
    result = c4("tournament", "tactical", "lines", "weights", "--games", 4, "--csv")
    header, *rows = (line.split(",") for line in result.stdout.splitlines())
    assert (result.returncode, [row[0] for row in rows]) == (130, ["1", "2", "", ""])
    assert {row[header.index("finished")] for row in rows} == {"False"}
    assert json.loads(c4("tournament", "tactical", "lines", "--json").stdout)["ratings"][-1]["elo"] is None


@pytest.mark.slow
def test_a_ladder_s_interval_holds_the_long_run_s_score():
    def rating(games, seed):
        ladder = ["tactical", "weights", "alphabeta:depth=2"]
        return tournament("lines", opponents=ladder, games=games, seed=seed, sample=0).ratings[0]

    truth = rating(40_000, 0).score
    intervals = [rating(40, seed).score_interval for seed in range(1, 301)]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.95
