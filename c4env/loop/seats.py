"""A player's place in games that go on: the copies of a player with memory, and what becomes of a fault."""

import threading
from collections.abc import Callable, Hashable

import numpy as np

from c4env.errors import PlayerError, RefereeError, Unanswered
from c4env.game.moves import format_moves
from c4env.game.positions import Positions
from c4env.player import Player, chosen_columns, fresh_copy, has_memory
from c4env.player.declarations import meter_of
from c4env.player.faults import as_fault
from c4env.runtime.kernels import Array
from c4env.runtime.threads import OutOfTimeError

OnFault = Callable[[int, PlayerError], object]  # takes the game's index

FAILED = -1  # in place of a column
_KEPT = 16  # games of people in which a player's memory is kept


class Seat:
    """A player in a batch of games. With `on_fault`, a fault is told to that, and its column is FAILED."""

    def __init__(self, player: Player, on_fault: OnFault | None = None) -> None:
        self._player, self._on_fault, self._has_memory = player, on_fault, has_memory(player)
        self._copies: dict[tuple[int, int], Player] = {}  # by game and side
        self.questions = 0

    def forget(self, games: Array | None = None) -> None:
        """In these games, or in all, fresh copies go on."""
        if games is None:
            self._copies.clear()
        for game in games.tolist() if self._copies and games is not None else ():
            for side in (0, 1):
                self._copies.pop((game, side), None)

    def player_in(self, game: int, position: Positions) -> Player:
        """The one who is to move in that game."""
        if not self._has_memory:
            return self._player
        key = game, int(position.plies()[0]) & 1
        if key not in self._copies:
            self._copies[key] = fresh_copy(self._player)
        return self._copies[key]

    def choose(self, games: Array, positions: Positions, rng: np.random.Generator) -> Array:
        """Unless there is an `on_fault` or the player has memory, the columns are unchecked."""
        self.questions += 1
        if not self._has_memory:
            if self._on_fault is None:
                return self._player.choose(positions, rng)
            if meter_of(self._player):
                return self._asked_once(games, positions, rng, self._on_fault)
            together = _or_fault(lambda: chosen_columns(self._player, positions, rng))
            if not isinstance(together, PlayerError):
                return together
        return np.array([self._column(game, positions[row], rng) for row, game in enumerate(games.tolist())], np.int64)

    def checked(self, games: Array, positions: Positions, rng: np.random.Generator) -> Array:
        """`choose`, for a caller that doesn't check the columns itself."""
        return self.choose(games, positions, rng) if self._has_memory else chosen_columns(self._player, positions, rng)

    def _asked_once(self, games: Array, positions: Positions, rng: np.random.Generator, on_fault: OnFault) -> Array:
        """A second try at a batch with a fault would be paid for twice, and would give the player a second chance."""
        try:
            return chosen_columns(self._player, positions, rng)
        except Unanswered as some:
            for row, fault in some.faults.items():
                some.columns[row] = FAILED
                on_fault(int(games[row]), fault)
            return some.columns

    def _column(self, game: int, position: Positions, rng: np.random.Generator) -> int:
        def ask() -> Array:
            return chosen_columns(self.player_in(game, position), position, rng)

        answer = ask() if self._on_fault is None else _or_fault(ask)
        if not isinstance(answer, PlayerError):
            return int(answer[0])
        assert self._on_fault
        self._on_fault(game, answer)
        return FAILED


def _or_fault(ask: Callable[[], Array]) -> Array | PlayerError:
    try:
        return ask()
    except (OutOfTimeError, RefereeError):
        raise
    except (Exception, SystemExit) as error:
        fault = as_fault(error)
        return PlayerError(fault.kind, fault.cause)  # with no traceback, which would keep the player's copy alive


class OpenGames:
    """Games that are known only by their moves, as a person's are. After a move is taken back, a fresh copy goes on."""

    def __init__(self) -> None:
        self._copies: dict[Hashable, Player] = {}  # by player, and by the game up to the copy's last move
        self._lock = threading.Lock()

    def column(self, player: Player, moves: str, position: Positions, rng: np.random.Generator) -> int:
        """The player's move in `position`, to which `moves` have led."""
        with self._lock:
            copy = self._copies.pop((id(player), moves[:-1]), None)
        copy = fresh_copy(player) if copy is None else copy
        column = int(chosen_columns(copy, position, rng)[0])
        if has_memory(player):
            with self._lock:
                self._copies[id(player), moves + format_moves([column], position.board)] = copy
                self._copies = dict(list(self._copies.items())[-_KEPT:])
        return column
