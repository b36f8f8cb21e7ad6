"""A sweep's settings, ranked by their final result."""

from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from c4agents.origin import Origin
from c4train.judging.intervals import Interval, mean_interval, mean_margin
from c4train.judging.origins import origin_blocks, origin_cells
from c4train.run_folders.metrics import steps_of
from c4train.sweeps.hopeless import merit
from c4train.sweeps.plan import Plan
from c4train.sweeps.search import UNCHANGED, Search
from c4train.tables import Block, Report, Table, paragraph, percent
from c4train.training.reports import Record


@dataclass(frozen=True)
class Mean:
    """A mean across seeds, with its 95% interval if there are at least two."""

    mean: float
    interval: Interval | None

    @classmethod
    def of(cls, shares: list[float]) -> "Mean | None":
        return cls(float(np.mean(shares)), mean_interval(shares)) if shares else None


@dataclass(frozen=True)
class Standing:
    """One setting at its last evaluation. A score is the mean over the evaluation's opponents; a draw counts half."""

    setting: str
    seeds: int
    score: Mean  # over both kinds of start, which is what ranks it
    untrained: Mean | None
    empty_board: Mean | None
    random_openings: Mean | None
    error_rate: Mean | None
    seconds: float
    origin: Origin

    def figures(self) -> dict[str, Mean | None]:
        return {
            "score": self.score,
            "untrained": self.untrained,
            "empty_board": self.empty_board,
            "random_openings": self.random_openings,
            "error_rate": self.error_rate,
        }


@dataclass(frozen=True)
class Conclusion:
    """What a search has found. Its figures are those of the fresh seeds alone."""

    by: str
    trials: dict[str, int]  # how many finished, were stopped early, and failed: they diverged or can't be built
    best: str | None  # the setting in best.yaml
    gain: Mean | None  # over the config as it was, seed by seed: in score, or in fewer errors
    is_confirmed: bool  # the gain's interval lies above 0

    def sentences(self, folder: str) -> str:
        counts = "Trials: {finished} finished, {stopped} stopped early, {failed} failed.".format(**self.trials)
        said = [counts, "The table has the best of them, trained again on fresh seeds."]
        if self.by == "error_rate":
            said.append("Its error rates are on the validation positions, which `c4 grade` doesn't use.")
        if self.best == UNCHANGED:
            said.append("None did better than the config as it was.")
        elif self.gain and self.gain.interval:
            low, high = (100 * end for end in self.gain.interval)
            what = {"score": "in score", "openings": "from random openings", "error_rate": "in errors"}[self.by]
            said.append(f"The first beats the config as it was by {100 * self.gain.mean:.1f} points {what}")
            said.append(
                f"(95%: {low:.1f} to {high:.1f}){'.' if self.is_confirmed else ', which is too close to call.'}"
            )
        elif self.gain:
            said.append("One seed can't tell whether the first is really better than the config as it was.")
        return " ".join(said + [f"{Path(folder, 'best.yaml')} has the first."] * bool(self.best))


@dataclass(frozen=True, repr=False)
class Comparison(Report):
    folder: str
    ranking: list[Standing]
    failures: dict[str, str]  # a run's folder, and why it failed
    search: Conclusion | None = None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for rank, standing in enumerate(self.ranking, start=1):
            row: dict[str, Any] = {"rank": rank, "setting": standing.setting, "seeds": standing.seeds}
            for name, figure in standing.figures().items():
                low, high = (figure and figure.interval) or (None, None)
                row |= {name: figure and figure.mean, f"{name}_low": low, f"{name}_high": high}
            rows.append(row | {"seconds": standing.seconds} | origin_cells(standing.origin))
        return rows

    def blocks(self) -> list[Block]:
        rows: list[list[object]] = []
        for rank, standing in enumerate(self.ranking, start=1):
            figures = standing.figures().values()
            rows.append([f"{rank}. {standing.setting}"])
            rows.append(
                ["", standing.seeds, *(percent(f.mean) if f else "-" for f in figures), f"{standing.seconds:.0f} s"]
            )
            if standing.score.interval:
                ranges = (
                    "{:.1%}-{:.1%}".format(*f.interval).replace("%", "") if f and f.interval else "" for f in figures
                )
                rows.append(["  95%", "", *ranges, ""])
        header = [
            "Setting",
            "Seeds",
            "Score",
            "Untrained\nscore",
            "Empty\nboard",
            "Random\nopenings",
            "Error\nrate",
            "Time",
        ]
        legend = (
            "Score: the mean over the evaluation's opponents and both kinds of start, where a\n"
            "draw counts half. Each figure is a mean across seeds, over its 95% interval."
        )
        notes = [origin_blocks(each.origin, f"Setting {rank}") for rank, each in enumerate(self.ranking, start=1)]
        conclusion = [paragraph(self.search.sentences(self.folder))] if self.search else []
        return [Table(header, rows), legend, *conclusion, *chain(*notes)]


def compare(plan: Plan, folder: Path, failures: dict[str, str]) -> Comparison:
    ranking = []
    for setting, runs in plan.runs_by_setting(folder).items():
        ends = [
            (records[0], records[-1]) for run in runs if run.is_finished() and (records := run.records("evaluation"))
        ]
        finals = [last for _, last in ends]
        if score := Mean.of([final["score"] for final in finals]):
            standing = Standing(
                setting or plan.name(),
                len(finals),
                score,
                untrained=Mean.of([first["score"] for first, _ in ends if not steps_of(first)]),
                empty_board=_score_from(finals, random_openings=False),
                random_openings=_score_from(finals, random_openings=True),
                error_rate=Mean.of([final["grade"]["error_rate"] for final in finals if final["grade"]]),
                seconds=round(float(np.mean([final["seconds"] for final in finals])), 1),
                origin=runs[0].origin(),
            )
            ranking.append(standing)
    return Comparison(str(folder), sorted(ranking, key=lambda standing: -standing.score.mean), failures)


def searched(comparison: Comparison, search: Search) -> Comparison:
    """Ranked by what the search goes by. A setting with a run that failed can't win."""
    folder, merits = Path(comparison.folder), dict[str, dict[int, float]]()
    for setting, runs in search.plan.runs_by_setting(folder).items():
        merits[setting] = {run.config.seed: merit(run.records("evaluation")[-1], search.by) for run in runs}

    def rank(standing: Standing) -> tuple[bool, float, bool]:
        own = list(merits[standing.setting].values())
        return len(own) < search.seeds, -float(np.mean(own)), standing.setting != UNCHANGED

    ranking = sorted(comparison.ranking, key=rank)
    best, gain = ranking[0].setting if ranking and not rank(ranking[0])[0] else None, None
    if best and best != UNCHANGED and (gains := [merits[best][seed] - was for seed, was in merits[UNCHANGED].items()]):
        mean, margin = (
            float(np.mean(gains)),
            float(mean_margin(np.array(gains), len(merits) - 1)) if len(gains) > 1 else None,
        )
        gain = Mean(mean, None if margin is None else (mean - margin, mean + margin))
    is_confirmed = bool(gain and gain.interval and gain.interval[0] > 0)
    return replace(comparison, ranking=ranking, search=Conclusion(search.by, search.counts(), best, gain, is_confirmed))


def _score_from(finals: list[Record], random_openings: bool) -> Mean | None:
    scores = [
        [m["both"]["score"] for m in final["matches"] if bool(m["opening_plies"]) == random_openings]
        for final in finals
    ]
    return Mean.of([float(np.mean(seed)) for seed in scores if seed])
