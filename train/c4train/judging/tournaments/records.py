"""What a tournament keeps on disk: its games, and each finished piece of work, from which it can go on."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from c4agents.stored.migrations import VERSION
from c4agents.stored.storage import (
    DamagedFileError,
    locked,
    read_archive,
    read_marker,
    replacing,
    write_archive,
    write_marker,
)
from c4env.runtime.kernels import Array
from c4train.judging.tournaments.feedback import feedback_pages
from c4train.judging.tournaments.standings import Tournament

Record = tuple[dict[str, Any], dict[str, Array]]  # JSON values, and arrays

_FORMAT, _MARKER = "c4env tournament result", "tournament.json"
# The marker may yet install the library, and a process that was killed from outside did no wrong.
_DOUBTFUL = re.compile(r"ModuleNotFoundError|ended,? with the status -(9|15)\b")


@contextmanager
def own_folder(out: Path) -> Iterator[None]:
    """The right to write into a tournament's folder, which is made if it is new."""
    if out.exists() and any(not path.name.startswith(".") for path in out.iterdir()):
        read_marker(out / _MARKER, "tournament")
    out.mkdir(parents=True, exist_ok=True)
    with locked(out):
        if not (out / _MARKER).exists():
            write_marker(out / _MARKER, "tournament", {})
        for name in ("results", "feedback"):
            (out / name).mkdir(exist_ok=True)
        yield


class Records:
    """A write that fails stops nothing. The first such failure is kept as `trouble`."""

    def __init__(self, out: Path | None, games_file: Path | None) -> None:
        self.trouble: OSError | None = None
        self._out = out
        self._games_files = [*filter(None, [games_file, out and out / "games.txt"])]
        self._mode = "wb"

    def kept(self, key: Sequence[object], work: Callable[[], Record]) -> Record:
        """The record of some work, which is done only if none is stored. With a None in its key, none ever is."""
        if self._out is None or None in key:
            return work()
        name = hashlib.sha256(ascii([version("c4env"), *key]).encode()).hexdigest()[:24]
        path = self._out / "results" / f"{name}.npz"
        if path.exists():
            with suppress(DamagedFileError):
                return read_archive(path, _FORMAT, VERSION)
        values, arrays = work()
        if not _DOUBTFUL.search(json.dumps(values)):
            with self.writing(path):
                write_archive(path, values | {"format": _FORMAT, "version": VERSION}, arrays, compress=True)
        return values, arrays

    def add_games(self, lines: Callable[[], str]) -> None:
        """Match by match, so that they outlast a kill. A line that was cut short would read as another game."""
        for path in self._games_files:
            with self.writing(path), path.open(self._mode, buffering=0) as file:
                start, text = file.tell() if path.is_file() else 0, memoryview(lines().encode(errors="replace"))
                try:
                    while text:
                        text = text[file.write(text) :]
                except OSError:
                    with suppress(OSError):
                        file.truncate(start)
                    raise
        self._mode = "ab"

    def publish(self, result: Tournament, diagnoses: Mapping[str, str]) -> None:
        """The marks, and a page for each entrant of this table and for no other."""
        if self._out is None:
            return
        texts = {self._out / "feedback" / name: page for name, page in feedback_pages(result, diagnoses).items()}
        for stale in set((self._out / "feedback").glob("*.html")) - texts.keys():
            stale.unlink()
        for path, text in ({self._out / "marks.csv": result.as_csv()} | texts).items():
            with self.writing(path), replacing(path) as file:
                file.write(text.encode(errors="replace"))

    @contextmanager
    def writing(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.trouble = self.trouble or OSError(error.errno, error.strerror, str(path))
