"""Listing runs, naming their checkpoints, and getting their numbers and figures."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from c4agents.stored.checkpoint import best_path, numbered
from c4env import InputError, Positions, make_player
from c4train import figure, list_runs, open_run, plot, resume, train
from c4train.plots.curves import Curves, Panel, across_seeds, run_curves
from c4train.training.journal import kept
from runs import small, stop_at, stored_games


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return train(small("ntuple", checkpoints={"spread": 0}), tmp_path_factory.mktemp("results") / "run").path


@pytest.fixture
def run(stored):
    return open_run(shutil.copytree(stored, "runs/run"))


def scores(spec):
    return make_player(spec).scores(Positions.from_moves(["3"], "5x4")).tolist()


def test_each_run_is_listed_with_its_state(run, c4):
    with pytest.raises(KeyboardInterrupt):
        train(small(), "runs/more/stopped", watch=stop_at(128))
    for name in ("run.json", "config.yaml", "metrics.jsonl"):
        (shutil.copytree(run.path, Path("runs", f"bad {name}")) / name).write_text("{oops\n")
    seen = []
    train(small(games=1), "runs/live", watch=lambda *_: seen.append(list_runs("runs/live").runs[0].state))
    assert seen[0] == "running"
    done = c4("runs", "--json")
    rows = {Path(row["run"]).name: row for row in json.loads(done.stdout)["runs"]}
    assert [row["state"] for row in rows.values()] == ["damaged"] * 3 + ["finished", "stopped", "finished"]
    assert all(name.removeprefix("bad ") in row["problem"] for name, row in list(rows.items())[:3])
    last = run.records()[-1]
    assert [rows["run"][key] for key in ("learner", "games", "score")] == ["ntuple", 1500, last["score"]]
    assert (rows["stopped"]["games"], done.returncode) == (128, 0)


def test_one_run_is_listed_with_its_checkpoints_and_no_weights_are_read(run, monkeypatch):
    read, sizes = np.lib.format.read_array, []
    monkeypatch.setattr(np.lib.format, "read_array", lambda file, **k: sizes.append(file.name) or read(file, **k))
    numbered(run.path)[0].write_bytes(b"")
    best = max(run.records("evaluation"), key=lambda record: record["score"])
    listed = list_runs(run).checkpoints
    assert [(one.checkpoint, one.games) for one in listed] == [
        ("812", None),
        *((str(games), games) for games in (1260, 1452, 1500)),
        ("best", best["games"]),
    ]
    assert (listed[-1].score, set(sizes)) == (best["score"], {"header.npy"})


def test_a_spec_names_a_checkpoint_by_its_games_or_as_the_best(run):
    assert scores("runs/run:checkpoint=1_260") == scores(numbered(run.path)[1]) != scores(run)
    assert scores("runs/run:Checkpoint=Best,depth=2") == scores(f"{best_path(run.path)}:depth=2")
    with pytest.raises(InputError, match=r"no checkpoint 1000\. Its checkpoints are: 812, 1260, 1452, 1500, best"):
        make_player("runs/run:checkpoint=1000")


def test_a_config_keeps_its_own_copy_of_each_checkpoint_that_it_names(run):
    early, rivals = "runs/run:checkpoint=812", ["runs/run", "runs/run:checkpoint=1260,depth=2"]
    second = train(small("ntuple", games=64, start_from=early, curriculum={"opponent": rivals}), "second")
    assert scores("second:checkpoint=0") == scores(early)
    assert sorted(map(stored_games, Path("second/inputs").iterdir())) == [812, 1260, 1500]
    shutil.rmtree(run.path)
    assert resume(second, 128).is_finished()


@given(st.integers(1, 300), st.integers(1, 5), st.integers(0, 12))
def test_pruning_keeps_the_latest_checkpoints_and_spreads_the_older_ones(count, latest, spread):
    games = []
    for number in range(count):
        games = kept([*games, number], latest, spread)
    assert (len(games), games[-latest:]) == (min(count, latest + spread), list(range(count))[-latest:])
    assert max(np.diff([0, *games])) <= max(1, 2 * count / (spread + 1))


def test_a_run_keeps_early_checkpoints_if_it_is_asked_to():
    run = train(small(checkpoints={"every": 64, "keep": 1, "spread": 3}))
    games = [int(path.stem) for path in numbered(run.path)]
    assert (len(games), games[0] < 750, games[-2:]) == (5, True, [1452, 1500])


def test_the_table_of_metrics_is_what_tensorboard_shows(run):
    events = EventAccumulator(f"{run.path}/tensorboard", size_guidance={"scalars": 0}).Reload()
    table, tags = run.metrics(), events.Tags()["scalars"]
    assert list(table.columns) == ["run", "games", "seconds", "metric", "value"]
    assert set(table.metric) == set(tags)
    assert sorted(tags)[:3] == ["0_summary/score", "0_summary/training_win_rate", "0_summary/value_loss"]
    for tag, rows in table.groupby("metric"):
        np.testing.assert_allclose(rows[["games", "value"]], [(e.step, e.value) for e in events.Scalars(tag)], 1e-6)


def test_the_training_win_rate_counts_every_game(run):
    record = run.records("training")[-2]
    wins = sum(counts["wins"] for seats in record["results"].values() for counts in seats.values())
    assert run.metrics().query("metric == 'training/win_rate'").value.iloc[-2] == wins / record["played"]


def test_metrics_as_csv_keep_a_runs_name_as_text(run, c4):
    shutil.copytree(run.path, "=cmd,1")
    assert c4("metrics", run.path, "=cmd,1", "--out", "all.csv").returncode == 0
    table = pd.read_csv("all.csv")
    assert table.run.unique().tolist() == [str(run.path), "'=cmd,1"]
    assert table.value.tolist() == pytest.approx(2 * run.metrics().value.tolist())


def test_a_figure_draws_any_metric_with_log_axes_labels_and_a_title(run):
    drawn = figure([run], metric=["Value_Loss", "wins"], log_x=True, log_y=True, labels="_$mine$", title="A $title$")
    loss, wins = drawn.axes
    expected = run.metrics().query("metric == 'learner/value_loss'")
    np.testing.assert_array_equal(loss.lines[0].get_xydata(), expected[["games", "value"]])
    assert (loss.get_xscale(), loss.get_yscale(), wins.get_title()) == ("log", "log", "Against tactical")
    assert (drawn.get_suptitle(), drawn.legends[0].get_texts()[0].get_text()) == ("A $title$", "_$mine$")


def test_smoothing_is_an_exponential_mean_over_the_faint_raw_curve(run):
    raw, smooth, *_ = figure(run, metric="win_rate", smooth=0.6).axes[0].lines
    np.testing.assert_allclose(smooth.get_ydata(), pd.Series(raw.get_ydata()).ewm(alpha=0.4).mean())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metric": "valeu_loss"}, "Did you mean 'learner/value_loss'"),
        ({"metric": "draws"}, "Several metrics"),
        ({"labels": ["a", "b"]}, "one label for each of run"),
        ({"smooth": 5}, "0 to 0.999"),
    ],
)
def test_a_bad_plot_option_is_refused(run, options, cause):
    with pytest.raises(InputError, match=cause):
        plot(run, **options)


def test_metrics_may_follow_one_flag_or_one_each(run, c4):
    for out, flags in (("a.png", ["step", "loss"]), ("b.png", ["step", "--metric", "loss"])):
        assert c4("plot", run.path, "--metric", *flags, "--out", out).returncode == 0
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()


def test_a_curve_starts_untrained_and_keeps_the_two_starts_apart(run):
    curves, panel = run_curves(run, "games"), Panel("wins", "tactical")
    assert curves.stages == [(300, "tactical + self + pool")]
    assert curves.curves[panel, 4][0].tolist() == [0, 428, 812, 1260, 1500]
    assert curves.curves[panel, 0][1, -1] == run.records("evaluation")[-1]["matches"][0]["both"]["win_rate"]


def test_seeds_of_different_lengths_are_averaged_at_their_ends_too():
    runs = [Curves({"key": np.array([xs, xs, xs, xs], float)}, []) for xs in ([0, 10, 14], [0, 10, 20, 22])]
    assert across_seeds(runs).curves["key"][1].tolist() == [0, 10, 18]


@pytest.mark.parametrize(("kept", "problem"), [(0.5, "is damaged"), (None, "is missing")])
def test_a_finished_run_without_its_newest_checkpoint_is_listed_as_damaged(kept, problem):
    newest = numbered(train(small(games=500), "cut").path)[-1]
    if kept:
        newest.write_bytes(newest.read_bytes()[: int(kept * newest.stat().st_size)])
    else:
        newest.unlink()
    (summary,) = list_runs("cut").runs
    assert (summary.state, problem in summary.problem) == ("damaged", True)


def test_the_legend_says_which_run_lacks_a_metric():
    runs = [train(small(kind, games=64), kind) for kind in ("ntuple", "sequence")]
    (legend,) = figure(runs, metric="value_loss").legends
    assert [text.get_text() for text in legend.get_texts()][:2] == ["ntuple", "sequence (has no value_loss)"]
