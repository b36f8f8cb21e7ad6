"""What someone gets who has read nothing: a true figure, or a message that names the fix."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import c4agents
import c4train
from c4agents.stored.migrations import FORMER_RECIPES
from c4env import Board, make_player
from c4train import grade, load_config, resume, train
from c4train.cli.commands import COMMANDS
from c4train.config.loading import recipes
from c4train.datasets.sampling import shipped_set
from runs import C4, outcome, small


class Careless:
    """Misses two wins in five, and is otherwise `master`."""

    def __init__(self):
        self.master, self.tactical = make_player("master:depth=1"), make_player("tactical")

    def choose(self, positions, rng):
        scores = self.tactical.scores(positions)
        misses = (scores.max(axis=1) == self.tactical.scores(positions.from_moves(["112233"])).max()) & (
            rng.random(len(scores)) < 0.4
        )
        return np.where(
            misses, np.where(positions.masks(), scores, np.inf).argmin(axis=1), self.master.choose(positions, rng)
        )


def test_grade_shows_missed_wins_and_the_rate_where_one_can_err():
    graded, given = grade(Careless()), shipped_set(Board())
    outcomes = np.where(given.masks, np.sign(given.column_scores), np.sign(given.scores)[:, None])
    critical = np.count_nonzero(outcomes.min(axis=1) < np.sign(given.scores))
    assert graded.missed_wins == pytest.approx(0.4, abs=0.07) and grade("tactical", sample=50).missed_wins == 0
    assert graded.overall.critical_positions == critical < 4000
    assert graded.overall.critical_error_rate == pytest.approx(graded.overall.errors / critical)


def test_a_fault_in_grading_names_its_position_or_counts_as_an_error(c4):
    Path("once.py").write_text(
        "def player(seen, masks):\n    return [None if one.sum() == 20 else 3 for one in seen]\n"
    )
    stopped, counted = (
        c4("grade", "py:once.player", "--sample", 60, *more) for more in ([], ["--on-fault", "forfeit", "--json"])
    )
    assert stopped.returncode == 2 and re.search(r"[1-7]{20}", stopped.stderr)
    assert [len(fault["example"]["moves"]) for fault in json.loads(counted.stdout)["faults"]] == [20]


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_an_option_that_is_given_twice_is_refused_or_takes_both(command, c4):
    for option in command.options:
        if option.name.startswith("-") and not option.count:
            done = c4(command.name, *[option.name, *["1"] * bool(option.metavar)] * 2)
            assert (done.returncode, "given twice" in done.stderr) == (2, True), option.name


def test_commands_that_read_positions_have_the_same_options():
    for name in ("grade", "compare", "review", "solve"):
        assert {"--zero-based", "--format", "--time-limit", "--guide"} <= {one.name for one in COMMANDS[name].options}


@pytest.mark.parametrize(
    ("words", "fix"),
    [
        ("train first", "Did you mean first.yaml"),
        ("grade first", "Did you mean runs.first"),
        ("grade master --effort 10000", "PLAYER:effort=VALUE"),
        ("train flat.yaml", "belongs under .*evaluation"),
        ("eval lines --csv --latex", "--csv and --latex clash"),
    ],
)
def test_a_near_miss_names_its_fix(words, fix, c4):
    Path("runs/first").mkdir(parents=True)
    Path("first.yaml").write_text("games: 10\n")
    Path("flat.yaml").write_text("games: 10\nevaluation:\nevery: 5\n")
    done = c4(*words.split())
    assert done.returncode == 2 and re.search(fix, done.stderr)


def test_output_to_a_file_is_utf_8_whatever_the_system_uses():
    Path("games.txt").write_text("1212121  # 王: win as first against 李\n", "utf-8")
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*C4, "review", "--file", "games.txt", "--csv"], env=env, capture_output=True, check=True)
    assert {"王", "李"} <= set(done.stdout.decode())


def test_completion_shows_the_public_names():
    assert {"train", "diagnose", "sweep"} <= set(dir(c4train)) and {"Solver", "register_learner"} <= set(dir(c4agents))


def test_a_learner_needs_no_settings_to_have_those_of_its_recipe():
    for kind in ("sequence", "ntuple", "neural"):
        assert load_config({"games": 1, "learner": {"kind": kind}}).learner == load_config(kind).learner
    assert load_config({"games": 1, "learner": {"kind": "ntuple", "adaptive": True}}).learner.adaptive


def test_recipes_that_are_no_longer_listed_still_give_what_their_scripts_do():
    assert not FORMER_RECIPES.keys() & set(recipes())
    for name, script in (("ntuple-champion", "champion"), ("ntuple-master-7x7", "master-7x7")):
        own = load_config(Path(__file__).parents[2] / "scripts" / f"{script}.yaml")
        assert not load_config(name).differences(own) and load_config(name).games == own.games


def test_a_budget_of_steps_counts_the_agents_own_moves_and_can_be_extended():
    config = small(games=None, stop={"steps": 3000}, curriculum="random", openings={"share": 0})
    run = train(config)
    moves, played = run.records()[-1]["moves"], run.records("training")
    assert 3000 <= moves < 3000 + 64 * 10 and run.is_finished()
    assert moves == pytest.approx(sum(record["played"] * record["game_length"] for record in played) / 2, rel=0.05)
    assert resume(run, overrides={"stop.steps": 6000}).records()[-1]["moves"] >= 6000


def test_the_log_callback_gets_flat_names_that_trackers_accept():
    logged, swept = [], []
    config = small(games=400, evaluation={"every": 200, "games": 4, "opponents": ["alphabeta:depth=2,noise=0.1"]})
    run = train(config, log=lambda metrics, step: logged.append((metrics, step)))
    assert [step for _, step in logged] == [record["games"] for record in run.records()]
    assert all(
        re.fullmatch(r"[\w\-./]+", name) and type(value) is float
        for metrics, _ in logged
        for name, value in metrics.items()
    )
    c4train.sweep(config, "sweep", seeds=1, log=lambda metrics, step: swept.append((metrics, step)))
    assert swept[-1][0]["seed0/evaluation/score"] == logged[-1][0]["evaluation/score"]
    assert outcome("sweep/seed0") == outcome(run)
