"""The script that confines itself, and then runs a program. It imports nothing of c4env, so that it starts quickly.

Requests and answers are lines of JSON. A *copy* is the program as it is started for one game: a process for a command,
and for a Python file one run of it, with its own globals, its own modules and its own state of the global generators.
"""

import ctypes
import json
import os
import random
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from numbers import Integral
from pathlib import Path
from time import perf_counter
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

Values = dict[str, Any]

_SUBREAPER = 36  # prctl's PR_SET_CHILD_SUBREAPER
_SPARE_TASKS = 4096  # processes and threads, beyond those that the machine has at the start
_LARGEST_FILE = 2**30
_SEEDERS: dict[str, Callable[[Any, int], object]] = {
    "random": lambda module, seed: module.seed(seed),
    "numpy.random": lambda module, seed: module.seed(seed),
    "torch": lambda module, seed: module.default_generator.manual_seed(seed),
}


class _Fields(dict[str, Any]):
    """Kaggle's arguments, which are read by key, by attribute or through `vars`."""

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        self.__dict__ = self


class _CommandCopy:
    """A process that reads a line for each move, and answers with a line."""

    def __init__(self, setup: SimpleNamespace, seed: int) -> None:
        self._setup, self._seed = setup, seed
        self._process: subprocess.Popen[bytes] | None = None

    def load(self) -> None:
        self._process = self._process or subprocess.Popen(
            self._setup.command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"C4_SEED": str(self._seed)},
            start_new_session=True,
        )

    def move(self, observation: Values, watch: bool, is_replay: bool) -> Values:
        assert self._process and self._process.stdin and self._process.stdout
        game = [self._setup.configuration[key] for key in ("columns", "rows", "inarow")]
        seconds, cells = f"{self._setup.configuration['actTimeout']:g}", "".join(map(str, observation["board"]))
        with suppress(OSError):  # it has ended, which the next lines tell
            self._process.stdin.write(" ".join(map(str, [*game, observation["mark"], seconds, cells])).encode() + b"\n")
        if not (line := self._process.stdout.readline(1000)):
            raise EOFError(f"the program ended with the status {self._process.wait()}, and gave no answer")
        text = line.decode(errors="replace").strip()
        return {"column": int(text) if text.isdecimal() else None, "shown": repr(text)[:70], "drew": False}

    def advice(self) -> str:
        return ""

    def end(self) -> None:
        if self._process:
            with suppress(OSError), self._process as process:
                os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()


