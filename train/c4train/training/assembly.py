"""Puts a trainer together from a config: its learner, its opponents, its data and its test positions."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from c4agents.learner import LEARNERS, Learner, Studying, restore
from c4agents.solver.scores import UNKNOWN
from c4agents.solver.solver import Solver
from c4agents.stored.checkpoint import input_name, start_spec
from c4agents.stored.storage import MAX_UNPACKED_BYTES, fits_in_archive
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.player import Player
from c4env.player.agents import Agent, resolve
from c4env.player.source import DataFile, Source
from c4env.player.specs import Spec
from c4env.runtime.threads import OutOfTimeError, time_limit
from c4env.user_code import code_in_use
from c4train.config.schema import POOL, SELF, Config, DataStage
from c4train.datasets.position_set import PositionSet
from c4train.datasets.reading import read_file
from c4train.datasets.sampling import shipped_path, shipped_set
from c4train.judging.exam import Exam
from c4train.judging.score_checks import check_sample
from c4train.run_folders.inputs import Inputs, located
from c4train.run_folders.run import Run
from c4train.training.lessons import Lesson
from c4train.training.trainer import Trainer

Players = Mapping[str, Player]  # objects, by the names under which a config uses them
_SOLVING_SECONDS = 60


def build_trainer(
    config: Config, learner: Learner | None = None, players: Players | None = None, copies: Path | None = None
) -> tuple[Trainer, Inputs]:
    """A trainer before its first game, which is also the full check of a config. `copies` are those of its inputs."""
    board = Board.parse(config.board)
    with code_in_use() as code:
        learner = _checked_learner(config, learner)
        inputs = Inputs.read(config, copies, players or ())
        opponents = {name: resolve(player, board) for name, player in (players or {}).items()}
        for text in config.opponents():
            if text not in (SELF, POOL, *opponents):
                opponents[text] = _opponent(Spec.parse(text), inputs, copies, board)
    start = inputs.agents[input_name(start_spec(config.start_from))] if config.start_from else None
    if start:
        try:
            restore(learner, start.state)
        except InputError as error:
            raise InputError(f"start_from: {config.start_from}: {error}") from error
    _check_pool(config, learner)
    stages = {number: stage for number, stage in enumerate(config.curriculum) if isinstance(stage, DataStage)}
    lessons = {
        number: Lesson.of(_read(inputs.files[stage.data], board, stage), stage, config.seed)
        for number, stage in stages.items()
    }
    before = start.source if start else Source()
    data = [DataFile(stages[number].data, lesson.has_solver_scores) for number, lesson in lessons.items()]
    seen = [lesson.examples.positions.keys() for lesson in lessons.values()] + (
        [] if before.seen is None else [before.seen]
    )
    source = Source(
        code=code,
        inputs={name: agent.source.weights for name, agent in opponents.items() if agent.source.weights}
        | inputs.fingerprints,
        warm_start=config.start_from,
        data=tuple(dict.fromkeys([*before.data, *data])),
        is_complete=before.is_complete,
        seen=np.unique(np.concatenate(seen)) if seen else None,
    )
    opponents = {name: replace(agent, name=name) for name, agent in opponents.items()}
    return Trainer(config, learner, opponents, lessons, _exam(config, board, inputs, copies), source), inputs


def _checked_learner(config: Config, learner: Learner | None) -> Learner:
    if learner is None:
        LEARNERS.get(config.learner.kind)  # which notes the code that it comes from
        learner = config.learner.build(Board.parse(config.board), config.seed)
    if isinstance(learner, type) or not isinstance(learner, Learner):
        raise InputError("A learner is an object with the methods explorer, player, learn, state and load_state.")
    if len(config.playing_stages()) < len(config.curriculum) and not isinstance(learner, Studying):
        raise InputError(
            f"The {config.learner.kind} learner can't learn from data. ntuple and neural can, and so can a learner of "
            "your own with the methods learn_from(examples, rng) and loss_on(examples)."
        )
    return learner


def _opponent(spec: Spec, inputs: Inputs, copies: Path | None, board: Board) -> Agent:
    agent = resolve(located(spec, copies), board)
    if spec.kind == "path" and agent.source.weights != inputs.fingerprints[input_name(spec)]:
        raise InputError(f"{spec.target} changed while it was being read. Give the command again.")
    return agent


def _read(path: Path, board: Board, stage: DataStage | None = None) -> PositionSet:
    zero_based, format = (stage.zero_based, stage.format) if stage else (False, None)
    given = read_file(path, board, zero_based=zero_based, format=format, live=stage is None)
    check_sample(lambda: Solver(board, memory_mb=64), given, f"Is the file for another board than {board}?")
    return given


def _exam(config: Config, board: Board, inputs: Inputs, copies: Path | None) -> Exam | None:
    """It has every column's score, so that no evaluation waits for the solver."""
    name = config.evaluation.grade
    if not isinstance(name, str):
        if not (name and shipped_path(board)):
            return None
        # A built-in set grows only at its end. A run keeps the part that it began with, so its curve has one measure.
        grades = [
            record["grade"] for record in (Run(copies).records("evaluation") if copies else ()) if record["grade"]
        ]
        return Exam(shipped_set(board)[: grades[0]["positions"] + grades[0].get("left_out", 0) if grades else None])
    given = _read(inputs.files[name], board)
    if given.faults:
        raise InputError(f"evaluation.grade needs a file in which every line can be used. {given.faults[0]}")
    table = given.column_scores.copy()
    if (missing := (table == UNKNOWN).any(axis=1)).any():
        try:
            with time_limit(_SOLVING_SECONDS):
                table[missing] = Solver(board).column_scores(given.positions[missing])
        except OutOfTimeError:
            raise InputError(
                f"evaluation.grade: {name} lacks scores that take over {_SOLVING_SECONDS} s to find. Write them once "
                f"with `c4 solve --board {board} --file {name}`."
            ) from None
    return Exam(replace(given, scores=table.max(axis=1), column_scores=table))


def _check_pool(config: Config, learner: Learner) -> None:
    """Each past self is in every checkpoint once, and in memory twice: as arrays and as a player."""
    if POOL not in config.opponents():
        return
    selves = min(config.pool.size, 1 + config.games // config.pool.every if config.games else config.pool.size)
    one, memory = sum(array.nbytes for array in learner.state().values()), psutil.virtual_memory().total
    if not fits_in_archive((selves + 1) * one):
        fault = f"a checkpoint would pass the limit of {MAX_UNPACKED_BYTES >> 30} GB"
    elif 2 * (selves + 1) * one > memory:
        fault = f"the run would need more than this machine's {memory / 2**30:.0f} GB of memory"
    else:
        return
    raise InputError(
        f"With {selves} past selves of {one / 2**20:,.0f} MB in the pool, {fault}. "
        "Lower pool.size, or use a smaller learner."
    )
