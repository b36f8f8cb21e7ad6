import errno
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from c4agents.learner import DivergedError, learner_settings
from c4agents.stored.checkpoint import Checkpoint, numbered
from c4env import Board, InputError, Positions, as_player, make_player
from c4train import resume, train
from c4train.run_folders.run import Run
from c4train.textfile import format_yaml
from runs import C4, LEARNERS, outcome, running, small, stop_at, wait_for


def events(folder):
    return EventAccumulator(f"{folder}/tensorboard", size_guidance={"scalars": 0}, purge_orphaned_data=False).Reload()


def curves(folder):
    read = events(folder)
    return {tag: [(e.step, e.value) for e in read.Scalars(tag)] for tag in read.Tags()["scalars"] if "speed" not in tag}


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_run_that_is_stopped_twice_equals_one_that_never_was(kind):
    train(small(kind), "straight")
    with pytest.raises(KeyboardInterrupt):
        train(small(kind), "stopped", watch=stop_at(0))
    with pytest.raises(KeyboardInterrupt):
        resume("stopped", watch=stop_at(700))
    assert int(numbered(Path("stopped"))[-1].stem) == 748
    resume("stopped")
    assert outcome("stopped") == outcome("straight")
    assert curves("stopped") == curves("straight")


@pytest.mark.parametrize("kind", ["sequence", "neural"])
def test_an_extended_run_equals_one_that_had_the_budget_from_the_start(kind):
    train(small(kind), "straight")
    resume(train(small(kind, games=777), "extended"), games=1500)
    assert outcome("extended") == outcome("straight")
    with pytest.raises(InputError, match="already played"):
        resume("extended", games=1000)
    assert outcome(resume("extended").path) == outcome("straight")


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_after_a_signal_to_the_command_resume_gives_the_same_run(stop):
    endless = small(games=10**9, evaluation={"every": 3000, "games": 20, "opponents": ["tactical"]})
    Path("endless.yaml").write_text(format_yaml(endless))
    with running([*C4, "train", "endless.yaml", "--out", "run"], stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: len(Run(Path("run")).records()) > 8)
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(InputError, match="in use"):
            resume("run", games=1)
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
        assert ("--resume run" in process.communicate(timeout=180)[1]) == (stop != signal.SIGKILL)
    assert not Run.open("run").is_finished()
    games = Run.open("run").records()[-1]["games"] + 10_000
    resume("run", games=games)
    train(endless | {"games": games}, "straight")
    assert outcome("run") == outcome("straight")
    assert curves("run") == curves("straight")


@pytest.mark.parametrize("syncs", range(6, 30, 3))
def test_a_full_disk_at_any_write_leaves_a_run_that_resumes_exactly(syncs, monkeypatch):
    train(small(), "straight")
    left, sync = iter(range(syncs)), os.fsync

    def failing(descriptor):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", failing)
        train(small(), "run")
    for path in numbered(Path("run")):
        Checkpoint.load(path)
    with Path("run/metrics.jsonl").open("a") as metrics:
        metrics.write('{"type": "trai')
    assert outcome(resume("run").path) == outcome("straight")


def test_resume_falls_back_past_damaged_checkpoints(caplog):
    train(small(), "straight")
    for path in numbered(train(small(), "run").path)[-2:]:
        path.write_bytes(path.read_bytes()[:-100])
    assert outcome(resume("run").path) == outcome("straight")
    assert path.name in caplog.text


def test_a_run_is_never_overwritten():
    config = small(games=1, name="mine")
    assert [train(config).path.name for _ in range(3)] == ["mine", "mine-2", "mine-3"]
    with pytest.raises(InputError, match="--resume"):
        train(config, "runs/mine")
    Path("empty").mkdir()
    assert train(config, "empty").is_finished()


def test_the_newest_and_the_best_checkpoints_are_kept():
    run = train(small(games=4000, checkpoints={"keep": 2, "spread": 0}))
    evaluations = run.records("evaluation")
    assert [int(path.stem) for path in numbered(run.path)] == [3628, 3948, 4000]
    best = Checkpoint.load(run.path / "checkpoints/best.npz").header
    assert best.games == max(evaluations, key=lambda record: record["score"])["games"]
    assert evaluations[0]["games"] == 0


