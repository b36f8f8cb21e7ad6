"""`c4 eval`, `c4 grade`, `c4 tournament` and `c4 move`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import c4train
from c4train.cli.display import check_output, in_colour, note, print_json, print_table, progress_bar
from c4train.cli.options import BoardOption, Json, MovesArgument, OpeningPlies, PlayerArgument, Seed
from c4train.cli.tables import print_grade, print_matches, print_tournament

ZeroBased = Annotated[
    bool, Option("--zero-based", help="The moves given count columns from 0. What is printed still counts from 1.")
]


def eval(
    player: PlayerArgument,
    vs: Annotated[
        list[str] | None, Option(metavar="PLAYER", help="An opponent. May be repeated.", show_default="the bots")
    ] = None,
    games: Annotated[
        int, Option(metavar="N", help="Games for each opponent and kind of start, half in each seat.")
    ] = 200,
    opening_plies: OpeningPlies = 4,
    empty_board: Annotated[bool, Option(help="Also play from the empty board.")] = True,
    board: BoardOption = None,
    seed: Seed = 0,
    save_games: Annotated[Path | None, Option(metavar="FILE", help="Write every game as a move string.")] = None,
    json: Json = False,
) -> None:
    """Play a player against others, from both seats, the empty board and random openings."""
    from c4train.judging.evaluation import LADDER

    check_output(save_games)
    with progress_bar("Matches") as bar:
        result = c4train.evaluate(
            player,
            vs or LADDER,
            games=games,
            opening_plies=opening_plies,
            empty_board=empty_board,
            board=board,
            seed=seed,
            progress=bar,
        )
    if save_games:
        result.save_games(save_games)
    report = result.as_dict()
    if json:
        print_json(report)
    else:
        print(f"{result.player} on {result.board}\n")
        print_matches(report["matches"], report["untrained"])


def grade(
    player: PlayerArgument,
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="FILE...", help="Position files; `-` is standard input.", show_default="the built-in test positions"
        ),
    ] = None,
    board: BoardOption = None,
    seed: Seed = 0,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For solving each position that has no score.")] = 60,
    zero_based: ZeroBased = False,
    json: Json = False,
) -> None:
    """Measure how often a player's move throws away a win or a draw."""
    with progress_bar("Grading") as bar:
        result = c4train.grade(
            player, files or (), board=board, seed=seed, time_limit=time_limit, zero_based=zero_based, progress=bar
        )
    print_json(result.as_dict()) if json else print_grade(result)
    report_faults(result.skipped)


def tournament(
    players: Annotated[
        list[str],
        Argument(
            metavar="PLAYER...", help="Players. A run named alone enters all its checkpoints.", show_default=False
        ),
    ],
    games: Annotated[int, Option(metavar="N", help="Games for each pair.")] = 200,
    opening_plies: OpeningPlies = 4,
    checkpoints: Annotated[bool, Option("--checkpoints", help="Enter all the checkpoints of every run.")] = False,
    board: BoardOption = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Play a round robin, and give Elo ratings with `random` at 0."""
    with progress_bar("Pairs") as bar:
        result = c4train.tournament(
            players,
            games=games,
            opening_plies=opening_plies,
            checkpoints=checkpoints,
            board=board,
            seed=seed,
            progress=bar,
        )
    print_json(result.as_dict()) if json else print_tournament(result)


def move(
    player: PlayerArgument, moves: MovesArgument = "", board: BoardOption = None, seed: Seed = 0, json: Json = False
) -> None:
    """Show a position, the player's score for each column, and its move."""
    from c4env.render import as_text, outcome
    from c4env.specs import make_players
    from c4train.judging.opinions import ask, live_position

    own_board, (agent,) = make_players([player], board)
    position = live_position(moves, own_board)
    opinion = ask(agent, position, seed)
    if json:
        print_json({"player": player, "board": str(own_board), "moves": moves.strip(), **opinion})
        return
    print(f"{as_text(position, in_colour())}\n")
    rows = [
        [
            name,
            *("-" if value is None else f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}" for value in values),
        ]
        for name, values in opinion.items()
        if isinstance(values, list)
    ]
    if rows:
        print_table(["column", *(str(column + 1) for column in range(own_board.columns))], rows)
    print(f"\n{outcome(position)}: {player} plays column {opinion['column']}.")


def report_faults(skipped: Sequence[str], wrong_scores: Sequence[str] = ()) -> None:
    """Name the bad lines of a file. The rest of the work is done, but the exit code says that input was bad."""
    for title, faults in (("Skipped", skipped), ("Wrong score", wrong_scores)):
        for fault in faults[:50]:
            note(f"{title}: {fault}")
        if faults[50:]:
            note(f"{title}: {len(faults) - 50:,} more; --json lists them all.")
    if skipped or wrong_scores:
        raise Exit(2)
