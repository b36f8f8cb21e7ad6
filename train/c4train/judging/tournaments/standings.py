"""What `tournament` reports."""

from dataclasses import asdict, dataclass, field
from typing import Any

from c4agents.origin import Origin
from c4train.judging.faults import Fault, fault_blocks, fault_cells
from c4train.judging.intervals import Interval
from c4train.judging.origins import origin_blocks, origin_cells
from c4train.tables import Block, Report, Table, paragraph, percent

_CROSS_TABLE = 12  # players, up to which the text shows each pair's score


@dataclass(frozen=True)
class Rating:
    player: str
    elo: float
    interval: Interval
    origin: Origin
    games: int = 0
    score: float | None = None  # in all of those
    error_rate: float | None = None  # on the sample of test positions
    error_interval: Interval | None = None


@dataclass(frozen=True, repr=False)
class Tournament(Report):
    board: str
    games: int  # for each pair
    opening_plies: int
    seed: int
    ratings: list[Rating]  # strongest first
    scores: list[list[float | None]]  # row against column, in the order of `ratings`; a draw counts half
    distinct: list[list[int]]  # the distinct games of each pair
    faults: list[Fault] = field(default_factory=list)
    sample: int = 0  # the test positions behind the error rates
    finished: bool = True

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        """One for each player, with its score against each rank."""
        return [
            {"rank": rank, "player": rating.player, "elo": rating.elo}
            | {"elo_low": rating.interval[0], "elo_high": rating.interval[1]}
            | {f"vs_{other}": score for other, score in enumerate(scores, start=1)}
            | {"games": rating.games, "score": rating.score, "error_rate": rating.error_rate}
            | dict(zip(("error_rate_low", "error_rate_high"), rating.error_interval or (None, None), strict=True))
            | origin_cells(rating.origin)
            | fault_cells(rating.player, self.faults)
            for rank, (rating, scores) in enumerate(zip(self.ratings, self.scores, strict=True), start=1)
        ]

    def blocks(self) -> list[Block]:
        return [
            f"{self.board}, {self.games} games a pair, from {self.opening_plies} random plies",
            *self._interruption(),
            self._table(),
            self._legend(),
            *fault_blocks(self.faults),
            *(block for rank, r in enumerate(self.ratings, 1) for block in origin_blocks(r.origin, f"Player {rank}")),
        ]

    def _table(self) -> Table:
        ratings = self.ratings
        columns: dict[str, list[Any]] = {
            "#": list(range(1, len(ratings) + 1)),
            "Player": [rating.player for rating in ratings],
            "Elo": [f"{rating.elo:.0f}" for rating in ratings],
            "95%": ["{:.0f} to {:.0f}".format(*rating.interval) for rating in ratings],
        }
        if self.sample:
            columns["Errors"] = ["-" if r.error_rate is None else percent(r.error_rate) for r in ratings]
        if self.faults:
            columns["Faults"] = [sum(f.count for f in self.faults if f.player == r.player) or "" for r in ratings]
        if len(ratings) > _CROSS_TABLE:
            columns["Score"] = [_share(rating.score) for rating in ratings]
        else:
            columns |= {f"vs {rank + 1}": [_share(row[rank]) for row in self.scores] for rank in range(len(ratings))}
        return Table(list(columns), list(zip(*columns.values(), strict=True)), 2)

    def _legend(self) -> str:
        lines = ["Elo: random is 0, and a lead of 400 means scoring ten times as much."]
        if self.sample:
            lines.append(f"Errors: moves that throw away a win or a draw, in {self.sample:,} test positions.")
        if len(self.ratings) > _CROSS_TABLE:
            lines.append("Score: in all its games, where a draw counts half. --csv has each pair's.")
        else:
            lines.append("vs N: the row's score against player N, where a draw counts half.")
        return "\n".join(lines)

    def _interruption(self) -> list[Block]:
        if self.finished:
            return []
        played, count = sum(score is not None for row in self.scores for score in row) // 2, len(self.ratings)
        pairs = f"{played:,} of {count * (count - 1) // 2:,} pairs"
        return [paragraph(f"Interrupted after {pairs}. The ratings rest on those alone.")]


def _share(score: float | None) -> str:
    return "-" if score is None else f"{score:.0%}"
