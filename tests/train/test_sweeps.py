import csv
import io
import json
import re
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import dask
import distributed.scheduler
import numpy as np
import psutil
import pytest
import torch
from scipy import stats

from c4env import InputError
from c4train import plot, sweep, train
from c4train.run_folders.run import Run
from c4train.sweeps.space import parse_vary
from clusters import Cluster, has_ended, runs_below, slow_link
from runs import C4, outcome, python, small, wait_for

PATIENCE = 1800  # calls of `progress`, after which a sweep is taken to be stuck
MY_PARTS = """
from pathlib import Path
import numpy as np
import c4agents, c4env
from nets import Tiny

print(12345)
c4agents.register_network("tiny")(Tiny)

@c4env.register_player("leftmost")
def leftmost(board):
    return c4env.as_player(lambda observations, masks: masks.argmax(axis=1))

@c4agents.register_learner("columns")
class ColumnSettings(c4agents.LearnerSettings):
    def build(self, board, seed):
        return Columns(np.zeros(board.columns))

class Columns:
    def __init__(self, worth):
        self.worth = worth
    def player(self):
        worth = self.worth.copy()
        return c4env.as_player(lambda observations, masks: np.where(masks, worth, -np.inf).argmax(axis=1))
    explorer = player
    def learn(self, games):
        from credit import credit
        self.worth += credit(games)
        return {}
    def state(self):
        return {"worth": self.worth}
    def load_state(self, state):
        self.worth = state["worth"].copy()
"""
TINY = """
import torch

class Tiny(torch.nn.Module):
    def __init__(self, board, planes):
        super().__init__()
        self.layer = torch.nn.Linear(planes * board.cells, board.columns + 1)
    def forward(self, x):
        out = self.layer(x.flatten(1))
        return out[:, 1:], out[:, 0]
"""
CREDIT = """
import numpy as np

def credit(games):
    return np.bincount(games.moves[:, 0], games.results(), games.board.columns)
"""
WITH_PARTS = small(games=128, curriculum="leftmost")
BOTH_LEARNERS = {"learner": [{"kind": "columns"}, {"kind": "neural", "network": "tiny", "threads": 1}]}


@pytest.fixture
def parts():
    """A user's module, a package that it imports, and a module that it imports only while it learns."""
    Path("nets").mkdir()
    files = {"my_parts": MY_PARTS, "nets/__init__": "from .tiny import Tiny", "nets/tiny": TINY, "credit": CREDIT}
    for name, source in files.items():
        Path(f"{name}.py").write_text(source)


@pytest.fixture
def cluster():
    with ExitStack() as stack:
        yield Cluster(stack)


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


def test_a_local_sweep_goes_on_after_a_long_suspension(monkeypatch):
    slept, clock = [], distributed.scheduler.time
    monkeypatch.setattr(distributed.scheduler, "time", lambda: clock() + 600 * len(slept))

    def sleep_ten_minutes(*_):
        slept.append(True)
        assert len(slept) < PATIENCE

    with dask.config.set({"distributed.scheduler.worker-ttl": "20ms"}):  # also how often it is checked
        result = sweep(small(games=100), seeds=1, progress=sleep_ten_minutes)
    assert (result.failures, result.ranking[0].seeds) == ({}, 1)


@pytest.mark.parametrize(
    ("budget", "total"), [({"games": 10**9}, 10**9), ({"games": None, "stop": {"minutes": 60}}, 100_000)]
)
def test_progress_counts_a_run_that_is_still_going_and_stopping_ends_it(budget, total):
    def stop(games, all_games, runs, all_runs):
        if games:
            assert (games < all_games, all_games, runs, all_runs) == (True, total, 0, 1)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(small(**budget), seeds=1, progress=stop)
    wait_for(lambda: not runs_below(psutil.Process()))


@pytest.mark.slow
def test_a_local_sweep_trains_with_the_users_parts_and_finds_their_data(parts):
    Path("nets/size.txt").write_text("8")
    Path("my_parts.py").write_text(MY_PARTS + 'assert Path(__file__).with_name("nets").joinpath("size.txt").exists()\n')
    code = f"""
import c4env, c4train, my_parts
c4env.register_player("unused")(lambda board: None)
assert not c4train.sweep({WITH_PARTS}, "sweep", seeds=1, vary={BOTH_LEARNERS}).failures
"""
    python(code)
    assert len(json.loads(Path("sweep/comparison.json").read_text())["ranking"]) == 2


