"""Plays a batch of whole games through the vector environment, and records them."""

import numpy as np
from gymnasium.vector import AutoresetMode

from c4env import turns
from c4env.board import Board
from c4env.games import BOTH, Games
from c4env.kernels import Array
from c4env.player import Player
from c4env.positions import as_columns
from c4env.vector import ConnectFourVectorEnv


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
    """One game from each opening (a move array), with `player` in the given seat, or in both without an opponent.

    A player with `think(positions, rng) -> (columns, notes)` is asked that way, and its `note_size` numbers a move
    are kept in `Games.notes`.
    """
    count = len(openings)
    envs = ConnectFourVectorEnv(count, opponent, board=board, autoreset_mode=AutoresetMode.DISABLED)
    arena = envs.arena
    arena.opponent_may_forfeit = opponent_may_forfeit
    arena.seed(rng)
    arena.set_up(arena.everyone, openings, seats)
    note_size = getattr(player, "note_size", 0)
    notes = np.full((count, board.cells, note_size), np.nan, np.float32)
    actions = np.zeros(count, np.int64)
    live, positions = arena.waiting()
    while len(live):
        if note_size:
            columns, notes[live, arena.state[live, turns.PLIES]] = player.think(positions, rng)  # type: ignore[attr-defined]
        else:
            columns = player.choose(positions, rng)
        actions[live] = as_columns(columns, len(live), "the player's columns")
        envs.step(actions)
        live, positions = arena.waiting()
    return Games(
        board,
        arena.moves,
        seats=np.full(count, BOTH, np.int8) if opponent is None else seats.astype(np.int8),
        winners=arena.state[:, turns.WINNER].astype(np.int8),
        openings=np.count_nonzero(openings >= 0, axis=1).astype(np.int8),
        forfeits=arena.state[:, turns.ENDING] == turns.FORFEITED,
        notes=notes,
    )
