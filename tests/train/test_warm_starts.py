"""After `start_from`, "untrained" is where the run began, and the reports say so."""

import shutil

import numpy as np
import pytest

from c4agents.stored.checkpoint import numbered
from c4env import InputError, make_player
from c4train import draw_positions, evaluate, grade, list_runs, tournament, train
from made_up import sample
from runs import small


def warm_run(kind="ntuple"):
    train(small(kind, games=640), "first")
    return train(small(kind, games=64, start_from="first", seed=5), "second")


@pytest.mark.parametrize("kind", ["sequence", "ntuple", "neural"])
def test_the_untrained_agent_is_the_one_that_the_run_began_as(kind):
    warm_run(kind)
    positions = sample("5x4")
    began, blank = (make_player(spec).scores(positions) for spec in ("first", "first:untrained=yes"))
    shutil.rmtree("first")
    for spec in ("second:untrained=yes", "second/checkpoints/best.npz:untrained=yes"):
        assert np.array_equal(make_player(spec).scores(positions), began)
    assert not np.array_equal(began, blank)


def test_the_reports_have_its_figures_and_name_the_warm_start():
    run = warm_run()
    draw_positions("test.npz", board="5x4", count=90)
    graded = grade("second:untrained=yes", "test.npz")
    assert graded.overall.error_rate == grade("first", "test.npz").overall.error_rate
    evaluated = evaluate(run, "tactical", games=200)
    assert evaluated.as_dict()["untrained"] == evaluate("first", "tactical", games=200).as_dict()["matches"]
    for report in (graded, evaluated, tournament([run, "random"], games=2), list_runs("second")):
        assert "warm start from first" in " ".join(str(report).split())
    assert "warm start" not in str(evaluate("first", "tactical", games=2))


def test_a_checkpoint_that_has_left_its_run_has_no_untrained_figure():
    shutil.copy(numbered(warm_run().path)[-1], "alone.npz")
    with pytest.raises(InputError, match="only its run folder has a copy"):
        make_player("alone.npz:untrained=yes")
    assert evaluate("alone.npz", "random", games=2).untrained == []
