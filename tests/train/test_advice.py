"""What a finding says to try next helps an agent that was trained into that weakness."""

import re
from functools import cache

import pytest

from c4env import Board
from c4env.player.agents import resolve
from c4train import diagnose, train
from c4train.diagnosis.diagnose import Clinic
from c4train.judging.skills import SKILLS

pytestmark = pytest.mark.slow
PPO = {
    "games": 20_000,
    "round_games": 256,
    "learner": {"kind": "neural", "method": "ppo", "width": 64, "blocks": 1, "threads": 1}
    | {"inputs": "discs", "mask": "legal", "entropy": 0.01},
    "curriculum": "random",
    "evaluation": {"games": 2, "grade": False},
}


@pytest.fixture(scope="module")
def findings():
    clinic = Clinic(Board())
    return lambda player: clinic.diagnosis(resolve(player)).findings


def settings_in(text):
    return re.findall(r"--set (\w+\.\w+)=(\S+?)\.?(?= |$)", text)


def test_settings_cure_one_column_and_then_the_blind_spots(findings):
    """Rounding differs by processor and acts as another seed, so each budget must give its finding on any seed."""
    changes = {"learner.entropy": 0}
    for games, kind in ((12_000, "one-column"), (30_000, "column")):
        changes["games"] = games
        first = findings(train(PPO, overrides=changes))[0]
        assert first.kind == kind
        changes.update(settings_in(first.text))
    masked = train(PPO, overrides=changes).path
    assert not [one for one in findings(masked) if "wins in one" in one.text or "blocks" in one.text]
    assert {finding.kind for finding in findings(f"{masked}:depth=2")} <= {"skill", "mirror", "seat"}


def missed(diagnosis, task):
    (name,) = [skill.name for skill in SKILLS if skill.task in task]
    return 1 - next(marks.right for marks in diagnosis.skills if marks.name == name)


def test_each_search_that_is_advised_mends_its_skill():
    clinic = Clinic(Board(), sample=1200)  # a search on a network is slow
    diagnosis = cache(lambda player: clinic.diagnosis(resolve(player)))
    player = str(train(PPO | {"games": 2000}).path)
    for _ in range(2):
        advice = [one.text for one in diagnosis(player).findings if "Add a search" in one.text]
        assert advice
        for text in advice:
            better = text.split()[-1]
            assert missed(diagnosis(better), text) < missed(diagnosis(player), text) / 2
        player = better


def test_a_weak_opening_is_mended_by_training_more_than_by_a_search():
    clinic = Clinic(Board())
    brief, longer = (train("ntuple-quick", overrides={"games": games}).path for games in (1000, 200_000))
    searching, trained = (clinic.diagnosis(resolve(player)) for player in (f"{brief}:effort=10000", longer))
    (text,) = [one.text for one in searching.findings if "early in a game" in one.text]
    assert "Train for longer" in text
    assert missed(trained, text) < missed(searching, text) - 0.1


def test_a_learner_that_generalises_is_not_strong_only_on_familiar_lines(findings):
    assert findings(train("sequence", overrides={"games": 300_000}))[0].kind == "familiar"
    assert {one.kind for one in findings(train("ntuple-quick", overrides={"games": 200_000}))} <= {"skill"}


def test_openings_and_a_falling_step_cure_a_run_that_forgets():
    restless = {"inputs": "threats", "mask": "sensible", "entropy": 0.05, "learning_rate": 0.03, "anneal_games": 10**9}
    restless |= {"network": "mlp", "batch": 1024}
    config = PPO | {"games": 40_000, "round_games": 128, "curriculum": "self", "learner": PPO["learner"] | restless}
    config |= {"openings": {"share": 0}, "checkpoints": {"every": 4000}}
    history = diagnose(train(config)).history
    assert history.forgets
    cured = diagnose(train(config, overrides=dict(settings_in(history.verdict)[:2]))).history
    assert not cured.forgets and cured.elo[-1] > history.elo[-1]
