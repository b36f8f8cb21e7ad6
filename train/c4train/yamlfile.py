"""YAML from users, within limits on its size, its nesting and what its aliases expand to."""

import io
import re
import warnings
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, NodeEvent

from c4env.errors import InputError

MAX_BYTES = 64 * 1024
MAX_NESTING = 12
MAX_VALUES = 10_000


def parse_yaml(text: str, source: str) -> Any:
    text = re.sub(r"(?<=\S)[ \t]*\t[ \t]*|^[ \t]+$", " ", text, flags=re.MULTILINE)  # only indenting tabs are ambiguous
    try:
        _check_limits(text, source)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        problem = str(error.problem)
        if isinstance(error, DuplicateKeyError):
            problem = re.sub(
                r"found duplicate key (\".*?\").*", r"the key \1 is given twice. Keep one", problem, flags=re.DOTALL
            )
        elif "'\\t'" in problem:
            problem = "it is indented with a tab. YAML needs spaces"
        elif "escape" in problem:
            problem += ". Put a Windows path in single quotes"
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{source}{line}: {problem}.") from error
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


def _check_limits(text: str, source: str) -> None:
    """Count the values from the parser's events, before anything is built."""
    sizes: dict[str, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = 0
    for event in YAML(typ="safe", pure=True).parse(text):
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
