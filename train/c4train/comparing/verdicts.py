"""What `compare` reports."""

from dataclasses import asdict, dataclass
from typing import Any

from c4agents.origin import Origin
from c4train.comparing.differences import Estimate
from c4train.judging.intervals import Interval
from c4train.judging.origins import origin_blocks, origin_cells
from c4train.tables import Block, Report, Table, paragraph, percent

_ALL_PAIRS = 10  # pairs, beyond which the text has only those of the best row


@dataclass(frozen=True)
class Row:
    name: str
    seeds: int
    error_rate: float | None  # None on a board with no test positions
    interval: Interval | None
    scores: dict[str, Estimate]  # by opponent
    origin: Origin


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    difference: float | None  # the first's error rate less the second's
    interval: Interval | None
    scores: dict[str, Estimate]  # by opponent: the first's score less the second's
    verdict: str


def verdict(first: str, second: str, errors: Estimate | None, scores: dict[str, Estimate]) -> str:
    sentences = [] if errors is None else [_sentence(first, second, errors, "errs less", "in errors", -1)]
    for name, gap in scores.items():
        sentences.append(_sentence(first, second, gap, f"scores more against {name}", f"against {name}", 1))
    return " ".join(sentences)


def _sentence(first: str, second: str, gap: Estimate, does_better: str, measure: str, good: int) -> str:
    low, high = (100 * end for end in gap.interval)
    if not gap.sign():
        points = f"{100 * gap.value:+.2f} points (95%: {low:+.2f} to {high:+.2f})"
        return f"{first} and {second} are too close to call {measure}: {points}."
    better, worse = (first, second) if gap.sign() == good else (second, first)
    least, most = sorted(map(abs, (low, high)))
    return (
        f"{better} {does_better} than {worse}, by {abs(100 * gap.value):.2f} points (95%: {least:.2f} to {most:.2f})."
    )


@dataclass(frozen=True, repr=False)
class Verdicts(Report):
    board: str
    positions: int
    in_data: int  # further positions, which are left out since some agent had them in its training data
    games: int  # of each agent against each opponent
    opening_plies: int
    seed: int
    results: list[Row]
    pairs: list[Pair]
    skipped: list[str]  # a message for each line or position that could not be graded

    def as_dict(self) -> dict[str, Any]:
        return {"rows" if name == "results" else name: value for name, value in asdict(self).items()}

    def rows(self) -> list[dict[str, Any]]:
        table = []
        for row in self.results:
            cells: dict[str, Any] = {"name": row.name, "seeds": row.seeds}
            figures = {f"score_vs_{name}": (each.value, each.interval) for name, each in row.scores.items()}
            for name, (value, interval) in [("error_rate", (row.error_rate, row.interval)), *figures.items()]:
                low, high = interval or (None, None)
                cells |= {name: value, f"{name}_low": low, f"{name}_high": high}
            table.append(cells | origin_cells(row.origin))
        return table

    def blocks(self) -> list[Block]:
        opponents = list(self.results[0].scores)
        header = [
            "Player",
            "Seeds",
            *["Errors (95%)"] * bool(self.positions),
            *(f"Score against\n{o}" for o in opponents),
        ]
        rows = [
            [row.name, row.seeds]
            + ([] if row.error_rate is None else [percent(row.error_rate, row.interval, digits=1)])
            + [percent(score.value, score.interval, digits=1) for score in row.scores.values()]
            for row in self.results
        ]
        origins = [block for row in self.results for block in origin_blocks(row.origin, row.name)]
        return [Table(header, rows), *map(paragraph, [*self._verdicts(), self._legend()]), *origins]

    def _verdicts(self) -> list[str]:
        if len(self.pairs) <= _ALL_PAIRS:
            return [pair.verdict for pair in self.pairs]
        best = min(self.results, key=lambda row: (row.error_rate or 0, [-each.value for each in row.scores.values()]))
        own = [pair.verdict for pair in self.pairs if best.name in (pair.first, pair.second)]
        return [*own, f"These are the pairs of the best row. --json has all {len(self.pairs):,}."]

    def _legend(self) -> str:
        said = []
        if self.positions:
            said.append(
                f"Errors: moves that throw away a win or a draw, in the same {self.positions:,} {self.board} positions."
            )
        if self.in_data:
            said.append(f"Another {self.in_data:,} were in training data, and are left out for all.")
        if self.results[0].scores:
            said.append(
                f"Score: in {self.games:,} games from the same {self.opening_plies}-ply openings. A draw counts half."
            )
        if any(row.seeds == 1 for row in self.results):
            said.append("An interval for one seed is about that agent alone, and not about its settings.")
        if len(self.pairs) > 1:
            said.append("Of 20 pairs that don't differ, about one will seem to.")
        return " ".join(said)
