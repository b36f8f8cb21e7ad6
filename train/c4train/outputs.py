"""The one rule for a file that a command is told to write: it replaces nothing that is read, and no run's own file."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from c4agents.stored.storage import PACKAGED
from c4env.errors import InputError

# By the file that marks a folder: what the folder is, and the paths in it that c4 keeps.
_KEPT = {
    "run.json": (
        "run",
        r"run\.json|config\.yaml|metrics.*\.jsonl|\.lock|checkpoints/(\d+|best)\.\w+|(inputs|tensorboard)/.+",
    ),
    "sweep.json": ("sweep", r"sweep\.json|comparison\.(json|csv)|best\.yaml|validation\.txt|\.lock"),
}


def check_output(out: str | os.PathLike[str] | None, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before the work starts, a file that could not or must not be written. `inputs` are its players' files.

    A command that reads runs needs no more, since it reads only their own files.
    """
    if out is None:
        return
    path = Path(out)
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"Can't write the file {path}. Name a file in a folder that exists.")
    target = path.resolve()
    for folder in target.parents:
        for marker, (kind, names) in _KEPT.items():
            if re.fullmatch(names, target.relative_to(folder).as_posix(), re.I) and (folder / marker).exists():
                raise InputError(f"{path} is one of the {kind}'s own files, and is never replaced. Name another file.")
    if path.is_file() and any(_is_same(read, target) for read in _with_code(inputs)):
        raise InputError(f"{path} is an input of this command, and is never replaced. Name another file.")


def _with_code(inputs: Iterable[Path]) -> Iterator[Path]:
    """Those, the built-in agents, and every module that is loaded, such as those of `--import` and `py:`."""
    yield from (*inputs, *PACKAGED.iterdir())
    for module in list(sys.modules.values()):
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str):
            yield Path(file)


def _is_same(read: Path, target: Path) -> bool:
    """Under any name: through a link, or in other letter case where the system ignores that."""
    with suppress(OSError):
        return read.samefile(target)
    return False
