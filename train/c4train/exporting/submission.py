"""Joins parts of the `template`, an agent's settings and its weights into a ConnectX submission, and tries one."""

import base64
import io
import re
import tempfile
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from c4agents.learners.ntuple.network import Network
from c4agents.stored.repaired import Exceptions
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.loop.whole_games import play_games
from c4env.player import Player, RandomPlayer, TieBreaker, chosen_columns, listed_choices
from c4env.player.agents import make_player
from c4env.player.faults import position_name
from c4env.player.specs import Spec
from c4env.runtime.lanes import LANES

_TRIAL_GAMES = 6
_TEMPLATE = "c4train.exporting.template"
_IMPORT = re.compile(r"^(?:import|from) \S+(?: import .+| as \w+)?\n", re.MULTILINE)
_OPENING = '''"""A Connect Four agent for Kaggle's ConnectX, written by `c4 export`. It needs only {needs}.

Kaggle calls `agent`, the last function here. The agent's settings and its weights follow that.
"""

from __future__ import annotations
'''


def submission(
    parts: Sequence[str], needs: str, board: Board, settings: Mapping[str, object], weights: bytes, generated: str = ""
) -> str:
    """ASCII source, with any `generated` code first. `settings` may hold a user's text, so they are only literals."""
    sources = [files(_TEMPLATE).joinpath(f"{part}.py").read_text("utf-8") for part in ("kaggle", *parts)]
    imports = {line for source in sources for line in _IMPORT.findall(source) if _TEMPLATE not in line}
    values = {"columns": board.columns, "rows": board.rows, "inarow": board.connect, **settings}
    sections = [
        _OPENING.format(needs=needs) + "\n" + "".join(sorted(imports, key=lambda line: (line[0] == "f", line))),
        *filter(None, [generated]),
        *map(_section, sources),
        "SETTINGS = {\n" + "".join(f"    {key!a}: {value!a},\n" for key, value in values.items()) + "}\n",
        f'WEIGHTS = """\n{base64.encodebytes(weights).decode()}"""\n',
    ]
    return "\n\n".join(sections)


def _section(source: str) -> str:
    """A part without its imports, and with its docstring as a heading."""
    _, docstring, code = source.split('"""', 2)
    heading = "".join(f"# {line}".rstrip() + "\n" for line in ["-" * 100, *docstring.strip().splitlines()])
    return f"{heading}\n{_IMPORT.sub('', code).lstrip()}"


def trial_positions(board: Board) -> Positions:
    """Every position of a few random games, on which an exported agent is compared with the original."""
    none = np.full((_TRIAL_GAMES, board.cells), -1, np.int8)
    games = play_games(RandomPlayer(board), None, board, none, np.zeros(len(none), np.int64), np.random.default_rng(0))
    return games.transitions().positions


def check_same_moves(source: str, player: Player, board: Board) -> None:
    """The source that a player gives as its portable form must play as it does."""
    positions, rng = trial_positions(board), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "portable.py")
        file.write_text(source, "utf-8")
        columns = make_player(Spec("kaggle", str(file)), board).choose(positions, rng)
    if isinstance(player, TieBreaker):
        is_same = listed_choices(player, positions)[np.arange(len(columns)), columns]
    else:
        is_same = chosen_columns(player, positions, rng) == columns
    if not is_same.all():
        place = position_name(positions[is_same.argmin()])
        raise InputError(f"The source that this player's portable() gives plays another move than it does on {place}.")


_BIASES_FIRST = [LANES, *range(LANES), LANES + 1]


def ntuple_submission(board: Board, network: Network, exceptions: Exceptions, settings: Mapping[str, object]) -> str:
    file = io.BytesIO()
    recorded = np.column_stack([exceptions.keys.view(np.uint64), exceptions.columns.astype(np.uint64)])
    np.savez_compressed(file, **ntuple_arrays(network), exceptions=recorded)
    return submission(("rules", "network", "selective_search", "ntuple"), "NumPy", board, settings, file.getvalue())


def ntuple_arrays(network: Network) -> dict[str, Any]:
    """An exported file counts its places in entries, where a `Network` counts them in weights."""
    patterns, size = network.patterns, LANES if network.heads.size else 1
    scale = int(np.gcd.reduce(network.weights, axis=None)) or 1  # rounded weights stay as small as they were stored
    entries = (network.weights // scale).reshape(2, -1, size)
    threat_tables = network.threats // (size, 1)
    return {
        "origins": patterns.origins[: patterns.readings].astype(np.int64) // size,
        "steps": patterns.steps[:, :, : patterns.readings].astype(np.int64) // size,
        "entries": entries.astype(np.int16) if -(2**15) <= entries.min() <= entries.max() < 2**15 else entries,
        "scale": scale,
        "heads": network.heads[:, _BIASES_FIRST],
        "threat_tables": threat_tables if network.readings > patterns.readings else threat_tables[:0],
    }
