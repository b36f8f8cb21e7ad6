"""Reports as tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from c4train.cli.display import print_table
from c4train.tables import as_text, percent

if TYPE_CHECKING:
    from c4train.judging.grading import Grade
    from c4train.judging.ratings import Tournament


def print_matches(matches: Sequence[dict[str, Any]], untrained: Sequence[dict[str, Any]]) -> None:
    from c4train.judging.match_table import match_blocks

    print(as_text(match_blocks(matches, untrained)))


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
    print(result)
