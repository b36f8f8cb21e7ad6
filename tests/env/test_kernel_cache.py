"""Compiled code is kept between processes, and is used only for what it was compiled from."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from runs import C4, python

PLIES = "import c4env; print(c4env.Positions.from_moves(['4453']).plies())"
HERE = os.environ | {"C4_CACHE": "."}


def kernel_files():
    return sorted(Path("kernels").glob("*/*/*"))


def test_importing_and_help_load_nothing_heavy_and_compile_nothing(tmp_path):
    code = (
        "import sys, c4env\nfrom c4train.cli import run\nrun(['--help'])\n"
        "print('heavy:', [name for name in ('torch', 'dask', 'matplotlib', 'pandas', 'openai') if name in sys.modules])"
    )
    assert "heavy: []" in python(code, env=os.environ | {"C4_CACHE": str(tmp_path)})
    assert not kernel_files()


def printed_by(*commands, **options):
    code = "import sys\nsys.stderr = sys.stdout\nfrom c4train.cli import run\n"
    return python(code + f"for line in {commands}: run(line.split())", **options).splitlines()


@pytest.mark.slow
def test_the_first_compile_is_announced_and_no_later_start(tmp_path):
    command, env = "eval random --vs random --games 2", os.environ | {"C4_CACHE": str(tmp_path)}
    announcement, *first = printed_by(command, env=env)
    assert announcement.startswith("Compiling")
    assert printed_by(command, env=env) == [line for line in first if not line.startswith("Compiling")]


def test_a_second_process_loads_the_recursive_kernels():
    first, second = (printed_by("move alphabeta 44", "move lines:depth=3 44") for _ in range(2))
    assert [line for line in first if "Compiling" not in line] == second


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    code = "import c4env; print(c4env.Positions.from_moves(['4453']).plies())"
    assert python(code, env=os.environ | {"C4_CACHE": str(tmp_path / "file")}) == "[4]\n"


@pytest.mark.slow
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
        f"from c4env.runtime.kernels import kernel\n{statement}\n@kernel\ndef whole(): return {call}\n"
    )
    Path("c4mine/middle.py").write_text("from .inner import *\nimport c4mine.outer\n")
    for answer in (1, 22):
        Path("c4mine/inner.py").write_text(
            f"from c4env.runtime.kernels import inline\n@inline\ndef part(): return {answer}\n"
        )
        code = "from c4mine.outer import whole; print(whole())"
        assert python(code, env=os.environ | {"C4_CACHE": str(tmp_path)}) == f"{answer}\n"
        assert len(kernel_files()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["empty", "cut short", "one bit"])
def test_a_damaged_file_is_compiled_anew(damage):
    python(PLIES, env=HERE)
    (path,) = kernel_files()
    whole = path.read_bytes()
    damaged = {"empty": b"", "cut short": whole[:500], "one bit": whole[:900] + bytes([whole[900] ^ 1]) + whole[901:]}
    path.write_bytes(damaged[damage])
    assert python(PLIES, env=HERE) == "[4]\n"
    assert path.read_bytes() != damaged[damage]


def test_a_file_that_holds_the_code_of_another_signature_is_not_used():
    Path("c4sums.py").write_text(
        "from c4env.runtime.kernels import kernel\n@kernel\ndef second(numbers): return numbers[1]\n"
    )
    code = "import numpy, c4sums; a = numpy.arange(9); print(c4sums.second(a), c4sums.second(a[::4]))"
    assert python(code, env=HERE) == "1 4\n"
    first, second = kernel_files()
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0]), first.write_bytes(contents[1])
    assert python(code, env=HERE) == "1 4\n"
    assert first.read_bytes() != contents[1]


@pytest.mark.slow
def test_processes_that_save_different_signatures_at_once_keep_them_all():
    Path("c4sums.py").write_text(
        "from c4env.runtime.kernels import kernel\n@kernel\ndef second(numbers): return numbers[1]\n"
    )
    arrays = ["numpy.arange(9)", "numpy.arange(9)[::4]", "numpy.arange(2, 9, dtype='i1')"]
    codes = [f"import numpy, c4sums; print(c4sums.second({array}))" for array in arrays]
    for process in [subprocess.Popen([C4[0], "-c", code], env=HERE) for code in codes]:
        assert process.wait(600) == 0
    saved = [(path, path.read_bytes()) for path in kernel_files()]
    assert [python(code, env=HERE) for code in codes] == ["1\n", "4\n", "3\n"]
    assert (len(saved), [(path, path.read_bytes()) for path in kernel_files()]) == (3, saved)


def test_kernels_that_nobody_has_used_for_a_month_are_cleared_away_and_nothing_else():
    for name, days in (("0" * 16, 40), ("1" * 16, 2), ("notes", 40)):
        Path("kernels", name, "inside").mkdir(parents=True)
        os.utime(Path("kernels", name), (time.time() - days * 24 * 3600,) * 2)
    python(PLIES, env=HERE)
    assert {path.parent.name for path in Path("kernels").glob("*/inside")} == {"1" * 16, "notes"}


def test_kernels_run_when_the_caches_disk_is_full():
    code = (
        "import resource, signal\nsignal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "import c4env; print(c4env.Positions.from_moves(['4453']).plies())"
    )
    assert python(code, env=os.environ | {"C4_CACHE": ".", "PYTHONDONTWRITEBYTECODE": "1"}) == "[4]\n"


def test_kernels_run_and_no_book_is_found_with_no_home_folder():
    homeless = "import pwd\ndef missing(_): raise KeyError\npwd.getpwuid = missing\n"
    book = "from c4agents.solver.book import find_book\nprint(find_book(c4env.Board(4, 4), 'auto'))"
    code = f"{homeless}{PLIES}\n{book}"
    plain = {name: value for name, value in os.environ.items() if not name.startswith(("HOME", "XDG_", "C4_"))}
    assert python(code, env=plain) == "[4]\nNone\n"
    assert not list(Path().iterdir())


def test_with_compiling_switched_off_a_command_says_so():
    switched_off = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([*C4, "move", "lines"], env=switched_off, capture_output=True, text=True)
    assert (done.returncode, done.stderr.startswith("Error: NUMBA_DISABLE_JIT is set")) == (2, True)
