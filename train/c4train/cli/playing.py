"""`c4 play` and `c4 web`."""

import os
import sys
from typing import Annotated

from typer import Argument, Option

from c4train.cli.display import in_colour
from c4train.cli.options import BoardOption, Learn


def play(
    player: Annotated[
        str | None,
        Argument(
            metavar="PLAYER",
            help="Your opponent, such as tactical, mcts, master or a run. With `--learn`, a sequence run to start from "
            "or a bot to guide it.",
            show_default="alphabeta",
        ),
    ] = None,
    seat: Annotated[str, Option(metavar="first|second", help="Your seat. The first player is Red.")] = "first",
    board: BoardOption = None,
    learn: Learn = None,
    seed: Annotated[int | None, Option(metavar="S", help="Fixes the opponent's random choices.")] = None,
) -> None:
    """Play a game in the terminal."""
    from c4train.play.terminal import play_in_terminal

    play_in_terminal(player, seat=seat, board=board, learn=learn, seed=seed, colour=in_colour())


def web(
    players: Annotated[
        list[str] | None,
        Argument(
            metavar="PLAYER...",
            help="Offered beside the built-in players. `--learn` starts from the first sequence run.",
            show_default=False,
        ),
    ] = None,
    port: Annotated[int, Option(metavar="N", help="On 127.0.0.1. 0 takes any free port.")] = 8000,
    learn: Learn = None,
    board: Annotated[str | None, Option(metavar="B", help="One more board to offer, such as 5x4c3.")] = None,
) -> None:
    """Play, watch and review games in the browser."""
    from c4env.errors import require_extra

    require_extra("web", "starlette", "uvicorn")
    from c4train.play.server import serve

    def announce(address: str) -> None:
        print(f"Open {address}  (Ctrl-C stops it)", flush=True)

    if serve(players or [], port, learn, announce, board):
        sys.stdout.flush()
        os._exit(0)  # an ordinary exit would wait for a search that nobody needs any more
