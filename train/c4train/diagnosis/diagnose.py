"""`diagnose`: puts puzzles to a player, or finds them in its recorded games, and reports what its answers show."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from c4agents.bots.alphabeta import AlphaBeta
from c4agents.stored.storage import write_text
from c4env.errors import InputError, as_list, check_seed, shown, whole_number
from c4env.game.board import STANDARD, Board
from c4env.game.moves import column_marks
from c4env.game.positions import Positions
from c4env.player.agents import Agent, AnyPlayer, player_name, resolve
from c4env.player.declarations import meter_of
from c4env.player.searches import SEARCHES, Values
from c4env.runtime.kernels import Array
from c4train.diagnosis import findings
from c4train.diagnosis.findings import Suspicion, Tried
from c4train.diagnosis.history import History, checkpoints_of
from c4train.diagnosis.recorded import diagnosis_of_games
from c4train.diagnosis.report import Diagnosis, SkillMarks, findings_of
from c4train.judging.costs import Costs
from c4train.judging.exam import Files
from c4train.judging.faults import FaultLog, fault_log, lone_columns, watched
from c4train.judging.matches import Tally, Terms
from c4train.judging.review import read_all
from c4train.judging.skills import SKILLS, Puzzles, Skill, draw_puzzles
from c4train.outputs import check_output

SAMPLE = 400 * len(SKILLS)
_FEWEST = 10  # puzzles, for a skill to be reported


def diagnose(
    player: AnyPlayer,
    *,
    games: Files = (),
    out: str | os.PathLike[str] | None = None,
    board: Board | str | None = None,
    seed: int = 0,
    sample: int = SAMPLE,
    on_fault: str | None = None,
    zero_based: bool = False,
    format: str | None = None,
) -> Diagnosis:
    """Say what a player does wrong and what to try next. For a run, say also whether it is still improving.

    Args:
        player: Any player. With `games`, its name there, or `red` or `blue`.
        games: Files or folders of recorded games, in which its moves are judged.
        out: An HTML file for the report.
        sample: The most puzzles, in all skills together. Each is asked 2.5 times on average, in different views.
        on_fault: With "forfeit", a fault of the player's counts as a miss and doesn't raise. For a language
            model that is the default.

    >>> diagnose("tactical", sample=400).skills[0].right
    1.0
    """
    if out is not None and Path(out).suffix.lower() != ".html":
        raise InputError(f"The report is a web page, so its name must end in .html, unlike {shown(os.fspath(out))}.")
    if games:
        check_output(out, list(map(Path, as_list(games))))
        recorded = read_all(as_list(games), Board.parse(board or STANDARD), zero_based, format)
        diagnosis = diagnosis_of_games(player_name(player), recorded)
    else:
        agent, costs = resolve(player, board), Costs()
        check_output(out, agent.files())
        clinic, checkpoints = Clinic(agent.board, seed, sample), checkpoints_of(agent)
        costs.expect(agent, positions=clinic.requests())
        diagnosis = replace(clinic.diagnosis(agent, fault_log(on_fault, [agent])), usage=costs.usage())
        diagnosis = replace(diagnosis, history=clinic.history(checkpoints) if checkpoints else None)
    if out is not None:
        shared = diagnosis if games else diagnosis.shared(agent)
        write_text(Path(out), shared.as_page(f"Diagnosis of {shared.player}"))
    return diagnosis


class Clinic:
    """Draws the puzzles once, for any number of agents on one board."""

    def __init__(self, board: Board, seed: int = 0, sample: int = SAMPLE) -> None:
        self.board, self.seed = board, check_seed(seed)
        self.count = whole_number("sample", sample, _FEWEST * len(SKILLS), 100_000) // len(SKILLS)
        self.puzzles = draw_puzzles(board, SKILLS, self.count, np.random.default_rng(seed))

    def requests(self) -> int:
        """The most that a language model gets: each puzzle, and half of them again in the mirror."""
        return sum(len(each.moves) + (len(each.moves) + 1) // 2 for each in self.puzzles)

    def diagnosis(self, agent: Agent, log: FaultLog | None = None) -> Diagnosis:
        """With a `log`, a fault counts as a miss."""
        agent, rng = watched(agent) if log else agent, np.random.default_rng([self.seed, 1])
        tried = self._tried(agent, rng, log)
        skills = [SkillMarks.of(each, len(each.columns)) for each in tried]
        is_flawless = all(marks.right == 1 for marks in skills)
        suspicions = (
            []
            if is_flawless
            else [*findings.habits(tried), *findings.blind_spots(tried), *self._probes(agent, tried, rng)]
        )
        found = findings_of(suspicions, skills, partial(_skill_advice, agent))
        return Diagnosis(agent.name, str(self.board), found, skills, agent.source, faults=log.faults() if log else [])

    def history(self, checkpoints: dict[int, Agent]) -> History:
        last = checkpoints[max(checkpoints)].source
        skills: dict[str, list[float]] = {}
        for agent in checkpoints.values():
            for each in self._tried(replace(agent, source=last), np.random.default_rng([self.seed, 1]), None):
                skills.setdefault(each.puzzles.skill.name, []).append(float(each.right().mean()))
        return History.of(checkpoints, skills, self.count, self.seed)

    def _tried(self, agent: Agent, rng: np.random.Generator, log: FaultLog | None) -> list[Tried]:
        unseen = [each[np.flatnonzero(~agent.source.has_seen(each.positions))] for each in self.puzzles]
        return [_ask(agent, each, rng, log) for each in unseen if len(each.moves) >= _FEWEST]

    def _probes(self, agent: Agent, tried: Sequence[Tried], rng: np.random.Generator) -> Iterator[Suspicion]:
        """Half of the puzzles again in other views, and two matches. A fault there is no fault of the player's."""
        some = [each[np.arange(0, len(each.columns), 2)] for each in tried]

        def in_view(change: Any) -> list[Tried]:
            return [_ask(agent, change(each.puzzles), rng, FaultLog()) for each in some]

        yield from findings.lopsidedness(some, in_view(_mirrored))
        if meter_of(agent.player):  # a language model is given no arrays, and has had no openings in training
            return
        for kind, how, view in (
            ("upside-down", "upside down", _UpsideDown),
            ("swapped", "with the sides swapped", _Swapped),
        ):
            yield from findings.misreading(kind, how, some, in_view(view.of))
        if self.board.cells >= 4 * self.board.connect:
            matches = (Terms(self.board, self.count // 2, plies, self.seed) for plies in (0, self.board.connect))
            yield findings.familiarity(
                "alphabeta",
                *(Tally.of(terms.play(agent.player, AlphaBeta(self.board), raised={})) for terms in matches),
            )


class _View(Positions):
    """Positions that look different to a player that reads them as arrays."""

    @classmethod
    def of(cls, puzzles: Puzzles) -> Puzzles:
        return replace(puzzles, positions=cls(puzzles.positions.board, puzzles.positions.bits))

    def __getitem__(self, which: Any) -> Positions:
        return type(self)(self.board, super().__getitem__(which).bits)


class _UpsideDown(_View):
    def observations(self) -> Array:
        return np.ascontiguousarray(super().observations()[:, ::-1])


class _Swapped(_View):
    def observations(self) -> Array:
        return np.ascontiguousarray(super().observations()[..., ::-1])

    def grids(self) -> Array:
        return -Positions(self.board, self.bits).grids() % 3


def _mirrored(puzzles: Puzzles) -> Puzzles:
    board = puzzles.positions.board
    marks = column_marks(board.columns)
    moves = [text.translate(str.maketrans(marks, marks[::-1])) for text in puzzles.moves]
    return Puzzles(puzzles.skill, Positions.from_moves(moves, board), moves, puzzles.right[:, ::-1])


def _ask(agent: Agent, puzzles: Puzzles, rng: np.random.Generator, log: FaultLog | None) -> Tried:
    return Tried(puzzles, lone_columns(agent, puzzles.positions, rng, log, puzzles.moves, may_reuse=True))


def _skill_advice(agent: Agent, skill: Skill) -> str:
    depth, effort = max(2, skill.plies or 0), max(10_000, 10 * agent.options.get("effort", 0))
    if not (agent.spec and isinstance(getattr(agent.player, "values", agent.player), Values)):
        search = f"Look {depth} plies ahead, as alphabeta:depth={depth} does."
        return search if skill.plies else "That takes learned values, such as those from c4 train ntuple-quick."
    if skill.name == "opening":  # a search ends far from the game's end, on values that may be no good
        return "That takes better values more than a search. Train for longer in self-play, or c4 train ntuple-quick."
    kept = {key: value for key, value in agent.options.items() if key not in SEARCHES and key != "noise"}
    searching = replace(agent.spec, options=kept | ({"depth": depth} if skill.plies else {"effort": effort}))
    return f"Add a search: c4 diagnose {searching}"
