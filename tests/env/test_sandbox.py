"""What a confined program can and can't reach. Every file and server here is the test's own."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from c4env import InputError, Positions, make_player
from c4env.player.programs.sandbox import protections
from conftest import needs

EXAMPLE = Path(__file__).parents[2] / "examples" / "assignment"


@pytest.fixture(autouse=True)
def _landlock():
    needs(protections() == ["files", "network"], "Linux 6.7 or later, with Landlock")


def column(spec):
    return int(make_player(spec).choose(Positions.from_moves(""), np.random.default_rng(0))[0])


def does(deed, options=""):
    """Whether a program can do that, both as a submission and as a command."""
    Path("mine").mkdir(exist_ok=True)
    source = f"import os, socket\ntry:\n    {deed}\n    done = 1\nexcept (PermissionError, KeyError):\n    done = 0\n"
    Path("mine/main.py").write_text(source + "agent = lambda o: done")
    Path("mine/command.py").write_text(source + "input(); print(done)")
    return [bool(column(spec + options)) for spec in ("kaggle:mine", "exec:python mine/command.py")]


@pytest.mark.parametrize(
    "deed",
    [
        "open('{}/marks.txt').read()",
        "os.listdir('{}')",
        "open('{}/marks.txt', 'a').write('!')",
        "open('{}/new.txt', 'w')",
        "os.truncate('{}/marks.txt', 0)",
        "open('{}/mine/main.py', 'a')",
        "os.environ['MARKERS_TOKEN']",
    ],
)
def test_the_marker_s_files_and_variables_are_out_of_reach_unless_the_sandbox_is_lifted(deed, tmp_path, monkeypatch):
    monkeypatch.setenv("MARKERS_TOKEN", "made up")
    monkeypatch.syspath_prepend(tmp_path)
    Path("marks.txt").write_text("alice 10")
    assert does(deed.format(tmp_path)) == [False, False]
    assert (Path("marks.txt").read_text(), Path("new.txt").exists()) == ("alice 10", False)
    assert does(deed.format(tmp_path), ":sandbox=no") == [True, True]


def test_another_program_s_scratch_folder_is_out_of_reach():
    Path("other.py").write_text("agent = lambda o: 0")
    other = make_player("kaggle:other.py")
    deed = f"open({other.workplace._setup['file']!r}).read()"
    assert (does(deed), does(deed, ":sandbox=no")) == ([False] * 2, [True] * 2)


def test_no_tcp_connection_is_opened():
    with socket.create_server(("127.0.0.1", 0)) as server:
        deed = f"socket.socket().connect({server.getsockname()})"
        assert does(deed) == [False, False]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
        assert does(deed, ":sandbox=no") == [True, True]


def test_a_process_outside_gets_no_signal():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as other:
        from py_landlock import get_abi_version

        needs(get_abi_version() >= 6, "Linux 6.12 or later")
        assert does(f"os.kill({other.pid}, 0)") == [False, False]


def test_its_own_folder_and_temporary_files_can_be_written():
    deed = "import tempfile; tempfile.mkstemp(); os.mkdir(d := tempfile.mktemp(dir='.')); open(d + '/a', 'w')"
    assert does(deed) == [True, True]
    assert sorted(os.listdir("mine")) == ["command.py", "main.py"]  # noqa: PTH208


def test_a_link_does_not_bring_the_marker_s_file_along(tmp_path):
    Path("mine").mkdir()
    Path("marks.txt").write_text("6")
    Path("mine/data.txt").symlink_to(tmp_path / "marks.txt")
    Path("mine/main.py").write_text("agent = lambda o: int(open('data.txt').read())")
    with pytest.raises(InputError, match="is a link"):
        column("kaggle:mine")


def test_a_refusal_says_that_it_is_the_sandbox_s(tmp_path):
    Path("logs.py").write_text(f"agent = lambda o: open({str(tmp_path / 'log')!r}, 'w')")
    with pytest.raises(InputError, match=r"Permission denied.*only its own files"):
        column("kaggle:logs.py")


@pytest.mark.parametrize(
    "source",
    [
        "import numpy\nagent = lambda o: int((numpy.eye(3) @ numpy.eye(3)).sum())",
        "import torch\nagent = lambda o: torch.nn.Conv2d(1, 3, 1)(torch.zeros(1, 1, 2, 2)).shape[1]",
        "import c4env\nagent = lambda o: c4env.Board().columns // 2",
    ],
    ids=["numpy", "torch", "c4env"],
)
def test_installed_libraries_run(source):
    Path("mine.py").write_text(source)
    assert column("kaggle:mine.py") == 3


def test_a_compiled_program_runs_alone_and_in_a_folder(c_compiler):
    Path("mine").mkdir()
    subprocess.run([c_compiler, "-o", "mine/agent", EXAMPLE / "agent.c"], check=True)
    assert column("exec:mine/agent") == 3
    Path("mine/agent").chmod(0o600)
    assert column("exec:mine") == 3
