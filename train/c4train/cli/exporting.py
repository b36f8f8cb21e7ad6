"""`c4 export` and `c4 positions`, which write agents and positions for other programs."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import c4train
from c4train.cli.display import print_json, print_report, prints_aside, progress_bar, typed
from c4train.cli.options import BoardOption, Guide, Json, Seed


def export(
    player: Annotated[
        str, Argument(metavar="PLAYER", help="`master`, `champion`, or a run or checkpoint.", show_default=False)
    ],
    out: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="FILE.html to play against in a browser, FILE.py for Kaggle's ConnectX, or for a neural agent "
            "FILE.onnx or FILE.safetensors.",
            show_default=False,
        ),
    ],
    proven_from: Annotated[
        list[str] | None,
        Option(
            metavar="MOVES",
            help="A start from which it is to play as proven. One that is not stored is checked. May be repeated.",
            show_default="its stored claims",
        ),
    ] = None,
    board: BoardOption = None,
    json: Json = False,
) -> None:
    """Write an agent as one file that works without c4env.

    On Kaggle an n-tuple agent searches as far as the clock allows, unless PLAYER has a depth or an effort.
    """
    with prints_aside():
        result = c4train.export(player, out, proven_from=proven_from, board=board)
    print_report(result, "json" if json else "text")


def positions(
    board: BoardOption = None,
    count: Annotated[int, Option(metavar="N", help="Positions of each phase and difficulty.")] = 1000,
    phase: Annotated[
        list[str] | None, Option(metavar="opening|middle|end", help="May be repeated.", show_default="all")
    ] = None,
    seed: Seed = 0,
    exclude_graded: Annotated[
        bool, Option("--exclude-graded", help="Leave out the built-in test positions and their mirror images.")
    ] = False,
    player: Annotated[
        str | None,
        Option(
            "--player", metavar="PLAYER", help="Draw them from its games against itself.", show_default="random games"
        ),
    ] = None,
    opening_plies: Annotated[int, Option(metavar="K", help="Random plies before the player takes over.")] = 4,
    min_plies: Annotated[
        int | None,
        Option(metavar="N", help="The fewest discs in a position.", show_default="0, or past 60 cells all but 36"),
    ] = None,
    guide: Guide = "auto",
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a .txt, .csv or .npz file.", show_default="print them")
    ] = None,
    json: Json = False,
) -> None:
    """Make a seeded set of solved positions. Past 7x6, early phases can take very long.

    The defaults give exactly the built-in test positions, which `c4 grade` uses. For a set to train on, which shares
    none with them: `c4 positions --seed 1 --exclude-graded`.
    """
    from c4train.datasets.writing import as_lines
    from c4train.judging.solutions import Solution

    with progress_bar("Solving") as bar:

        def show(made: int) -> None:
            bar.status = f"{made:,} positions"
            bar(made, None)

        solved = c4train.draw_positions(
            out,
            board=board,
            count=count,
            phases=phase or (),
            seed=seed,
            player=player,
            opening_plies=opening_plies,
            exclude_graded=exclude_graded,
            min_plies=min_plies,
            guide=guide,
            progress=show,
        )
    own_board = solved.positions.board
    if json and out:
        print_json({"board": str(own_board), "file": str(out), "count": len(solved)})
    elif json:
        rows = zip(solved.moves, solved.column_scores, strict=True)
        solutions = [asdict(Solution.of(moves, own_board.cells, row)) for moves, row in rows]
        print_json({"board": str(own_board), "count": len(solved), "positions": solutions})
    elif out:
        print(f"Wrote {len(solved):,} solved {own_board} positions to {out}.")
    else:
        flags = "".join(f" --phase {name}" for name in phase or ()) + " --exclude-graded" * exclude_graded
        flags += f" --player {typed(' '.join(player.split()))} --opening-plies {opening_plies}" if player else ""
        print(f"# c4 positions --board {own_board} --count {count} --seed {seed}{flags}", *as_lines(solved), sep="\n")
