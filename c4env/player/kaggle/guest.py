"""The script that runs a submission's code. It imports nothing of c4env, so that it starts quickly.

Requests and answers are lines of JSON. A *copy* is one run of the file, with its own globals, its own helper modules
and its own state of the global generators.
"""

import json
import os
import random
import sys
import time
import traceback
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

_OURS = {"c4env", "c4agents", "c4train"}


class _Fields(dict[str, Any]):
    """Submissions read their arguments by key or by attribute."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no '{name}' here, only {', '.join(self)}")
        return self[name]

    def __setattr__(self, name: str, value: object) -> None:
        self[name] = value


class _Copy:
    def __init__(self) -> None:
        self.names: dict[str, Any] = {}
        self.agent: Callable[..., Any] | None = None
        self.helpers: dict[str, ModuleType] = {}
        self.generators: Any = None


class _Guest:
    def __init__(self, file: str, configuration: dict[str, Any]) -> None:
        self._file, self._configuration = file, configuration
        self._folder = Path(file).parent
        self._neighbours = {path.stem for path in self._folder.glob("*")} - _OURS
        self._copies: dict[int, _Copy] = {}
        self._active: _Copy | None = None

    @cached_property
    def _code(self) -> CodeType:
        return compile(Path(self._file).read_bytes(), self._file, "exec", dont_inherit=True)

    def answer(
        self, copy: int, seed: int, ended: list[int], observation: dict[str, Any] | None, watch: bool
    ) -> dict[str, Any]:
        """As on Kaggle, running the file is part of a copy's first move. With no observation, it is all."""
        for number in ended:
            self._end(number)
        own = self._activate(copy, seed)
        answer: dict[str, Any] = {}
        started = time.perf_counter()
        try:
            agent = own.agent = own.agent or self._last_callable(own.names)
            if observation is not None:
                before = _generators() if watch else None
                count = agent.__code__.co_argcount if hasattr(agent, "__code__") else 2
                answer = _described(agent(*(_Fields(observation), _Fields(self._configuration))[:count]))
                answer["drew"] = watch and _generators() != before
        except BaseException as error:
            frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
            answer = {"error": f"{type(error).__name__}: {' '.join(str(error).split())[:300]}", "frames": frames}
        return answer | {"seconds": time.perf_counter() - started, "loaded": own.agent is not None}

    def _last_callable(self, names: dict[str, Any]) -> Callable[..., Any]:
        exec(self._code, names)
        callables = list(filter(callable, names.values()))
        if not callables:
            raise LookupError("it defines no function. End it with `def agent(observation, configuration)`.")
        return callables[-1]

    def _activate(self, number: int, seed: int) -> _Copy:
        own = self._copies.setdefault(number, _Copy())
        if own is not self._active:
            if self._active:
                self._active.helpers, self._active.generators = self._take_helpers(), _generators()
            sys.modules.update(own.helpers)
            if own.generators is None:
                random.seed(seed)
                np.random.seed(seed)
            else:
                _restore(*own.generators)
            self._active = own
        return own

    def _end(self, number: int) -> None:
        if own := self._copies.pop(number, None):
            if own is self._active:
                own.helpers, self._active = self._take_helpers(), None
            for names in (own.names, *map(vars, own.helpers.values())):
                names.clear()  # functions and their globals form cycles, which would hold on to large tables

    def _take_helpers(self) -> dict[str, ModuleType]:
        """Take the Python modules that came from beside the file out of `sys.modules`."""
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self._neighbours]
        return {name: sys.modules.pop(name) for name in names if self._is_helper(name)}

    def _is_helper(self, name: str) -> bool:
        members = getattr(sys.modules[name], "__dict__", {})
        place = str(self._folder.joinpath(*name.split(".")))
        return members.get("__file__") == f"{place}.py" or place in members.get("__path__", ())


def _described(move: object) -> dict[str, Any]:
    column = int(move) if isinstance(move, int | np.integer) and not isinstance(move, bool) else None
    return {"column": column, "shown": repr(move)[:70], "is_numpy": isinstance(move, np.integer)}


def _generators() -> tuple[Any, tuple[Any, ...]]:
    kind, words, *place = np.random.get_state()
    return random.getstate(), (kind, np.asarray(words).tobytes(), *place)


def _restore(pythons: Any, numpys: Any) -> None:
    random.setstate(pythons)
    kind, words, place, has_gauss, gauss = numpys
    np.random.set_state((kind, np.frombuffer(words, np.uint32), place, has_gauss, gauss))


def _main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    file, configuration, paths = json.loads(requests.readline())
    sys.path += [str(Path(file).parent), *(path for path in paths if path not in sys.path)]
    guest = _Guest(file, configuration)
    answers.write(b"{}\n")
    for line in requests:
        answers.write(json.dumps(guest.answer(**json.loads(line))).encode() + b"\n")


if __name__ == "__main__":
    _main()
    os._exit(0)  # the submission's threads must not keep it alive
