"""`base`, `auto`, `stop`, and the warnings before a run."""

import itertools
import time
from pathlib import Path

import numpy as np
import pytest

from c4agents.stored.checkpoint import numbered
from c4env import InputError
from c4env.runtime import kernels
from c4train import load_config, resume, train
from c4train.config.loading import recipes
from c4train.training import trainer
from c4train.training.assembly import build_trainer
from c4train.training.traps import traps
from runs import LEARNERS, outcome, small, stop_at


@pytest.fixture
def clock(monkeypatch):
    """Each reading of the trainer's clock is one second later."""
    monkeypatch.setattr(trainer, "working_time", itertools.count().__next__)


def steps(run):
    return [record["learner"]["step"] for record in run.records("training")]


def timed(minutes, **changes):
    learner = {key: value for key, value in LEARNERS["ntuple"].items() if key != "anneal_games"}
    return small(games=None, stop={"minutes": minutes}, learner=learner, **changes)


def test_a_base_fills_in_what_a_config_leaves_out():
    Path("mine.yaml").write_text("Base: NTuple\ngames: 9\nLearner: {Trace: 0.1}\nevaluation:\ncurriculum: lines\n")
    expected = load_config("ntuple", {"games": 9, "learner.trace": 0.1, "curriculum": "lines", "name": "mine"})
    assert load_config("mine.yaml") == expected
    assert load_config({"base": "ntuple", "learner": "ntuple"}) == load_config("ntuple")
    assert load_config("mine.yaml", {"base": "neural-ppo"}).learner.method == "ppo"


def test_another_kind_of_learner_takes_none_of_its_bases_settings():
    config = load_config({"base": "ntuple", "learner": {"kind": "neural"}})
    assert (config.learner, config.openings) == (
        load_config({"games": 1, "learner": "neural"}).learner,
        load_config("ntuple").openings,
    )


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"base": "ntupel"}, "base: .*Did you mean 'ntuple'"),
        ({"games": 1, "bsae": "ntuple"}, "Did you mean 'base'"),
        ({"base": "ntuple", "stop": {"minutes": 0}}, "stop.minutes.*greater than 0"),
        ({"base": "ntuple", "games": None}, "games: this key is required, unless"),
        ({"base": "ntuple", "learner": {"anneal_games": "soon"}}, "learner.anneal_games: .*auto"),
    ],
)
def test_a_bad_base_or_budget_is_refused(config, cause):
    with pytest.raises(InputError, match=cause):
        load_config(config)


def test_auto_anneals_as_the_budgets_number_does():
    runs = [train(small("ntuple"), overrides={"learner.anneal_games": length}) for length in ("Auto", 1500)]
    assert outcome(runs[0].path)[1] == outcome(runs[1].path)[1]
    assert steps(runs[0])[-1] < 0.05 * steps(runs[0])[0]


def test_under_a_time_budget_the_step_follows_the_clock_and_the_run_ends_as_any_other(clock):
    run = train(timed(0.5))
    last = run.records()[-1]
    assert (last["type"], run.is_finished()) == ("evaluation", True)
    assert 30 <= last["seconds"] <= 31
    assert int(numbered(run.path)[-1].stem) == last["games"]
    assert steps(run) == sorted(steps(run), reverse=True)
    assert steps(run)[-1] < 0.1 * steps(run)[0]
    assert resume(run).records()[-1] == last


def test_resuming_uses_up_the_rest_of_the_time_and_more_minutes_extend_it(clock):
    config = timed(0.5, evaluation={"every": 10**6, "games": 2})
    with pytest.raises(KeyboardInterrupt):
        train(config, "stopped", watch=stop_at(700))
    assert resume("stopped").records()[-1]["games"] == train(config).records()[-1]["games"]
    assert 60 <= resume("stopped", overrides={"stop.minutes": 1}).records()[-1]["seconds"] <= 61


def test_games_end_a_run_that_has_time_left():
    assert train(small(games=100, stop={"minutes": 60})).records()[-1]["games"] == 100


def test_compiling_does_not_count_as_time():
    started, wall = kernels.working_time(), time.monotonic()
    with kernels.event.trigger_event("numba:compiler_lock"), kernels.event.trigger_event("numba:compiler_lock"):
        time.sleep(0.2)
    assert kernels.working_time() - started <= time.monotonic() - wall - 0.2


def test_a_run_ends_at_the_first_evaluation_that_reaches_its_score(c4):
    config = small(
        "ntuple", games=None, stop={"score": 0.7}, evaluation={"every": 300, "games": 200, "opponents": "tactical"}
    )
    *earlier, last = (record["score"] for record in train(config, "run").records("evaluation"))
    assert max(earlier) < 0.7 <= last
    assert "stop.score is reached" in c4("train", "--resume", "run").stdout
    assert Path("run/curves.png").exists()


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({}, None),
        ({"learner.anneal_games": 1000}, "far more than the run's 100 games"),
        ({"learner.anneal_games": 100, "stop.minutes": 5}, "stop.minutes may end"),
        ({"games": None, "stop.score": 0}, "never shrinks"),
        ({"openings.share": 0}, "no random openings"),
        ({"curriculum.0.score": 0.6}, "untrained agent already scores"),
        ({"curriculum.0": {"opponent": "alphabeta", "score": 0.6}}, None),
        ({"curriculum.1.score": 0.9}, "set stop.score"),
    ],
)
def test_a_known_trap_gets_one_warning(changes, warning, caplog):
    train(small("ntuple", games=100), overrides={"learner.anneal_games": "auto"} | changes)
    assert [warning in message for message in caplog.messages] == ([True] if warning else [])


@pytest.mark.parametrize("name", recipes())
def test_a_recipe_has_no_trap_at_any_budget(name):
    anywhere = {"learner.device": "auto"} if name == "neural-gpu" else {}
    assert not list(traps(build_trainer(load_config(name, {"games": 1000} | anywhere))[0]))


def test_rounds_grow_as_a_twentieth_of_the_games_so_far_and_resume_exactly():
    config, ends = small(games=3000, round_games=100, first_round_games=10, curriculum="random"), set()
    train(config, "straight", watch=lambda _, games, __: ends.add(games))
    sizes = dict(zip(sorted(ends), np.diff(sorted(ends)).tolist(), strict=False))
    assert [sizes[games] for games in (0, 200, 210, 220, 231)] == [10, 10, 10, 11, 11]
    assert max(sizes.values()) == 100
    assert outcome(resume(train(config, "extended", {"games": 505}), 3000).path) == outcome("straight")