def test_a_stage_ends_on_its_games_or_its_score_and_a_mix_follows_its_weights():
    stages = [
        {"opponent": "alphabeta", "score": 0.9, "games": 2500},
        {"opponent": "random", "score": 0.5, "games": 10**6},
        {"opponent": {"tactical": 3, "lines": 1}},
    ]
    run = train(small(games=8000, round_games=100, curriculum=stages))
    assert [record["games"] for record in run.records("stage")] == [2500, 4500]
    played = dict.fromkeys(("alphabeta", "random", "tactical", "lines"), 0)
    for record in run.records("training"):
        for opponent, seats in record["results"].items():
            played[opponent] += sum(sum(counts.values()) for counts in seats.values())
    assert played == pytest.approx({"alphabeta": 2500, "random": 2000, "tactical": 2625, "lines": 875}, abs=80)


def test_evaluation_never_changes_the_learner():
    states = [
        Checkpoint.load(numbered(train(small(evaluation={"every": n, "games": 10})).path)[-1]).state
        for n in (100, 5000)
    ]
    assert np.array_equal(*(state["records"] for state in states))


def test_the_pool_holds_frozen_past_selves():
    run = train(small("ntuple", checkpoints={"every": 1, "keep": 100}))
    by_games = {int(path.stem): Checkpoint.load(path) for path in numbered(run.path)}
    for past, games in zip(by_games[1500].pool, (1260, 1452), strict=True):
        assert np.array_equal(past["weights"], by_games[games].state["weights"])


def test_tensorboard_gets_results_figures_the_config_and_a_picture():
    tags = events(train(small("ppo")).path).Tags()
    assert {
        "training_vs_random/second/wins",
        "evaluation_vs_tactical/random_openings/first/draws",
        "training/game_length",
        "learner/entropy",
        "speed/games_per_second",
    } <= set(tags["scalars"])
    assert tags["images"] == ["sample_game"]
    assert {"config", "_hparams_/session_start_info"} <= set(tags["tensors"])


@pytest.mark.parametrize("kind", ["ntuple", "neural"])
def test_a_run_can_start_from_and_play_against_another_which_may_then_go(kind):
    first, position = train(small(kind), "first"), Positions.from_moves(["3"], "5x4")
    train(small(kind, games=200, start_from="first", curriculum="first:depth=2", seed=9), "second")
    assert np.array_equal(
        make_player(numbered(Path("second"))[0]).scores(position), make_player(first).scores(position)
    )
    with pytest.raises(InputError, match="start_from"):
        train(small("sequence", start_from="first"))
    first.path.rename("gone")
    assert resume("second", games=400).is_finished()


def test_divergence_stops_with_a_message_and_keeps_the_last_good_checkpoint():
    with pytest.raises(DivergedError, match="last good checkpoint"):
        train(small("neural"), "run", {"learner.learning_rate": 1e20})
    assert np.isfinite(make_player("run").scores(Positions.from_moves([""], "5x4"))).all()


def test_a_users_own_learner_and_opponent_train_and_resume():
    def own():
        leftmost = as_player(lambda observations, masks: masks.argmax(axis=1))
        return {"learner": learner_settings("sequence").build(Board(5, 4), 0), "players": {"leftmost": leftmost}}

    config = small(curriculum="leftmost")
    train(config, "straight", **own())
    train(config, "run", {"games": 500}, **own())
    with pytest.raises(InputError, match="from Python"):
        resume("run")
    assert outcome(resume("run", 1500, **own()).path) == outcome("straight")


def test_extending_twice_within_one_round_keeps_the_checkpoint_to_go_on_from(caplog):
    config = small(checkpoints={"keep": 1, "spread": 0})
    resume(train(config, "run", {"games": 1010}), games=1020)
    assert [int(path.stem) for path in numbered(Path("run"))] == [1004, 1020]
    assert outcome(resume("run", games=1500).path) == outcome(train(config, "straight").path)
    assert not caplog.text


def test_a_run_with_no_checkpoint_left_says_that_it_starts_again(caplog):
    before = outcome(train(small(), "run").path)
    shutil.rmtree("run/checkpoints")
    assert outcome(resume("run").path) == before
    assert "starts again" in caplog.text


def test_a_passing_read_error_is_not_taken_for_damage(monkeypatch):
    before = outcome(train(small(), "run").path)
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(np.lib.format, "read_array", lambda *_, **__: bytearray(2**62))
        resume("run")
    assert outcome("run") == before


def test_a_run_whose_config_was_edited_is_not_resumed():
    train(small(), "run")
    Path("run/config.yaml").write_text(format_yaml(small(curriculum="random")))
    with pytest.raises(InputError, match="another curriculum"):
        resume("run", games=2000)
