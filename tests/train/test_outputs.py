"""No command writes over what it reads or over a run's own files, and nothing is left behind or given away."""

import csv
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import c4train
from c4env import InputError
from c4train import evaluate, export, sweep, train
from made_up import NEURAL, NUMBERS, saved
from runs import outcome, small

AGENT = "def agent(observation, configuration):\n    return observation['board'].index(0)\n"


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.mark.parametrize(
    "command",
    [
        "positions --player in.npz --out in.npz",
        "positions --player in.npz:depth=2 --out link.npz",
        "positions --player run --out run/checkpoints/000000000064.npz",
        "metrics run --out run/metrics.jsonl",
        "metrics run --out run/checkpoints/best.npz",
        "metrics run --out run/../run/config.yaml",
        "plot run --out link.png",
        "eval in.npz --save-games in.npz",
        "eval random --vs kaggle:rival.py --save-games rival.py",
        "eval py:own_policy.play --save-games own_policy.py",
        "export in.npz --import own_policy --out own_policy.py",
        "prove run --repair run/checkpoints/000000000999.npz",
        "book --board 4x3c3 --out run/checkpoints/000000000999.npz",
    ],
)
def test_an_output_never_replaces_an_input_or_a_runs_own_file(c4, command, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "own_policy", raising=False)
    train(small(games=64), "run")
    Path("link.npz").symlink_to(saved(NUMBERS, "5x4", "in.npz"))
    Path("link.png").symlink_to("run/metrics.jsonl")
    Path("rival.py").write_text(AGENT)
    Path("own_policy.py").write_text("play = lambda observations, masks: masks.argmax(axis=1)")
    before, done = snapshot(), c4(*command.split())
    assert (done.returncode, "is never replaced" in done.stderr, snapshot() == before) == (2, True, True)


def test_the_same_holds_in_python_and_other_files_may_go_into_a_run(c4):
    run = train(small(games=64), "run")
    with pytest.raises(InputError, match="an input of this command"):
        evaluate("random", saved(NUMBERS), games=2).save_games("agent.npz")
    for _ in range(2):
        assert c4("metrics", run.path, "--out", "run/metrics.csv").returncode == 0


@pytest.mark.parametrize("command", [["runs", "."], ["metrics", "a\r=2+2"]])
def test_a_carriage_return_in_a_name_stays_inside_its_cell(c4, command):
    train(small(games=64), "a\r=2+2")
    text = c4(*command, *["--csv"] * (command[0] == "runs")).stdout
    assert {row["run"] for row in csv.DictReader(io.StringIO(text, newline=""))} == {"a\r=2+2"}


def test_a_run_that_has_moved_repeats_from_its_own_copies():
    for name in ("start", "rival"):
        train(small("ntuple", games=64, seed=len(name)), name)
    train(small("ntuple", games=128, start_from="start", curriculum="rival"), "warm")
    shutil.move("warm", "moved")
    shutil.rmtree("start")
    train(small("ntuple", games=64, seed=9), "other")
    shutil.rmtree("rival"), shutil.move("other", "rival")
    assert outcome(train("moved/config.yaml", "again").path) == outcome("moved")
    assert not sweep("moved/config.yaml", "swept", seeds=1, workers=1).failures


def test_a_neural_submission_has_no_path_of_this_machine_and_no_torchscript():
    export(saved(NEURAL), "out.py")
    exec(source := Path("out.py").read_text(), names := {})
    whole = source.encode() + names["stored_file"]().getvalue()
    for private in (str(Path(c4train.__file__).parents[2]), sys.prefix, ".py", "jit"):
        assert private.encode() not in whole


def test_a_submission_that_kaggle_would_refuse_gets_a_warning(monkeypatch, caplog):
    export(saved(NUMBERS), "out.py")
    assert not caplog.text
    monkeypatch.setattr("c4train.exporting.exports._KAGGLE_MB", Path("out.py").stat().st_size // 10**6)
    export("agent.npz", "out.py")
    assert "Kaggle's simulations take up to" in caplog.text


def test_the_half_written_file_of_a_killed_process_is_cleared_away_and_that_of_a_live_one_is_not():
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    dead, live = (Path(f".out[1].py.{pid}.partial") for pid in (ended.pid, os.getppid()))
    dead.touch(), live.touch()
    export(saved(NUMBERS), "out[1].py")
    assert (dead.exists(), live.exists()) == (False, True)
