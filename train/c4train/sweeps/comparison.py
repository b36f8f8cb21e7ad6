"""A sweep's settings, ranked by their final result."""

import csv
import io
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from c4train.judging.intervals import Interval, mean_interval
from c4train.sweeps.plan import Plan
from c4train.training.trainer import Record


@dataclass(frozen=True)
class Figure:
    """A mean across seeds, with its 95% interval if there are at least two."""

    mean: float
    interval: Interval | None

    @classmethod
    def of(cls, shares: list[float]) -> "Figure | None":
        return cls(float(np.mean(shares)), mean_interval(shares)) if shares else None


@dataclass(frozen=True)
class Standing:
    """One setting at its last evaluation. A score is the mean over the evaluation's opponents; a draw counts half."""

    setting: str
    seeds: int
    score: Figure  # over both kinds of start, which is what ranks it
    untrained: Figure | None
    empty_board: Figure | None
    random_openings: Figure | None
    error_rate: Figure | None
    seconds: float


FIGURES = ("score", "untrained", "empty_board", "random_openings", "error_rate")


@dataclass(frozen=True)
class Comparison:
    folder: str
    ranking: list[Standing]
    failures: dict[str, str]  # a run's folder, and why it failed

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def as_csv(self) -> str:
        out = io.StringIO()
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(
            ["rank", "setting", "seeds", *(name + end for name in FIGURES for end in ("", "_low", "_high")), "seconds"]
        )
        for rank, standing in enumerate(self.ranking, start=1):
            figures = [getattr(standing, name) for name in FIGURES]
            cells = [x for f in figures for x in ((f.mean, *(f.interval or ("", ""))) if f else ("", "", ""))]
            quote = "'" if standing.setting.lstrip()[:1] in "=+-@" else ""  # or a spreadsheet would run it as a formula
            writer.writerow([rank, quote + standing.setting, standing.seeds, *cells, standing.seconds])
        return out.getvalue()


def compare(plan: Plan, folder: Path, failures: dict[str, str]) -> Comparison:
    ranking = []
    for setting, runs in plan.runs_by_setting(folder).items():
        ends = [
            (records[0], records[-1]) for run in runs if run.is_finished() and (records := run.records("evaluation"))
        ]
        finals = [last for _, last in ends]
        if score := Figure.of([final["score"] for final in finals]):
            standing = Standing(
                setting or plan.jobs[0].config["name"],
                len(finals),
                score,
                untrained=Figure.of([first["score"] for first, _ in ends]),
                empty_board=_score_from(finals, random_openings=False),
                random_openings=_score_from(finals, random_openings=True),
                error_rate=Figure.of([final["grade"]["error_rate"] for final in finals if final["grade"]]),
                seconds=round(float(np.mean([final["seconds"] for final in finals])), 1),
            )
            ranking.append(standing)
    return Comparison(str(folder), sorted(ranking, key=lambda standing: -standing.score.mean), failures)


def _score_from(finals: list[Record], random_openings: bool) -> Figure | None:
    scores = [
        [m["both"]["score"] for m in final["matches"] if bool(m["opening_plies"]) == random_openings]
        for final in finals
    ]
    return Figure.of([float(np.mean(seed)) for seed in scores if seed])
