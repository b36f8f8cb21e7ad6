import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from c4env import InputError, Positions, make_player
from c4env.player.specs import Spec


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("AlphaBeta: Depth = 3, noise=1e-1", Spec("name", "alphabeta", {"depth": 3, "noise": 0.1})),
        ("./random", Spec("path", "./random")),
        (r"C:\runs\a", Spec("path", r"C:\runs\a")),
        (r"C:\runs\a:depth=5", Spec("path", r"C:\runs\a", {"depth": 5})),
        ("py:bots.mine:noise=0.5", Spec("py", "bots.mine", {"noise": 0.5})),
    ],
)
def test_a_spec_reads_as_a_name_a_path_or_an_import(text, expected):
    assert Spec.parse(text) == expected == Spec.parse(str(expected))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("alphabta", "Did you mean 'alphabeta'"),
        ("alphabeta:dept=3", "Did you mean 'depth'"),
        ("alphabeta:depth=99", "from 1 to 16"),
        ("lines:depth=2.5", "whole number"),
        ("lines:depth=1,depth=2", "twice"),
        ("lines:4", "NAME=VALUE"),
        ("weights:style=wild", "offensive"),
        ("random:noise=nan", "0 to 1"),
        ("random:noise=" + "9" * 400, "0 to 1"),
        ("py:no_such_module.x", "ModuleNotFoundError"),
        (".", "not a run folder"),
        ("", "spec"),
    ],
)
def test_a_bad_spec_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        make_player(text)


@given(st.sampled_from(["", "lines:", "weights:", "random:noise="]), st.text("depth=,:.0123456789-e ~\0", max_size=20))
def test_any_text_is_a_player_or_is_refused(start, rest):
    try:
        player = make_player(start + rest)
    except InputError:
        return
    assert callable(player.choose)


def test_noise_is_the_share_of_random_moves(rng):
    columns = make_player("lines:depth=1,noise=0.35").choose(Positions.from_moves([""] * 4000), rng)
    assert np.mean(columns != 3) == pytest.approx(0.35 * 6 / 7, abs=0.03)


@pytest.mark.parametrize("attribute", ["function", "Class", "instance"])
def test_py_names_a_function_a_class_or_an_object(attribute, rng, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path(f"mine_{attribute}.py").write_text(
        "def function(observations, masks): return [5] * len(masks)\n"
        "class Class:\n    def choose(self, positions, rng): return [5] * len(positions)\n"
        "instance = Class()\n"
    )
    assert list(make_player(f"py:mine_{attribute}.{attribute}").choose(Positions.from_moves(["", "1"]), rng)) == [5, 5]
