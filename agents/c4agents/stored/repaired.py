"""An agent with exceptions: positions in which it plays a recorded move, because its own choice can be beaten."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from c4agents.bots.tactical import WINS, Tactical
from c4agents.learners.features import mirror
from c4agents.searches.scale import A_PLY
from c4agents.settings import SearchOptions
from c4agents.stored.claims import Claim
from c4env.game.board import Board
from c4env.game.positions import Positions, plain_keys, positions_of
from c4env.player import Player, Scorer, TieBreaker, listed_choices
from c4env.player.declarations import Guarantees, guarantees_of
from c4env.player.wrappers import Wrapper
from c4env.runtime.kernels import Array


@dataclass(frozen=True, eq=False)
class Exceptions:
    """On a wide board there are none, since it has no proofs."""

    keys: Array = field(default_factory=lambda: np.empty(0, np.int64))  # ascending: each position's `position_key`
    columns: Array = field(default_factory=lambda: np.empty(0, np.int8))

    def __len__(self) -> int:
        return len(self.keys)

    def is_well_formed(self, board: Board) -> bool:
        keys, columns = self.keys, self.columns
        is_typed = (keys.dtype, board.dtype, columns.dtype) == (np.int64, np.int64, np.int8)
        if not is_typed or not keys.shape == columns.shape == (keys.size,):
            return False
        return bool((keys[1:] > keys[:-1]).all() and ((columns >= 0) & (columns < board.columns)).all())

    def find(self, positions: Positions) -> tuple[Array, Array]:
        """The indices of the positions that have an exception, and their columns."""
        if not len(self):
            return np.empty(0, np.int64), self.columns
        keys = plain_keys(positions)
        places = np.searchsorted(self.keys, keys)
        found = np.flatnonzero(places < len(self))
        found = found[self.keys[places[found]] == keys[found]]
        return found, self.columns[places[found]]

    def updated(self, positions: Positions, columns: Array) -> "Exceptions":
        """These and new ones, which take the place of any for the same position. Of repeats, the first counts."""
        keys, firsts = np.unique(np.concatenate([plain_keys(positions), self.keys]), return_index=True)
        return Exceptions(keys, np.concatenate([columns.astype(np.int8), self.columns])[firsts])

    def count(self, board: Board) -> int:
        """With a mirror pair counted once."""
        return len(self) and len(np.unique(positions_of(self.keys, board).keys()))

    def guarantees(self, board: Board) -> Guarantees:
        """Those that a player keeps if it plays these."""
        if not len(self):
            return Guarantees(no_chance=True, no_memory=True, symmetric=True, takes_wins=True)
        recorded = positions_of(self.keys, board)
        images = mirror(recorded)
        found, columns = self.find(images)
        symmetric = len(found) == len(self) and bool(
            ((plain_keys(images) == self.keys) | (columns == board.columns - 1 - self.columns)).all()
        )
        takes_wins = not (Tactical(board).scores(recorded) == WINS).any()
        return Guarantees(no_chance=True, no_memory=True, symmetric=symmetric, takes_wins=takes_wins)


class Repaired(Wrapper):
    """Plays the exception where there is one, and otherwise as `player` does.

    Of its checkpoint's `stored_claims`, those hold that were proven with its `search`.
    """

    def __init__(
        self,
        player: Player,
        board: Board,
        exceptions: Exceptions,
        stored_claims: Sequence[Claim] = (),
        search: SearchOptions | None = None,
    ) -> None:
        super().__init__(player)
        self.board, self.exceptions, self.stored_claims = board, exceptions, list(stored_claims)
        self.claims = [claim for claim in stored_claims if claim.search == search]
        if isinstance(player, TieBreaker):
            self.choices = self._choices

    @property
    def player(self) -> Player:
        return self._player

    @cached_property
    def guarantees(self) -> Guarantees:
        return guarantees_of(self.player) & self.exceptions.guarantees(self.board)

    def _choices(self, positions: Positions) -> Array:
        assert isinstance(self.player, TieBreaker)
        choices, (found, recorded) = listed_choices(self.player, positions), self.exceptions.find(positions)
        choices[found] = np.eye(self.board.columns, dtype=np.bool_)[recorded]
        return choices

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        columns = np.array(self.player.choose(positions, rng))
        found, recorded = self.exceptions.find(positions)
        columns[found] = recorded
        return columns

    def scores(self, positions: Positions) -> Array:
        """The player's own, or zeros if it has none, with an exception just above the best of them."""
        own = (
            self.player.scores(positions)
            if isinstance(self.player, Scorer)
            else np.where(positions.masks(), 0, -np.inf)
        )
        scores, (found, recorded) = np.array(own, float), self.exceptions.find(positions)
        scores[found, recorded] = scores[found].max(axis=1) + A_PLY
        return scores


def taken_apart(player: Player) -> tuple[Player, Exceptions, list[Claim]]:
    """Any player without its exceptions, those, and the claims that are stored with them."""
    if isinstance(player, Repaired):
        return player.player, player.exceptions, player.stored_claims
    return player, Exceptions(), []
