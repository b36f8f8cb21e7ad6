"""What the trainer yields. The journal writes their records to metrics.jsonl, and docs/formats.md describes those."""

from dataclasses import dataclass
from typing import Any

from c4train.judging.evaluation import Match
from c4train.tables import plain

Record = dict[str, Any]  # a line of metrics.jsonl


@dataclass(frozen=True)
class Moment:
    """How far a run has come, in all."""

    games: int
    examples: int
    moves: int  # the learner's own
    seconds: float

    def record(self, kind: str) -> Record:
        examples = {"examples": self.examples} if self.examples else {}
        return {"type": kind, "games": self.games, **examples, "moves": self.moves, "seconds": self.seconds}


@dataclass(frozen=True)
class RoundReport(Moment):
    """A round has been learned from."""

    entries: dict[str, Record]  # by their type: the log entry if one is due, and the new stage if one has begun

    def records(self) -> list[Record]:
        return [self.record(kind) | entry for kind, entry in self.entries.items()]


@dataclass(frozen=True)
class EvaluationReport(Moment):
    score: float  # the mean over the matches
    matches: list[Match]
    grade: Record | None
    skills: dict[str, float]  # the share that it gets right of each skill that needs no solver
    data: str | None  # in a data stage: "under way" or, for a last stage, "finished"

    def records(self) -> list[Record]:
        results = {
            "score": self.score,
            "matches": plain(self.matches),
            "grade": self.grade,
            "skills": self.skills,
            "sample": self.matches[-1].played[:1].move_strings()[0],
        }
        return [self.record("evaluation") | results | ({"data": self.data} if self.data else {})]


@dataclass(frozen=True)
class SavePoint(Moment):
    """The run should be able to go on from here."""

    def records(self) -> list[Record]:
        return []


TrainerReport = RoundReport | EvaluationReport | SavePoint
