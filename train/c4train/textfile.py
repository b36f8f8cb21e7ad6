"""Reads text as people save it."""

import math
import sys
from contextlib import nullcontext
from pathlib import Path

from charset_normalizer import from_bytes

from c4env.errors import InputError

STANDARD_INPUT = "standard input"  # its name in messages
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def read_text(path: Path | None, limit: int) -> str:
    """The text of a file of at most `limit` bytes, or with `None` of standard input, with plain line ends."""
    name = path or STANDARD_INPUT
    if path is None and sys.stdin is None:
        raise InputError("Can't read standard input: it is closed. Name a file.")
    try:
        with path.open("rb") if path else nullcontext(sys.stdin.buffer) as file:
            if (path and path.stat().st_size > limit) or len(data := file.read(limit + 1)) > limit:
                raise InputError(f"{name} is larger than the limit of {limit // 1024:,} KB.")
    except OSError as error:
        raise InputError(f"Can't read {name}: {error.strerror}.") from error
    # Files of numbers are too unlike prose to be judged by their looks, so the library is shown a single byte.
    decoded = from_bytes(data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{name} is not a text file. Save it as UTF-8.")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return text.replace("\u00a0", " ").rstrip("\x1a")
