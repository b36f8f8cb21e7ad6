"""`c4 eval`, `c4 grade`, `c4 compare`, `c4 tournament`, `c4 review` and `c4 move`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import c4train
from c4train.cli.display import (
    in_colour,
    note,
    print_json,
    print_report,
    print_table,
    prints_aside,
    progress_bar,
    report_faults,
)
from c4train.cli.options import (
    BoardOption,
    Form,
    Format,
    Guide,
    Json,
    MovesArgument,
    OpeningPlies,
    PlayerArgument,
    Seed,
    SolverBoard,
    ZeroBased,
)
from c4train.tables import SCORE_LEGEND

_ON_FAULT = "If a player raises, gives no column or is out of time: `stop`, or `forfeit` the game."
_SaveGames = Annotated[Path | None, Option(metavar="FILE", help="Write every game as a move string.")]


def eval(
    player: PlayerArgument,
    vs: Annotated[
        list[str] | None, Option(metavar="PLAYER", help="An opponent. May be repeated.", show_default="the bots")
    ] = None,
    games: Annotated[
        int, Option(metavar="N", help="Games for each opponent and kind of start, half in each seat.")
    ] = 200,
    opening_plies: OpeningPlies = 4,
    empty_board: Annotated[bool, Option(help="Whether to play from the empty board too.", show_default="yes")] = True,
    board: BoardOption = None,
    seed: Seed = 0,
    on_fault: Annotated[str, Option(metavar="WHAT", help=_ON_FAULT)] = "stop",
    save_games: _SaveGames = None,
    form: Form = "text",
) -> None:
    """Play a player against others, from both seats, the empty board and random openings."""
    from c4train.judging.evaluation import LADDER
    from c4train.outputs import check_output

    check_output(save_games, [player, *(vs or ())])
    with progress_bar("Matches") as bar:
        result = c4train.evaluate(
            player,
            vs or LADDER,
            games=games,
            opening_plies=opening_plies,
            empty_board=empty_board,
            board=board,
            seed=seed,
            on_fault=on_fault,
            progress=bar,
        )
    if save_games:
        result.save_games(save_games)
    print_report(result, form)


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
    format: Format = None,
    mistakes: Annotated[bool, Option("--mistakes", help="List every mistake. With --csv, those are the rows.")] = False,
    guide: Guide = "auto",
    form: Form = "text",
) -> None:
    """Measure how often a player's move throws away a win or a draw."""
    with progress_bar("Grading") as bar:
        result = c4train.grade(
            player,
            files or (),
            board=board,
            seed=seed,
            time_limit=time_limit,
            zero_based=zero_based,
            format=format,
            mistakes=mistakes,
            guide=guide,
            progress=bar,
        )
    print_report(result, form)
    report_faults(result.skipped)


def compare(
    players: Annotated[list[str], Argument(metavar="PLAYER...", help="Players, runs and sweeps.", show_default=False)],
    search: Annotated[
        str, Option("--with", metavar="OPTIONS", help="A search for all, such as effort=1000.", show_default=False)
    ] = "",
    vs: Annotated[list[str] | None, Option(metavar="PLAYER", help="An opponent for all. May be repeated.")] = None,
    positions: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="May be repeated.", show_default="the built-in test positions"),
    ] = None,
    games: Annotated[int, Option(metavar="N", help="Games of each agent against each opponent.")] = 400,
    opening_plies: OpeningPlies = 4,
    board: BoardOption = None,
    seed: Seed = 0,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For solving each position that has no score.")] = 60,
    form: Form = "text",
) -> None:
    """Say which of several players, runs or settings is better, and whether that is luck."""
    with progress_bar("Agents") as bar:
        result = c4train.compare(
            players,
            search=search,
            opponents=vs or (),
            positions=positions or (),
            games=games,
            opening_plies=opening_plies,
            board=board,
            seed=seed,
            time_limit=time_limit,
            progress=bar,
        )
    print_report(result, form)
    report_faults(result.skipped)


