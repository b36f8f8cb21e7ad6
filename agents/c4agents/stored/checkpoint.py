"""The checkpoint format, and finding the checkpoints in a run's folder."""

import hashlib
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, SerializeAsAny

from c4agents.learner import TRAINING, Learner, LearnerSettings, State, for_play, learner_settings, restore
from c4agents.settings import SearchOptions, Settings, lower_case
from c4agents.stored.claims import Claim
from c4agents.stored.migrations import VERSION, upgraded_header
from c4agents.stored.repaired import Exceptions
from c4agents.stored.storage import DamagedFileError, read_archive, write_archive
from c4env.errors import InputError, described, shown
from c4env.game.board import Board
from c4env.player.source import Source, fingerprint
from c4env.player.specs import Spec
from c4env.runtime.kernels import Array
from c4env.user_code import made_with

FORMAT = "c4env checkpoint"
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
    claims: list[Claim] = Field(default_factory=list)
    imports: list[str] = Field(default_factory=list)  # named in messages, and never imported
    trainer: dict[str, Any] = Field(default_factory=dict)  # where its run stood; not needed to play


@dataclass(frozen=True)
class Checkpoint:
    header: Header
    state: State
    pool: Sequence[State] = field(default_factory=list)  # the states of the run's past selves
    exceptions: Exceptions | None = None  # of an agent that has been repaired
    source: Source = field(default_factory=Source)

    def for_play(self) -> "Checkpoint":
        return replace(self, state=for_play(self.state), pool=[])

    def save(self, path: Path, compress: bool = False) -> None:
        arrays = {f"learner/{name}": array for name, array in self.state.items()}
        arrays |= {f"pool{i}/{name}": array for i, past in enumerate(self.pool) for name, array in past.items()}
        if self.exceptions is not None:
            arrays |= {"exceptions/keys": self.exceptions.keys, "exceptions/columns": self.exceptions.columns}
        if self.source.seen is not None:
            arrays["data/keys"] = self.source.seen
        write_archive(path, self.header.model_dump(mode="json") | {"source": self.source.stored()}, arrays, compress)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        header, arrays = read_checkpoint(path)
        source = header.pop("source")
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
        seen, weights = groups.pop("data", {}).get("keys"), weights_fingerprint(state)
        is_complete = source.is_complete and (seen is not None or not source.data)
        source = replace(source, weights=weights, seen=seen, is_complete=is_complete, file=path)
        return cls(checked, state, list(groups.values()), exceptions, source)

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


def read_checkpoint(path: Path, header_only: bool = False) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header in today's format, with a `Source` in it, and the arrays. It needs none of the user's modules."""
    header, arrays = read_archive(path, FORMAT, VERSION, header_only=header_only)
    try:
        header = upgraded_header(header)
        return header | {"source": Source.from_stored(header["source"])}, arrays
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise DamagedFileError(f"{path} is damaged: its header can't be read ({described(error)}).") from error


def weights_fingerprint(state: State) -> str:
    return fingerprint({name: array for name, array in state.items() if not name.startswith(TRAINING)})


def checkpoint_of(source: Source) -> Checkpoint:
    """The checkpoint that a trained agent was read from."""
    assert source.file
    checkpoint = Checkpoint.load(source.file)
    if checkpoint.source.weights != source.weights:
        raise InputError(f"{source.file} has changed since this command read it. Give the command again.")
    return checkpoint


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
        header = read_checkpoint(path, header_only=True)[0]
        return header["games"], header.get("trainer", {}).get("examples", 0)
    except (InputError, KeyError):
        return None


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


def open_spec(spec: Spec) -> Checkpoint:
    """The checkpoint that a trained agent's spec names."""
    return open_checkpoint(chosen_path(spec.path(), spec.options.get("checkpoint")))


def open_checkpoint(path: Path) -> Checkpoint:
    """A checkpoint file, or the newest checkpoint of a run folder that is not damaged."""
    if not path.is_dir():
        if path.suffix.lower() in (WEIGHTS, *PICKLES):
            raise InputError(
                f"{path} has only a network's weights. Make a run of it: c4 train neural --set start_from={path} "
                "--set games=0"
            )
        if path.suffix.lower() == ".onnx":
            raise InputError(f"{path} is no checkpoint. To train against a model, register it as a player.")
        return Checkpoint.load(path)
    if (path / "sweep.json").exists():
        raise InputError(f"{path} is a sweep, and not one player. Name one of its runs, or use: c4 compare {path}")
    for candidate in reversed(numbered(path)):
        try:
            return Checkpoint.load(candidate)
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


def start_spec(text: str) -> Spec:
    """`start_from` is always a path, even where a player has the same name."""
    spec = Spec.parse(text)
    if spec.kind == "path" and spec.options.keys() - {"checkpoint"}:
        raise InputError(f"start_from takes no option but checkpoint, as in {spec.target}:checkpoint=best.")
    return spec if spec.kind == "path" and spec.options else Spec("path", text)


def input_name(spec: Spec) -> str:
    """The part of a spec that picks the file, and not how the agent plays."""
    return str(replace(spec, options={key: value for key, value in spec.options.items() if key == "checkpoint"}))


def input_path(run: Path, name: str, suffix: str = ".npz") -> Path:
    return run / "inputs" / (hashlib.sha256(os.fsencode(name)).hexdigest()[:12] + suffix)


def starting_copy(source: Source) -> Path | None:
    """The run's own copy of the agent that it began as. None if the checkpoint has been parted from its run."""
    assert source.file and source.warm_start
    folder = source.file.resolve().parent
    copy = input_path(folder.parent, input_name(start_spec(source.warm_start)))
    return copy if folder.name == FOLDER and copy.exists() else None
