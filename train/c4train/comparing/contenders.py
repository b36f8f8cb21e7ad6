"""The rows of a comparison: a player, or all the seeds of one setting."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.player.agents import AnyPlayer, player_name, resolve
from c4env.player.searches import SEARCHES
from c4env.player.specs import Spec
from c4train.run_folders.run import Run
from c4train.sources import Seeds, labelled
from c4train.sweeps.plan import Plan

MAX_ROWS = 100
_log = logging.getLogger("c4env")


def contenders(
    given: Sequence[AnyPlayer], search: str, labels: Sequence[str], board: Board | str | None
) -> dict[str, list[AnyPlayer]]:
    """By name, each row's players. `search` is a spec's options for all that take them, after their own."""
    if search and ("=" not in search or ":" in search):
        raise InputError(f"--with takes a player's options, such as effort=1000 or depth=3, not {shown(search)}.")
    added = Spec.parse(f"random:{search}").options
    rows: list[tuple[str, list[Any]]] = []
    seeds = Seeds[Spec]()
    for entry in given:
        spec = Spec.of(entry)
        if spec is None:
            rows.append((player_name(entry), [entry]))
        elif spec.kind == "path" and Plan.exists(spec.place()):
            rows += _settings(_searching(spec, added), is_alone=len(given) == 1)
        else:
            spec = _searching(spec, added) if not added or _takes(spec, added, board) else spec
            is_run = spec.kind == "path" and (spec.place() / "run.json").exists()
            if group := seeds.add(
                spec, Run(spec.place()) if is_run and len(labels) != len(given) else None, spec.options
            ):
                rows.append((str(spec), group))
    if not 1 <= len(rows) <= MAX_ROWS:
        raise InputError(f"Give 1 to {MAX_ROWS} players, runs or settings of sweeps to compare, not {len(rows):,}.")
    names = labelled([name for name, _ in rows], labels)
    names = [f"{name} ({row + 1})" if names.count(name) > 1 else name for row, name in enumerate(names)]
    return dict(zip(names, (players for _, players in rows), strict=True))


def _searching(spec: Spec, added: dict[str, Any]) -> Spec:
    has_search = any(key in SEARCHES for key in spec.options)
    return spec if has_search and any(key in SEARCHES for key in added) else spec.with_options(**added | spec.options)


def _takes(spec: Spec, added: dict[str, Any], board: Board | str | None) -> bool:
    """A trained agent must take the options, and a bot is a yardstick either way."""
    try:
        resolve(_searching(spec, added), board)
    except InputError:
        if resolve(spec, board).source.weights:
            raise
        _log.warning("%s doesn't take the options of --with, so it plays as it is.", spec.target)
        return False
    return True


def _settings(spec: Spec, is_alone: bool) -> list[tuple[str, list[Any]]]:
    folder, rows = spec.place(), []
    for setting, runs in Plan.load(folder).runs_by_setting(folder).items():
        name = ": ".join(filter(None, [str(spec) if not is_alone or spec.options or not setting else "", setting]))
        if finished := [run for run in runs if run.is_finished()]:
            rows.append((name, [replace(spec, target=str(run.path)) for run in finished]))
        else:
            _log.warning("%s has no finished run, and is left out.", name)
    if not rows:
        raise InputError(f"The sweep {folder} has no finished run to compare. Repeat its command to go on with it.")
    return rows