def tournament(
    players: Annotated[
        list[str] | None,
        Argument(
            metavar="PLAYER...", help="Players. A run named alone enters all its checkpoints.", show_default=False
        ),
    ] = None,
    submissions: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Enter each .py, .tar.gz, checkpoint, run and folder with a main.py in it."),
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", help="Those submissions' time a move.", show_default="2")
    ] = None,
    overage: Annotated[float | None, Option(metavar="S", help="Their extra time a game.", show_default="60")] = None,
    on_fault: Annotated[
        str | None, Option(metavar="WHAT", help=_ON_FAULT, show_default="forfeit with --submissions, or else stop")
    ] = None,
    games: Annotated[int, Option(metavar="N", help="Games for each pair.")] = 200,
    opening_plies: OpeningPlies = 4,
    sample: Annotated[int, Option(metavar="N", help="Test positions for each error rate; 0 for none.")] = 200,
    checkpoints: Annotated[bool, Option("--checkpoints", help="Enter all the checkpoints of every run.")] = False,
    board: BoardOption = None,
    seed: Seed = 0,
    save_games: _SaveGames = None,
    form: Form = "text",
) -> None:
    """Play a round robin, and give Elo ratings with `random` at 0."""
    from c4train.judging.tournaments.round_robin import TournamentInterrupted

    try:
        with progress_bar("Pairs") as bar:
            result = c4train.tournament(
                players or (),
                games=games,
                opening_plies=opening_plies,
                checkpoints=checkpoints,
                board=board,
                seed=seed,
                submissions=submissions,
                seconds=seconds,
                overage=overage,
                on_fault=on_fault,
                sample=sample,
                save_games=save_games,
                progress=bar,
            )
    except TournamentInterrupted as interrupted:
        note("Stopped. The table has what was played.")
        result = interrupted.result
    print_report(result, form)


def review(
    moves: Annotated[
        str | None,
        Argument(metavar="MOVES", help="A game: a digit or a letter a move, such as 4453 or ddec.", show_default=False),
    ] = None,
    file: Annotated[
        Path | None,
        Option(
            metavar="F",
            help="Games, one a line, as from `c4 eval --save-games`, or a Kaggle episode; `-` is standard input.",
        ),
    ] = None,
    board: SolverBoard = "7x6",
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For solving each position.")] = 5,
    guide: Guide = "auto",
    zero_based: ZeroBased = False,
    format: Format = None,
    form: Form = "text",
) -> None:
    """Mark the moves of a game that threw away a win or a draw."""
    with progress_bar("Reviewing") as bar:
        result = c4train.review(
            moves,
            file=file,
            board=board,
            time_limit=time_limit,
            zero_based=zero_based,
            format=format,
            guide=guide,
            progress=bar,
        )
    print_report(result, form)
    report_faults(result.skipped)


def move(
    player: PlayerArgument, moves: MovesArgument = "", board: BoardOption = None, seed: Seed = 0, json: Json = False
) -> None:
    """Show a position, the player's score for each column beside the solver's, and its move."""
    from c4agents.origin import origin_of
    from c4agents.solver.solver import Solver
    from c4env.game.moves import column_marks
    from c4env.game.render import as_text, outcome
    from c4env.player.specs import make_players
    from c4train.datasets.notation import typed_moves
    from c4train.judging.opinions import ask, expectation, live_position
    from c4train.judging.solutions import quick_verdicts, verdict_on

    with prints_aside():
        own_board, (agent,) = make_players([player], board)
        moves = typed_moves(moves, own_board)
        position = live_position(moves, own_board)
        opinion, verdicts = ask(agent, position, seed), quick_verdicts(Solver(own_board, memory_mb=64), position)
        expected, origin = expectation(agent, position, opinion["column"], seed), origin_of(agent)
    if json:
        asked = {"player": player, "board": str(own_board), "moves": moves, "origin": asdict(origin)}
        print_json(asked | opinion | expected | {"solver": verdicts})
        return
    print(f"{as_text(position, in_colour())}\n")
    rows = [[name, *map(_cell, values)] for name, values in opinion.items() if isinstance(values, list)]
    legend = ["The player's scores are on its own scale: higher is better, and - rules it out."] if rows else []
    masks, marks = position.masks()[0], column_marks(own_board.columns)
    if any(verdict is not None for verdict in verdicts):
        rows.append(
            [
                "solver",
                *("?" if v is None and is_open else _cell(v) for v, is_open in zip(verdicts, masks, strict=True)),
            ]
        )
        legend.append(SCORE_LEGEND)
    if rows:
        print_table(["column", *marks], rows)
        print("", *legend, "", sep="\n")
    column = opinion["column"]
    if expected["value"] is not None:
        print(f"It expects {expected['value']:+.2f}, where +1 is a win for the side to move and -1 a loss.")
    if expected["line"]:
        print(f"If it played both sides, the game would go on {expected['line']}.")
    for sentence in origin.sentences():
        print(sentence)
    print(f"{outcome(position)}: {player} plays column {marks[column - 1]}. {verdict_on(column - 1, verdicts, masks)}")


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
