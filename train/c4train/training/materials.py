"""What a config names on disk: trained agents, weights, and files of positions. A run supplies its own copies."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from c4agents.origin import DataFile
from c4agents.solver.scores import UNKNOWN
from c4agents.solver.solver import Solver
from c4agents.stored.checkpoint import PICKLES, WEIGHTS, Checkpoint, Header, open_spec
from c4agents.stored.inputs import input_name, start_spec
from c4agents.stored.weights import read_weights
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.player.specs import Spec
from c4env.runtime.kernels import Array
from c4env.runtime.threads import OutOfTimeError, time_limit
from c4train.config.schema import POOL, SELF, Config, DataStage
from c4train.datasets.position_set import PositionSet
from c4train.datasets.reading import read_file
from c4train.datasets.sampling import shipped_path, shipped_set
from c4train.judging.score_checks import check_sample
from c4train.run_folders.creation import Inputs
from c4train.run_folders.run import Run
from c4train.training.lessons import Lesson

_SOLVING_SECONDS = 60


@dataclass(frozen=True, eq=False)
class Materials:
    inputs: Inputs
    start: Checkpoint | None
    lessons: dict[int, Lesson]  # by the number of their stage
    graded: PositionSet | None  # with every column's score
    data_keys: Array | None  # as in a checkpoint


def read_materials(config: Config, run: Run | None = None, given_players: Collection[str] = ()) -> Materials:
    """It also checks them, so that a mistake shows before a folder is made."""
    board, agents = Board.parse(config.board), {}
    for spec in (Spec.parse(text) for text in config.opponents() if text not in (SELF, POOL, *given_players)):
        if spec.kind == "path":
            try:
                agents[input_name(spec)] = open_spec(located(spec, run))[1].for_play()
            except InputError as error:
                raise InputError(f"The config names '{spec.target}': {error}") from error
    start = None
    if config.start_from:
        start = agents[input_name(start_spec(config.start_from))] = _start(config, config.start_from, board, run)
    files = {name: _located_file(name, run) for name in config.files()}
    stages = {number: stage for number, stage in enumerate(config.curriculum) if isinstance(stage, DataStage)}
    lessons = {
        number: Lesson.of(_read(files[stage.data], board, stage), stage, config.seed)
        for number, stage in stages.items()
    }
    own = [DataFile(stages[number].data, lesson.has_solver_scores) for number, lesson in lessons.items()]
    inputs = Inputs(agents, files, list(dict.fromkeys([*(start.header.data if start else ()), *own])))
    return Materials(inputs, start, lessons, _graded(config, board, files, run), _data_keys(start, lessons.values()))


def located(spec: Spec, run: Run | None) -> Spec:
    """The spec of the run's own copy, where it has one."""
    copy = run.input_path(input_name(spec)) if run and spec.kind == "path" else None
    if copy is None or not copy.exists():
        return spec
    return Spec("path", str(copy), {key: value for key, value in spec.options.items() if key != "checkpoint"})


def _located_file(name: str, run: Run | None) -> Path:
    path = run.file_path(name) if run and run.file_path(name).exists() else Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"The config names '{name}', and there is no such file. A path starts in the current folder.")
    return path


def _start(config: Config, name: str, board: Board, run: Run | None) -> Checkpoint:
    try:
        spec = located(start_spec(name), run)
        if spec.path().is_file() and spec.path().suffix.lower() in (WEIGHTS, *PICKLES):
            if config.learner.kind != "neural":
                raise InputError(f"it has a network's weights, but the learner is {config.learner.kind}.")
            state, data = read_weights(spec.path(), board)
            return Checkpoint(Header(board=config.board, seed=0, games=0, learner=config.learner, data=data), state)
        start = open_spec(spec)[1]
        start.check_board(board)
        if start.header.learner.kind != config.learner.kind:
            raise InputError(f"it is a {start.header.learner.kind} agent, but the learner is {config.learner.kind}.")
        return start.for_play()
    except InputError as error:
        raise InputError(f"The config names '{name}' as start_from: {error}") from error


def _read(path: Path, board: Board, stage: DataStage | None = None) -> PositionSet:
    zero_based, format = (stage.zero_based, stage.format) if stage else (False, None)
    given = read_file(path, board, zero_based=zero_based, format=format, live=stage is None)
    if given.has_scores().any():
        check_sample(Solver(board, memory_mb=64), given, f"Is the file for another board than {board}?")
    return given


def _graded(config: Config, board: Board, files: dict[str, Path], run: Run | None) -> PositionSet | None:
    name = config.evaluation.grade
    if not isinstance(name, str):
        return _as_it_began(shipped_set(board), run) if name and shipped_path(board) else None
    given = _read(files[name], board)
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
    return replace(given, scores=table.max(axis=1), column_scores=table)


def _as_it_began(built_in: PositionSet, run: Run | None) -> PositionSet:
    """A built-in set grows only at its end. A run keeps the part that it began with, so its curve has one measure."""
    grades = [record["grade"] for record in (run.records("evaluation") if run else ()) if record["grade"]]
    return built_in.first(grades[0]["positions"]) if grades else built_in


def _data_keys(start: Checkpoint | None, lessons: Collection[Lesson]) -> Array | None:
    keys = [lesson.examples.positions.keys() for lesson in lessons]
    if start and start.header.data:
        if start.data_keys is None:
            return None
        keys.append(start.data_keys)
    return np.unique(np.concatenate(keys)) if keys else None
