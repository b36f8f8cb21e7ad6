import os
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from c4env import InputError, Positions, make_player
from c4env.specs import Spec
from runs import python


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


def test_importing_and_help_load_nothing_heavy_and_compile_nothing(tmp_path):
    code = (
        "import sys, c4env\nfrom c4train.cli import app\napp(['--help'], standalone_mode=False)\n"
        "print('heavy:', [name for name in ('torch', 'dask', 'matplotlib') if name in sys.modules])"
    )
    assert "heavy: []" in python(code, env=os.environ | {"C4_CACHE": str(tmp_path)})
    assert not list(tmp_path.rglob("*.nbc"))


def printed_by(*commands, **options):
    code = "import sys\nsys.stderr = sys.stdout\nfrom c4train.cli import app\n"
    return python(code + f"for line in {commands}: app(line.split(), standalone_mode=False)", **options).splitlines()


def test_the_first_compile_is_announced_and_no_later_start(tmp_path):
    command, env = "eval random --vs random --games 2", os.environ | {"C4_CACHE": str(tmp_path)}
    announcement, *first = printed_by(command, env=env)
    assert announcement.startswith("Compiling")
    assert printed_by(command, env=env) == first


def test_a_second_process_loads_the_recursive_kernels():
    first, second = (printed_by("move alphabeta 44", "move lines:depth=3 44") for _ in range(2))
    assert [line for line in first if "Compiling" not in line] == second


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    code = "import c4env; print(c4env.Positions.from_moves(['4453']).plies())"
    assert python(code, env=os.environ | {"C4_CACHE": str(tmp_path / "file")}) == "[4]\n"


@pytest.mark.parametrize(
    ("statement", "call"),
    [
        ("from c4mine.inner import part", "part()"),
        ("from c4mine import inner", "inner.part()"),
        ("import os, c4mine.inner as other", "other.part()"),
        ("if True:\n    from . import (\n        middle,\n    )", "middle.part()"),
    ],
)
def test_a_cached_kernel_follows_a_change_in_another_file_however_that_is_imported(statement, call, tmp_path):
    (tmp_path / "c4mine").mkdir()
    Path("c4mine/outer.py").write_text(
        f"from c4env.kernels import kernel\n{statement}\n@kernel\ndef whole(): return {call}\n"
    )
    Path("c4mine/middle.py").write_text("from .inner import *\nimport c4mine.outer\n")
    for answer in (1, 22):
        Path("c4mine/inner.py").write_text(f"from c4env.kernels import inline\n@inline\ndef part(): return {answer}\n")
        code = "from c4mine.outer import whole; print(whole())"
        assert python(code, env=os.environ | {"C4_CACHE": str(tmp_path)}) == f"{answer}\n"


@pytest.mark.parametrize(("files", "length"), [("*.nbi", 0), ("*.nbc", 500)])
def test_a_cache_file_that_was_cut_short_is_compiled_anew(files, length, tmp_path):
    code, env = "import c4env; print(c4env.Positions.from_moves(['4453']).plies())", os.environ | {"C4_CACHE": "."}
    python(code, env=env)
    (path,) = tmp_path.rglob(files)
    path.write_bytes(path.read_bytes()[:length])
    assert python(code, env=env) == "[4]\n"
    assert path.stat().st_size > length


def test_kernels_run_when_the_caches_disk_is_full():
    code = (
        "import resource, signal\nsignal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "import c4env; print(c4env.Positions.from_moves(['4453']).plies())"
    )
    assert python(code, env=os.environ | {"C4_CACHE": ".", "PYTHONDONTWRITEBYTECODE": "1"}) == "[4]\n"
