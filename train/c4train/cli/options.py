"""How a command takes its options, and the groups of options that commands share.

An option that isn't given isn't passed on, so the defaults are those of the library's functions.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

_PLAYERS_OPTIONS = ("depth", "effort", "simulations", "noise", "checkpoint", "device")


class UsageError(Exception):
    """A mistake in the command line."""


@dataclass(frozen=True)
class Option:
    name: str  # with two dashes, or without for an argument
    metavar: str | None  # None for a switch
    help: str
    type: Callable[[str], Any] = str
    to: str | None = None  # the keyword that it becomes, if that is not its name
    count: str | None = None  # argparse's ?, * or +. An option with one may be repeated
    value: object = True  # of a switch
    group: str | None = None  # its heading in the help

    def add_to(self, parser: Any) -> None:
        settings: dict[str, Any] = {"help": self.help.replace("%", "%%"), "default": argparse.SUPPRESS}
        if not self.name.startswith("-"):
            parser.add_argument(self.name, metavar=self.metavar, nargs=self.count, **settings)
        elif self.metavar is None:
            parser.add_argument(self.name, dest=self.to, action=_Once, nargs=0, const=self.value, **settings)
        else:
            action = "append" if self.count else _Once
            parser.add_argument(
                self.name, dest=self.to, metavar=self.metavar, type=self.type, action=action, **settings
            )


class _Once(argparse.Action):
    """Where two options say the same thing, the last would silently win."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        given = vars(namespace).setdefault("_given", {})
        if earlier := given.get(self.dest):
            twice = f"{earlier} is given twice" if earlier == option_string else f"{earlier} and {option_string} clash"
            raise UsageError(f"{twice}. Keep one.")
        given[self.dest] = option_string
        setattr(namespace, self.dest, self.const if self.nargs == 0 else values)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} -h`.")


@dataclass(frozen=True)
class Command:
    name: str
    heading: str
    summary: str
    example: str
    action: str  # the function of `c4train` whose report it prints, or MODULE.FUNCTION in this package
    options: Sequence[Option]
    details: str = ""

    def parse(self, words: list[str]) -> dict[str, Any]:
        parser = _Parser(
            prog=f"c4 {self.name}",
            description=f"{self.summary}\n{self.details}",
            epilog=f"Example:\n  {self.example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        options = (*self.options, _IMPORT)
        groups = {each.group: parser.add_argument_group(each.group) if each.group else parser for each in options}
        for option in options:
            option.add_to(groups[option.group])
        given, unknown = parser.parse_known_intermixed_args(words)
        if unknown:
            flag = next((word.partition("=")[0] for word in unknown if word.startswith("--")), None)
            parser.error(self._advice(flag) if flag else f"there is an argument too many: {unknown[0]!r}")
        return {name: value for name, value in vars(given).items() if name != "_given"}

    def _advice(self, flag: str) -> str:
        if flag[2:] in _PLAYERS_OPTIONS:
            return f"{flag} is an option of a player, and not of the command: write PLAYER:{flag[2:]}=VALUE"
        nearest = get_close_matches(flag, [option.name for option in self.options], n=1, cutoff=0.75)
        return f"there is no option {flag}" + (f". The nearest is {nearest[0]}" if nearest else "")


def _group(heading: str, *options: Option) -> tuple[Option, ...]:
    return tuple(replace(option, group=heading) for option in options)


_IMPORT = Option("--import", "MODULE", "First import a module that registers your own parts.", to="imports", count="*")
PLAYER = Option(
    "player",
    "PLAYER",
    "A bot such as `alphabeta:depth=4`, `perfect`, `master`, a run folder, a checkpoint, `py:module.attribute`, "
    "`kaggle:FILE`, `exec:COMMAND`, `FILE.onnx` or `chat:MODEL:url=ADDRESS`.",
)
MOVES = Option("moves", "MOVES", "A digit or a letter a move, such as 4453 or ddec.", count="?")
SET = Option("--set", "KEY=VALUE", "Change a config value, such as learner.decay=0.9.", to="overrides", count="*")
LEARN = Option("--learn", "DIR", "Play a sequence learner that records each finished game in DIR.", Path)
MEMORY = Option("--memory", "MB", "The most that its tables may take.", int, to="memory_mb")
GUIDE = Option("--guide", "PLAYER", "An n-tuple agent that orders the solver's moves, `auto` (default) or `none`.")

BOARD, SEED = PLAYERS = _group(
    "players",
    Option("--board", "B", "Such as 7x7, 10x7 or 5x4c3. By default a trained agent's own, or else 7x6."),
    Option("--seed", "S", "Fixes every random choice.", int),
)
MATCHES = _group(
    "matches",
    Option("--games", "N", "For each pair of players and kind of start, half in each seat.", int),
    Option("--opening-plies", "K", "Random plies in each opening, which is played from both sides (default 4).", int),
)
(VS,) = _group("matches", Option("--vs", "PLAYER", "An opponent. May be repeated.", to="opponents", count="*"))
(SAVE_GAMES,) = _group("matches", Option("--save-games", "FILE", "Write every game, for `c4 review`.", Path))
POSITIONS = _group(
    "positions",
    Option("--zero-based", None, "The moves given count columns from 0. What is printed still counts from 1."),
    Option("--format", "FORM", "A file's form, in place of the guess: table, kaggle, uci or npz."),
    Option("--time-limit", "SECONDS", "For solving each position.", float),
    GUIDE,
)
(SAMPLE,) = _group("positions", Option("--sample", "N", "Ask about only so many positions.", int))
FAULTS = _group(
    "faults",
    Option("--on-fault", "stop|forfeit", "What follows if a player raises, gives no column or is out of time."),
)
JSON, *_ = REPORT = _group(
    "output",
    Option("--json", None, "Print JSON.", to="form", value="json"),
    Option("--csv", None, "Print CSV.", to="form", value="csv"),
    Option("--markdown", None, "Print the tables in Markdown.", to="form", value="markdown"),
    Option("--latex", None, "Print the tables in LaTeX.", to="form", value="latex"),
)
