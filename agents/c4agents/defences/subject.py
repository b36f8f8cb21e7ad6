"""A player under examination: every move that it may play, and what is taken for granted about it."""

import random
import sys

import numpy as np

from c4agents.bots.scoring import sensible_columns
from c4agents.bots.tactical import WINS, Tactical
from c4agents.defences.tree import Tree
from c4agents.learners.features import mirror
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.game.positions import Positions, plain_keys
from c4env.player import Player, TieBreaker, best_columns, chosen_columns, fresh_copy, has_memory, listed_choices
from c4env.player.declarations import Guarantees, guarantees_of
from c4env.player.faults import position_name
from c4env.player.wrappers import for_lone_positions
from c4env.runtime.kernels import Array

_SAMPLE = 16  # positions of each batch on which a player's guarantees are tried
_ALONE = 4  # ... and which a player without them is asked about one at a time
_KEPT = 64  # earlier positions that such a player is asked about again, with each batch
_GAMES = 100  # in which a player with memory must play as its fresh copies do

_ASSUMED = {
    "no_chance": "It uses no chance but to break the ties that it lists. None showed, but a rare draw from a generator "
    "of its own could go unseen.",
    "no_memory": "It keeps no memory that changes its moves. It answered alike when asked again in another order, but "
    "a change that comes later could go unseen.",
}
_ASSUMED_OF_COPIES = (
    "It keeps no memory that changes its moves. Each answer was that of a fresh copy or, for a file that is slow to "
    "load, of one that agreed with fresh ones in spot checks. What it remembers within a game could change an answer."
)


