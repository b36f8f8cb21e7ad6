"""`prove`: walks every defence against a player, after repairing it if that is asked for."""

import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from c4agents.checkpoint import Checkpoint
from c4agents.proof.repair import find_exceptions
from c4agents.proof.subject import Subject
from c4agents.proof.tree import LIMITS, positions_of
from c4agents.proof.walk import DRAW, WIN, walk
from c4agents.repaired import Repaired
from c4agents.solver.solver import MAX_MEMORY_MB, MAX_SECONDS
from c4agents.trained import load_agent
from c4env import threads
from c4env.board import Board
from c4env.errors import number, one_of, whole_number
from c4env.games import SEATS
from c4env.moves import format_moves
from c4env.player import Player
from c4env.positions import Positions
from c4env.render import as_text
from c4env.specs import make_players, player_name
from c4train.judging.notation import typed_moves
from c4train.judging.opinions import live_position
from c4train.proving.claims import best_goal
from c4train.proving.repair_file import checkpoint_to_repair
from c4train.tables import Block, Picture, Report

OnStatus = Callable[[str], object]  # a line that says how far the work has got

_GOALS = {"win": WIN, "draw": DRAW}
_ENDINGS = {"loss": "It loses", "draw": "It only draws", "forfeit": "It plays a full column after"}


@dataclass(frozen=True, repr=False)
class Proof(Report):
    player: str  # after a repair, the file
    board: str
    start: str
    goal: str
    proven: bool = False
    positions: int = 0  # in the tree, or in as much of it as was walked
    counterexample: str | None = None  # a whole game
    ending: str | None = None  # of that game: loss, draw or forfeit
    limit: str | None = None  # time or memory, if that stopped the work
    exceptions: int = 0  # that the player has, with a mirror pair counted once
    new_exceptions: int | None = None  # of those, how many a repair has just added; None if none was saved
    unreachable: bool = False  # a repair found that no play at all reaches the goal
    seconds: float = 0.0

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        return [self.as_dict()]

    def blocks(self) -> list[Block]:
        claim = (
            f"{self.player} {'wins' if self.goal == 'win' else 'never loses'} as {SEATS[len(self.start) % 2]} player"
            f"{f' after {self.start}' if self.start else ''} on {self.board}, against every defence."
        )
        blocks: list[Block] = [f"Claim: {claim}"]
        if self.new_exceptions is not None:
            blocks.append(f"Repaired, with {self.new_exceptions:,} new exceptions; it has {self.exceptions:,} in all.")
        if self.unreachable:
            blocks.append("No play can do that from here, so nothing was repaired or saved.")
        work = f"{self.positions:,} position{'s' * (self.positions != 1)}, in {self.seconds:.0f} s"
        if self.proven:
            return [*blocks, f"Proven. The tree has {work}."]
        if self.counterexample is None:
            flag = "--time-limit" if self.limit == "time" else "--memory"
            return [
                *blocks,
                f"Not finished: it reached the limit on {self.limit} after {self.seconds:.0f} s. Raise {flag}.",
            ]
        end = Positions.from_moves([self.counterexample], self.board)
        verdict = f"Refuted after {work}. {_ENDINGS[self.ending or 'loss']} this game: {self.counterexample}"
        return [*blocks, verdict, Picture(as_text(end))]


def prove(
    player: str | Player,
    start: str = "",
    *,
    goal: str | None = None,
    repair: str | os.PathLike[str] | None = None,
    board: Board | str | None = None,
    time_limit: float = 1800,
    memory_mb: int = 1400,
    progress: OnStatus | None = None,
) -> Proof:
    """Prove that the player, to move after `start`, reaches `goal` (win or draw) against every defence, or refute it.

    With `repair`, first add the exceptions that it needs and save it in that file, which is then what is proven.
    """
    board, (agent,) = make_players([player], board)
    start = typed_moves(start, board)
    root, started = live_position(start, board), time.monotonic()
    seconds = number("time_limit", time_limit, 0.001, MAX_SECONDS)
    whole_number("memory_mb", memory_mb, 32, MAX_MEMORY_MB)
    stored = None if repair is None else checkpoint_to_repair(player, Path(repair))
    goal = best_goal(start.strip(), root) if goal is None else one_of("goal", goal, _GOALS)
    subject, tell = Subject(agent, board), progress or (lambda status: None)
    proof = Proof(player_name(player), str(board), start.strip(), goal)
    with threads.time_limit(seconds):
        if repair is not None and stored is not None:
            proof = _repair(proof, subject, root, stored, Path(repair), memory_mb, tell)
        if proof.new_exceptions is not None:
            subject = Subject(load_agent(Path(proof.player), board), board)
        if not proof.limit:
            proof = _check(proof, subject, root, memory_mb, tell)
    return replace(proof, exceptions=_count(subject), seconds=round(time.monotonic() - started, 1))


def _repair(
    proof: Proof, subject: Subject, root: Positions, stored: Checkpoint, file: Path, memory_mb: int, tell: OnStatus
) -> Proof:
    """Half a repair could undo an earlier one, so only a whole one is saved."""
    assert stored.exceptions is not None
    before = Subject(Repaired(subject.bare, root.board, stored.exceptions), root.board)

    def progress(searched: int, found: int) -> None:
        tell(f"repairing: {searched:,} positions searched, {found:,} exceptions")

    try:
        exceptions = find_exceptions(before, root, _GOALS[proof.goal], memory_mb, progress)
    except tuple(LIMITS) as error:
        return replace(proof, limit=LIMITS[type(error)])
    if exceptions is None:
        return replace(proof, unreachable=True)
    replace(stored, exceptions=exceptions).save(file, compress=True)
    added = _count(Subject(Repaired(subject.bare, root.board, exceptions), root.board)) - _count(before)
    return replace(proof, player=str(file), new_exceptions=added)


def _check(proof: Proof, subject: Subject, root: Positions, memory_mb: int, tell: OnStatus) -> Proof:
    tree = subject.tree(root, memory_mb)

    def progress(ply: int, positions: int) -> None:
        tell(f"ply {ply}, {positions:,} positions")

    try:
        refutation = walk(tree, subject.certain_moves, _GOALS[proof.goal], progress)
    except tuple(LIMITS) as error:
        return replace(proof, positions=tree.size, limit=LIMITS[type(error)])
    if refutation is None:
        return replace(proof, positions=tree.size, proven=True)
    game = proof.start + format_moves(refutation.columns)
    return replace(proof, positions=tree.size, counterexample=game, ending=refutation.ending)


def _count(subject: Subject) -> int:
    return len(np.unique(positions_of(subject.exceptions.keys, subject.board).keys()))
