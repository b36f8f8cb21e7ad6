"""Finds a submission's main file: the file itself, or `main.py` in a folder or an archive."""

import os
import shutil
import tarfile
import tempfile
import weakref
import zlib
from pathlib import Path

from c4env.errors import InputError, PlayerError, shown
from c4env.runtime.reaper import entrust, reap

ARCHIVES = (".tar.gz", ".tgz")
MAIN = "main.py"
MAX_MB, MAX_FILES = 500, 10_000  # of an archive, unpacked


def is_submission(path: Path) -> bool:
    return _main_in(path) is not None if path.is_dir() else path.name.lower().endswith((".py", *ARCHIVES))


class MainFile:
    """An archive stays unpacked for as long as this object lives."""

    def __init__(self, given: Path) -> None:
        try:
            if not given.is_dir():
                given.open("rb").close()
        except OSError as error:
            raise InputError(f"can't read {given}: {error.strerror}.") from error
        place = self._unpacked(given) if given.is_file() and given.name.lower().endswith(ARCHIVES) else given
        found = _main_in(place) if place.is_dir() else place
        if found is None:
            raise PlayerError("load", f"it has no {MAIN} at its top, which is the file that Kaggle runs.")
        self.path = found.resolve()

    def _unpacked(self, archive: Path) -> Path:
        folder = tempfile.mkdtemp(prefix="c4-submission-")
        entrust(folder)
        weakref.finalize(self, _remove, folder, os.getpid())
        try:
            _unpack(archive, Path(folder).resolve())
        except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
            raise PlayerError(
                "load", f"it can't be unpacked as a .tar.gz archive: {str(error).splitlines()[0]}"
            ) from error
        return Path(folder)


def _main_in(folder: Path) -> Path | None:
    """At its top or, since people often pack the folder and not its files, in its only entry."""
    entries = [entry for entry in folder.glob("*") if not entry.name.startswith((".", "__"))]
    places = [folder, *entries] if len(entries) == 1 else [folder]
    return next((place / MAIN for place in places if (place / MAIN).is_file()), None)


def _unpack(archive: Path, folder: Path) -> None:
    size = 0
    with tarfile.open(archive) as members:
        for count, member in enumerate(members, start=1):
            target, size = (folder / member.name).resolve(), size + member.size
            if not target.is_relative_to(folder):
                raise PlayerError("load", f"its entry {shown(member.name)} would be unpacked outside its folder.")
            if not (member.isfile() or member.isdir()):
                raise PlayerError("load", f"its entry {shown(member.name)} is a link or a device. Pack plain files.")
            if size > MAX_MB * 2**20 or count > MAX_FILES:
                raise PlayerError("load", f"unpacked, it is past the limit of {MAX_MB} MB and {MAX_FILES:,} files.")
            (target if member.isdir() else target.parent).mkdir(parents=True, exist_ok=True)
            if content := members.extractfile(member):
                with target.open("wb") as file:
                    shutil.copyfileobj(content, file)
                target.chmod(0o600 | (member.mode & 0o100))


def _remove(folder: str, owner: int) -> None:
    if owner == os.getpid():
        reap(folder)
