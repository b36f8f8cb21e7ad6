"""What the trainer yields. The journal writes their records to metrics.jsonl, and docs/formats.md describes those."""

from dataclasses import asdict, dataclass
from typing import Any

from c4train.judging.evaluation import Match
from c4train.judging.grades import Errors
from c4train.training.progress import Stretch

Record = dict[str, Any]  # a line of metrics.jsonl


@dataclass(frozen=True)
class RoundReport:
    """A round has been played and learned from."""

    games: int  # in all
    seconds: float
    stretch: Stretch | None  # the rounds since the last log entry, if another is due
    stretch_seconds: float
    new_stage: tuple[int, list[str]] | None  # its number and its opponents, if the curriculum has advanced

    def records(self) -> list[Record]:
        records, moment = [], {"games": self.games, "seconds": self.seconds}
        if self.stretch:
            speed = round(self.stretch.games / max(self.stretch_seconds, 1e-3), 1)
            records.append({"type": "training", **moment, **self.stretch.summary(), "games_per_second": speed})
        if self.new_stage:
            records.append({"type": "stage", **moment, "stage": self.new_stage[0], "opponents": self.new_stage[1]})
        return records


@dataclass(frozen=True)
class EvaluationReport:
    games: int
    seconds: float
    score: float  # the mean over the matches
    matches: list[Match]
    grade: Errors | None

    def records(self) -> list[Record]:
        return [
            {
                "type": "evaluation",
                "games": self.games,
                "seconds": self.seconds,
                "score": self.score,
                "matches": [match.as_dict() for match in self.matches],
                "grade": asdict(self.grade) if self.grade else None,
                "sample": self.matches[-1].played[:1].move_strings()[0],
            }
        ]


@dataclass(frozen=True)
class SavePoint:
    """The run should be able to go on from here."""

    games: int
    seconds: float

    def records(self) -> list[Record]:
        return []


TrainerReport = RoundReport | EvaluationReport | SavePoint
