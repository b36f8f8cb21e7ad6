"""The positions by which a search chooses. `c4 grade` uses none of them, so its figure isn't flattered."""

from pathlib import Path

import numpy as np

from c4env.errors import InputError
from c4env.game.board import Board
from c4train.config import Config
from c4train.datasets.position_set import PHASES
from c4train.datasets.reading import read_file
from c4train.datasets.sampling import shipped_path, shipped_set
from c4train.datasets.writing import WRITERS, draw_positions

FILE = "validation.txt"
_COUNT, _SEED = 500, 2718


def check_validation(config: Config) -> None:
    """For a config that names its own file."""
    board, name = Board.parse(config.board), config.evaluation.grade
    if isinstance(name, str) and shipped_path(board):
        own = read_file(Path(name).expanduser(), board).positions.keys()
        if shared := int(np.isin(own, shipped_set(board).positions.keys()).sum()):
            raise InputError(
                f"Tuning must not choose by the built-in test positions, and {name} has {shared:,} of them. Leave "
                "out evaluation.grade, or make a file with `c4 positions --seed 1`."
            )


def write_validation(board: Board, path: Path) -> None:
    """From the phases that are quick to solve on the board."""
    is_quick = board == Board() or board.cells <= 30
    phases = PHASES if is_quick else PHASES[1:] if board.cells <= 49 else PHASES[2:]
    if not path.exists():
        solved = draw_positions(board=board, count=_COUNT, phases=phases, seed=_SEED)
        WRITERS[path.suffix](path, solved)
