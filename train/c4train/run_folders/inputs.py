"""What a config names on disk: trained agents, weights, and files of positions.

A run or a sweep keeps a copy of each in a folder of its own, so that none can change under it.
"""

import os
import shutil
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from c4agents.stored.checkpoint import (
    PICKLES,
    WEIGHTS,
    Checkpoint,
    Header,
    input_name,
    input_path,
    open_spec,
    start_spec,
    weights_fingerprint,
)
from c4agents.stored.weights import read_weights
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.player.source import file_fingerprint
from c4env.player.specs import Spec
from c4train.config.loading import ConfigSource
from c4train.config.schema import POOL, SELF, Config
from c4train.run_folders.run import Run


@dataclass(frozen=True)
class Inputs:
    """Each by its name in the config."""

    agents: dict[str, Checkpoint]
    files: dict[str, Path]
    fingerprints: dict[str, str]

    @classmethod
    def read(cls, config: Config, copies: Path | None, given_players: Collection[str] = ()) -> "Inputs":
        """From the folder with the `copies`, where that has one."""
        agents = {}
        for spec in (Spec.parse(text) for text in config.opponents() if text not in (SELF, POOL, *given_players)):
            if spec.kind == "path":
                try:
                    agents[input_name(spec)] = open_spec(located(spec, copies)).for_play()
                except InputError as error:
                    raise InputError(f"The config names '{spec.target}': {error}") from error
        if config.start_from:
            agents[input_name(start_spec(config.start_from))] = _start(config, config.start_from, copies)
        files = {name: _located_file(name, copies) for name in config.files()}
        fingerprints = {name: agent.source.weights for name, agent in agents.items()}
        return cls(agents, files, fingerprints | {name: file_fingerprint(path) for name, path in files.items()})

    def save(self, folder: Path) -> None:
        """Make those of the copies that `folder` lacks."""
        for name in self.fingerprints:
            copy = input_path(folder, name) if name in self.agents else file_copy(folder, name)
            copy.parent.mkdir(exist_ok=True)
            if copy.exists():
                continue
            if name in self.agents:
                self.agents[name].save(copy)
            elif file_fingerprint(shutil.copyfile(self.files[name], copy)) != self.fingerprints[name]:
                raise InputError(f"{name} changed while it was being read. Give the command again.")


def copies_of(config: ConfigSource) -> Path | None:
    """The run whose own config.yaml this is, if any. Its copies then stand for what the config names."""
    path = Path(config) if isinstance(config, str | os.PathLike) else None
    return path.parent if path and path.is_file() and path.with_name("run.json").exists() else None


def located(spec: Spec, copies: Path | None) -> Spec:
    """The spec of a trained agent's copy, where there is one."""
    copy = input_path(copies, input_name(spec)) if copies and spec.kind == "path" else None
    if copy is None or not copy.exists():
        return spec
    return Spec("path", str(copy), {key: value for key, value in spec.options.items() if key != "checkpoint"})


def file_copy(folder: Path, name: str) -> Path:
    suffix = Path(name).suffix.lower()
    return input_path(folder, f"file:{name}", suffix if suffix[1:].isalnum() else "")


def _located_file(name: str, copies: Path | None) -> Path:
    path = file_copy(copies, name) if copies and file_copy(copies, name).exists() else Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"The config names '{name}', and there is no such file. A path starts in the current folder.")
    return path


def _start(config: Config, name: str, copies: Path | None) -> Checkpoint:
    board = Board.parse(config.board)
    try:
        spec = located(start_spec(name), copies)
        if spec.path().is_file() and spec.path().suffix.lower() in (WEIGHTS, *PICKLES):
            if config.learner.kind != "neural":
                raise InputError(f"it has a network's weights, but the learner is {config.learner.kind}.")
            state, source = read_weights(spec.path(), board)
            header = Header(board=config.board, seed=0, games=0, learner=config.learner)
            return Checkpoint(header, state, source=replace(source, weights=weights_fingerprint(state)))
        start = open_spec(spec).for_play()
        start.check_board(board)
        if start.header.learner.kind != config.learner.kind:
            raise InputError(f"it is a {start.header.learner.kind} agent, but the learner is {config.learner.kind}.")
    except InputError as error:
        raise InputError(f"The config names '{name}' as start_from: {error}") from error
    is_doubted = copies and (copies / "run.json").exists() and not Run(copies).origin().is_complete
    return replace(start, source=replace(start.source, is_complete=False)) if is_doubted else start
