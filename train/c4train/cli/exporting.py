"""`c4 export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import c4train
from c4train.cli.display import print_report
from c4train.cli.options import Json


def export(
    player: Annotated[
        str, Argument(metavar="PLAYER", help="`master`, `champion`, or an ntuple or neural agent.", show_default=False)
    ],
    out: Annotated[
        Path,
        Option(
            metavar="FILE", help="FILE.py for Kaggle's ConnectX, or FILE.onnx for a neural agent.", show_default=False
        ),
    ],
    proven_from: Annotated[
        list[str] | None,
        Option(
            metavar="MOVES",
            help="Where `c4 prove --repair` started. From there it plays as proven, without search. May be repeated.",
            show_default="the empty board, for a repaired first player",
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Write an agent as one file that works without c4env.

    An n-tuple agent searches as far as Kaggle's clock allows, unless PLAYER has a depth or an effort.
    """
    print_report(c4train.export(player, out, proven_from=proven_from), json, False)
