"""Plays a batch of whole games in an arena, and records them."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from c4env.arena import Arena
from c4env.board import Board
from c4env.errors import InputError
from c4env.games import BOTH, Games, NoteShapes, by_name
from c4env.kernels import Array
from c4env.player import NoteTaker, Player, Thinker
from c4env.positions import Positions, as_columns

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
) -> Games:
    """One game from each opening (a move array), with `player` in the given seat, or in both without an opponent."""
    count = len(openings)
    arena = Arena(count, board, opponent, opponent_may_forfeit=opponent_may_forfeit)
    arena.seed(rng)
    arena.set_up(arena.everyone, openings, seats)
    ask, notebook, actions = _asking(player), _Notebook(count, board), np.zeros(count, np.int64)
    live, positions = arena.waiting()
    while len(live):
        columns, notes = ask(positions, rng)
        notebook.write(live, positions, notes)
        actions[live] = as_columns(columns, len(live), "the player's columns")
        arena.play(actions)
        live, positions = arena.waiting()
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


def _asking(player: Player) -> Callable[[Positions, np.random.Generator], tuple[Array, Notes]]:
    """How to get a player's columns, with whatever notes it keeps."""
    if isinstance(player, NoteTaker):
        return player.choose_with_notes
    if isinstance(player, Thinker) and player.note_size:

        def think(positions: Positions, rng: np.random.Generator) -> tuple[Array, Notes]:
            columns, numbers = player.think(positions, rng)
            return columns, {"think": np.broadcast_to(numbers, (len(positions), player.note_size))}

        return think
    return lambda positions, rng: (player.choose(positions, rng), {})


class _Notebook:
    """The notes on a batch of games. The first ones that are written set their names and shapes."""

    def __init__(self, count: int, board: Board) -> None:
        self.shapes: NoteShapes = {}
        self.notes = np.empty((count, board.cells, 0), np.float32)
        self._pages: dict[str, Array] = {}

    def write(self, games: Array, positions: Positions, notes: Notes) -> None:
        if not notes:
            return
        if not self.shapes:
            self.shapes = {name: np.shape(values)[1:] for name, values in notes.items()}
            size = sum(map(math.prod, self.shapes.values()))
            self.notes = np.full((*self.notes.shape[:2], size), np.nan, np.float32)
            self._pages = by_name(self.notes.reshape(-1, size), self.shapes)
        places = games * positions.board.cells + positions.plies()
        for name, values in notes.items():
            if name not in self.shapes or np.shape(values) != (len(games), *self.shapes[name]):
                raise InputError(
                    f"The player's note '{name}' has the shape {np.shape(values)} for {len(games)} positions. A note "
                    "needs one entry for each position, with the same name and shape at every move."
                )
            self._pages[name][places] = values
