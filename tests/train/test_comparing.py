"""`c4 compare`, its intervals, and tables for a report."""

import json
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from c4env import InputError
from c4train import compare, draw_positions, evaluate, figure, grade, sweep, train
from c4train.judging.intervals import difference, mean_interval, mean_margin, mean_share
from c4train.tables import Table
from runs import small


def simulated(rng, levels, seeds, luck, count=1500):
    """Errors by seed and position. Positions differ in how hard they are, and seeds by their `luck`."""
    hardness = 1.5 * rng.standard_normal(count)
    lucks = [luck * rng.standard_normal((each, 1)) for each in seeds]
    own = {level: 0.5 * rng.standard_normal(count) for level in levels}  # each setting has its own hard positions
    chances = [expit(level + each + hardness + own[level]) for level, each in zip(levels, lucks, strict=True)]
    return [1.0 * (rng.random(each.shape) < each) for each in chances], lucks


@pytest.mark.parametrize("seeds", [(1, 1), (2, 2), (3, 3), (1, 3)])
@pytest.mark.parametrize(("ease", "luck"), [(-3.0, 0.0), (-3.0, 0.1), (-1.5, 0.3)])
def test_a_95_percent_interval_covers_at_least_95_percent(seeds, ease, luck, rng):
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)

    def true_rate(level, spread):
        return expit(level + np.sqrt(1.5**2 + 0.5**2 + spread**2) * nodes) @ weights / weights.sum()

    levels, covered = (ease, ease + 0.3), []
    for _ in range(600):
        results, lucks = simulated(rng, levels, seeds, luck)
        if seeds == (1, 1):  # those very agents
            truths = [true_rate(level + own.item(), 0) for level, own in zip(levels, lucks, strict=True)]
        else:  # all that could be trained
            truths = [true_rate(level, luck) for level in levels]
        estimates = ((difference(*results), truths[0] - truths[1]), (mean_share(results[1]), truths[1]))
        covered.append([each.interval[0] <= truth <= each.interval[1] for each, truth in estimates])
    assert (np.mean(covered, axis=0) > 0.93).all()
    assert seeds != (1, 1) or (np.mean(covered, axis=0) < 0.985).all()


@pytest.mark.parametrize("seeds", [(2, 2, 2, 2), (1, 3), (3, 3, 3), (1,) * 6])
def test_equal_settings_are_called_different_in_at_most_5_percent_of_commands(seeds, rng):
    def is_any_called(levels):
        pairs = list(combinations(simulated(rng, levels, seeds, 0 if set(seeds) == {1} else 0.2, 1000)[0], 2))
        return any(difference(*pair, among=len(pairs)).sign() for pair in pairs)

    assert np.mean([is_any_called([-1.5] * len(seeds)) for _ in range(600)]) < 0.06
    assert np.mean([is_any_called([1.0] + [-1.5] * (len(seeds) - 1)) for _ in range(50)]) > 0.6


@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_a_searchs_winner_is_confirmed_by_luck_in_at_most_5_percent_of_searches(seeds, rng):
    def is_confirmed(gain):
        scores = rng.binomial(100, 0.5 + 0.03 * rng.standard_normal((4, seeds)) + [[0], [gain], [0], [0]]) / 100
        gains = scores[1:][scores[1:].mean(axis=1).argmax()] - scores[0]
        return gains.mean() > mean_margin(gains, np.sqrt(2) * 0.1, among=3)

    assert np.mean([is_confirmed(0) for _ in range(2000)]) < 0.05
    assert seeds < 5 or np.mean([is_confirmed(0.3) for _ in range(100)]) > 0.9


def test_seeds_that_tie_still_have_an_interval():
    low, high = mean_interval([0.351, 0.351], noise=0.05)
    assert low < 0.33 < 0.37 < high


def test_a_file_that_is_given_four_times_is_no_more_evidence():
    draw_positions("test.txt", board="5x4", count=30)
    once, again = (compare(["lines", "tactical"], positions=["test.txt"] * n, board="5x4") for n in (1, 4))
    assert once.positions == again.positions
    assert np.ptp(again.pairs[0].interval) == pytest.approx(np.ptp(once.pairs[0].interval), rel=0.3)


def test_runs_that_differ_only_in_their_seed_make_one_row_and_one_curve():
    configs = [small(games=64, seed=0), small(games=64, seed=1), small(games=128, seed=2)]
    runs = [train(config, f"run{number}") for number, config in enumerate(configs)]
    result = compare(runs, opponents="random", games=4, labels=["short", "long"])
    assert [(row.name, row.seeds) for row in result.results] == [("short", 2), ("long", 1)]
    assert "run1" not in [text.get_text() for text in figure(runs).legends[0].texts]
    apart = compare(runs[:2], opponents="random", games=4, labels=["a", "b"])
    assert "about these agents alone" in apart.pairs[0].verdict


