"""Reports as tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from c4train.cli.display import percent, print_table

if TYPE_CHECKING:
    from c4train.judging.grading import Grade
    from c4train.judging.ratings import Tournament
    from c4train.sweeps.comparison import Comparison

Match = dict[str, Any]


def print_matches(matches: Sequence[Match], untrained: Sequence[Match], before: str = "Untrained") -> None:
    header = ["Opponent", "Start", "Wins (95%)", "Score", "W-D-L first", "W-D-L second", "Distinct"]
    rows = []
    for match in matches:
        both = match["both"]
        start = f"{match['opening_plies']} random plies" if match["opening_plies"] else "empty board"
        seats = ("{wins}-{draws}-{losses}".format(**match[seat]) for seat in ("first", "second"))
        wins = percent(both["win_rate"], both["win_interval"])
        rows.append(
            [match["opponent"], start, wins, percent(both["score"]), *seats, f"{both['distinct']}/{both['games']}"]
        )
    extras = {
        f"{before} wins": [percent(match["both"]["win_rate"]) for match in untrained],
        "Forfeits": [match["both"]["forfeits"] for match in matches if any(m["both"]["forfeits"] for m in matches)],
    }
    for title, column in extras.items():
        if column:
            header, rows = [*header, title], [[*row, cell] for row, cell in zip(rows, column, strict=True)]
    print_table(header, rows, text_columns=2)
    print("\nA draw counts half in the score. An interval takes only the distinct games as its sample.")


def print_grade(grade: "Grade") -> None:
    print(f"{grade.player} on {grade.board}: moves that throw away a win or a draw\n")
    print_table(
        ["Positions", "Count", "Errors", "Error rate (95%)"],
        (
            [kind, errors.positions, errors.errors, percent(errors.error_rate, errors.interval, digits=1)]
            for kind, errors in [*grade.kinds.items(), ("all", grade.overall)]
        ),
    )
    print(f"\n{1000 * grade.seconds_a_move:.3g} ms a move, in batches on all threads.")
    if grade.worst:
        print("\nWorst mistakes:")
        print_table(
            ["Moves", "Played", "Score", "Best", "Score"],
            (
                [
                    m.moves or "(empty)",
                    m.played,
                    "full" if m.played_score is None else m.played_score,
                    " ".join(map(str, m.best)),
                    m.best_score,
                ]
                for m in grade.worst
            ),
        )


def print_tournament(result: "Tournament") -> None:
    print(f"{result.board}, {result.games} games a pair, from {result.opening_plies} random plies\n")
    rows = []
    for rank, (rating, scores) in enumerate(zip(result.ratings, result.scores, strict=True), start=1):
        cross = ("-" if score is None else f"{score:.0%}" for score in scores)
        rows.append([rank, rating.player, f"{rating.elo:.0f}", "{:.0f} to {:.0f}".format(*rating.interval), *cross])
    print_table(["#", "Player", "Elo", "95%", *(f"vs {rank + 1}" for rank in range(len(rows)))], rows, text_columns=2)


def print_comparison(comparison: "Comparison") -> None:
    from c4train.sweeps.comparison import FIGURES

    rows = []
    for rank, standing in enumerate(comparison.ranking, start=1):
        figures = {name: getattr(standing, name) for name in FIGURES}
        cells = (
            percent(f.mean, None if name == "untrained" else f.interval, 1) if f else "-" for name, f in figures.items()
        )
        rows.append([rank, standing.setting, standing.seeds, *cells, f"{standing.seconds:.0f} s"])
    print_table(["#", "Setting", "Seeds", *(name.replace("_", " ").capitalize() for name in FIGURES), "Time"], rows, 2)
    print("\nScores are means over the evaluation's opponents, with 95% intervals across seeds.")
