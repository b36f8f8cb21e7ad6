"""The rows of a comparison: a player, a run, or all the seeds of one setting of a sweep."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from c4agents.stored.trained import SHIPPED
from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.player import Player
from c4env.player.specs import Spec, make_player, make_players, player_name
from c4train.sweeps.plan import Plan

MAX_ROWS = 100
_log = logging.getLogger("c4env")


@dataclass(frozen=True)
class Contender:
    name: str
    specs: list[str | Player]  # one for each seed

    def players(self, board: Board) -> Iterator[Player]:
        """One at a time, since a sweep's agents may not fit in memory together."""
        return (make_player(spec, board) for spec in self.specs)


def contenders(given: Sequence[str | Player], search: str, board: Board | str | None) -> tuple[Board, list[Contender]]:
    """`search` is a spec's options, for all that take them. A spec's own options come first."""
    if search and ("=" not in search or ":" in search):
        raise InputError(f"--with takes a player's options, such as effort=1000 or depth=3, not {shown(search)}.")
    added, rows = Spec.parse(f"random:{search}").options, []
    for entry in given:
        if not isinstance(entry, str | os.PathLike):
            rows.append(Contender(player_name(entry), [entry]))
            continue
        own = Spec.parse(entry) if isinstance(entry, str) else Spec("path", os.fspath(entry))
        spec = replace(own, options=own.options | {k: v for k, v in added.items() if k not in own.options})
        if spec.kind == "path" and Plan.exists(spec.path()):
            rows += _settings(spec, is_alone=len(given) == 1)
        else:
            spec = spec if spec == own or _takes_options(spec, board) else own
            rows.append(Contender(str(spec), [str(spec)]))
    names = [row.name for row in rows]
    if not 1 <= len(rows) <= MAX_ROWS:
        raise InputError(f"Give 1 to {MAX_ROWS} players, runs or settings of sweeps to compare, not {len(rows):,}.")
    rows = [replace(r, name=f"{r.name} ({i + 1})") if names.count(r.name) > 1 else r for i, r in enumerate(rows)]
    return make_players([row.specs[0] for row in rows], board)[0], rows


def _takes_options(spec: Spec, board: Board | str | None) -> bool:
    """A trained agent must, and a bot is a yardstick either way."""
    if spec.kind == "path" or (spec.kind == "name" and spec.target in SHIPPED):
        return True
    try:
        make_player(str(spec), board)
    except InputError:
        _log.warning("%s doesn't take the options of --with, so it plays as it is.", spec.target)
        return False
    return True


def _settings(spec: Spec, is_alone: bool) -> list[Contender]:
    folder, rows = spec.path(), []
    for setting, runs in Plan.load(folder).runs_by_setting(folder).items():
        name = ": ".join(filter(None, [str(spec) if not is_alone or spec.options or not setting else "", setting]))
        if finished := [run for run in runs if run.is_finished()]:
            rows.append(Contender(name, [str(replace(spec, target=str(run.path))) for run in finished]))
        else:
            _log.warning("%s has no finished run, and is left out.", name)
    if not rows:
        raise InputError(f"The sweep {folder} has no finished run to compare. Repeat its command to go on with it.")
    return rows
