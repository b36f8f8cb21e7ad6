"""Runs on unkind disks and systems, and with unusual configs."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import c4train
from c4agents.stored import storage
from c4agents.stored.checkpoint import best_path, numbered
from c4env import InputError
from c4train import load_config, open_run, resume, tournament, train
from c4train.cli.display import typed
from c4train.config.overrides import parse_overrides
from runs import C4, outcome, small, stop_at, stored_games


def test_a_pool_too_big_to_read_back_is_refused_before_the_run_starts():
    learner = {"kind": "ntuple", "entries": "numbers", "shape": "walks", "patterns": 256, "cells": 12}
    with pytest.raises(InputError, match=r"32 past selves .* 8 GB\. Lower pool\.size"):
        train({"games": 2560, "learner": learner, "curriculum": "pool", "pool": {"size": 32, "every": 64}})
    assert not list(Path().iterdir())


def test_an_archive_past_the_limit_is_never_written(monkeypatch):
    monkeypatch.setattr(storage, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="would pass the limit"):
        storage.write_archive(Path("big.npz"), {}, {"weights": np.zeros(200)})
    assert not list(Path().iterdir())


def test_a_config_that_is_large_once_written_out_trains_and_reads_back():
    stage = json.dumps({"games": 1, "opponent": [f"tactical:noise=0.{number}01" for number in range(32)]})
    Path("mine.yaml").write_text(f"games: 3\nevaluation: {{games: 2}}\ncurriculum: [&s {stage}{', *s' * 99}]")
    run = train("mine.yaml")
    assert run.config_path.stat().st_size > 64 * 1024
    assert run.is_finished()
    assert load_config(run.config_path) == load_config("mine.yaml")


@pytest.mark.parametrize("lines", [0, 1, 5])
def test_after_the_log_was_cut_short_no_figure_is_false(c4, lines, caplog):
    run = train(small(), "run")
    first, *_, last = run.records("evaluation")
    run.metrics_path.write_text("".join(run.metrics_path.read_text().splitlines(True)[:lines]) + '{"type": "tr')
    report = json.loads(c4("train", "--resume", "run", "--json").stdout)
    assert "curves will have a gap" in caplog.text
    assert report["untrained"] == (first if lines else None)
    assert report["final"] | {"seconds": 0} == last | {"seconds": 0}
    text = c4("train", "--resume", "run").stdout
    assert ("after 1,500 games" in text, "Untrained" in text) == (True, lines > 0)


def test_a_tournament_enters_the_best_checkpoint_and_skips_a_damaged_one(caplog):
    *good, bad = numbered(train(small(), "run").path)
    bad.write_bytes(b"")
    entered = {rating.player for rating in tournament("run", games=2).ratings}
    assert entered == {*map(str, good), str(best_path(Path("run"))), "random"}
    assert f"{bad} is damaged" in caplog.text


def test_a_tournament_skips_a_checkpoint_that_is_pruned_as_it_starts(monkeypatch, caplog):
    paths = numbered(train(small(), "run").path)
    monkeypatch.setattr("c4train.judging.tournaments.entrants.numbered", lambda run: paths)
    paths[0].unlink()
    assert len(tournament("run", games=2).ratings) == len(paths) + 1
    assert paths[0].name in caplog.text


def test_after_an_early_stop_the_message_says_that_the_best_checkpoint_is_untrained(c4, monkeypatch):
    def stopping(*arguments, watch, progress):
        return train(*arguments, watch=lambda *seen: (watch(*seen), stop_at(128)(*seen)), progress=progress)

    monkeypatch.setitem(vars(c4train), "train", stopping)
    Path("mine.yaml").write_text(json.dumps(small()))
    done = c4("train", "mine.yaml", "--out", "run")
    assert done.returncode == 130
    assert "run plays as its newest checkpoint, the agent after 128 games" in done.stderr
    assert "best.npz, with the highest score, is the untrained agent" in done.stderr


def test_it_trains_on_a_drive_that_cannot_sync(monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", refuse)
    assert train(small(games=100)).is_finished()


def test_training_goes_on_while_another_program_holds_its_checkpoints_as_on_windows(monkeypatch):
    train(small(), "straight")
    holding, unlink, replace = [True], Path.unlink, Path.replace

    def check(path):
        if holding[0] and path.suffix == ".npz" and path.exists():
            raise PermissionError(errno.EACCES, "The file is being used by another process")

    monkeypatch.setattr(Path, "unlink", lambda path, **options: check(path) or unlink(path, **options))
    monkeypatch.setattr(Path, "replace", lambda path, target: check(target) or replace(path, target))
    train(small(), "run", watch=lambda run, games, record: holding.insert(0, games < 1500))
    assert outcome("run") == outcome("straight")
    for facts in (lambda run: [path.name for path in numbered(run)], lambda run: stored_games(best_path(run))):
        assert facts(Path("run")) == facts(Path("straight"))


def test_a_live_tensorboard_follows_a_run_across_a_resume():
    run = train(small(games=500), "run")
    board = EventAccumulator("run/tensorboard").Reload()
    resume(run, 1500)
    shown = [event.step for event in board.Reload().Tensors("evaluation/score")]
    assert shown == [record["games"] for record in run.records("evaluation")]


@pytest.mark.parametrize("name", ["2024", "007", "run #2", "true", "a, b"])
def test_a_name_is_used_as_it_was_typed(name):
    assert train(small(games=1), overrides=parse_overrides([f"name={name}"])).path == Path("runs", name)


@pytest.mark.parametrize(
    ("name", "cause"), [(2024, "Put it in quotes"), ("a:b", "':'"), ("a?", r"'\?'"), ("a ", "' '"), ("NUL", "'NUL'")]
)
def test_a_name_that_cannot_be_used_as_typed_is_refused_with_the_reason(name, cause):
    with pytest.raises(InputError, match=cause):
        train(small(games=1, name=name))
    assert not list(Path().iterdir())


def test_a_stored_run_with_such_a_name_still_opens():
    assert open_run(train(small(games=1, name="a:b"), "run")).config.name == "a:b"


def test_a_hash_in_a_setting_is_no_comment():
    assert parse_overrides(["start_from=runs/run #2", "name='x'"]) == {"start_from": "runs/run #2", "name": "x"}


@pytest.mark.parametrize(("closed", "command"), [(0, "play"), (1, "solve 4")])
def test_a_closed_standard_stream_gets_one_message(closed, command):
    done = subprocess.run([*C4, *command.split()], capture_output=True, text=True, preexec_fn=lambda: os.close(closed))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "is closed" in done.stderr


@pytest.mark.parametrize(("system", "expected"), [("win32", r'"runs\my run"'), ("linux", r"'runs\my run'")])
def test_a_hint_quotes_a_path_for_this_systems_shell(system, expected, monkeypatch):
    monkeypatch.setattr(sys, "platform", system)
    assert typed(r"runs\my run") == expected
