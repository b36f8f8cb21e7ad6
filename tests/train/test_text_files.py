from pathlib import Path

import pytest

from c4env import InputError
from c4train.textfile import parse_yaml, read_text

NUMBERS = "11645551 0\n67757324 3\n624653626 -2\n544766477123 11\n247725122436437 2\n1614315672711577 -3\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            (text, encoding)
            for text in ("", "44", f"# Позиции\n{NUMBERS}")
            for encoding in ("utf-8", "utf-16", "utf-32")
        ),
        ("# coding: cp1252 é\n4", "utf-8"),
        ("# Größe ±½°§ €5\n4", "cp1252"),
        (f"4 \u22122\n{NUMBERS}", "utf-8"),
        ("\u00e9", "utf-8"),
        ("\u20ac,moves", "cp1252"),
        ("# \x81\n4", "latin-1"),
    ],
    ids=range(15),
)
def test_text_that_is_nothing_like_prose_reads_back(text, encoding):
    Path("mine.txt").write_bytes(text.encode(encoding))
    assert read_text(Path("mine.txt"), 1000) == text


def test_a_binary_file_is_refused():
    Path("mine.xlsx").write_bytes(b"PK\x03\x04\x14\x00\x00\x00\x08\x00\xff")
    with pytest.raises(InputError, match="not a text file"):
        read_text(Path("mine.xlsx"), 1000)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a:\t1\t# one\n\t\n\t# two\nb:\n-\t2\t\n", {"a": 1, "b": [2]}),
        ('{\n\t"a": [\n\t\t1\n\t]\n}', {"a": [1]}),
        ("a: 'x\t\ty'", {"a": "x  y"}),
        ('a: "x\\ty"', {"a": "x\ty"}),
    ],
)
def test_a_tab_that_does_not_indent_is_a_space_in_yaml(text, values):
    assert parse_yaml(text, "typed") == values


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a: {"b: c": 1, "b: c": 2}', 'line 1: the key "b: c" is given twice'),
        ("a: 1\n\tb: 2", "line 2: it is indented with a tab"),
        ('a: "C:\\Users\\me"', "single quotes"),
        ('a: "D:\\games"', "single quotes"),
    ],
)
def test_a_common_yaml_mistake_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_yaml(text, "typed")
