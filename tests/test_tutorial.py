"""Follows the tutorial, with a hundredth of its games and a hundredth of its search."""

import re
import shlex
from pathlib import Path

TEXT = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")
VERDICTS = {"The", "beats", "by", "points", "in", "to", "errs", "less", "than", "which", "is", "too", "close", "call"}


def shape(text):
    """The words of an output, which unlike its figures don't depend on the budget."""
    return set(re.findall(r"[A-Za-z]{2,}", text))


def shortened(command):
    changes = {"effort=10000": "effort=100", "--trials 12": "--trials 1 --seeds 2", "games=100_000": "games=1000"}
    return re.sub("|".join(changes), lambda match: changes[match[0]], command)


def test_the_tutorials_commands_and_code_run_and_print_what_it_shows(c4, capsys):
    commands, printed = [], ""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", TEXT, re.MULTILINE | re.DOTALL):
        if language == "yaml":
            Path("first.yaml").write_text(block.replace("0_000", "00"))
        elif language == "console":
            line, _, shown = block.partition("\n")
            commands.append(shlex.split(shortened(line))[2:])
            done = c4(*commands[-1])
            assert done.returncode == 0, done.stderr
            assert shape(shown) - VERDICTS <= shape(done.stdout)
        elif language == "python":
            exec(block, {})
            printed = capsys.readouterr().out
        elif language == "text":
            assert shape(block) == shape(printed)
    assert [command[0] for command in commands] == ["train", "grade", "sweep", "plot", "sweep", "compare", "compare"]
    assert Path("lambda.png").read_bytes().startswith(b"\x89PNG")
    assert c4(*re.search(r"`c4 (metrics [^`]+)`", TEXT)[1].split()).returncode == 0
