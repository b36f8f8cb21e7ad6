"""Puts the page's files, the scripts and an agent's arrays into one HTML text."""

import base64
import gzip
import json
import re
from collections.abc import Mapping
from importlib.resources import files

import numpy as np

from c4env.errors import InputError
from c4env.runtime.kernels import Array

_PAGE = files("c4train.play") / "page"
_OWN = files("c4train.exporting.web")
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; worker-src blob:"
_MOST_MB = 500  # a browser's strings end at 2**29 characters
_ALIGNMENT = 16


def assembled(exported: Mapping[str, object], arrays: Mapping[str, Array]) -> str:
    """`exported` may hold a user's text, so it goes in as JSON in which no tag can begin."""
    layout, text = _packed(arrays)
    folders = (_PAGE, _OWN / "players", _OWN / "scripts")  # so this `source.js` takes the place of the page's
    modules = {file.name: file.read_text("utf-8") for f in folders for file in f.iterdir() if file.name.endswith(".js")}
    data = json.dumps({**exported, "layout": layout}, allow_nan=False).replace("<", "\\u003c")
    scripts = [
        f'<script id="exported" type="application/json">{data}</script>',
        f'<script id="worker" type="text/plain">\n{bundled("worker.js", modules)}</script>',
        f'<script id="arrays" type="text/plain">{text}</script>',
        f"<script>\n{bundled('game.js', modules)}</script>",
        '<i id="end"></i>',
    ]
    return _inlined_page(modules["unstarted.js"]).replace("</body>", "\n".join([*scripts, "</body>"]))


def _inlined_page(first_script: str) -> str:
    page = (_PAGE / "index.html").read_text("utf-8")
    icon = base64.b64encode((_PAGE / "icon.svg").read_bytes()).decode()
    page = page.replace('"icon.svg"', f'"data:image/svg+xml;base64,{icon}"')
    page = re.sub(
        r'<link rel="stylesheet" href="([\w.]+)">',
        lambda link: f"<style>\n{(_PAGE / link[1]).read_text('utf-8')}</style>",
        page,
    )
    head = f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n<script>\n{first_script}</script>'
    return re.sub(r"<script .*</script>", lambda _: head, page)


def _packed(arrays: Mapping[str, Array]) -> tuple[dict[str, tuple[str, int, int]], str]:
    """Each array's type, first byte and length; and all their bytes, gzipped and in base64."""
    layout, data = {}, bytearray()
    for name, array in arrays.items():
        layout[name] = (array.dtype.name, len(data), array.size)
        data += np.ascontiguousarray(array, array.dtype.newbyteorder("<")).tobytes()
        data += bytes(-len(data) % _ALIGNMENT)
    text = base64.b64encode(gzip.compress(data, compresslevel=6, mtime=0)).decode()
    if len(text) > _MOST_MB * 10**6:
        raise InputError(
            f"The page would have {len(text) / 10**6:.0f} MB, and browsers read {_MOST_MB}. Use a smaller agent."
        )
    return layout, text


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
