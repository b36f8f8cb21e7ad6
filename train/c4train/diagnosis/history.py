"""A run's checkpoints against each other, in order of time: is it improving, level, or going round in circles?"""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from c4agents.stored.checkpoint import numbered
from c4env.player.agents import Agent
from c4train.judging.intervals import Interval, share_interval
from c4train.judging.matches import Terms
from c4train.judging.tournaments.event import rated
from c4train.tables import Block, Picture, Table, paragraph, percent

_MOST = 10  # checkpoints
_ADVICE = (
    "Train from random openings with a falling step: --set openings.share=0.9 --set learner.anneal_games=auto. "
    "Meeting its past selves helps less: --set curriculum=pool --set pool.sampling=hardest."
)


@dataclass(frozen=True)
class History:
    games: list[int]  # that each checkpoint has trained on, with the examples of any data stage
    elo: list[float]  # `random` has 0
    intervals: list[Interval]
    skills: dict[str, list[float]]  # the share that each gets right
    scores: list[list[float | None]]  # row against column
    improving: bool
    forgets: bool
    verdict: str

    @classmethod
    def of(cls, agents: dict[int, Agent], skills: dict[str, list[float]], games: int, seed: int) -> "History":
        """It forgets if a checkpoint loses to an earlier one. It improves if the last beats that from two thirds."""
        steps = list(agents)
        played = rated(list(agents.values()), Terms(agents[steps[0]].board, games, opening_plies=4, seed=seed))
        ranks = [[rating.player for rating in played.ratings].index(agent.name) for agent in agents.values()]
        scores, distinct = (np.array(table, float)[np.ix_(ranks, ranks)] for table in (played.scores, played.distinct))
        pairs = list(combinations(range(len(steps)), 2))
        lost = [
            (scores[b, a], a, b) for a, b in pairs if share_interval(scores[b, a], distinct[b, a], len(pairs))[1] < 0.5
        ]
        before = int(np.abs(np.array(steps[:-1]) - 2 * steps[-1] / 3).argmin())
        low, high = share_interval(scores[-1, before], distinct[-1, before])
        trend = (
            "It is still improving"
            if low > 0.5
            else "It has got worse"
            if high < 0.5
            else "It has levelled off, as far as these games show"
        )
        latest = percent(scores[-1, before], (low, high))
        verdict = f"{trend}: the last checkpoint scores {latest} against that from {steps[before]:,} games."
        if lost:
            score, a, b = min(lost)
            verdict += f" And it forgets: after {steps[b]:,} games it scores {score:.0%} against itself "
            verdict += f"from {steps[a]:,}. {_ADVICE}"
        return cls(
            games=steps,
            elo=[played.ratings[rank].elo or 0.0 for rank in ranks],
            intervals=[played.ratings[rank].interval or (0, 0) for rank in ranks],
            skills=skills,
            scores=[[None if np.isnan(score) else score for score in row] for row in scores.tolist()],
            improving=low > 0.5,
            forgets=bool(lost),
            verdict=verdict,
        )

    def blocks(self) -> list[Block]:
        rows = [
            [number, f"{games:,}", round(elo), *("" if score is None else round(100 * score) for score in scores)]
            for number, (games, elo, scores) in enumerate(zip(self.games, self.elo, self.scores, strict=True), 1)
        ]
        table = Table(["#", "Games", "Elo", *(f"vs {row[0]}" for row in rows)], rows)
        legend = "Each checkpoint's score against each other is from random openings. A draw counts half."
        return [Picture(str(table), self._plots), paragraph(legend), paragraph(self.verdict)]

    def _plots(self) -> str:
        import matplotlib
        from matplotlib.ticker import EngFormatter, PercentFormatter

        from c4train.plots.drawing import COLOURS, STYLE, new_figure

        with matplotlib.rc_context(STYLE):
            figure, (rating, skills, heat) = new_figure(3, None)
            rating.plot(self.games, self.elo, ".-", color=COLOURS[0])
            rating.fill_between(self.games, *np.transpose(self.intervals), color=COLOURS[0], alpha=0.13, linewidth=0)
            for (name, shares), colour in zip(self.skills.items(), COLOURS, strict=False):
                skills.plot(self.games, shares, ".-", color=colour, label=name)
            skills.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            figure.legend(loc="outside lower center", ncols=len(self.skills), frameon=False)
            for axes, title in ((rating, "Elo (random is 0)"), (skills, "Skills")):
                axes.set(title=title, xlabel="training games")
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            cells = heat.imshow(np.array(self.scores, float), cmap="RdBu", vmin=0, vmax=1)
            labels = [EngFormatter(sep="")(float(f"{games:.3g}")) for games in self.games]
            heat.set_xticks(range(len(labels)), labels, rotation=90)
            heat.set_yticks(range(len(labels)), labels)
            heat.set_title("Score of row against column")
            heat.grid(False)
            figure.colorbar(cells, format=PercentFormatter(1))
            figure.savefig(png := io.BytesIO(), format="png", dpi=130)
        return f'<img alt="Its history" src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'


def checkpoints_of(agent: Agent) -> dict[int, Agent]:
    """For an agent that was named by its run: checkpoints from the whole run, by their steps. Otherwise none."""
    if not (agent.spec and agent.spec.kind == "path") or {"checkpoint", "untrained"} & agent.options.keys():
        return {}
    steps: Sequence[int] = [int(path.stem) for path in numbered(agent.spec.place())]
    if len(steps) > _MOST:
        steps = sorted({min(steps, key=lambda step: abs(step - aim)) for aim in np.linspace(0, steps[-1], _MOST)})
    return {step: agent.with_options(checkpoint=step) for step in steps} if len(steps) > 1 else {}
