"""The faults of players in games and in test positions, and what they cost."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from c4env.errors import PlayerError, one_of
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.loop.seats import Seat
from c4env.player import Player, chosen_columns, fresh_copy, has_memory, is_hosted
from c4env.player.agents import Agent
from c4env.player.declarations import meter_of
from c4env.player.faults import Absent, Guarded
from c4env.player.wrappers import for_lone_positions
from c4env.runtime.kernels import Array
from c4train.tables import Block, bullets

KINDS = ("load", "error", "illegal", "timeout", "unreadable", "cut_off")
TIMEOUTS = 3  # with so many, in more than a third of its games, a player is withdrawn
WITHDRAWN = "It was withdrawn. "  # before the cause of its last loss on time
_FULL_COLUMN = PlayerError("illegal", "It chose a full column.")


@dataclass(frozen=True)
class Example:
    moves: str  # of a game, up to the fault
    message: str


@dataclass
class Fault:
    player: str
    kind: str
    count: int  # of games that it lost so, or of positions that count as errors
    example: Example
    unplayed: int = 0  # of those, how many came after it was withdrawn
    unit: str = "game"

    def __str__(self) -> str:
        if self.kind == "load":
            return (
                f"{self.player} could not be loaded, and forfeited {self.count:,} {self.unit}s: {self.example.message}"
            )
        place = f"after {self.example.moves}" if self.example.moves else "on the empty board"
        withdrawn = f" It was withdrawn, so {self.unplayed:,} of them were not played." if self.unplayed else ""
        games = f"{self.count:,} {self.unit}{'s' * (self.count != 1)}"
        return f"{self.player}, {self.kind} in {games}.{withdrawn} For example, {place}: {self.example.message}"


class Watched:
    """A player with memory that is withdrawn if it keeps losing on time, since each such loss is a long wait."""

    def __init__(self, name: str, player: Player) -> None:
        self.name, self.player, self.is_hosted = name, player, is_hosted(player)
        self.games = self.timeouts = 0
        self.cause = ""

    def is_withdrawn(self) -> bool:
        return self.timeouts >= TIMEOUTS and 3 * self.timeouts > self.games

    def new_game(self) -> Player:
        return self._watching(lambda: fresh_copy(self.player))

    def _watching(self, copy: Callable[[], Player]) -> Player:
        if self.is_withdrawn():
            return Absent(PlayerError("timeout", WITHDRAWN + self.cause))
        self.games += 1
        return _WatchedGame(copy(), self)

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self._watching(lambda: self.player).choose(positions, rng)


@dataclass(frozen=True)
class _WatchedGame:
    copy: Player
    of: Watched

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        try:
            return self.copy.choose(positions, rng)
        except PlayerError as fault:
            if fault.kind == "timeout":
                self.of.timeouts, self.of.cause = self.of.timeouts + 1, fault.cause
            if self.of.is_withdrawn():
                message = "%s has lost %d of its %d games on time. It is withdrawn, and forfeits the rest."
                logging.getLogger("c4env").warning(message, self.of.name, self.of.timeouts, self.of.games)
            raise


def watched(agent: Agent) -> Agent:
    return replace(agent, player=Watched(agent.name, agent.player)) if has_memory(agent.player) else agent


@dataclass
class FaultLog:
    """Where one is kept, a fault loses its game or counts as an error, and the command goes on."""

    _found: dict[tuple[str, str, str], Fault] = field(default_factory=dict)

    def add(self, name: str, moves: str, error: PlayerError, unit: str = "game") -> None:
        example = Example(moves, error.cause.removeprefix(WITHDRAWN))
        fault = self._found.setdefault((name, unit, error.kind), Fault(name, error.kind, 0, example, unit=unit))
        is_unplayed = error.cause.startswith(WITHDRAWN)
        if not is_unplayed and fault.count == fault.unplayed:
            fault.example = example
        fault.count, fault.unplayed = fault.count + 1, fault.unplayed + is_unplayed

    def add_games(self, names: tuple[str, str], games: Games, raised: Mapping[int, PlayerError]) -> None:
        """The forfeits among the games of the first of `names` against the second. `raised` goes by game."""
        forfeited = np.flatnonzero(games.forfeits)
        some = games[forfeited]
        for game, result, moves in zip(forfeited.tolist(), some.results(), some.move_strings(), strict=True):
            self.add(names[int(result > 0)], moves, raised.get(game, _FULL_COLUMN))

    def faults(self) -> list[Fault]:
        return sorted(self._found.values(), key=lambda fault: (fault.player, fault.unit, KINDS.index(fault.kind)))


def fault_log(on_fault: str | None, agents: Iterable[Agent] = ()) -> FaultLog | None:
    """None if a fault is to stop the command. By default it is, unless one of the agents is a language model."""
    on_fault = on_fault or ("forfeit" if any(meter_of(agent.player) for agent in agents) else "stop")
    return FaultLog() if one_of("on_fault", on_fault, ("stop", "forfeit")) == "forfeit" else None


def lone_columns(
    agent: Agent,
    positions: Positions,
    rng: np.random.Generator,
    log: FaultLog | None,
    moves: Sequence[str],
    may_reuse: bool = False,
) -> Array:
    """Its moves in positions that are part of no game, to which `moves` lead. With a `log`, a fault gives FAILED.

    Then each position also gets a fresh copy, unless a program that is slow to load `may_reuse` one.
    """
    if log is None:
        player = for_lone_positions(agent.player)
        try:
            return chosen_columns(player, positions, rng)
        except PlayerError as fault:
            if fault.preamble:
                raise
            return Guarded(player, agent.name).choose(positions, rng)  # which finds the position, and names it
    player = _ItsOwnCopy(agent.player) if may_reuse and is_hosted(agent.player) else agent.player
    seat, rows = Seat(player, lambda row, fault: log.add(agent.name, moves[row], fault, "position")), []
    for part in np.arange(len(positions)).reshape((-1, 1) if has_memory(agent.player) else (1, -1)):
        rows.append(seat.choose(part, positions[part], rng))
        seat.forget()
    return np.concatenate(rows)


@dataclass(frozen=True)
class _ItsOwnCopy:
    player: Player

    def new_game(self) -> Player:
        return self.player

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        return self.player.choose(positions, rng)


def fault_cells(player: str, faults: Sequence[Fault]) -> dict[str, Any]:
    """A player's faults, for its row of a table."""
    own = {fault.kind: fault for fault in faults if fault.player == player}
    counts = {f"faults_{kind}": own[kind].count if kind in own else 0 for kind in KINDS}
    return counts | {"faults": " ".join(map(str, own.values()))}


def fault_blocks(faults: Sequence[Fault]) -> list[Block]:
    cost = "lost its game" if all(fault.unit == "game" for fault in faults) else "lost its game or counts as an error"
    return [bullets(f"Faults, each of which {cost}:", faults)] if faults else []