class _Interpreter:
    """What the copies of a Python file share: the import system, the current folder and the global generators."""

    def __init__(self, setup: SimpleNamespace) -> None:
        self.active: _PythonCopy | None = None
        self.remarks: set[str] = set()
        self.watched: Values = {}  # the generators before the move that is being made
        self._setup, self._installed = setup, set(sys.modules)
        sys.meta_path[:] = [_finder(self._named), *sys.meta_path, _finder(self._left_behind)]

    def _named(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        """Finds the modules that the setup names, and seeds a library's generator when that is first imported."""
        if name in self._setup.modules:
            return spec_from_file_location(name, self._setup.modules[name])
        spec: Any = PathFinder.find_spec(name, path) if name in _SEEDERS else None
        if spec:
            run = spec.loader.exec_module

            def run_and_seed(module: ModuleType) -> None:
                run(module)
                _SEEDERS[name](module, self.active.seed if self.active else 0)
                self.watched = _generators() | self.watched

            spec.loader.exec_module = run_and_seed
        return spec

    def _left_behind(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, self.active.left_behind) if self.active and path is None else None
        if spec:
            self.remarks.add(f"it first imports {name} during a move, when Kaggle no longer finds it")
        return spec

    def switch_to(self, copy: "_PythonCopy | None") -> None:
        if copy is self.active:
            return
        if self.active:
            self.active.modules, self.active.generators = self._take_own_modules(), _generators()
            self.active.path, self.active.folder = sys.path[:], os.getcwd()  # noqa: PTH109
        self.active = copy
        if copy:
            sys.modules.update(copy.modules)
            sys.path[:] = copy.path
            os.chdir(copy.folder)
            for name in _SEEDERS.keys() & sys.modules.keys():
                _SEEDERS[name](sys.modules[name], copy.seed)
            _restore(copy.generators)

    def _take_own_modules(self) -> dict[str, ModuleType]:
        """Take the Python modules of the scratch folder out of `sys.modules`. Compiled ones can't be loaded twice."""
        new = sys.modules.keys() - self._installed
        own = {name for name in new if self._is_own(getattr(sys.modules[name], "__dict__", {}))}
        self._installed |= new - own
        return {name: sys.modules.pop(name) for name in own}

    def _is_own(self, members: Values) -> bool:
        file = members.get("__file__")
        places = [file] * str(file).lower().endswith(".py") if file else members.get("__path__") or ()
        return any(Path(place).absolute().is_relative_to(self._setup.scratch) for place in places)


class _PythonCopy:
    """One run of a Kaggle submission."""

    def __init__(self, setup: SimpleNamespace, seed: int) -> None:
        self.seed, self.path, self.folder = seed, setup.path, setup.folder
        self.modules: dict[str, ModuleType] = {}
        self.generators: Values = {}
        self.left_behind: list[str] = []  # Kaggle has the file's folder on the path only while the file loads
        self._setup, self._name = setup, ""
        self._interpreter: _Interpreter = setup.interpreter
        self._names: Values = {}
        self._agent: Any = None

    def load(self) -> None:
        self._interpreter.switch_to(self)
        if self._agent is not None:
            return
        sys.path += [folder := str(Path(self._setup.file).parent), self._setup.folder][: 1 + self._setup.is_adapted]
        exec(_compiled(self._setup.file), self._names)
        if not self._setup.is_adapted:
            self.left_behind = [sys.path.pop(), folder]
        callables = [(name, value) for name, value in self._names.items() if callable(value)]
        if not callables:
            raise LookupError("it defines no function. End it with `def agent(observation, configuration)`.")
        self._name, self._agent = callables[-1]

    def move(self, observation: Values, watch: bool, is_replay: bool) -> Values:
        agent, interpreter = self._agent, self._interpreter
        interpreter.watched = _generators() if watch or is_replay else {}
        count = agent.__code__.co_argcount if hasattr(agent, "__code__") else 2
        move = agent(*(_Fields(observation), _Fields(self._setup.configuration))[:count])
        if is_replay:
            _restore(interpreter.watched)
        column = int(move) if isinstance(move, Integral) and not isinstance(move, bool) else None
        if column is not None and not isinstance(move, int):
            interpreter.remarks.add("it answers with a NumPy integer, where Kaggle wants int(column)")
        return {"column": column, "shown": repr(move)[:70], "drew": watch and _generators() != interpreter.watched}

    def advice(self) -> str:
        """For a fault of a last callable that doesn't look like Kaggle's agent."""
        code = getattr(self._agent, "__code__", None)
        parameters = ", ".join(code.co_varnames[: code.co_argcount]) if code else ""
        if self._agent is None or self._setup.is_adapted or self._name == "agent" or parameters.startswith("obs"):
            return ""
        called = f"{self._name}({parameters})" if code else self._name
        return (
            f"As Kaggle does, c4 called the file's last callable, {called}, as agent(observation, configuration). "
            "Put the agent last or, for another interface, name an adapter: --adapter FILE.py in a tournament, and "
            "otherwise kaggle:AGENT.py:adapter=FILE.py."
        )

    def end(self) -> None:
        if self._interpreter.active is self:
            self._interpreter.switch_to(None)
        for names in (self._names, *map(vars, self.modules.values())):
            names.clear()  # functions and their globals form cycles, which would hold on to large tables


def _finder(find_spec: Callable[..., ModuleSpec | None]) -> Any:
    return SimpleNamespace(find_spec=find_spec)


@cache
def _compiled(file: str) -> CodeType:
    return compile(Path(file).read_bytes(), file, "exec", dont_inherit=True)


def _generators() -> Values:
    states: Values = {"random": random.getstate()}
    if hasattr(numpys := sys.modules.get("numpy.random"), "get_state") and numpys:
        kind, words, *place = numpys.get_state()
        states["numpy.random"] = (kind, words.tolist(), *place)
    return states


def _restore(states: Values) -> None:
    for name, state in states.items():
        (random.setstate if name == "random" else sys.modules[name].set_state)(state)


def _answer(copy: _PythonCopy | _CommandCopy, question: Values | None) -> Values:
    """As on Kaggle, loading is part of a copy's first move. With no question, it is all."""
    started = perf_counter()
    try:
        copy.load()
        answer = copy.move(**question) if question else {}
    except BaseException as error:
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        answer = {"error": f"{type(error).__name__}: {' '.join(str(error).split())[:300]}", "frames": frames}
    return answer | {"seconds": perf_counter() - started, "advice": copy.advice()}


def _limit() -> None:
    """The host watches memory and processes. These limits catch what is too quick for it."""
    import resource

    tasks = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2]) + _SPARE_TASKS
    limits = {resource.RLIMIT_NPROC: tasks, resource.RLIMIT_FSIZE: _LARGEST_FILE, resource.RLIMIT_CORE: 0}
    for kind, most in limits.items():
        if not 0 <= resource.getrlimit(kind)[0] < most:
            resource.setrlimit(kind, (most, most))
    ctypes.CDLL(None).prctl(_SUBREAPER, 1, 0, 0, 0)  # a process whose parent has gone stays in this family


def _confine(scratch: str, readable: list[str]) -> None:
    """It binds this process and all that it starts, for good. With no rule for the network, TCP is closed."""
    from py_landlock import AccessFs, Landlock

    rules, devices = Landlock(strict=False), AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK
    for path in (*readable, "/proc/self"):
        listing = AccessFs.READ_DIR if Path(path).is_dir() else AccessFs(0)
        rules.add_path_rule(path, access=AccessFs.READ_FILE | AccessFs.EXECUTE | listing)
    rules.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)
    rules.add_path_rule(scratch, access=~devices).apply()


def _main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    setup = SimpleNamespace(**json.loads(requests.readline()))
    if sys.platform == "linux":
        _limit()
    if setup.readable:
        _confine(setup.scratch, setup.readable)
    setup.interpreter, kind = _Interpreter(setup), _CommandCopy if setup.command else _PythonCopy
    copies: dict[int, _PythonCopy | _CommandCopy] = {}
    answers.write(b"{}\n")
    for line in requests:
        number, seed, question, ended = json.loads(line)
        for each in copies.keys() & ended:
            copies.pop(each).end()
        if number not in copies:
            copies[number] = kind(setup, seed)
        answer = _answer(copies[number], question) | {"remarks": list(setup.interpreter.remarks)}
        answers.write(json.dumps(answer).encode() + b"\n")
    for copy in copies.values():
        copy.end()


if __name__ == "__main__":
    _main()
    os._exit(0)  # the program's threads must not keep it alive
