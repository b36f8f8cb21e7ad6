"""Who takes part in a tournament: the players that are named, runs' checkpoints, and a class's hand-ins."""

import hashlib
import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from c4agents.stored.checkpoint import best_path, numbered
from c4env.errors import InputError, PlayerError, RefereeError
from c4env.game.board import Board
from c4env.game.positions import Positions
from c4env.player import Player, is_hosted, is_plain_random
from c4env.player.agents import Agent, AnyPlayer, player_name, resolve, resolve_all
from c4env.player.clock import Clock, Clocked
from c4env.player.declarations import meter_of
from c4env.player.faults import Absent
from c4env.player.programs.hand_ins import Files, copy_files, every_file, find_program, is_model
from c4env.player.programs.sandbox import protections
from c4env.player.source import Source, file_fingerprint
from c4env.player.specs import PROGRAMS, Spec
from c4env.player.wrappers import Transparent
from c4env.runtime.kernels import Array

MAX_NAMED = 64

_log = logging.getLogger("c4env")


@dataclass(frozen=True)
class Entrant:
    """A `Spec` is loaded afresh for each match, so that no match can change another. An `Agent` plays them all."""

    name: str
    given: Spec | Agent
    board: Board
    fingerprint: str | None  # of all that decides its moves. None if that can't be known
    clock: Clock | None = None  # for a player that has none of its own
    folder: Path | None = None  # c4's copy of what it handed in, which no message names
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_program(self) -> bool:
        return self.given.kind in PROGRAMS if isinstance(self.given, Spec) else is_hosted(self.given.player)

    @property
    def is_thread_safe(self) -> bool:
        """Code of which nothing is known stays on the caller's thread."""
        return isinstance(self.given, Spec) or isinstance(self.given.player, Absent) or self.given.guarantees.no_memory

    @property
    def source(self) -> Source:
        return self.given.source if isinstance(self.given, Agent) else Source()

    def protections(self) -> list[str]:
        """Those that are in force round a program."""
        if isinstance(self.given, Agent):
            return getattr(self.given.player, "workplace").protections  # noqa: B009
        return protections() if str(self.given.options["sandbox"]).lower() == "yes" else []

    def excused(self, fault: PlayerError) -> "Entrant":
        """The same entrant, losing each game by that fault."""
        return replace(self, given=Agent(Absent(fault), self.name, self.board), fingerprint=str(fault), clock=None)

    def with_options(self, **options: Any) -> "Entrant":
        assert isinstance(self.given, Spec)
        fingerprint = f"{self.fingerprint} {options}"
        return replace(self, given=self.given.with_options(**options), fingerprint=fingerprint)

    @contextmanager
    def playing(self, may_be_absent: bool) -> Iterator[Agent]:
        """The agent for one match or one exam. Its process and its scratch folder end with the block."""
        try:
            agent = resolve(self.given, self.board)
        except (RefereeError, OSError):
            raise
        except Exception as error:  # a model that was handed in may be wrong in any way
            if not (self.folder or isinstance(error, PlayerError)):
                raise
            cause = str(getattr(error, "cause", error.__cause__ or error)).replace(f"{self.folder}{os.sep}", "")
            fault = PlayerError("load", cause, f"Player {self.name}: ")
            if not may_be_absent:
                raise fault from None
            agent = Agent(Absent(fault), self.name, self.board)
        player = agent.player
        if self.clock and not isinstance(player, Absent):
            player = Clocked(player, self.name, self.clock)
        if agent is self.given and agent.guarantees.no_memory and not is_plain_random(player):
            player = OneAtATime(player, self.lock)
        try:
            yield replace(agent, name=self.name, player=player)
        except PlayerError as fault:
            preamble = fault.preamble.replace(f"kaggle:{self.folder} ", f"{self.name} ")
            raise PlayerError(fault.kind, fault.cause, preamble) from None
        finally:
            if agent is not self.given and (workplace := getattr(agent.player, "workplace", None)):
                workplace.close()


def remarks_of(agent: Agent) -> list[str]:
    """The reasons that have shown so far for which Kaggle would refuse a program."""
    workplace = getattr(agent.player, "workplace", None)
    return sorted(workplace.remarks) if workplace else []


class OneAtATime(Transparent):
    """A player that matches on several threads share."""

    def __init__(self, player: Player, lock: threading.Lock) -> None:
        super().__init__(player)
        vars(self)["_lock"] = lock

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        with self._lock:
            return self._player.choose(positions, rng)


def named_players(given: Sequence[AnyPlayer], all_checkpoints: bool, board: Board | str | None) -> list[AnyPlayer]:
    groups = [_group(player, all_checkpoints) for player in given]
    if (count := sum(map(len, groups))) > MAX_NAMED:
        raise InputError(f"A tournament has 2 to {MAX_NAMED} players, random included, not {count}.")
    return [player for group in groups for player in _loaded(group, board)]


def settled(
    players: Sequence[AnyPlayer], board: Board | str | None, may_be_absent: bool
) -> tuple[Board, list[Spec | Agent]]:
    """The board, and each player as an agent. A program stays a spec, so that it takes no memory while it waits."""
    specs = [spec if (spec := Spec.of(player)) and spec.kind in PROGRAMS else None for player in players]
    board, agents = resolve_all([p for p, spec in zip(players, specs, strict=True) if not spec], board, may_be_absent)
    return board, [spec or agents.pop(0) for spec in specs]


def named_entrant(given: Spec | Agent, board: Board, options: Mapping[str, Any], clock: Clock | None) -> Entrant:
    """`options` are for a program whose spec doesn't have them, and the `clock` is for any other player."""
    if isinstance(given, Spec):
        spec = replace(given, options={**options, **given.options})
        return Entrant(player_name(given), spec, board, _fingerprint(spec, dict(enumerate(spec.files()))))
    is_known = given.spec and not given.spec.runs_code and (given.source.weights or not given.source)
    files = {index: file for index, file in enumerate(given.files()) if file.is_file()}
    fingerprint = _fingerprint((given.spec, given.source, clock), files) if is_known else None
    is_timed = not is_hosted(given.player) and not meter_of(given.player)  # a server's delays are not its model's
    return Entrant(given.name, given, board, fingerprint, clock if is_timed else None)


def handed_in(name: str, files: Files, folder: Path, board: Board, options: Mapping[str, Any], clock: Clock) -> Entrant:
    """A student's entrant, which plays from a copy of the `files` in `folder`."""
    entrant = Entrant(name, Spec("kaggle", str(folder), {**options, "prints": "no"}), board, None, folder=folder)
    try:
        copy_files(files, folder)
        program = find_program(folder)
    except PlayerError as fault:
        return entrant.excused(PlayerError(fault.kind, fault.cause, f"Player {name}: "))
    if is_model(program):
        entrant = replace(entrant, given=Spec("path", str(program)), clock=clock)
    adapter = Spec("kaggle", options["adapter"]).files() if "adapter" in options else []
    return replace(entrant, fingerprint=_fingerprint(options, every_file({".": folder}) | dict(enumerate(adapter))))


def _fingerprint(settings: object, files: Mapping[Any, Path]) -> str:
    contents = {name: file_fingerprint(file) for name, file in files.items()}
    return hashlib.sha256(ascii((settings, contents)).encode()).hexdigest()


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
