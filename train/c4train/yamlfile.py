"""YAML from users, within limits on its size, its nesting and what its aliases expand to."""

import io
import re
import warnings
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, NodeEvent, ScalarEvent

from c4env.errors import InputError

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
