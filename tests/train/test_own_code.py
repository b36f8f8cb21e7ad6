"""A user's own network, learner and bot. A command that imports one is a new process, since it stays imported."""

import json
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from c4agents import LearnerSettings, register_learner
from c4agents.stored.checkpoint import numbered
from c4env import InputError, Positions, make_player, register_player
from c4train import evaluate, grade, load_config, resume, tournament, train
from c4train.play.menu import build_menu
from runs import C4, LEARNERS, Favourite, Fickle, outcome, small

EXAMPLES = Path(__file__).parents[2] / "examples"


def command(line, status=0, typed=""):
    done = subprocess.run([*C4, *line.split()], input=typed, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "learner"),
    [
        ("my_network", LEARNERS["neural"] | {"network": "mine", "network_options": {"channels": 4}}),
        ("my_learner", {"kind": "linear-q"}),
    ],
)
def test_an_example_trains_resumes_grades_and_sweeps_through_the_command(c4, module, learner, monkeypatch):
    Path(f"{module}.py").write_text((EXAMPLES / f"{module}.py").read_text() + "open('imported', 'w')\n")
    config = small(board="7x6", games=400, learner=learner)
    config["evaluation"]["grade"] = False
    Path("mine.yaml").write_text(json.dumps(config))
    flag = f"--import {module}"
    assert f"c4 eval run {flag}" in command(f"train mine.yaml --set games=200 --out run {flag}")

    Path("imported").unlink()
    shutil.copy(numbered(Path("run"))[-1], "alone.npz")
    monkeypatch.syspath_prepend(".")  # so that a command in this process could import the module, if it tried
    refusals = {"train mine.yaml": "--import MODULE"}
    refusals |= dict.fromkeys(("train --resume run", "grade alone.npz"), f"It was made with {flag}")
    for line, advice in refusals.items():
        done = c4(*line.split())
        assert (done.returncode, advice in done.stderr) == (2, True)
    assert "finished" in c4("runs", "run").stdout
    assert not Path("imported").exists()

    command(f"train --resume run --set games=400 {flag}")
    assert json.loads(command(f"grade run --json {flag}"))["overall"]["positions"] == 6000
    command(f"sweep mine.yaml --seeds 1 --out sweep {flag}")
    assert outcome("sweep/seed0") == outcome("run")


def test_the_example_learner_learns():
    for name in ("my_learner.py", "my_learner.yaml"):
        shutil.copy(EXAMPLES / name, name)
    report = json.loads(command("train my_learner.yaml --import my_learner.py --set games=20_000 --json"))
    before, after = (report[when]["matches"][0]["both"]["win_rate"] for when in ("untrained", "final"))
    assert before < 0.6 < 0.85 < after


def test_the_example_network_is_under_30_lines():
    assert len((EXAMPLES / "my_network.py").read_text().splitlines()) < 30


def test_a_run_against_a_registered_bot_names_the_import_that_it_needs():
    shutil.copy(EXAMPLES / "new_bot.py", ".")
    Path("mine.yaml").write_text(json.dumps(small(games=100, curriculum="Centre:noise=0.1")))
    command("train mine.yaml --out run --import new_bot")
    assert "It was made with --import new_bot" in command("train --resume run", status=2)
    assert "Blue plays 4" in command("play centre --import new_bot", typed="1\n")


@pytest.mark.parametrize(
    ("module", "cause"), [("absent", "No module named 'absent'"), ("broken", "ZeroDivisionError"), ("a/b.py", "name")]
)
def test_an_import_that_fails_gets_one_message(c4, module, cause, monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("broken.py").write_text("1 / 0")
    done = c4("move", "random", "--import", module)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr


class FickleSettings(LearnerSettings):
    stride: int = 1

    def build(self, board, seed):
        return Fickle(self.stride)


def first_move(spec):
    return 1 + make_player(spec).choose(Positions.from_moves([""]), None)[0]


def test_a_registered_player_takes_options_and_goes_wherever_a_bot_does(c4):
    register_player("favourite")(Favourite)
    assert first_move("Favourite:column=3") == 3
    assert "Did you mean 'column'" in c4("move", "favourite:colum=3").stderr
    assert "favourite" in c4("tournament", "favourite", "lines", "--games", 2).stdout
    assert isinstance(next(iter(build_menu(["favourite"], None)["guest-1"].players.values())), Favourite)


@pytest.mark.parametrize(
    ("register", "cause"),
    [
        (lambda: register_player("alphabeta")(Favourite), "already has a player"),
        (lambda: register_player("self"), "can't name"),
        (lambda: register_player("a:b"), "can't name"),
        (lambda: register_player(Favourite), r'register_player\("mine"\)'),
        (lambda: register_learner("plain")(Fickle), "subclass of c4agents.LearnerSettings"),
    ],
)
def test_a_bad_registration_is_refused(register, cause):
    with pytest.raises(InputError, match=cause):
        register()


def test_settings_that_are_made_in_python_know_their_kind():
    register_learner("fickle")(FickleSettings)
    assert load_config({"games": 1, "learner": FickleSettings(stride=2)}).values()["learner"]["kind"] == "fickle"
    assert LearnerSettings().kind == "custom"


def test_a_run_of_a_learner_that_was_passed_in_plays_in_this_process_alone():
    config = {"games": 512, "evaluation": {"games": 2, "opponents": "random"}}
    slow, quick = Fickle(), Fickle(stride=2)
    run = train(config, "slow", learner=slow)
    train(config, "quick", learner=quick)
    assert [first_move(spec) for spec in ("slow", "quick", "slow:untrained=yes", "slow:checkpoint=0")] == [3, 5, 1, 1]
    assert slow.rounds == 2
    assert evaluate(run, "random", games=2).untrained
    assert grade(run).overall.positions == 6000
    assert len(tournament(run, games=2).ratings) == 4
    assert first_move(resume(run, 768, learner=slow)) == 4
    assert first_move("slow:untrained=yes") == 1
    assert "register_learner" in command("move slow", status=2)


def test_a_learner_that_cannot_be_copied_still_trains():
    learner = Fickle()
    learner.lock = threading.Lock()
    run = train({"games": 1, "evaluation": {"games": 2}}, learner=learner)
    with pytest.raises(InputError, match="can't be copied"):
        make_player(run)