def test_the_rows_are_those_of_grade_and_eval_and_a_real_difference_is_called(c4):
    names = ["lines", "alphabeta", "alphabeta"]
    report = json.loads(c4("compare", *names, "--vs", "tactical", "--games", 60, "--json").stdout)
    rows, (real, _, none) = report["rows"], report["pairs"]
    assert [row["name"] for row in rows] == ["lines", "alphabeta (2)", "alphabeta (3)"]
    assert [row["error_rate"] for row in rows] == [grade(name).overall.error_rate for name in names]
    assert rows[0]["scores"]["tactical"]["value"] == evaluate("lines", "tactical", games=60).matches[1].both.score
    assert real["difference"] == pytest.approx(rows[0]["error_rate"] - rows[1]["error_rate"])
    assert 0 < real["interval"][0] < real["difference"] < real["interval"][1]
    assert real["verdict"].startswith("alphabeta (2) errs less than lines")
    assert none["interval"][0] < none["difference"] == 0 < none["interval"][1]
    assert "too close to call in errors" in none["verdict"]


def test_a_sweeps_seeds_make_one_row_and_a_search_is_added_to_all_that_take_it(c4, caplog):
    draw_positions("test.txt", board="5x4", count=40)
    sweep(small("ntuple", games=128), "swept", seeds=2, vary={"learner.trace": [0.5, 1]})
    result = compare(["swept", "random"], search="depth=3", positions="test.txt")
    assert [(row.name, row.seeds) for row in result.results] == [
        ("swept:depth=3: learner.trace=0.5", 2),
        ("swept:depth=3: learner.trace=1", 2),
        ("random", 1),
    ]
    alone = [grade(f"{run}:depth=3", "test.txt").overall.error_rate for run in Path("swept").glob("01_*")]
    assert result.results[0].error_rate == pytest.approx(np.mean(alone), abs=0.02)
    assert "random doesn't take" in caplog.text
    assert compare("swept", opponents="random", games=4).results[0].error_rate is None
    for arguments in (
        ["swept"],
        [next(Path("swept").glob("01_*")), next(Path("swept").glob("02_*"))],
        ["lines", "mcts"],
    ):
        assert "c4 compare" in c4("grade", *arguments).stderr
    with pytest.raises(InputError, match="no option 'reach'"):
        compare("swept", search="reach=5", positions="test.txt")


def test_positions_that_one_agent_has_trained_on_count_for_none():
    draw_positions("data.txt", board="5x4", count=40)
    draw_positions("test.txt", board="5x4", count=60)
    run = train(small("ntuple", games=None, curriculum={"data": "data.txt"}))
    graded, result = grade(run, "test.txt"), compare([run, "random"], positions="test.txt")
    assert (result.in_data, result.positions) == (graded.in_data, graded.unseen.positions)
    assert result.results[0].error_rate == graded.unseen.error_rate
    assert "has seen solver scores" in " ".join(str(result).split())


def test_names_stay_text_in_markdown_and_latex():
    table = Table(["a_b", "Rate\n(95%)"], [["x|y\\z", "5%"], ["[1] *h* --"], ["<b>&$#{}~^", 2]])
    assert table.markdown().splitlines() == [
        r"| a\_b | Rate (95%) |",
        "| :--- | ---: |",
        r"| x\|y\\z | 5% |",
        r"| \[1\] \*h\* -- |  |",
        r"| \<b\>\&\$\#{}\~^ | 2 |",
    ]
    assert table.latex().splitlines()[2:-2] == [
        r"a\_b & Rate (95\%) \\",
        r"\hline",
        r"x\textbar{}y\textbackslash{}z & 5\% \\",
        r"\multicolumn{2}{l}{{[}1{]} {*}h{*} -{}-} \\",
        r"\textless{}b\textgreater{}\&\$\#\{\}\textasciitilde{}\textasciicircum{} & 2 \\",
    ]


def test_every_command_with_csv_has_markdown_and_latex(c4):
    for command in re.findall(r"^  (\w+)  ", c4("--help").stdout, re.MULTILINE):
        text = c4(command, "--help").stdout
        assert ("\n  --csv" in text) == ("\n  --markdown" in text) == ("\n  --latex" in text)
    assert "\n| :--- |" in c4("grade", "random", "--markdown").stdout
    assert r"\begin{tabular}{lrr}" in c4("compare", "random", "tactical", "--latex").stdout
