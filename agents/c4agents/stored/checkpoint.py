"""The checkpoint format, and finding a run's checkpoints."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from c4agents.learner import Learner, LearnerSettings, State, for_play, learner_settings, restore
from c4agents.origin import DataFile, Origin
from c4agents.settings import SearchOptions, Settings, lower_case
from c4agents.stored.claims import Claim
from c4agents.stored.repaired import Exceptions
from c4agents.stored.storage import DamagedFileError, read_archive, write_archive
from c4env.errors import InputError, shown
from c4env.game.board import Board
from c4env.player.specs import Spec
from c4env.registry import made_with
from c4env.runtime.kernels import Array

FORMAT, VERSION = "c4env checkpoint", 3
FOLDER = "checkpoints"
WEIGHTS, PICKLES = ".safetensors", (".pt", ".pth", ".ckpt")  # the endings of files with a bare `state_dict`
_log = logging.getLogger("c4env")

AnyLearnerSettings = Annotated[SerializeAsAny[LearnerSettings], BeforeValidator(learner_settings)]


class Header(Settings):
    format: str = FORMAT
    version: int = VERSION
    board: str
    seed: int = Field(ge=0)
    games: int
    learner: AnyLearnerSettings
    search: SearchOptions = Field(default_factory=dict)  # a spec's options, for when it gives none
    depth: int | None = None  # how version 1 gave a search
    claims: list[Claim] = Field(default_factory=list)
    start_from: str | None = None  # the agent that its run began as
    data: list[DataFile] = Field(default_factory=list)
    imports: list[str] = Field(default_factory=list)  # named in messages, and never imported
    trainer: dict[str, Any] = Field(default_factory=dict)  # where its run stood; not needed to play

    def origin(self) -> Origin:
        return Origin(self.start_from, self.data)

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, stored: Any) -> Any:
        """Before version 3, only the trainer's config told of a warm start."""
        if not isinstance(stored, Mapping) or stored.get("version", VERSION) == VERSION:
            return stored
        trainer = stored.get("trainer")
        config = trainer.get("config") if isinstance(trainer, Mapping) else None
        return {
            **stored,
            "version": VERSION,
            "start_from": config.get("start_from") if isinstance(config, Mapping) else None,
        }


@dataclass(frozen=True)
class Checkpoint:
    header: Header
    state: State
    pool: Sequence[State] = field(default_factory=list)  # the states of the run's past selves
    exceptions: Exceptions | None = None  # of an agent that has been repaired
    data_keys: Array | None = None  # the `keys()` of every position in the header's `data`, if they are known

    def for_play(self) -> "Checkpoint":
        return replace(self, state=for_play(self.state), pool=[])

    def save(self, path: Path, compress: bool = False) -> None:
        arrays = {f"learner/{name}": array for name, array in self.state.items()}
        arrays |= {f"pool{i}/{name}": array for i, past in enumerate(self.pool) for name, array in past.items()}
        if self.exceptions is not None:
            arrays |= {"exceptions/keys": self.exceptions.keys, "exceptions/columns": self.exceptions.columns}
        if self.data_keys is not None:
            arrays["data/keys"] = self.data_keys
        write_archive(path, self.header.model_dump(mode="json"), arrays, compress)

    @classmethod
    def load(cls, path: Path, header_only: bool = False) -> "Checkpoint":
        header, arrays = read_archive(path, FORMAT, VERSION, header_only=header_only)
        groups: dict[str, dict[str, Array]] = {}
        for full_name, array in arrays.items():
            group, _, name = full_name.partition("/")
            groups.setdefault(group, {})[name] = array
        with made_with(listed_imports(header)):
            checked = Header.read(header, str(path))
        state, stored = groups.pop("learner", {}), groups.pop("exceptions", None)
        exceptions = Exceptions(*(stored.get(name, np.empty(0)) for name in ("keys", "columns"))) if stored else None
        if exceptions is not None and not exceptions.is_well_formed(Board.parse(checked.board)):
            raise DamagedFileError(f"{path} is damaged: its exceptions are not positions with columns.")
        data_keys = groups.pop("data", {}).get("keys")
        return cls(checked, state, list(groups.values()), exceptions, data_keys)

    def check_board(self, board: Board | None) -> Board:
        own = Board.parse(self.header.board)
        if board not in (None, own):
            raise InputError(f"this agent was trained on {own} and can't play on {board}. Use the board {own}.")
        return own

    def learner(self) -> Learner:
        with made_with(self.header.imports):
            learner = self.header.learner.build(Board.parse(self.header.board), self.header.seed)
        restore(learner, self.state)
        return learner


