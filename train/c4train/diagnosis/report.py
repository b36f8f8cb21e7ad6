"""What `diagnose` gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from c4env.game.diagrams import MARKS, NAMES, html_diagrams, text_diagrams
from c4env.game.positions import Positions
from c4env.player.agents import Agent
from c4env.player.source import Source
from c4train.diagnosis.findings import ADVICE, Suspicion, Tried, confirmed
from c4train.diagnosis.history import History
from c4train.judging.costs import Usage
from c4train.judging.faults import Fault, fault_blocks
from c4train.judging.intervals import Interval, share_interval
from c4train.judging.skills import SKILLS, Skill
from c4train.tables import Block, Picture, Report, Table, bullets, paragraph, percent, with_bounds

_MOST_WEAK_SKILLS = 3


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str


@dataclass(frozen=True)
class SkillMarks:
    name: str
    count: int
    right: float
    interval: Interval
    by_chance: float  # for a player that picks any open column
    example: str | None  # the moves that lead to a position in which it missed
    played: int | None  # there, counted from 1; None after a fault
    right_columns: list[int]

    @classmethod
    def of(cls, tried: Tried, trials: int) -> "SkillMarks":
        """So many of the puzzles are independent `trials`. The example is the miss with the fewest discs."""
        puzzles, right = tried.puzzles, tried.right()
        miss = min(np.flatnonzero(~right), key=lambda row: len(puzzles.moves[row]), default=None)
        return cls(
            name=puzzles.skill.name,
            count=len(right),
            right=float(right.mean()),
            interval=share_interval(right.mean(), trials),
            by_chance=float(puzzles.by_chance().mean()),
            example=None if miss is None else puzzles.moves[miss],
            played=None if miss is None or tried.columns[miss] < 0 else int(tried.columns[miss]) + 1,
            right_columns=[] if miss is None else (np.flatnonzero(puzzles.right[miss]) + 1).tolist(),
        )


def findings_of(
    suspicions: Sequence[Suspicion], skills: Sequence[SkillMarks], advice: Callable[[Skill], str]
) -> list[Finding]:
    """The suspicions that hold, and then the most basic of the weak skills.

    A skill is weak if the player surely misses over 1% where a miss decides the game at once, and otherwise over 10%.
    """
    by_name, weak = {skill.name: skill for skill in SKILLS}, []
    for marks in skills:
        skill = by_name[marks.name]
        if marks.interval[1] < (0.99 if skill.plies in (1, 2) else 0.9):
            text = f"Fails to {skill.task} in {1 - marks.right:.0%} of {marks.count:,} positions."
            weak.append(Finding("skill", f"{text} {advice(skill)}"))
    found = [Finding(each.kind, f"{each.text} {ADVICE[each.kind]}") for each in confirmed(suspicions)]
    return found + weak[:_MOST_WEAK_SKILLS]


@dataclass(frozen=True, repr=False)
class Diagnosis(Report):
    player: str
    board: str
    findings: list[Finding]  # the most important first
    skills: list[SkillMarks]  # less those with too few positions
    origin: Source = field(default_factory=Source)
    history: History | None = None  # for a run
    games: int | None = None  # for recorded games: how many it played
    losses: dict[str, int] | None = None  # ... and those that it lost, by the last skill that it missed, or "none"
    faults: list[Fault] = field(default_factory=list)
    usage: list[Usage] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # a message for each line that is not a game

    has_error_rates = True

    def shared(self, agent: Agent) -> "Diagnosis":
        """For a file that others will get: it names none of the user's folders."""
        folder, bare = (
            (str(replace(spec, options={})) for spec in (agent.spec, agent.spec.without_folders()))
            if agent.spec
            else ("", "")
        )
        return replace(
            self,
            player=agent.shared_name,
            findings=[replace(each, text=each.text.replace(folder, bare)) for each in self.findings],
            origin=self.origin.shared(),
            faults=[replace(each, player=agent.shared_name) for each in self.faults],
            usage=[replace(each, player=agent.shared_name, file=None) for each in self.usage],
        )

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"player": self.player, "skill": marks.name, "count": marks.count}
            | with_bounds("right", marks.right, marks.interval)
            | {"by_chance": marks.by_chance, "example": marks.example, "origin": self.origin}
            for marks in self.skills
        ]

    def blocks(self) -> list[Block]:
        rows = [[m.name, f"{m.count:,}", percent(m.right, m.interval), percent(m.by_chance)] for m in self.skills]
        texts = [finding.text for finding in self.findings]
        blocks: list[Block] = [
            f"{self.player} on {self.board}" + (f", in {self.games:,} recorded games" if self.games else ""),
            bullets("Findings, most important first:", texts) if texts else "These positions show no clear weakness.",
            Table(["Skill", "Positions", "Right (95%)", "By chance"], rows),
        ]
        if left_out := [skill.name for skill in SKILLS if skill.name not in [m.name for m in self.skills]]:
            blocks.append(
                paragraph(f"Left out, with too few positions that are quick to solve: {', '.join(left_out)}.")
            )
        if self.losses:
            counts = (f"{skill}: {count:,}" for skill, count in self.losses.items())
            blocks.append(
                bullets(f"Its {sum(self.losses.values()):,} losses, by the last skill that it missed:", counts)
            )
        return [
            *blocks,
            *self._examples(),
            *(self.history.blocks() if self.history else ()),
            *fault_blocks(self.faults),
        ]

    def _examples(self) -> list[Block]:
        missed = [marks for marks in self.skills if marks.example is not None]
        if not missed:
            return []
        positions = Positions.from_moves([marks.example or "" for marks in missed], self.board)
        columns, seats = range(1, positions.board.columns + 1), positions.plies() % 2

        def drawn(draw: Any, right: str, played: str, sides: Any, gap: str) -> str:
            signs = [
                "".join(right if c in m.right_columns else played if c == m.played else " " for c in columns)
                for m in missed
            ]
            captions = [f"{marks.name}{gap}{sides[seat]} to move" for marks, seat in zip(missed, seats, strict=True)]
            legend = f"A miss in each skill. {played} marks the column that it played, and {right} the right ones."
            return f"{legend}{gap * 2}{draw(positions.grids(), captions, signs)}"

        return [
            Picture(
                drawn(text_diagrams, "+", "^", MARKS[1:], "\n"), partial(drawn, html_diagrams, "✓", "✗", NAMES, "<br>")
            )
        ]
