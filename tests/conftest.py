import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from c4agents.learner import LEARNERS
from c4agents.learners.neural.hyperparameters import NETWORKS
from c4agents.learners.neural.methods.method import METHODS
from c4env import user_code
from c4env.player.searches import SEARCHES
from c4env.player.specs import PLAYERS
from c4train.cli import main
from chat_server import ChatServer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background jobs with Ctrl-C ignored
os.environ.setdefault("OMP_NUM_THREADS", "1")  # on a busy machine, PyTorch's threads spend their time waiting

ABSENT = [name for name in ("torch", "onnxruntime", "pettingzoo", "pyspiel", "sb3_contrib") if not find_spec(name)]
STARTUP = Path(__file__).with_name("startup")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(STARTUP), os.environ.get("PYTHONPATH")]))
runpy.run_path(str(STARTUP / "sitecustomize.py"))


def needs(found, what):
    """Skip for want of something outside the checkout, except in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "web":  # most start a browser
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _skipped_for_want_of_a_package((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    return _skipped_for_want_of_a_package((yield))


def _skipped_for_want_of_a_package(report):
    """Some have no wheels for an Intel Mac or the newest Python. CI has them all."""
    for package in ABSENT if report.failed and not os.environ.get("CI") else ():
        if re.search(rf"No module named '{package}|{package} is not installed", report.longreprtext):
            report.outcome, report.longrepr = "skipped", (report.nodeid, 0, f"needs {package}")
    return report


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("C4_BOOKS", str(tmp_path / "books"))


@pytest.fixture(autouse=True)
def _own_registrations(monkeypatch):
    """What a test registers ends with it, so that no other test's sweep sends it to its workers."""
    monkeypatch.setattr(user_code, "_user_modules", {})
    for names in (PLAYERS, LEARNERS, NETWORKS, METHODS, SEARCHES):
        monkeypatch.setattr(names, "_own", {})


@pytest.fixture
def chat(tmp_path, monkeypatch):
    """A chat server. Its replies are kept in the test's folder, and the tester's own address and key are not used."""
    monkeypatch.setattr("c4env.player.chat.cache_root", lambda: tmp_path / "cache")
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    server = ChatServer()
    yield server
    server.stop()


@pytest.fixture
def one_copy(monkeypatch):
    """A small export counts as slow to load. On a quick processor it wouldn't, and a proof would take minutes."""
    monkeypatch.setattr("c4env.player.programs.lone_answers._SLOW_SECONDS", 0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def solved_files():
    files = sorted((Path(__file__).parents[2] / "shared" / "positions").glob("*.txt"))
    return needs(files, "Pons's solved positions in ../shared/positions")


@pytest.fixture(scope="session")
def chromium():
    return needs(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium on the PATH")


@pytest.fixture(scope="session")
def firefox():
    return needs(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox on the PATH")


@pytest.fixture(scope="session")
def webkit():
    return [needs(shutil.which(program), f"{program} on the PATH") for program in ("WebKitWebDriver", "Xvfb")]


@pytest.fixture
def c4(capsys, monkeypatch):
    """Runs the command line in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["c4", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def c_compiler():
    return needs(shutil.which("cc"), "a C compiler on the PATH")
