"""A sweep's settings, ranked by their final result."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from c4env.player.source import Source
from c4train.judging.intervals import Interval, mean_interval, mean_margin
from c4train.judging.matches import matches_from, mean_score
from c4train.run_folders.metrics import grade_of, steps_of
from c4train.sweeps.hopeless import merit
from c4train.sweeps.plan import Plan
from c4train.sweeps.search import UNCHANGED, Search
from c4train.tables import Block, Report, Table, paragraph, percent, with_bounds
from c4train.training.reports import Record

NOTHING_LEARNED = "Nothing has learned: no setting ends above its untrained agent."


@dataclass(frozen=True)
class Mean:
    """A mean across seeds, with its 95% interval if there are at least two."""

    mean: float
    interval: Interval | None

    @classmethod
    def of(cls, measured: list[tuple[float, float]]) -> "Mean | None":
        """From each seed's share, and the margin with which that was measured."""
        if not measured:
            return None
        shares, margins = zip(*measured, strict=True)
        return cls(float(np.mean(shares)), mean_interval(shares, float(np.mean(margins))))


@dataclass(frozen=True)
class Standing:
    """One setting at its last evaluation. A score is the mean over the evaluation's opponents; a draw counts half."""

    setting: str
    seeds: int
    score: Mean  # from the starts that its config names, which is what ranks it
    untrained: Mean | None
    empty_board: Mean | None
    random_openings: Mean | None
    error_rate: Mean | None
    seconds: float
    origin: Source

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
    learned: bool  # some setting ends above its untrained agent
    search: Conclusion | None = None

    has_error_rates = True

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for rank, standing in enumerate(self.ranking, start=1):
            row: dict[str, Any] = {"rank": rank, "setting": standing.setting, "seeds": standing.seeds}
            for name, figure in standing.figures().items():
                row |= with_bounds(name, figure.mean, figure.interval) if figure else with_bounds(name, None, None)
            rows.append(row | {"seconds": standing.seconds, "origin": standing.origin})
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
            "Score: the mean over the evaluation's opponents, where a draw counts half. Each\n"
            "figure is a mean across seeds, over its 95% interval."
        )
        conclusion = [paragraph(self.search.sentences(self.folder))] if self.search else []
        return [Table(header, rows), legend, *conclusion, *([] if self.learned else [NOTHING_LEARNED])]


def compare(plan: Plan, folder: Path, failures: dict[str, str]) -> Comparison:
    ranking = []
    for setting, runs in plan.runs_by_setting(folder).items():
        ends = [
            (records[0], records[-1]) for run in runs if run.is_finished() and (records := run.records("evaluation"))
        ]
        finals = [last for _, last in ends]
        start = runs[0].values()["evaluation"]["score_from"] if runs else ""
        if score := _score(finals, start):
            grades = filter(None, map(grade_of, finals))
            standing = Standing(
                setting or plan.name(),
                len(finals),
                score,
                untrained=_score([first for first, _ in ends if not steps_of(first)], start),
                empty_board=_score(finals, "empty_board"),
                random_openings=_score(finals, "openings") if finals[0]["matches"][-1]["opening_plies"] else None,
                error_rate=Mean.of([(grade["error_rate"], np.ptp(grade["interval"]) / 2) for grade in grades]),
                seconds=round(float(np.mean([final["seconds"] for final in finals])), 1),
                origin=runs[0].origin(),
            )
            ranking.append(standing)
    learned = any(not each.untrained or each.score.mean > each.untrained.mean for each in ranking)
    return Comparison(str(folder), sorted(ranking, key=lambda each: -each.score.mean), failures, learned)


def searched(comparison: Comparison, search: Search) -> Comparison:
    """Ranked by what the search goes by. A setting with a run that failed can't win."""
    folder, merits, noises, gains_of_training = Path(comparison.folder), dict[str, dict[int, float]](), [], []
    for setting, runs in search.plan.runs_by_setting(folder).items():
        evaluations = {run.config.seed: run.records("evaluation") for run in runs}
        merits[setting] = {seed: merit(records[-1], search.by) for seed, records in evaluations.items()}
        gains_of_training.append(sum(merit(r[-1], search.by) - merit(r[0], search.by) for r in evaluations.values()))
        start = search.by if search.by == "openings" else search.config.evaluation.score_from
        noises += [
            np.ptp(records[-1]["grade"]["interval"]) / 2 if search.by == "error_rate" else _noise(records[-1], start)
            for records in evaluations.values()
        ]

    def rank(standing: Standing) -> tuple[bool, float, bool]:
        own = list(merits[standing.setting].values())
        return len(own) < search.seeds, -float(np.mean(own)), standing.setting != UNCHANGED

    ranking = sorted(comparison.ranking, key=rank)
    best, gain = ranking[0].setting if ranking and not rank(ranking[0])[0] else None, None
    if best and best != UNCHANGED and (gains := [merits[best][seed] - was for seed, was in merits[UNCHANGED].items()]):
        mean, noise = float(np.mean(gains)), np.sqrt(2) * np.mean(noises)
        margin = float(mean_margin(np.array(gains), noise, len(merits) - 1)) if len(gains) > 1 else None
        gain = Mean(mean, None if margin is None else (mean - margin, mean + margin))
    is_confirmed = bool(gain and gain.interval and gain.interval[0] > 0)
    conclusion = Conclusion(search.by, search.counts(), best, gain, is_confirmed)
    return replace(comparison, ranking=ranking, learned=max(gains_of_training, default=0) > 0, search=conclusion)


def _score(evaluations: list[Record], start: str) -> Mean | None:
    return Mean.of([(mean_score(record["matches"], start), _noise(record, start)) for record in evaluations])


def _noise(evaluation: Record, start: str) -> float:
    """The 95% margin of its mean score, from the games alone."""
    margins = [np.ptp(match["both"]["score_interval"]) / 2 for match in matches_from(evaluation["matches"], start)]
    return float(np.linalg.norm(margins) / len(margins))
