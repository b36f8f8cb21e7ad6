"""Joins JavaScript modules into one script, since a page that is opened from disk can load none."""

import re
from collections.abc import Mapping

_IMPORT = re.compile(r'^import (?:\* as (\w+)|(\{[^}]*\})) from "\./([\w.]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|const|class) (\w+))", re.MULTILINE)
_UNFIT = re.compile(r"^(?:import|export)\b.*|</script|<!--", re.MULTILINE | re.IGNORECASE)


def bundled(entry: str, modules: Mapping[str, str]) -> str:
    """`entry` after all that it imports. Each module keeps its own scope, and its exports are `modules[name]`."""
    parts: dict[str, str] = {}

    def add(name: str) -> None:
        if name in parts:
            return
        for _, _, imported in _IMPORT.findall(modules[name]):
            add(imported)
        exports = ", ".join(_EXPORT.findall(modules[name]))
        code = _EXPORT.sub("", _IMPORT.sub(r'const \1\2 = modules["\3"];', modules[name]))
        if unfit := _UNFIT.search(code):
            raise ValueError(f"{name} can't be put into a page, because of {unfit[0]!r}.")
        parts[name] = f'modules["{name}"] = (() => {{\n{code}return {{ {exports} }};\n}})();\n'

    add(entry)
    return "\n".join(['"use strict";\nvar modules = {};\n', *parts.values()])