def test_a_part_from_a_script_is_refused_before_the_sweep_starts():
    code = f"""
import c4env, c4train
@c4env.register_player("leftmost")
def leftmost(board):
    return c4env.as_player(lambda observations, masks: masks.argmax(axis=1))
try:
    c4train.sweep({small(curriculum="leftmost")})
except c4env.InputError as error:
    print(error)
"""
    assert re.search("script or a notebook.*import my_parts.*'leftmost'", python(code))
    assert not Path("runs").exists()


def test_only_the_source_that_a_worker_lacks_is_sent(parts):
    Path("unrelated.py").touch()
    code = "import my_parts, c4train.sweeps.workers as u; print(*sorted(f.name for f in u.UserCode.gather().files))"
    assert python(code).splitlines()[-1] == "credit.py my_parts.py nets/__init__.py nets/tiny.py"


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_on_a_cluster_the_workers_devices_count(cluster):
    train(small("neural", games=1), "rival")
    config = small("neural", games=64, curriculum="rival:device=cuda")
    cluster.add_worker("a")
    with pytest.raises(InputError, match="no cuda device"):
        sweep(config, overrides={"learner.device": "cuda"})
    result = sweep(config, seeds=1, overrides={"learner.device": "cuda"}, scheduler=cluster.address)
    assert "no cuda device" in result.failures["seed0"]


@pytest.mark.slow
def test_a_run_arrives_over_a_slow_link(cluster):
    cluster.add_worker("a")
    with slow_link(cluster.address, seconds=6) as address:
        countdown = iter(range(PATIENCE))
        result = sweep(small(games=3000), seeds=1, scheduler=address, progress=lambda *_: next(countdown))
    assert (result.failures, result.ranking[0].seeds) == ({}, 1)


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["client", "worker", "scheduler"])
def test_a_run_does_not_outlive_its_client_its_worker_or_the_scheduler(cluster, victim):
    worker = cluster.add_worker("a")
    command = [*C4, "sweep", "sequence", "--set", "games=1e9", "--scheduler", cluster.address]
    client = cluster.start("client", *command)
    (run,) = wait_for(lambda: runs_below(psutil.Process(worker.pid)))
    {"client": client, "worker": worker, "scheduler": cluster.scheduler}[victim].kill()
    assert wait_for(lambda: has_ended(run))


@pytest.mark.slow
def test_the_run_of_a_killed_worker_is_done_again_on_another_that_lacks_the_users_files(cluster, parts):
    train(small(games=100), "rival")
    config = WITH_PARTS | {"games": 3000, "curriculum": {"opponent": ["rival", "leftmost"]}}
    code = f"""
import c4train, my_parts, credit, json, pathlib, shutil

def hide_the_files(*_):
    if pathlib.Path("nets").exists():
        shutil.rmtree("nets")
        pathlib.Path("credit.py").unlink()
        pathlib.Path("my_parts.py").write_text("raise ImportError")

assert not c4train.sweep({config}, "sweep", seeds=1, vary={BOTH_LEARNERS}, scheduler={cluster.address!r},
                         progress=hide_the_files).failures
for number, learner in enumerate({BOTH_LEARNERS}["learner"]):
    c4train.train({config}, f"alone{{number}}", {{"learner": learner}})
"""
    client = cluster.start(".", sys.executable, "-c", code)
    wait_for(lambda: not Path("credit.py").exists() or client.poll() is not None)
    doomed = cluster.add_worker("a")
    wait_for(lambda: runs_below(psutil.Process(doomed.pid)))
    doomed.kill()
    cluster.add_worker("b")
    assert client.wait(600) == 0
    for number, run in enumerate(sorted(Path("sweep").glob("0*"))):
        assert outcome(run) == outcome(f"alone{number}")
        assert file_names(run) == file_names(Path(f"alone{number}"))
    assert number == 1


def file_names(run):
    return sorted(str(p.relative_to(run)) for p in run.rglob("*") if not p.name.startswith((".", "events")))


def test_a_sweep_warns_once_of_a_trap_and_its_runs_may_end_by_the_clock(caplog):
    config = small("ntuple", games=None, stop={"minutes": 0.005}, openings={"share": 0})
    result = sweep(config, seeds=1, overrides={"learner.anneal_games": "auto"}, vary={"learner.trace": [0.1, 0.9]})
    assert [standing.seconds >= 0.3 for standing in result.ranking] == [True, True]
    assert ["no random openings" in message for message in caplog.messages] == [True]
    assert plot(result.folder, metric="step").exists()
