"""What `grade` reports."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from c4agents.origin import Origin
from c4env.game.board import Board
from c4env.game.moves import column_marks
from c4env.runtime.kernels import Array
from c4train.judging.intervals import Interval, share_interval
from c4train.judging.origins import origin_blocks, origin_cells
from c4train.tables import SCORE_LEGEND, Block, Report, Table, paragraph, percent


@dataclass(frozen=True)
class Errors:
    positions: int
    errors: int
    error_rate: float
    interval: Interval

    @staticmethod
    def of(wrong: Array) -> "Errors":
        rate = float(wrong.mean())
        return Errors(len(wrong), int(wrong.sum()), rate, share_interval(rate, len(wrong)))


@dataclass(frozen=True)
class Marks(Errors):
    best_move_rate: float  # the share of moves with the best score: the quickest win, or the slowest loss


@dataclass(frozen=True)
class Mistake:
    """Columns are counted from 1."""

    moves: str
    played: int
    played_score: int | None  # None for a full column
    best: list[int]
    best_score: int
    kind: str  # the position's phase and difficulty


@dataclass(frozen=True, repr=False)
class Grade(Report):
    player: str
    board: str
    overall: Marks
    kinds: dict[str, Marks]  # by phase and difficulty
    seconds_a_move: float  # wall time in batches, on all threads
    worst: list[Mistake]
    skipped: list[str]  # a message for each line or position that could not be graded
    mistakes: list[Mistake] | None  # all of them, worst first, if they were asked for
    origin: Origin
    in_data: int | None  # how many of the positions were in its run's data, if it had any and that is known
    unseen: Marks | None  # on the others

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        """One for each kind of position and one for all, or else one for each mistake if those were asked for."""
        if self.mistakes is not None:
            return [asdict(mistake) | {"best": _spaced(mistake.best)} for mistake in self.mistakes]
        return [
            {"player": self.player, "kind": kind, "positions": marks.positions, "errors": marks.errors}
            | {
                "error_rate": marks.error_rate,
                "error_rate_low": marks.interval[0],
                "error_rate_high": marks.interval[1],
            }
            | {"best_move_rate": marks.best_move_rate}
            | origin_cells(self.origin)
            for kind, marks in self._marks().items()
        ]

    def columns(self) -> list[str]:
        return super().columns() if self.mistakes is None else [field.name for field in fields(Mistake)]

    def blocks(self) -> list[Block]:
        rows = [
            [kind, m.positions, m.errors, percent(m.error_rate, m.interval, digits=1), percent(m.best_move_rate)]
            for kind, m in self._marks().items()
        ]
        blocks: list[Block] = [
            f"{self.player} on {self.board}",
            Table(["Positions", "Count", "Errors", "Error rate (95%)", "Best moves"], rows),
            "An error throws away a win or a draw. A best move also wins as quickly, or\n"
            f"loses as slowly, as is possible. {1000 * self.seconds_a_move:.3g} ms a move, in batches on all threads.",
        ]
        if listed := self.worst if self.mistakes is None else self.mistakes:
            names = column_marks(Board.parse(self.board).columns)
            rows = [
                [
                    m.moves or "(empty)",
                    names[m.played - 1],
                    "full" if m.played_score is None else m.played_score,
                    " ".join(names[column - 1] for column in m.best),
                    m.best_score,
                ]
                for m in listed
            ]
            title = "Worst mistakes" if self.mistakes is None else "Mistakes"
            header = [f"{title}\nafter the moves", "Played", "Score", "Best", "Score"]
            if self.mistakes is not None:
                header, rows = [*header, "Kind"], [[*row, m.kind] for row, m in zip(rows, listed, strict=True)]
            blocks += [Table(header, rows), SCORE_LEGEND]
        return [*blocks, *origin_blocks(self.origin), *self._overlap()]

    def _overlap(self) -> list[Block]:
        if self.in_data is None:
            return ["It isn't known how many of these positions were in its training data."] * bool(self.origin.data)
        seen = f"{self.in_data:,} of the {self.overall.positions:,} positions were in its training data"
        return [paragraph(f"{seen}, as they are or mirrored." + ' The row "unseen" has the rest.' * bool(self.unseen))]

    def _marks(self) -> dict[str, Marks]:
        return self.kinds | {"all": self.overall} | ({"unseen": self.unseen} if self.unseen else {})


def _spaced(columns: list[int]) -> str:
    return " ".join(map(str, columns))
