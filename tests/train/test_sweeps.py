import csv
import io
import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from distributed import Client
from scipy import stats

from c4env import InputError
from c4train import plot, sweep, train
from c4train.sweeps.plan import parse_vary
from c4train.training.run import Run
from runs import outcome, small


def test_vary_takes_plain_values_or_a_yaml_list():
    assert parse_vary(["a.b=1e-3, none", 'c=["x:d=1,e=2", {y: 1}]']) == {
        "a.b": [0.001, "none"],
        "c": ["x:d=1,e=2", {"y": 1}],
    }


def test_a_sweep_equals_its_runs_alone_ranks_them_and_repeats_none_when_continued():
    config, vary = small(seed=5, games=600), {"learner.guide": ["none", "alphabeta:depth=2"]}

    def stop(games, all_games, runs, all_runs):
        if runs:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(config, seeds=2, vary=vary, progress=stop)
    early = {path: path.stat().st_mtime_ns for path in Path("runs/run-sweep").glob("*/metrics.jsonl")}
    result = sweep(config, seeds=2, vary=vary)
    assert 0 < len(early) < 4
    assert early == {path: path.stat().st_mtime_ns for path in early}

    guided = sorted(Path(result.folder).glob("02_*"))
    assert outcome(guided[1]) == outcome(train(config, "alone", {"learner.guide": "alphabeta:depth=2", "seed": 6}).path)
    finals = [Run(folder).records("evaluation")[-1]["score"] for folder in guided]
    best = result.ranking[0]
    assert (best.setting, best.score.mean) == ("learner.guide=alphabeta:depth=2", np.mean(finals))
    assert best.score.interval == pytest.approx(
        np.clip(stats.t.interval(0.95, 1, np.mean(finals), stats.sem(finals)), 0, 1)
    )
    assert float(next(csv.DictReader(io.StringIO(result.as_csv())))["score"]) == best.score.mean
    assert plot(result.folder, x="time").exists()
    with pytest.raises(InputError, match="other settings"):
        sweep(config, result.folder, seeds=2)


def test_a_run_that_fails_is_reported_and_stops_no_other(c4):
    Path("mine.yaml").write_text(json.dumps(small("neural", games=300)))
    done = c4("sweep", "mine.yaml", "--seeds", 1, "--vary", "learner.learning_rate=1e20,1e-3", "--json")
    report = json.loads(done.stdout)
    assert done.returncode == 1
    assert [standing["setting"] for standing in report["ranking"]] == ["learner.learning_rate=0.001"]
    assert "diverged" in done.stderr


def test_a_scheduler_that_does_not_answer_gets_a_message():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            sweep(small(), scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert not Path("runs").exists()


def test_the_run_of_a_killed_worker_is_done_again_on_another_with_no_shared_folder():
    with ExitStack() as stack:

        def start(name, *arguments):
            Path(name).mkdir()
            command = [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            process = stack.enter_context(subprocess.Popen(command, cwd=name, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "scheduler", "--port", "0", "--scheduler-file", "address.json")
        client = stack.enter_context(Client(scheduler_file="scheduler/address.json", timeout=60))
        address = client.scheduler.address
        workers = [
            start(name, "worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", ".") for name in "ab"
        ]
        client.wait_for_workers(2, timeout=60)

        def kill_one(games, all_games, runs, all_runs):
            if list(Path("a").rglob("metrics.jsonl")):
                workers[0].kill()

        train(small(games=100), "rival")
        config = small(games=15_000, curriculum="rival", evaluation={"every": 5000, "games": 10})
        result = sweep(config, "sweep", seeds=3, scheduler=address, progress=kill_one)
        assert workers[0].poll() == -9
    assert (result.failures, result.ranking[0].seeds) == ({}, 3)
    for seed in range(3):
        assert outcome(f"sweep/seed{seed}") == outcome(train(config, overrides={"seed": seed}).path)
