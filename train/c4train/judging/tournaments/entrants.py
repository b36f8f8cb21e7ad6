"""Who takes part in a tournament: the players that are named, runs' checkpoints, and a folder of submissions."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from c4agents.stored.checkpoint import FOLDER, best_path, numbered
from c4env.errors import InputError, PlayerError
from c4env.game.board import Board
from c4env.player import Player
from c4env.player.kaggle.archives import MAIN, is_submission
from c4env.player.specs import Spec, make_player, make_players, player_name
from c4train.judging.faults import Absent, or_absent
from c4train.judging.tournaments.schedule import Job, run_jobs

MAX_NAMED, MAX_SUBMISSIONS = 64, 200

_log = logging.getLogger("c4env")


@dataclass(frozen=True)
class Entrant:
    name: str
    player: Player


def named_entrants(
    given: Sequence[str | Player], all_checkpoints: bool, board: Board | str | None, may_be_absent: bool, others: int
) -> tuple[Board, list[Entrant]]:
    """With `random` among them. `others` more will come from a folder."""
    groups = [_group(player, all_checkpoints) for player in given]
    if not any("random" in group for group in groups):
        groups.append(["random"])
    if (count := sum(map(len, groups))) > MAX_NAMED or count + others < 2:
        raise InputError(f"A tournament has 2 to {MAX_NAMED} players, random included, not {count}.")
    loaded = [pair for group in groups for pair in _load(group, board)]
    board, built = make_players([player for _, player in loaded], board, or_absent if may_be_absent else make_player)
    return board, [Entrant(player_name(spec), player) for (spec, _), player in zip(loaded, built, strict=True)]


def submitted_specs(folder: Path, clock: Mapping[str, float]) -> list[Spec]:
    """What a folder holds that can play. `clock` has the options for its submissions."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Put the submissions into one, and name that.")
    specs = []
    for path in sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__"))):
        if is_submission(path):
            specs.append(Spec("kaggle", str(path), dict(clock)))
        elif (path / FOLDER).is_dir() or path.suffix.lower() == ".npz":
            specs.append(Spec("path", str(path)))
        else:
            _log.warning("Passed over: %s is no .py, .tar.gz, checkpoint, run, or folder with a %s.", path, MAIN)
    if not 1 <= len(specs) <= MAX_SUBMISSIONS:
        raise InputError(f"{folder} must hold 1 to {MAX_SUBMISSIONS} submissions, and holds {len(specs)}.")
    return specs


def submitted_entrants(specs: Sequence[Spec], board: Board, may_be_absent: bool, taken: Sequence[str]) -> list[Entrant]:
    """Each goes by its file's name, without the suffix unless another entrant would then have the same name."""
    players: dict[int, Player] = {}

    def build(spec: Spec) -> Player:
        try:
            return spec.build(board)
        except InputError as error:
            if not may_be_absent:
                raise
            return Absent(PlayerError("load", str(error.__cause__ or error)))

    jobs = [Job(partial(build, spec), is_apart=spec.kind == "kaggle") for spec in specs]
    run_jobs(jobs, players.__setitem__)
    paths = [Path(spec.target) for spec in specs]
    stems = [path.name if path.is_dir() else path.stem.removesuffix(".tar") for path in paths]
    uses = Counter([*stems, *taken])
    names = [
        stem if uses[stem] == 1 else path.name + "/" * path.is_dir() for stem, path in zip(stems, paths, strict=True)
    ]
    return [Entrant(name, players[index]) for index, name in enumerate(names)]


def _group(player: str | Player, all_checkpoints: bool) -> list[str | Player]:
    if not isinstance(player, str | os.PathLike):
        return [player]
    spec = Spec.parse(player_name(player))
    if not all_checkpoints or spec.kind != "path" or "checkpoint" in spec.options:
        return [str(spec)]
    run = Path(spec.target)
    paths = [*numbered(run), *filter(Path.exists, [best_path(run)])]
    return [str(replace(spec, target=str(path))) for path in paths] or [str(spec)]


def _load(group: list[str | Player], board: Board | str | None) -> list[tuple[str | Player, str | Player]]:
    """Each entrant beside its player. A run's checkpoints are read now, less any that is damaged or just pruned."""
    if len(group) == 1:
        return [(group[0], group[0])]
    loaded: list[tuple[str | Player, str | Player]] = []
    faults = []
    for entrant in group:
        try:
            loaded.append((entrant, make_player(entrant, board)))
        except InputError as error:
            faults.append(error)
    if not loaded:
        raise faults[0]
    for fault in faults:
        _log.warning("Skipped: %s", fault)
    return loaded
