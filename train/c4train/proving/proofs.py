"""`prove`: walks every defence against a player, after repairing it if that is asked for."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from c4agents.defences.repair import find_exceptions
from c4agents.defences.subject import Subject
from c4agents.defences.tree import LIMITS
from c4agents.defences.walk import DRAW, WIN, walk
from c4agents.solver.scores import UNKNOWN
from c4agents.solver.solver import MAX_MEMORY_MB, MAX_SECONDS, Solver
from c4agents.stored.checkpoint import Checkpoint
from c4agents.stored.claims import Claim, in_words, with_claim
from c4agents.stored.repaired import Repaired, taken_apart
from c4agents.stored.trained import player_of
from c4env.errors import InputError, number, one_of, whole_number
from c4env.game.board import Board, check_narrow
from c4env.game.moves import format_moves, parse_moves
from c4env.game.positions import Positions
from c4env.game.render import as_text
from c4env.player import Player
from c4env.player.agents import Agent, AnyPlayer, resolve
from c4env.player.source import Source
from c4env.runtime import threads
from c4env.user_code import SCRIPT
from c4train.datasets.notation import typed_moves
from c4train.judging.solutions import live_position
from c4train.proving.repair_file import RepairFile
from c4train.tables import Block, Picture, Report, bullets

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
    guarantees: list[str] = field(default_factory=list)  # those of the player, on which the proof relies
    assumptions: list[str] = field(default_factory=list)  # what else it takes for granted about the player
    origin: Source = field(default_factory=Source)

    def blocks(self) -> list[Block]:
        claim = f"{self.player} {in_words(self.start, self.goal)} on {self.board}, against every defence."
        blocks: list[Block] = [f"Claim: {claim}"]
        if self.new_exceptions is not None:
            blocks.append(f"Repaired, with {self.new_exceptions:,} new exceptions; it has {self.exceptions:,} in all.")
        if self.unreachable:
            blocks.append("No play can do that from here, so nothing was repaired or saved.")
        work = f"{self.positions:,} position{'s' * (self.positions != 1)}, in {self.seconds:.0f} s"
        if self.proven:
            return [*blocks, *self._proven(work)]
        if self.counterexample is None:
            flag = "--time-limit" if self.limit == "time" else "--memory"
            return [
                *blocks,
                f"Not finished: it reached the limit on {self.limit} after {self.seconds:.0f} s. Raise {flag}.",
            ]
        end = Positions.from_moves([self.counterexample], self.board)
        verdict = f"Refuted after {work}. {_ENDINGS[self.ending or 'loss']} this game: {self.counterexample}"
        return [*blocks, verdict, Picture(as_text(end))]

    def _proven(self, work: str) -> list[Block]:
        relied_on = f"\nIt relies on the player's guarantees: {', '.join(self.guarantees)}." if self.guarantees else ""
        if not self.assumptions:
            return [f"Proven. The tree has {work}.{relied_on}"]
        return [
            f"Proven, on the assumptions below. The tree has {work}.{relied_on}",
            bullets("It assumes this of the player:", self.assumptions),
        ]


OnStatus = Callable[[str], object]  # a line that says how far the work has got

_GOALS = {"win": WIN, "draw": DRAW}
_AT_LEAST = 2  # seconds for loading
_DRAWN = ("4x4", "5x4", "7x4", "4x5", "5x5", "6x5", "7x5", "4x6", "5x6", "7x7")
# For the side to move, by board and moves, as John Tromp has published them.
_PUBLISHED = (
    {(board, ""): 0 for board in _DRAWN}
    | {("6x4", ""): -1, ("6x6", ""): -1, ("7x6", ""): 1}
    | {("7x6", first): result for first, result in zip("1234567", (1, 1, 0, -1, 0, 1, 1), strict=True)}
)
_SECONDS = 3  # in which the solver may pick a goal


def prove(
    player: AnyPlayer,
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

    Args:
        repair: A file in which to save the agent, with the exceptions that it needs and the claim that is proven.
        time_limit: Seconds in all.

    >>> prove("perfect", board="4x3c3").proven
    True
    """
    agent, seconds = agent_within(player, board, time_limit)
    board, start = agent.board, typed_moves(start, agent.board)
    root, started = live_position(start, board), time.monotonic()
    whole_number("memory_mb", memory_mb, 32, MAX_MEMORY_MB)
    file = None if repair is None else RepairFile(agent, Path(repair))
    goal = best_goal(start, root) if goal is None else one_of("goal", goal, _GOALS)
    exceptions = taken_apart(agent.player)[1].count(board)
    proof = Proof(agent.name, str(board), start, goal, exceptions=exceptions, origin=agent.source)
    tell = progress or (lambda status: None)
    with threads.time_limit(seconds):
        try:
            if file is None:
                proof = _check(proof, agent.player, root, memory_mb, tell)
            else:
                with file.opened(lambda: tell("waiting for another repair of this file")) as stored:
                    proof = _repair(proof, file, stored, root, memory_mb, tell)
        except tuple(LIMITS) as error:
            proof = replace(proof, limit=LIMITS[type(error)])
    return replace(proof, seconds=round(time.monotonic() - started, 1))


