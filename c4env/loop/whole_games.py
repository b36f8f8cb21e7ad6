"""Plays a batch of whole games in an arena, and records them."""

import math
from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from c4env.errors import InputError
from c4env.game.board import Board
from c4env.game.games import BOTH, Games, NoteShapes
from c4env.game.positions import Positions, as_columns
from c4env.loop.arena import Arena
from c4env.loop.seats import FAILED, OnFault, Seat
from c4env.loop.turns import GRAIN
from c4env.player import NoteTaker, Player, has_memory
from c4env.runtime.arrays import full
from c4env.runtime.kernels import Array, kernel
from c4env.runtime.machine import count_bits
from c4env.runtime.threads import split

Notes = Mapping[str, Array]


def play_games(
    player: Player,
    opponent: Player | None,
    board: Board,
    openings: Array,
    seats: Array,
    rng: np.random.Generator,
    *,
    opponent_may_forfeit: bool = False,
    on_fault: OnFault | None = None,
) -> Games:
    """One game from each opening (a move array), with `player` in the given seat, or in both without an opponent.

    With `on_fault`, a player's fault loses it the game. Where a player has memory, the games are played one at a
    time, so that only one copy of it takes up memory and a crash costs no other game.
    """
    count = len(openings)
    arena = Arena(count, board, opponent, opponent_may_forfeit=opponent_may_forfeit, on_fault=on_fault)
    arena.seed(rng)
    seat, notebook, actions = Seat(player, on_fault), _Notebook(count, board), np.zeros(count, np.int64)
    keeps_notes = on_fault is None and isinstance(player, NoteTaker)
    at_once = 1 if has_memory(player) or (opponent is not None and has_memory(opponent)) else count
    for start in range(0, count, at_once):
        part = slice(start, start + at_once)
        arena.set_up(arena.everyone[part], openings[part], seats[part])
        live, positions = arena.waiting(arena.everyone[part])
        while len(live):
            if keeps_notes and isinstance(noting := seat.player_in(start, positions), NoteTaker):
                columns, notes = noting.choose_with_notes(positions, rng)
                notebook.write(live, positions, notes)
            else:
                columns = seat.choose(live, positions, rng)
            actions[live] = as_columns(columns, len(live), "the player's columns")
            if on_fault and FAILED in actions[live]:
                arena.forfeit(live[actions[live] == FAILED])
            arena.play(actions)
            live, positions = arena.waiting(live)
        seat.forget()
        arena.forget()
    moves, winners, forfeits = arena.record()
    seats = np.full(count, BOTH, np.int8) if opponent is None else seats.astype(np.int8)
    agent_forfeited = forfeits & (winners != np.array([1, -1, 0])[seats])
    return Games(
        board,
        moves,
        seats,
        winners,
        openings=np.count_nonzero(openings >= 0, axis=1).astype(np.int8),
        forfeits=forfeits,
        notes=notebook.notes,
        note_shapes=notebook.shapes,
        full_columns=np.where(agent_forfeited, actions, -1).astype(np.int8),
    )


class _Notebook:
    """The notes on a batch of games. The first ones that are written set their names and shapes."""

    def __init__(self, count: int, board: Board) -> None:
        self.shapes: NoteShapes = {}
        self.notes = np.empty((count, board.cells, 0), np.float32)
        self._starts: dict[str, int] = {}  # where each note begins among a move's numbers

    def write(self, games: Array, positions: Positions, notes: Notes) -> None:
        if not notes:
            return
        if not self.shapes:
            self.shapes = {name: np.shape(values)[1:] for name, values in notes.items()}
            *starts, size = accumulate(map(math.prod, self.shapes.values()), initial=0)
            self._starts = dict(zip(self.shapes, starts, strict=True))
            self.notes = full((*self.notes.shape[:2], size), np.nan, np.float32)
        for name, values in notes.items():
            if name not in self.shapes or np.shape(values) != (len(games), *self.shapes[name]):
                raise InputError(
                    f"The player's note '{name}' has the shape {np.shape(values)} for {len(games)} positions. A note "
                    "needs one entry for each position, with the same name and shape at every move."
                )
            numbers = np.ascontiguousarray(values)
            numbers = numbers.astype(np.float64 if numbers.dtype == np.float64 else np.float32, copy=False)
            numbers = numbers.reshape(len(games), -1)
            split(_write, len(games), GRAIN, games, positions.bits, numbers, self._starts[name], self.notes)


@kernel
def _write(start: int, stop: int, games: Array, bits: Array, numbers: Array, first: int, notes: Array) -> None:
    for i in range(start, stop):
        row = notes[games[i], count_bits(bits[i, 1])]
        for k in range(numbers.shape[1]):
            row[first + k] = numbers[i, k]
