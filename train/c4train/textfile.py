"""Reads text as people save it."""

import math
import sys
from pathlib import Path
from typing import BinaryIO

from charset_normalizer import from_bytes

from c4env.errors import InputError

STANDARD_INPUT = "standard input"  # its name in messages
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]  # the first that fits is taken


def read_text(path: Path, limit: int) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252 text of at most `limit` bytes, with plain line ends and spaces."""
    try:
        with path.open("rb") as file:
            return _read(file, str(path), limit)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from error


def read_standard_input(limit: int) -> str:
    if sys.stdin is None:
        raise InputError("Can't read standard input: it is closed. Name a file.")
    return _read(sys.stdin.buffer, STANDARD_INPUT, limit)


def _read(file: BinaryIO, name: str, limit: int) -> str:
    data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{name} is larger than the limit of {limit // 1024:,} KB.")
    # Files of numbers are too unlike prose for the library's ranking, which can prefer cp1252 for good UTF-8.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    decoded = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{name} is not a text file. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ").rstrip("\x1a")
