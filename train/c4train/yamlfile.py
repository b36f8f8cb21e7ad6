"""YAML from users, within limits on its size, its nesting and what its aliases expand to."""

import io
import warnings
from functools import partial
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, NodeEvent, ScalarEvent
from ruamel.yaml.reader import Reader

from c4env.errors import InputError

MAX_BYTES = 64 * 1024
MAX_NESTING = 12
MAX_VALUES = 10_000


def parse_yaml(text: str, source: str) -> Any:
    try:
        _check_limits(text, source)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _loader(text).load(text)
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{source}{line}: {_cause(error, text)}.") from error
    except InputError:
        raise
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:  # also from tags and odd scalars
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())[:200]}") from error


def format_yaml(values: Any) -> str:
    yaml, out = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style = False
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(values, out)
    return out.getvalue()


class _TabReader(Reader):
    """Shows the scanner a space for each tab that doesn't indent. YAML allows those, but ruamel's scanner doesn't."""

    def __init__(self, indenting: set[int], stream: Any, loader: Any = None) -> None:
        super().__init__(stream, loader)
        self._indenting = indenting

    def peek(self, index: int = 0) -> str:
        character = super().peek(index)
        return " " if character == "\t" and self.index + index not in self._indenting else character


def _loader(text: str) -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Reader = partial(_TabReader, _indentation(text))
    return yaml


def _indentation(text: str) -> set[int]:
    """The offsets of the white space that starts each line, except for blank lines and comments."""
    offsets: set[int] = set()
    start = 0
    for line in text.split("\n"):
        content = line.lstrip(" \t")
        if content and not content.startswith("#"):
            offsets.update(range(start, start + len(line) - len(content)))
        start += len(line) + 1
    return offsets


def _cause(error: MarkedYAMLError, text: str) -> str:
    """Plainer words for the commonest mistakes, which are told apart by the text that the error points at."""
    at = error.problem_mark.index if error.problem_mark else len(text)
    before = text[error.context_mark.index : at] if error.context_mark else ""
    if isinstance(error, DuplicateKeyError):
        scalars = (event for event in _loader(text).parse(text) if isinstance(event, ScalarEvent))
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
    for event in _loader(text).parse(text):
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
