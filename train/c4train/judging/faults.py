"""The faults of the players in a match or a tournament, and what they cost."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from c4env.errors import PlayerError, one_of
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.player import Player, fresh_copy, has_memory, is_hosted
from c4env.player.specs import make_player
from c4env.runtime.kernels import Array
from c4train.tables import Block, bullets

KINDS = ("load", "error", "illegal", "timeout")
TIMEOUTS = 3  # with so many, in more than a third of its games, a player is withdrawn
_WITHDRAWN = "It was withdrawn."
_FULL_COLUMN = PlayerError("illegal", "It chose a full column.")


def forfeits(on_fault: str) -> bool:
    return one_of("on_fault", on_fault, ("stop", "forfeit")) == "forfeit"


@dataclass(frozen=True)
class Example:
    moves: str  # of a game, up to the fault
    message: str


@dataclass
class Fault:
    player: str
    kind: str
    count: int  # of games that it lost so
    example: Example
    unplayed: int = 0  # of those, how many came after it was withdrawn

    def __str__(self) -> str:
        if self.kind == "load":
            return f"{self.player} could not be loaded, and forfeited {self.count:,} games: {self.example.message}"
        place = f"after {self.example.moves}" if self.example.moves else "on the empty board"
        withdrawn = f" It was withdrawn, so {self.unplayed:,} of them were not played." if self.unplayed else ""
        games = f"{self.count:,} game{'s' * (self.count != 1)}"
        return f"{self.player}, {self.kind} in {games}.{withdrawn} For example, {place}: {self.example.message}"


@dataclass(frozen=True)
class Absent:
    """Stands in for a player that can't play, and loses each game at its first turn."""

    fault: PlayerError

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        raise self.fault.with_traceback(None)


class Watched:
    """A player with memory that is withdrawn if it keeps losing on time, since each such loss is a long wait."""

    def __init__(self, name: str, player: Player) -> None:
        self.name, self.player, self.is_hosted = name, player, is_hosted(player)
        self.games = self.timeouts = 0

    def is_withdrawn(self) -> bool:
        return self.timeouts >= TIMEOUTS and 3 * self.timeouts > self.games

    def new_game(self) -> Player:
        if self.is_withdrawn():
            return Absent(PlayerError("timeout", _WITHDRAWN))
        self.games += 1
        return _WatchedGame(fresh_copy(self.player), self)

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self.player.choose(positions, rng)


@dataclass(frozen=True)
class _WatchedGame:
    copy: Player
    of: Watched

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        try:
            return self.copy.choose(positions, rng)
        except PlayerError as fault:
            self.of.timeouts += fault.kind == "timeout"
            if self.of.is_withdrawn():
                message = "%s has lost %d of its %d games on time. It is withdrawn, and forfeits the rest."
                logging.getLogger("c4env").warning(message, self.of.name, self.of.timeouts, self.of.games)
            raise


def watched(name: str, player: Player) -> Player:
    return Watched(name, player) if has_memory(player) else player


def or_absent(spec: str | Player, board: Board) -> Player:
    """The player or, if its code fails to load, one that forfeits. A mistake in the spec is still an error."""
    try:
        return make_player(spec, board)
    except PlayerError as fault:
        return Absent(PlayerError("load", fault.cause))


@dataclass
class FaultLog:
    _found: dict[tuple[str, str], Fault] = field(default_factory=dict)

    def add(self, names: tuple[str, str], games: Games, raised: Mapping[int, PlayerError]) -> None:
        """The forfeits among the games of the first of `names` against the second. `raised` goes by game."""
        forfeited = np.flatnonzero(games.forfeits)
        some = games[forfeited]
        for game, result, moves in zip(forfeited.tolist(), some.results(), some.move_strings(), strict=True):
            name, error = names[int(result > 0)], raised.get(game, _FULL_COLUMN)
            fault = self._found.setdefault((name, error.kind), Fault(name, error.kind, 0, Example(moves, error.cause)))
            is_unplayed = error.cause == _WITHDRAWN
            if not is_unplayed and fault.count == fault.unplayed:
                fault.example = Example(moves, error.cause)
            fault.count, fault.unplayed = fault.count + 1, fault.unplayed + is_unplayed

    def faults(self) -> list[Fault]:
        return sorted(self._found.values(), key=lambda fault: (fault.player, KINDS.index(fault.kind)))


def fault_cells(player: str, faults: Sequence[Fault]) -> dict[str, Any]:
    """A player's faults, for its row of a table."""
    own = {fault.kind: fault for fault in faults if fault.player == player}
    counts = {f"faults_{kind}": own[kind].count if kind in own else 0 for kind in KINDS}
    return counts | {"faults": " ".join(map(str, own.values()))}


def fault_blocks(faults: Sequence[Fault]) -> list[Block]:
    return [bullets("Faults, each of which lost its game:", faults)] if faults else []