def _repair(
    proof: Proof, file: RepairFile, stored: Checkpoint, root: Positions, memory_mb: int, tell: OnStatus
) -> Proof:
    """Only a finished proof adds a claim, or changes the exceptions on which earlier claims rest."""
    board, (bare, known, claims) = root.board, taken_apart(player_of(stored, file.options))

    def progress(searched: int, found: int) -> None:
        tell(f"repairing: {searched:,} positions searched, {found:,} exceptions")

    exceptions = find_exceptions(Repaired(bare, board, known), root, _GOALS[proof.goal], memory_mb, progress)
    if exceptions is None:
        return _check(replace(proof, unreachable=True), Repaired(bare, board, known), root, memory_mb, tell)
    proof = _check(proof, Repaired(bare, board, exceptions), root, memory_mb, tell)
    if proof.proven:
        code = proof.origin.code
        claim = {"goal": proof.goal, "assumptions": proof.assumptions, "search": stored.header.search, "code": code}
        is_scripted = any(name.startswith(SCRIPT) for name in code)  # a change to the rest of a script wouldn't show
        for start in [] if is_scripted else _starts_covered(proof, board):
            claims = with_claim(claims, Claim.model_validate(claim | {"start": start}))
    elif claims or not proof.limit:
        return proof
    header = stored.header.model_copy(update={"claims": claims})
    replace(stored, header=header, exceptions=exceptions).save(file.path, compress=True)
    count = exceptions.count(board)
    return replace(proof, player=str(file.path), exceptions=count, new_exceptions=count - known.count(board))


def _starts_covered(proof: Proof, board: Board) -> list[str]:
    """For a symmetric player, the proof from the start's mirror image would walk the very same tree."""
    image = format_moves(board.columns - 1 - parse_moves(proof.start, board)[0][: len(proof.start)], board)
    return [proof.start, image] if "symmetric" in proof.guarantees else [proof.start]


def _check(proof: Proof, player: Player, root: Positions, memory_mb: int, tell: OnStatus) -> Proof:
    subject = Subject(player, root.board)
    proof = replace(proof, guarantees=subject.guarantees.names(), assumptions=subject.assumptions())
    tree = subject.tree(root, memory_mb)

    def progress(ply: int, positions: int) -> None:
        tell(f"ply {ply}, {positions:,} positions")

    try:
        refutation = walk(tree, subject.certain_moves, _GOALS[proof.goal], progress)
        if refutation is None:
            subject.try_in_games(root)
    except tuple(LIMITS) as error:
        return replace(proof, positions=tree.size, limit=LIMITS[type(error)])
    if refutation is None:
        return replace(proof, positions=tree.size, proven=True)
    game = proof.start + format_moves(refutation.columns, root.board)
    return replace(proof, positions=tree.size, counterexample=game, ending=refutation.ending)


def agent_within(player: AnyPlayer, board: Board | str | None, limit: float) -> tuple[Agent, float]:
    """The agent and the checked time limit, which also stops a submission that never finishes loading."""
    seconds = number("time_limit", limit, 0.001, MAX_SECONDS)
    with threads.time_limit(max(seconds, _AT_LEAST)):
        agent = resolve(player, board)
    check_narrow(agent.board, "Trying every defence")
    return agent, seconds


def best_goal(moves: str, position: Positions) -> str:
    """The solver may pick the claim for a position with no published result. It takes no part in the proof."""
    result = _PUBLISHED.get((str(position.board), moves))
    if result is None:
        result = Solver(position.board, memory_mb=64).outcomes(position, _SECONDS)[0]
        if result == UNKNOWN:
            raise InputError("The best result from this position is not known. Give --goal win or --goal draw.")
    if result < 0:
        raise InputError(
            "With perfect play the side to move loses from here, so there is nothing to prove. Choose another start "
            "with --from, or give --goal draw to see a game that refutes it."
        )
    return "win" if result else "draw"
