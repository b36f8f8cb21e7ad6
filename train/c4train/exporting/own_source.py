"""A player whose portable form is the source of a submission."""

import tempfile
from pathlib import Path

import numpy as np

from c4env.errors import InputError
from c4env.game.board import Board
from c4env.player import Player, TieBreaker, chosen_columns, listed_choices
from c4env.player.faults import position_name
from c4env.player.kaggle.submission import Submission
from c4train.exporting.trials import trial_positions


def check_same_moves(source: str, player: Player, board: Board) -> None:
    """In a few random games, the source must play as the player does."""
    positions, rng = trial_positions(board), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "portable.py")
        file.write_text(source, "utf-8")
        columns = Submission(file, board).choose(positions, rng)
    if isinstance(player, TieBreaker):
        is_same = listed_choices(player, positions)[np.arange(len(columns)), columns]
    else:
        is_same = chosen_columns(player, positions, rng) == columns
    if not is_same.all():
        place = position_name(positions[is_same.argmin()])
        raise InputError(f"The source that this player's portable() gives plays another move than it does on {place}.")
