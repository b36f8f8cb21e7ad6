"""Records, which every file is read into, with their fields and values."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from c4env.errors import InputError, shown
from c4env.runtime.kernels import Array
from c4train.datasets.notation import PADDING

MAX_BYTES = 2**30
Values = Any  # a list or an array with a value for each record: a text, a number, a list or None
Meaning = dict[str, Values]  # what a form says of some records: see `forms`
UNFIT = 127  # the code of a value that makes no sense
NARROW = np.dtype("S8")  # a table's short cells, which can be compared as integers

_SAMPLE = 9
_SLOTS = 60_013  # a prime
_ITEM = re.compile(r"[^\s,;|\[\]()\"']+")
_JOINED_CELLS = re.compile(r"(?i)[xob]{9}|[012]{9}")
_NUMBER = re.compile(r"[+-]?[0-9]{1,9}(?:[.,][0-9]*)?(?:e[+-]?[0-9]{1,2})?")


@dataclass
class Records:
    """A batch of a file's lines, items or array rows, with a column of values for each field."""

    numbers: Sequence[int]  # each one's place in the file
    titles: list[str]  # each field's name as it is written, or ""
    columns: list[Values]
    unit: str = "line"  # what the numbers count
    comments: dict[int, str] = field(default_factory=dict)  # by number
    faults: dict[int, str] = field(default_factory=dict)  # by number: why a line is no record
    used: list[int] = field(default_factory=list)  # the fields that have been taken, in that order

    @cached_property
    def names(self) -> list[str]:
        return list(map(plain_name, self.titles))

    def find(self, pattern: str, fits: Callable[[Any], object] = lambda value: True) -> list[int]:
        """The unused fields with a plain name that matches `pattern`, and first values of which most fit."""
        found = []
        for index, name in enumerate(self.names):
            if index not in self.used and re.fullmatch(pattern, name):
                sample = list(islice((value for value in self.columns[index] if value is not None), _SAMPLE))
                found += [index] if 2 * sum(bool(fits(value)) for value in sample) >= max(len(sample), 1) else []
        return found

    def take(self, found: list[int], only: str = "") -> Values | None:
        """The values of the first field that was `found`. With `only`, which names its meaning, a second is refused."""
        if only and len(found) > 1:
            first, second = (shown(self.titles[index]) for index in found[:2])
            raise InputError(f"both {first} and {second} could be {only}. Rename the one that isn't.")
        self.used += found[:1]
        return self.columns[found[0]] if found else None

    def take_together(self, found: list[int]) -> Array:
        """Several fields as one, whose values are lists."""
        self.used += found
        columns = (self.columns[index] for index in found)
        return np.column_stack([np.array(list(map(str, one)), object) if type(one) is list else one for one in columns])


def as_text(value: Any) -> str:
    """A value without the spaces and quotes round it."""
    return (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip().strip(PADDING)


def word(value: Any) -> str:
    """A value in lower case, and a whole number in its shortest spelling: `3` for `3.0`, `3,0` or `3e+00`."""
    text = as_text(value).lower().replace(" ", "")
    if _NUMBER.fullmatch(text) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number))
    return text


def items(value: Any) -> Sequence[Any]:
    """The items of a list, which may be nested, or written as text."""
    if isinstance(value, np.ndarray):
        return value.ravel().tolist()
    found = _ITEM.findall(as_text(value))
    return [*found[0], *found[1:]] if found and _JOINED_CELLS.match(found[0]) else found


def coded(lists: Values, width: int, code: Callable[[Any], int]) -> Array:
    """(n, width) int8: the `code` of each item of each list. A list of another length is all UNFIT."""
    if isinstance(lists, np.ndarray) and lists.dtype != object and lists.size == len(lists) * width:
        keys = lists.view(np.uint64) if lists.dtype == NARROW else lists
        distinct, _ = np.unique(keys, return_counts=True)  # which sorts, several times as fast as without
        codes = np.array(list(map(code, distinct.view(lists.dtype))), np.int8)
        if lists.dtype == NARROW and len(set(slots := distinct % _SLOTS)) == len(distinct):  # faster than a search
            by_slot = np.zeros(_SLOTS, np.int8)
            by_slot[slots] = codes
            return by_slot.take((keys % _SLOTS).view(np.int64)).reshape(-1, width)
        return codes[np.searchsorted(distinct, keys)].reshape(-1, width)
    rows = (row if len(row) == width else ["unfit"] * width for row in map(items, lists))
    return np.fromiter(map(cache(code), chain.from_iterable(rows)), np.int8).reshape(-1, width)


def plain_name(title: str) -> str:
    """In lower case, with only its letters and digits, and no unit in brackets."""
    return re.sub(r"\(.{0,30}\)|[\W_]", "", title.lower())
