"""A player under examination: every move that it may play, and what may be taken for granted about it."""

import numpy as np

from c4agents.bots.tactical import WINS, Tactical
from c4agents.learners.features import mirror
from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4agents.proof.tree import Tree, positions_of
from c4agents.repaired import taken_apart
from c4env.board import Board
from c4env.errors import InputError
from c4env.kernels import Array
from c4env.player import Player, TieBreaker, chosen_columns
from c4env.positions import Positions, plain_keys

_SPOT_CHECK = 16  # positions of each batch in which `choose` is asked again


class Subject:
    """`is_random` turns true once the player is seen to use chance in a way that `moves` doesn't cover."""

    def __init__(self, player: Player, board: Board, seed: int = 0) -> None:
        self.player, self.board = player, board
        self.bare, self.exceptions = taken_apart(player)
        # An n-tuple search to a fixed depth adds up integers, so it treats a mirror image exactly alike.
        is_plain = isinstance(self.bare, DepthPlayer)
        recorded = positions_of(self.exceptions.keys, board)
        self.is_symmetric = is_plain and self._are_mirrored(recorded)
        self.takes_wins = is_plain and not (Tactical(board).scores(recorded) == WINS).any()
        self.is_random = False
        self._rng = np.random.default_rng(seed)

    def tree(self, root: Positions, memory_mb: float) -> Tree:
        """A tree that leaves out what is sure of this player."""
        return Tree(root, memory_mb, self.is_symmetric, self.takes_wins)

    def moves(self, positions: Positions) -> Array:
        """(n, columns) bool: all that the player may play. Of a random player, it is one draw."""
        moves = self._tied_moves(positions) if isinstance(self.bare, TieBreaker) else self._only_moves(positions)
        again = chosen_columns(self.bare, positions[:_SPOT_CHECK], self._rng)
        self.is_random |= not moves[np.arange(len(again)), again].all()
        found, recorded = self.exceptions.find(positions)
        moves[found] = np.eye(self.board.columns, dtype=np.bool_)[recorded]
        return moves

    def certain_moves(self, positions: Positions) -> Array:
        """`moves`, for a proof."""
        moves = self.moves(positions)
        if self.is_random:
            raise InputError(
                "This player chooses at random, so nothing can be proven of it. If it uses chance only to break ties, "
                "give it a method choices(positions) that marks the tied columns. `c4 exploit` takes any player."
            )
        return moves

    def _tied_moves(self, positions: Positions) -> Array:
        assert isinstance(self.bare, TieBreaker)
        moves = np.array(self.bare.choices(positions), np.bool_, order="C")
        if (
            moves.shape != (len(positions), self.board.columns)
            or not (moves @ np.ones(self.board.columns, np.bool_)).all()
        ):
            raise InputError(f"A player's choices must be (n, {self.board.columns}) booleans, with one or more a row.")
        return moves

    def _only_moves(self, positions: Positions) -> Array:
        before = self._rng.bit_generator.state
        columns = chosen_columns(self.bare, positions, self._rng)
        self.is_random |= self._rng.bit_generator.state != before
        return np.eye(self.board.columns, dtype=np.bool_)[columns]

    def _are_mirrored(self, recorded: Positions) -> bool:
        images = mirror(recorded)
        found, columns = self.exceptions.find(images)
        if len(found) < len(recorded):
            return False
        is_own_image = plain_keys(images) == self.exceptions.keys
        return bool((is_own_image | (columns == self.board.columns - 1 - self.exceptions.columns)).all())
