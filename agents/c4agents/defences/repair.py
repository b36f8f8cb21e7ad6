"""Finds the exceptions with which a player reaches a goal against every defence."""

from collections.abc import Callable

import numpy as np

from c4agents.defences.judge import Judge
from c4agents.defences.subject import Subject
from c4agents.defences.walk import walk
from c4agents.learners.features import mirror
from c4agents.learners.ntuple.learner import NTupleSettings
from c4agents.learners.ntuple.network import Network
from c4agents.learners.ntuple.values import ordering_network
from c4agents.stored.repaired import Exceptions, Repaired
from c4agents.stored.trained import champion
from c4env.game.board import STANDARD
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array

OnRepair = Callable[[int, int], object]  # the positions searched, and the exceptions found


def find_exceptions(
    player: Repaired, root: Positions, goal: int, memory_mb: int, progress: OnRepair
) -> Exceptions | None:
    """The player's exceptions and those that it lacks, or None if no play at all reaches `goal` from `root`.

    It walks the tree of the proof. Where a move that the player may choose lets the goal go, the first in its own
    order that doesn't becomes the exception. A move that works is never changed, and the player holds against every
    defence after a new one, so earlier repairs stay whole.
    """
    subject = Subject(player, root.board)
    changed: list[Array] = []
    columns: list[Array] = []
    judge = Judge(
        root.board, _guide(player), memory_mb // 2, lambda searched: progress(searched, sum(map(len, columns)))
    )

    def mended_moves(positions: Positions) -> Array:
        moves = subject.certain_moves(positions)
        rows, chosen = np.nonzero(moves)
        failing = np.unique(rows[~judge.keeps(positions[rows], chosen, goal)])
        if len(failing):
            changed.append(positions.bits[failing])
            columns.append(_first_that_keeps(player, judge, positions[failing], goal))
            moves[failing] = np.eye(moves.shape[1], dtype=np.bool_)[columns[-1]]
        return moves

    if _first_that_keeps(player, judge, root, goal)[0] < 0:
        return None
    tree = subject.tree(root, memory_mb / 2)
    walk(tree, mended_moves, goal, lambda *_: progress(judge.searched(), sum(map(len, columns))))
    if not changed:
        return player.exceptions
    positions, recorded = Positions(root.board, np.concatenate(changed)), np.concatenate(columns)
    exceptions = player.exceptions
    if subject.guarantees.symmetric:
        exceptions = exceptions.updated(mirror(positions), root.board.columns - 1 - recorded)
    return exceptions.updated(positions, recorded)


def _first_that_keeps(player: Repaired, judge: Judge, positions: Positions, goal: int) -> Array:
    """For each position, the player's favourite among the columns that keep the goal, or -1."""
    liking = player.scores(positions)
    found = np.full(len(positions), -1)
    for candidates in np.argsort(-liking, axis=1, kind="stable").T:
        waiting = np.flatnonzero(found < 0)
        kept = waiting[judge.keeps(positions[waiting], candidates[waiting], goal)]
        found[kept] = candidates[kept]
    return found


def _guide(player: Repaired) -> Network:
    """What orders the search's moves: the player's own values, or else the champion's, or else blank ones."""
    board, network = player.board, ordering_network(player, player.board)
    if network is None:
        blank = NTupleSettings(patterns=1, cells=1)
        network = ordering_network(champion(board) if board == STANDARD else blank.build_player(board, 0, None), board)
    assert network is not None
    return network
