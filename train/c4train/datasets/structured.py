"""Makes records of files that name their own fields: JSON, JSON Lines and NumPy's `.npz`."""

import json
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from c4env.errors import InputError, described
from c4env.runtime.kernels import Array
from c4train.datasets.records import MAX_BYTES, Records, Values

_BATCH = 4096
_JSON = re.compile(  # an object or a list, perhaps after comments and titles, but no list in a table's first cell
    r"""(?:\s*+#.*+)*+(?:\s*+.*+\n){0,3}?\s*+"""
    r"""((?:\[\s*+)?\{\s*+["']|\[\s*+[-\d\["](?!.*\] ?(?:[;|\t]|,? ?[-\w"])))"""
)


def is_json(text: str) -> bool:
    return bool(_JSON.match(text))


def json_records(text: str) -> Iterator[Records]:
    """From one value, a list of them, or one on each line."""
    start = found.start(1) if (found := _JSON.match(text)) else 0
    try:
        whole = json.loads(text[start:].rstrip("`\n"))
    except (ValueError, RecursionError) as error:
        yield from _json_lines(text, start, error)
        return
    is_many = isinstance(whole, list) and not any(isinstance(item, int | float) for item in whole[:1])
    items = whole if is_many else [whole]
    for first in range(0, len(items), _BATCH):
        yield _from_values(dict(enumerate(items[first : first + _BATCH], first + 1)), "item", {})


def _json_lines(text: str, start: int, cause: Exception) -> Iterator[Records]:
    lines = enumerate(re.compile(r".*\n|.+").finditer(text, start), text.count("\n", 0, start) + 1)
    has_records = False
    while batch := list(islice(lines, _BATCH)):
        values, faults = {}, {}
        for number, line in batch:
            if (content := line[0].strip().rstrip(",")) and not content.startswith(("#", "//", "```")):
                try:
                    values[number] = json.loads(content)
                except (ValueError, RecursionError) as error:
                    faults[number] = f"it is not JSON: {getattr(error, 'msg', error)}."
        has_records = has_records or any(isinstance(value, dict | list) and value for value in values.values())
        if faults and not has_records:
            raise InputError(f"it is not whole JSON: {cause}.")
        yield _from_values(values, "line", faults)


def _from_values(values: dict[int, Any], unit: str, faults: dict[int, str]) -> Records:
    objects = [value if isinstance(value, dict) else {"position": value} for value in values.values()]
    titles = list(dict.fromkeys(title for one in objects for title in one))
    if len(titles) > _BATCH:
        raise InputError(f"its records have {len(titles):,} different fields, and the limit is {_BATCH:,}.")
    return Records(list(values), titles, [[one.get(title) for one in objects] for title in titles], unit, faults=faults)


def npz_records(path: Path) -> Iterator[Records]:
    """Each array is a field, with a row for each record. A lone value holds for all."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES >> 20:,} MB")
        with np.load(path, allow_pickle=False) as file:
            arrays = {name: np.asarray(file[name]) for name in file}
    except Exception as error:  # zip, zlib and NumPy each have their own ways to fail on corrupt bytes
        raise InputError(f"it can't be read as an .npz file of plain arrays: {described(error)}") from error
    count = len(max((array for array in arrays.values() if array.ndim), key=lambda array: array.nbytes, default=()))

    def column(array: Array, rows: range) -> Values:
        if array.shape[:1] != (count,):
            return [f"an array of the shape {array.shape}" if array.ndim else str(array)] * len(rows)
        part = array[rows.start : rows.stop]
        return part.tolist() if part.dtype.kind in "SU" else part

    for first in range(0, count, 4 * _BATCH):
        rows = range(first, min(first + 4 * _BATCH, count))
        yield Records(rows, list(arrays), [column(array, rows) for array in arrays.values()], "index")