class Subject:
    """`fault` says how the player was seen to use chance or memory in a way that `moves` doesn't cover."""

    def __init__(self, player: Player, board: Board, seed: int = 0) -> None:
        self._in_games, self.player = player, for_lone_positions(player)
        self.board, self.guarantees = board, guarantees_of(player)
        self.fault: str | None = None
        self._rng, self._shuffler = np.random.default_rng(seed), np.random.default_rng([seed, 1])
        self._kept = np.empty((0, 2), board.dtype), np.empty((0, board.columns), np.bool_)
        self._has_answered = False

    def assumptions(self) -> list[str]:
        """What a verdict takes for granted, since the player doesn't guarantee it."""
        assumed = _ASSUMED | ({"no_memory": _ASSUMED_OF_COPIES} if has_memory(self._in_games) else {})
        return [sentence for name, sentence in assumed.items() if name not in self.guarantees.names()]

    def try_in_games(self, root: Positions) -> None:
        """Fresh copies hide what a player with memory does in a game. So it must play their moves in some games too.

        It follows a walk from `root`, which has looked for chance in their answers.
        """
        if not has_memory(self._in_games):
            return
        for _ in range(_GAMES):
            copy, position = fresh_copy(self._in_games), root
            while not position.finished()[0]:
                column = chosen_columns(copy, position, self._shuffler)
                if not self._answers(position)[0, column[0]]:
                    self.fault = f"in a game, it chose another move on {position_name(position)} than a fresh copy does"
                    raise self._refusal()
                position = position.play(column)
                if not position.finished()[0]:
                    position = position.play(best_columns(sensible_columns(position), self._shuffler))

    def tree(self, root: Positions, memory_mb: float) -> Tree:
        """A tree that leaves out what the player guarantees."""
        return Tree(root, memory_mb, self.guarantees.symmetric, self.guarantees.takes_wins)

    def moves(self, positions: Positions) -> Array:
        """(n, columns) bool: all that the player may play. Of a random player, it is one draw."""
        if not self._has_answered and self.assumptions():  # setting itself up, it may draw from a global generator
            chosen_columns(self.player, positions[:1], self._shuffler)
        self._has_answered = True
        before = self._generators()
        moves = self._answers(positions)
        used = [name for name, state in self._generators().items() if state != before.get(name, state)]
        self.fault = self.fault or (f"it drew from {used[0]}" if used else self._second_thoughts(positions, moves))
        return moves

    def certain_moves(self, positions: Positions) -> Array:
        """`moves`, for a proof."""
        moves = self.moves(positions)
        if self.fault:
            raise self._refusal()
        sample = self._shuffler.integers(len(positions), size=min(_SAMPLE, len(positions)))
        check_shortcuts(self.player, self.guarantees, positions[sample], moves[sample], self._shuffler)
        return moves

    def _answers(self, positions: Positions) -> Array:
        if isinstance(self.player, TieBreaker):
            return listed_choices(self.player, positions)
        return np.eye(self.board.columns, dtype=np.bool_)[chosen_columns(self.player, positions, self._rng)]

    def _refusal(self) -> InputError:
        return InputError(
            f"This player chooses at random, or by what it remembers: {self.fault}. So nothing can be proven of "
            "it. If it uses chance only to break ties, give it a method choices(positions) that marks the tied "
            "columns. `c4 exploit` takes any player."
        )

    def _generators(self) -> dict[str, object]:
        """The states of the generators that the player might draw from, by name."""
        states: dict[str, object] = {"the generator that it was given": self._rng.bit_generator.state}
        if not self.guarantees.no_chance:
            _, words, *place = np.random.get_state()
            states |= {"Python's `random`": random.getstate(), "`numpy.random`": (np.asarray(words).tobytes(), place)}
            if torch := sys.modules.get("torch"):
                states["PyTorch's generator"] = torch.get_rng_state().numpy().tobytes()
        return states

    def _second_thoughts(self, positions: Positions, moves: Array) -> str | None:
        """Ask again: about a sample or, without guarantees, about all of them and some earlier ones, shuffled."""
        if not self.assumptions():
            return self._other_answer(positions[:_SAMPLE], moves[:_SAMPLE])
        bits, moves = (np.concatenate(pair) for pair in zip(self._kept, (positions.bits, moves), strict=True))
        order = self._shuffler.permutation(len(bits))
        positions, moves = Positions(self.board, bits[order]), moves[order]
        self._kept = positions.bits[:_KEPT].copy(), moves[:_KEPT].copy()
        batches = [slice(None), *(slice(row, row + 1) for row in range(min(_ALONE, len(moves))))]
        return next(filter(None, (self._other_answer(positions[rows], moves[rows]) for rows in batches)), None)

    def _other_answer(self, positions: Positions, moves: Array) -> str | None:
        again = chosen_columns(self.player, positions, self._shuffler)
        changed = np.flatnonzero(~moves[np.arange(len(again)), again])
        return (
            f"asked again about {position_name(positions[changed[0]])}, it chose another move" if changed.size else None
        )


def check_shortcuts(
    player: Player, guarantees: Guarantees, positions: Positions, moves: Array, rng: np.random.Generator
) -> None:
    """`moves` are the player's in `positions`, as (n, columns) bool."""
    if guarantees.symmetric:
        images = mirror(positions)
        differ = plain_keys(images) != plain_keys(positions)
        _expect(player, images[differ], moves[differ, ::-1], rng, "symmetric")
    if guarantees.takes_wins:
        after = _children(positions, moves)
        turns = _children(after, after.masks())
        wins = Tactical(positions.board).scores(turns) == WINS
        chances = np.flatnonzero(wins.any(axis=1))[: len(positions)]
        _expect(player, turns[chances], wins[chances], rng, "takes_wins")


def _children(positions: Positions, moves: Array) -> Positions:
    rows, columns = np.nonzero(moves & positions.masks())
    children = positions[rows].play(columns)
    return children[~children.finished()]


def _expect(player: Player, positions: Positions, allowed: Array, rng: np.random.Generator, guarantee: str) -> None:
    if not len(positions):
        return
    columns = chosen_columns(player, positions, rng)
    for row in np.flatnonzero(~allowed[np.arange(len(columns)), columns])[:1]:
        raise InputError(
            f"This player guarantees {guarantee}, but breaks that on {position_name(positions[row])}, where it plays "
            f"column {columns[row] + 1}. Take {guarantee} out of its guarantees."
        )
