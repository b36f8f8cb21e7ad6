"""Follows the tutorial. Only its sweep is shortened."""

import re
import shlex
from pathlib import Path

import pytest

TEXT = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def words(text):
    """Unlike the figures, these don't depend on how the processor rounds."""
    return set(re.findall(r"[A-Za-z]{2,}", text))


@pytest.mark.slow
def test_the_tutorials_commands_run_and_print_what_it_shows(c4):
    commands = []
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", TEXT, re.MULTILINE | re.DOTALL):
        if language == "yaml":
            Path("first.yaml").write_text(block)
        elif language == "console":
            line, _, shown = block.partition("\n")
            commands.append(shlex.split(line.replace("--vary", "--set games=1000 --vary"))[2:])
            done = c4(*commands[-1])
            assert done.returncode == 0, done.stderr
            assert words(shown) <= words(done.stdout)
    assert " ".join(command[0] for command in commands) == "train move diagnose train compare sweep plot compare"
    assert "familiar" not in c4("diagnose", "runs/second").stdout
    assert Path("errors.png").read_bytes().startswith(b"\x89PNG")
    assert c4(*re.search(r"`c4 (metrics [^`]+)`", TEXT)[1].split()).returncode == 0
