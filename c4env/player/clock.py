"""Kaggle's clock, and a player of this process on it."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from c4env.errors import PlayerError, number
from c4env.game.positions import Positions
from c4env.player import Player, fresh_copy
from c4env.player.faults import failure_on
from c4env.runtime.kernels import Array, working_time
from c4env.runtime.threads import OutOfTimeError, check_time, time_limit

SECONDS, OVERAGE = 2, 60


@dataclass
class Clock:
    """A move has `seconds`. What it takes beyond that comes out of the game's `overage`, until that is used up."""

    seconds: float
    overage: float

    @classmethod
    def checked(cls, seconds: float = SECONDS, overage: float = OVERAGE) -> "Clock":
        return cls(number("seconds", seconds, 0, 3600), number("overage", overage, 0, 86_400))

    @property
    def allowed(self) -> float:
        return self.seconds + self.overage

    def charge(self, seconds: float) -> None:
        if seconds > self.allowed:
            raise PlayerError("timeout", f"It gave no answer within a move's {self.seconds:g} s and its overage.")
        self.overage -= max(0, seconds - self.seconds)


@dataclass(frozen=True)
class Clocked:
    """Has a fresh clock in each game. A search is stopped when its time is up, but compiling costs it none."""

    player: Player
    name: str
    clock: Clock

    def new_game(self) -> Player:
        return Clocked(fresh_copy(self.player), self.name, replace(self.clock))

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        unused, columns = rng.bit_generator.state, None
        while columns is None:
            rng.bit_generator.state, started = unused, working_time()
            with suppress(OutOfTimeError), time_limit(self.clock.allowed):
                columns = self.player.choose(positions, rng)
            check_time()
            try:
                self.clock.charge(working_time() - started)
            except PlayerError as fault:
                raise failure_on(self.name, positions, fault) from None
        return columns
