"""Joins parts of the `template`, an agent's settings and its weights into one ConnectX submission."""

import base64
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files

from c4env.game.board import Board

_TEMPLATE = "c4train.exporting.template"
_IMPORT = re.compile(r"^(?:import|from) \S+(?: import .+| as \w+)?\n", re.MULTILINE)
_OPENING = '''"""A Connect Four agent for Kaggle's ConnectX, written by `c4 export`. It needs only {needs}.

Kaggle calls `agent`, the last function here. The agent's settings and its weights follow that.
"""

from __future__ import annotations
'''


def submission(
    parts: Sequence[str], needs: str, board: Board, settings: Mapping[str, object], weights: bytes, generated: str = ""
) -> str:
    """ASCII source, with any `generated` code first. `settings` may hold a user's text, so they are only literals."""
    sources = [files(_TEMPLATE).joinpath(f"{part}.py").read_text("utf-8") for part in ("kaggle", *parts)]
    imports = {line for source in sources for line in _IMPORT.findall(source) if _TEMPLATE not in line}
    values = {"columns": board.columns, "rows": board.rows, "inarow": board.connect, **settings}
    sections = [
        _OPENING.format(needs=needs) + "\n" + "".join(sorted(imports, key=lambda line: (line[0] == "f", line))),
        *filter(None, [generated]),
        *map(_section, sources),
        "SETTINGS = {\n" + "".join(f"    {key!a}: {value!a},\n" for key, value in values.items()) + "}\n",
        f'WEIGHTS = """\n{base64.encodebytes(weights).decode()}"""\n',
    ]
    return "\n\n".join(sections)


def _section(source: str) -> str:
    """A part without its imports, and with its docstring as a heading."""
    _, docstring, code = source.split('"""', 2)
    heading = "".join(f"# {line}".rstrip() + "\n" for line in ["-" * 100, *docstring.strip().splitlines()])
    return f"{heading}\n{_IMPORT.sub('', code).lstrip()}"
