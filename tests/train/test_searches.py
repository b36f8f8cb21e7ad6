"""A sweep with trials."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ttest_1samp

from c4env import InputError
from c4train import compare, figure, list_runs, load_config, open_run, read_metrics, sweep, train
from c4train.budget import Budget
from c4train.sweeps.hopeless import Bar, merit
from c4train.sweeps.plan import Plan
from c4train.sweeps.search import UNCHANGED
from c4train.sweeps.space import Range
from c4train.sweeps.suggestions import suggest
from runs import LEARNERS, outcome, small

WEAK = small(
    "ntuple", games=2000, curriculum="self", learner=LEARNERS["ntuple"] | {"step": 1e-5, "anneal_games": "auto"}
)


@pytest.mark.slow
def test_a_search_goes_on_after_ctrl_c_is_extended_and_ends_with_a_winner_from_fresh_seeds(c4):
    options = {"vary": {"learner.step": "1e-4..1:log"}, "by": "error_rate", "seeds": 2, "workers": 1}

    def interrupt(games, all_games, runs, all_runs):
        if runs == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(WEAK, "tune", trials=3, progress=interrupt, **options)
    first = open_run("tune/trial-001").records()
    result, plan = sweep(WEAK, "tune", trials=9, **options), Plan.load(Path("tune"))
    assert open_run("tune/trial-001").records() == first
    assert len({trial.setting for trial in plan.trials}) == sum(result.search.trials.values()) == 9
    states = [list_runs(f"tune/{trial.folder}").runs[0].state for trial in plan.trials]
    assert 0 < states.count("stopped") == result.search.trials["stopped"]

    assert {job.config["seed"] for job in plan.jobs} == {1, 2} and {t.config["seed"] for t in plan.trials} == {0}
    runs = plan.runs_by_setting(Path("tune"))
    grades = {name: [run.records()[-1]["grade"]["error_rate"] for run in each] for name, each in runs.items()}
    rates = [standing.error_rate.mean for standing in result.ranking]
    assert (len(rates), rates, result.ranking[-1].setting) == (4, sorted(rates), UNCHANGED)
    assert result.search.gain.mean == pytest.approx(rates[-1] - rates[0])
    gains = [grades[UNCHANGED][seed] - grades[result.search.best][seed] for seed in (0, 1)]
    assert result.search.gain.interval == pytest.approx(ttest_1samp(gains, 0).confidence_interval(1 - 0.05 / 3))
    winner = next(job for job in plan.jobs if job.setting == result.search.best)
    again = train("tune/best.yaml", overrides={"seed": 1, "evaluation.grade": "tune/validation.txt"})
    assert outcome(again.path) == outcome(f"tune/{winner.folder}")
    assert load_config("tune/best.yaml").evaluation.grade is True

    assert len(compare("tune", opponents="random", games=2).results) == 4
    assert read_metrics("tune").run.nunique() == 9 + 8
    axes = figure("tune", x="learner.step").axes[0]
    assert (axes.get_xscale(), sum(len(line.get_xdata()) for line in axes.lines)) == ("log", 9)
    with pytest.raises(InputError, match="other settings"):
        sweep(WEAK, "tune", trials=9, **options | {"by": "score"})


@pytest.mark.slow
def test_a_trial_that_diverges_or_cannot_be_built_is_bad_and_the_search_goes_on(c4):
    Path("net.yaml").write_text(json.dumps(small("neural", games=128)))
    done = c4("sweep", "net.yaml", "--vary", "learner.learning_rate=1e-3,1e30", "--trials", 5, "--seeds", 1, "--json")
    search = json.loads(done.stdout)["search"]
    assert (done.returncode, search["trials"]) == (0, {"finished": 1, "stopped": 0, "failed": 1})
    assert not search["is_confirmed"]
    assert len(list(Path("runs/net-sweep").glob("trial-*/config.yaml"))) == 2
    vectors = {"learner.entries": "vectors", "games": 0}
    result = sweep(WEAK, vary={"learner.hidden": "8..16"}, overrides=vectors, trials=9, seeds=1, by="openings")
    assert (result.search.trials["failed"], result.search.best, result.failures) == (7, UNCHANGED, {})


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("learner.step=1..0.1", "must go upwards"),
        ("learner.step=0..1:log", "from above 0"),
        ("learner.step=0.1..9", "can't have the range"),
        ("learner.step=0.1..", "not a range"),
        ("learner.step=0.1..1:lin", "not a range"),
        ("learner.step=0.1..1e999", "not a range"),
        ("learner.cells=1.5..4", "can't have the range"),
        ("learner.shape=1..2", "can't have the range"),
        ("learner.threats=0..1", "range"),
        ("learner.stpe=0.1..1", "Did you mean 'step'"),
        ("evaluation.opening_plies=0..4", "easiest test"),
        ("seed=1..5", "not a setting to vary"),
    ],
)
def test_a_bad_range_is_refused_before_anything_trains(c4, vary, message):
    done = c4("sweep", "ntuple", "--vary", vary, "--trials", 3)
    assert (done.returncode, message in done.stderr, Path("runs").exists()) == (2, True, False)


def test_a_range_needs_trials_and_a_search_may_not_choose_by_the_test_positions(c4):
    assert "--trials" in c4("sweep", "ntuple", "--vary", "learner.step=0.1..1").stderr
    built_in = str(Path(__file__).parents[2] / "train" / "c4train" / "positions" / "7x6.txt")
    with pytest.raises(InputError, match="must not choose"):
        sweep(
            "ntuple",
            vary={"learner.step": "0.1..1"},
            overrides={"evaluation.grade": built_in},
            trials=1,
            by="error_rate",
        )


def test_the_setting_decides_whether_a_range_is_of_whole_numbers():
    def is_whole(key, text):
        return Range.of(key, text, lambda value: load_config("dqn-textbook", {key: value})).is_whole

    assert is_whole("learner.n_step", "1..8") and is_whole("learner.replay", "1e3..1e5:log")
    assert not is_whole("learner.discount", "0..1") and not is_whole("learner.method_options.reuse", "1..4")
    assert not is_whole("curriculum.0.opponent.random", "1..4")


def test_suggestions_gather_where_the_merit_is():
    space, ended = {"x": Range(0, 1, False, False), "kind": ["a", {"b": 1}]}, []
    for seed in range(40):
        changes = suggest(space, ended, seed)
        ended.append((changes, -abs(changes["x"] - 0.8) if changes["kind"] != "a" else None))
    late = [changes for changes, _ in ended[20:]]
    assert np.median([abs(changes["x"] - 0.8) for changes in late]) < 0.12
    assert sum(changes["kind"] != "a" for changes in late) > 13


def test_a_trial_is_hopeless_only_well_behind_three_quarters_of_the_others_and_not_at_its_start_or_end():
    curves = [np.append(np.full(13, level), level + 0.3) for level in (0.2, 0.4, 0.6, 0.8, 1.0)]

    def missed(games, score):
        record = {"type": "evaluation", "games": games, "seconds": 0, "score": score}
        return Bar.of(curves, "score").is_missed(record, Budget(100))

    assert [missed(50, 0.29), missed(50, 0.31), missed(10, 0), missed(90, 0)] == [True, False, False, False]
    assert Bar.of(curves[:3], "score") is None


def test_each_thing_that_a_search_goes_by_is_higher_when_better():
    matches = [{"opening_plies": plies, "both": {"score": score}} for plies, score in ((0, 1.0), (4, 0.25), (4, 0.75))]
    evaluation = {"score": 0.7, "matches": matches, "grade": {"error_rate": 0.1}}
    assert [merit(evaluation, by) for by in ("score", "openings", "error_rate")] == [0.7, 0.5, -0.1]


def test_a_grid_is_drawn_against_one_setting_with_a_line_for_each_of_the_others():
    result = sweep(
        small(games=64), "grid", seeds=1, vary={"learner.decay": [0.9, 0.5], "curriculum": ["self", "random"]}
    )
    scores = {standing.setting: standing.score.mean for standing in result.ranking}
    line = figure("grid", x="decay").axes[0].containers[1]
    assert line.get_label() == "curriculum=random"
    assert line[0].get_xydata().tolist() == [[x, scores[f"learner.decay={x}, curriculum=random"]] for x in (0.5, 0.9)]
    assert len(figure("grid", x="curriculum", metric="wins").axes[0].containers) == 2
    with pytest.raises(InputError, match=r"Choose from: curriculum, games, learner\.decay, time"):
        figure("grid", x="step")
