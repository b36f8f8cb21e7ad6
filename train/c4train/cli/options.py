"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_SPEC = (
    "A bot such as `alphabeta:depth=4`, `perfect`, `master`, a run folder, a checkpoint, `py:module.attribute` or "
    "`kaggle:FILE` (a submission: .py, .tar.gz or a folder)."
)

PlayerArgument = Annotated[str, Argument(metavar="PLAYER", help=_SPEC, show_default=False)]
MovesArgument = Annotated[
    str,
    Argument(
        metavar="MOVES",
        help="A digit or a letter a move, such as 4453 or ddec. By default, the empty board.",
        show_default=False,
    ),
]
BoardOption = Annotated[
    str | None, Option(metavar="B", help="Such as 7x7, 10x7 or 5x4c3. By default a trained agent's own, or else 7x6.")
]
SolverBoard = Annotated[str, Option(metavar="B", help="Such as 7x7, 10x7 or 5x4c3.")]
Seed = Annotated[int, Option(metavar="S", help="Fixes every random choice.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Form = Annotated[str, "text, or what one of --json, --csv, --markdown and --latex names"]  # see `add_command`
OpeningPlies = Annotated[
    int, Option(metavar="K", help="Random plies in each opening, which is played from both sides.")
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a config value, such as `learner.decay=0.9`. May be repeated."),
]
Memory = Annotated[int, Option(metavar="MB", help="The most that the solver's table may take.")]
Guide = Annotated[
    str,
    Option(
        metavar="PLAYER|auto|none",
        help="An n-tuple agent whose values order the solver's moves, which changes no score. `auto` is `master`.",
    ),
]
Learn = Annotated[
    Path | None, Option(metavar="DIR", help="Play a sequence learner that records each finished game in DIR.")
]
ZeroBased = Annotated[
    bool, Option("--zero-based", help="The moves given count columns from 0. What is printed still counts from 1.")
]
Format = Annotated[
    str | None,
    Option(metavar="FORM", help="The file's form: table, kaggle, uci or npz.", show_default="told by its content"),
]
