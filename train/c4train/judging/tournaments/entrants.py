"""Who takes part in a tournament: the players that are named, runs' checkpoints, and a folder of submissions."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from c4agents.stored.checkpoint import FOLDER, best_path, numbered
from c4env.errors import InputError, PlayerError
from c4env.game.board import Board
from c4env.player.agents import Agent, AnyPlayer, resolve, resolve_all
from c4env.player.faults import Absent
from c4env.player.kaggle.archives import MAIN, is_submission
from c4env.player.specs import Spec
from c4train.judging.tournaments.schedule import Job, run_jobs

MAX_NAMED, MAX_SUBMISSIONS = 64, 200

_log = logging.getLogger("c4env")


def named_entrants(
    given: Sequence[AnyPlayer], all_checkpoints: bool, board: Board | str | None, may_be_absent: bool, others: int
) -> tuple[Board, list[Agent]]:
    """With `random` among them. `others` more will come from a folder."""
    groups = [_group(player, all_checkpoints) for player in given]
    if not any("random" in group for group in groups):
        groups.append(["random"])
    if (count := sum(map(len, groups))) > MAX_NAMED or count + others < 2:
        raise InputError(f"A tournament has 2 to {MAX_NAMED} players, random included, not {count}.")
    return resolve_all([entrant for group in groups for entrant in _loaded(group, board)], board, may_be_absent)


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


def submitted_entrants(specs: Sequence[Spec], board: Board, may_be_absent: bool, taken: Sequence[str]) -> list[Agent]:
    """Each goes by its file's name, without the suffix unless another entrant would then have the same name."""
    agents: dict[int, Agent] = {}

    def build(spec: Spec) -> Agent:
        try:
            return resolve(spec, board)
        except InputError as error:
            if not may_be_absent:
                raise
            return Agent(Absent(PlayerError("load", str(error.__cause__ or error))), str(spec), board)

    jobs = [Job(partial(build, spec), is_apart=spec.kind == "kaggle") for spec in specs]
    run_jobs(jobs, agents.__setitem__)
    paths = [Path(spec.target) for spec in specs]
    stems = [path.name if path.is_dir() else path.stem.removesuffix(".tar") for path in paths]
    uses = Counter([*stems, *taken])
    names = [
        stem if uses[stem] == 1 else path.name + "/" * path.is_dir() for stem, path in zip(stems, paths, strict=True)
    ]
    return [replace(agents[index], name=name) for index, name in enumerate(names)]


def _group(player: AnyPlayer, all_checkpoints: bool) -> list[AnyPlayer]:
    spec = Spec.of(player)
    if spec is None or not all_checkpoints or spec.kind != "path" or "checkpoint" in spec.options:
        return [str(spec) if spec else player]
    paths = [*numbered(spec.place()), *filter(Path.exists, [best_path(spec.place())])]
    return [replace(spec, target=str(path)) for path in paths] or [spec]


def _loaded(group: list[AnyPlayer], board: Board | str | None) -> list[AnyPlayer]:
    """A run's checkpoints are read now, less any that is damaged or has just been pruned."""
    if len(group) == 1:
        return group
    loaded: list[AnyPlayer] = []
    faults = []
    for entrant in group:
        try:
            loaded.append(resolve(entrant, board))
        except InputError as error:
            faults.append(error)
    if not loaded:
        raise faults[0]
    for fault in faults:
        _log.warning("Skipped: %s", fault)
    return loaded
