"""Reads the text and the YAML that users save, within limits on size, nesting and what aliases expand to."""

import io
import math
import re
import sys
import warnings
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes
from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, NodeEvent, ScalarEvent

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


MAX_BYTES = 64 * 1024
MAX_NESTING = 12
MAX_VALUES = 10_000
_INDENTATION_OR_TAB = re.compile(r"^([ \t]++(?=[^#\n]))|\t", re.MULTILINE)


def parse_yaml(text: str, source: str) -> Any:
    # YAML allows a tab wherever it doesn't indent, but ruamel's scanner wants a space.
    text = _INDENTATION_OR_TAB.sub(lambda found: found[1] or " ", text)
    try:
        _check_limits(text, source)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _yaml().load(text)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{source}{line}: {_cause(error, text)}.") from error
    except InputError:
        raise
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:  # also from tags and odd scalars
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())[:200]}") from error


def format_yaml(values: Any) -> str:
    yaml, out = _yaml(), io.StringIO()
    yaml.default_flow_style = False
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(values, out)
    return out.getvalue()


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)


def _cause(error: MarkedYAMLError, text: str) -> str:
    """Plainer words for the commonest mistakes, which are told apart by the text that the error points at."""
    at = error.problem_mark.index if error.problem_mark else len(text)
    before = text[error.context_mark.index : at] if error.context_mark else ""
    if isinstance(error, DuplicateKeyError):
        scalars = (event for event in _yaml().parse(text) if isinstance(event, ScalarEvent))
        key = next((f'the key "{event.value}"' for event in scalars if event.start_mark.index == at), "a key")
        return f"{key} is given twice. Keep one"
    if text.startswith("\t", at):
        return "it is indented with a tab. YAML needs spaces"
    if before.startswith('"') and "\\" in before:
        return f"{error.problem}. Put a Windows path in single quotes"
    return str(error.problem)


def _check_limits(text: str, source: str) -> None:
    """Count the values from the parser's events, before anything is built."""
    sizes: dict[str, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = 0
    for event in _yaml().parse(text):
        if isinstance(event, AliasEvent):
            inside_itself = any(anchor == event.anchor for anchor, _ in opened)
            total += MAX_VALUES if inside_itself else sizes.get(event.anchor, 1)
        elif isinstance(event, NodeEvent):
            total += 1
        if isinstance(event, CollectionStartEvent):
            opened.append((event.anchor, total - 1))
        elif isinstance(event, CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor or ""] = total - start
        if len(opened) > MAX_NESTING or total > MAX_VALUES:
            raise InputError(
                f"{source} is past the limit of {MAX_NESTING} levels or {MAX_VALUES:,} values, aliases expanded."
            )
