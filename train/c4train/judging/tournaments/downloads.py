"""Sorts a learning platform's download by student."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from c4env.errors import InputError, PlayerError
from c4env.player.programs.hand_ins import ARCHIVES, MAINS, MAX_NESTING, Limit, entries, is_archive, is_model, unpack

LIMIT = Limit(20_000, 500_000)

# How platforms name what a student hands in. Each `file` is the name that the student gave it.
_PLATFORMS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        r"(?P<who>.+_\d+)_assignsubmission_[a-z]+_?(?P<file>.*)",  # Moodle
        r"(?P<who>[^_]+)(?:_late)?(?P<id>_\d{3,})_\d{3,}_(?P<file>.+)",  # Canvas
        r"[^_]+_(?P<who>.+)_attempt_\d{4}(?:-\d\d){5}_?(?P<file>.*)",  # Blackboard
    )
]
_RESUBMITTED = re.compile(r"-\d+(?=\.(py|gz)$)")  # Canvas counts a student's uploads of one name


def students(download: Path, scratch: Path, ours: Collection[Path], taken: Iterable[str]) -> dict[str, dict[str, Path]]:
    """Each student's files. `ours` are the teacher's own, and other entrants have the names that are `taken`."""
    if not download.is_dir() and not is_archive(download):
        raise InputError(f"{download} is not a folder, or an archive ({', '.join(ARCHIVES)}), of submissions.")
    try:
        paths = _handed_in(download, scratch, ours)
    except PlayerError as fault:
        raise InputError(f"{download} can't be used: {fault}") from None
    matches = {path: next(filter(None, (each.fullmatch(path.name) for each in _PLATFORMS)), None) for path in paths}
    names = {path: m["who"] + m.groupdict().get("id", "") if m else _stem(path) for path, m in matches.items()}
    uses = Counter([*taken, *{names[p] for p in paths if matches[p]}, *(names[p] for p in paths if not matches[p])])
    found: dict[str, dict[str, Path]] = {}
    for path, match in matches.items():
        is_shared = not match and uses[names[path]] > 1
        files = found.setdefault(path.name + "/" * path.is_dir() if is_shared else names[path], {})
        name = _RESUBMITTED.sub("", match["file"]) if match else ""
        files[name if name and name not in files else path.name] = path
    return found


def _stem(path: Path) -> str:
    return path.name if path.is_dir() else re.sub(r"\.tar$", "", path.stem, flags=re.IGNORECASE)


def _handed_in(place: Path, scratch: Path, ours: Collection[Path], nesting: int = 0) -> list[Path]:
    """The entries of a folder or an archive. One that is alone wraps the class, unless it looks like one student's."""
    if is_archive(place):
        unpack(place, place := scratch / f"download-{nesting}", LIMIT)
    paths = [path for path in entries(place) if path.resolve() not in ours and path.name != "index.html"]
    if len(paths) != 1 or nesting == MAX_NESTING or not (paths[0].is_dir() or is_archive(paths[0])):
        return paths
    if is_model(paths[0]) or any(each.fullmatch(paths[0].name) for each in _PLATFORMS):
        return paths
    try:
        inside = _handed_in(paths[0], scratch, ours, nesting + 1)
    except PlayerError:  # its row will say why
        return paths
    return inside if len(inside) > 1 and not any(path.name.lower() in MAINS for path in inside) else paths