def listed_imports(stored: Mapping[str, Any]) -> list[str]:
    """The user's modules that a stored header says it was made with."""
    names = stored.get("imports")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def numbered_path(run: Path, steps: int) -> Path:
    """A step is a training game, or an example of a data stage."""
    return run / FOLDER / f"{steps:012d}.npz"


def numbered(run: Path) -> list[Path]:
    """A run's checkpoints, oldest first."""
    return sorted(path for path in (run / FOLDER).glob("*.npz") if path.stem.isdecimal())


def stored_amounts(path: Path) -> tuple[int, int] | None:
    """The games and the examples that a checkpoint has trained on, read without its weights. None if it is damaged."""
    try:
        header = read_archive(path, FORMAT, VERSION, header_only=True)[0]
        return header["games"], header.get("trainer", {}).get("examples", 0)
    except (InputError, KeyError):
        return None


def stored_games(path: Path) -> int | None:
    return amounts[0] if (amounts := stored_amounts(path)) else None


def best_path(run: Path) -> Path:
    return run / FOLDER / "best.npz"


def chosen_path(path: Path, checkpoint: object) -> Path:
    """What a spec's option `checkpoint` names in a run folder: `best` or a number of games. None leaves it open."""
    if checkpoint is None:
        return path
    if not (path / FOLDER).is_dir():
        raise InputError(f"the option checkpoint goes with a run folder, and {path} is not one.")
    files: dict[object, Path] = {int(file.stem): file for file in numbered(path)}
    files |= {"best": best_path(path)} if best_path(path).exists() else {}
    if lower_case(checkpoint) not in files:
        names = ", ".join(map(str, files)) or "none yet"
        raise InputError(f"{path} has no checkpoint {shown(checkpoint)}. Its checkpoints are: {names}.")
    return files[lower_case(checkpoint)]


def open_spec(spec: Spec) -> tuple[Path, Checkpoint]:
    """The checkpoint that a trained agent's spec names."""
    return open_checkpoint(chosen_path(spec.path(), spec.options.get("checkpoint")))


def open_checkpoint(path: Path) -> tuple[Path, Checkpoint]:
    """A checkpoint file, or the newest checkpoint of a run folder that is not damaged."""
    if not path.is_dir():
        if path.suffix.lower() in (WEIGHTS, *PICKLES):
            raise InputError(
                f"{path} has only a network's weights. Make a run of it: c4 train neural --set start_from={path} "
                "--set games=0"
            )
        return path, Checkpoint.load(path)
    for candidate in reversed(numbered(path)):
        try:
            return candidate, Checkpoint.load(candidate)
        except DamagedFileError as error:
            if candidate == numbered(path)[0]:
                raise
            _log.warning("%s Using the checkpoint before it.", error)
    loose = list(path.glob("*.npz"))  # as in a folder of `c4 play --learn`
    if len(loose) == 1:
        return open_checkpoint(loose[0])
    if loose:
        raise InputError(f"{path} is not a run folder, and holds several files. Name one, such as {min(loose)}.")
    raise InputError(f"{path} is not a run folder with a checkpoint. Give a folder that `c4 train` wrote.")
