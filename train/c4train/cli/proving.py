"""`c4 exploit` and `c4 prove`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import c4train
from c4train.cli.display import note, print_report, progress_bar, typed
from c4train.cli.options import BoardOption, Form, Guide, Json, PlayerArgument, Seed

_TimeLimit = Annotated[float, Option(metavar="SECONDS", help="In all; then it says that it is not finished.")]


def exploit(
    player: PlayerArgument,
    seat: Annotated[str | None, Option(metavar="first|second", help="The player's.", show_default="both")] = None,
    plies: Annotated[
        int | None, Option(metavar="N", help="How far into the game to look.", show_default="12, or on to a mistake")
    ] = None,
    time_limit: _TimeLimit = 60,
    board: BoardOption = None,
    seed: Seed = 0,
    guide: Guide = "auto",
    form: Form = "text",
) -> None:
    """Find the shortest games in which a player gives up a win or a draw."""
    with _status("Trying every reply") as show:
        result = c4train.exploit(
            player, seat=seat, plies=plies, time_limit=time_limit, board=board, seed=seed, guide=guide, progress=show
        )
    print_report(result, form)
    if result.lines and form == "text":
        other_board = "" if result.board == "7x6" else f" --board {result.board}"
        print(f"\nTo play on from a line yourself, run  c4 web {typed(result.player)}{other_board}  and open its link:")
        print("\n".join(f"  {line.link}" for line in result.lines))


def prove(
    player: PlayerArgument,
    start: Annotated[
        str,
        Option("--from", metavar="MOVES", help="The player is to move after these.", show_default="the empty board"),
    ] = "",
    goal: Annotated[
        str | None,
        Option(metavar="win|draw", help="The least that it must get.", show_default="the best that the board allows"),
    ] = None,
    repair: Annotated[
        Path | None,
        Option(metavar="FILE", help="Save the agent here with the exceptions that it needs, and prove that file."),
    ] = None,
    time_limit: _TimeLimit = 1800,
    memory: Annotated[int, Option(metavar="MB", help="The most that the tree and the search may take.")] = 1400,
    board: BoardOption = None,
    json: Json = False,
) -> None:
    """Prove that a player holds against every defence, or show a game that refutes it.

    The exit status is 0 if it is proven, and 1 if it is not.
    """
    with _status("Trying every defence") as show:
        result = c4train.prove(
            player, start, goal=goal, repair=repair, board=board, time_limit=time_limit, memory_mb=memory, progress=show
        )
    print_report(result, "json" if json else "text")
    if not result.proven:
        raise Exit(1)


@contextmanager
def _status(title: str) -> Iterator[Callable[[str], None]]:
    with progress_bar(title) as bar:

        def show(status: str) -> None:
            bar.status = status
            bar(0, None)

        try:
            yield show
        except KeyboardInterrupt:
            note("Stopped, and not finished.")
            raise
