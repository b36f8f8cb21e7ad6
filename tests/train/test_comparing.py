"""`c4 compare`, its intervals, and tables for a report."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from c4env import InputError
from c4train import compare, draw_positions, evaluate, grade, sweep, train
from c4train.comparing.differences import difference, mean_share
from c4train.tables import Table
from runs import small


@pytest.mark.parametrize("seeds", [(1, 1), (3, 3), (1, 3)])
@pytest.mark.parametrize(("ease", "luck"), [(-3.0, 0.0), (-3.0, 0.1), (-1.5, 0.3)])
def test_a_95_percent_interval_covers_about_95_percent(seeds, ease, luck, rng):
    """Positions differ in how hard they are, and for each setting in its own way. Seeds differ by their `luck`."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)

    def true_rate(level, spread):
        return expit(level + spread * nodes) @ weights / weights.sum()

    levels, covered = (ease, ease + 0.3), []
    for _ in range(600):
        hardness = 1.5 * rng.standard_normal(1500)
        results, truths = [], []
        for level, count in zip(levels, seeds, strict=True):
            lucks = luck * rng.standard_normal((count, 1))
            results.append(
                1.0 * (rng.random((count, 1500)) < expit(level + lucks + hardness + 0.5 * rng.standard_normal(1500)))
            )
            own = (level + lucks.item(), 0) if count == 1 else (level, luck)  # that agent, or all that could be trained
            truths.append(true_rate(own[0], np.sqrt(1.5**2 + 0.5**2 + own[1] ** 2)))
        estimates = ((difference(*results), truths[0] - truths[1]), (mean_share(results[1]), truths[1]))
        covered.append([each.interval[0] <= truth <= each.interval[1] for each, truth in estimates])
    assert np.mean(covered, axis=0) == pytest.approx([0.955, 0.955], abs=0.04)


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
    with pytest.raises(InputError, match="no option 'simulations'"):
        compare("swept", search="simulations=5", positions="test.txt")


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
