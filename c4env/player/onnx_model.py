"""An ONNX model as a player: c4's own export, or any whose input is a board in a common layout."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from c4env.errors import InputError, PlayerError, described, one_of, require_extra
from c4env.game.board import STANDARD, Board
from c4env.game.positions import Positions
from c4env.player import ByScores, check_board
from c4env.player.source import Source, file_fingerprint
from c4env.runtime.kernels import Array
from c4env.runtime.threads import check_time

# Each from the grids, which have 1 for the first player and 2 for the second, and the mover's number.
_PLANES: dict[str, Callable[[Array, Array], Array]] = {
    "own": lambda grids, mover: grids == mover,
    "theirs": lambda grids, mover: grids == 3 - mover,
    "first": lambda grids, mover: grids == 1,
    "second": lambda grids, mover: grids == 2,
    "empty": lambda grids, mover: grids == 0,
    "turn": lambda grids, mover: np.broadcast_to(mover == 1, grids.shape),
    "ones": lambda grids, mover: grids >= 0,
    "signed": lambda grids, mover: (grids == mover).astype(np.int8) - (grids == 3 - mover),
    "kaggle": lambda grids, mover: grids,
}
_EXAMPLES = {1: "planes=signed (1 for the mover, -1 for the other) or planes=kaggle", 3: "planes=own+theirs+empty"}
_TYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}  # the others have NumPy's names
_AT_ONCE = 1024


class OnnxPlayer(ByScores):
    """It plays the open column with the highest score, or the column that the model gives."""

    rounding = 1e-5

    def __init__(
        self, path: Path, board: Board | None, /, planes: str | None = None, axis: str | None = None, top: str = "first"
    ) -> None:
        require_extra("export", "onnxruntime")
        import onnxruntime

        try:
            self._session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
            notes = self._session.get_modelmeta().custom_metadata_map
            own = Board.parse(notes["board"]) if "c4env.source" in notes or "player" in notes else None
            self.board = own or board or STANDARD
            source = Source.from_notes(notes, self.board)
        except Exception as error:  # the runtime's errors have no common base
            raise PlayerError("load", f"it can't be read as an ONNX model. {described(error)}") from error
        if board not in (None, self.board):
            raise InputError(f"this model was made for {self.board} and can't play on {board}.")
        parts = sorted(part for part in path.parent.iterdir() if part.name.startswith(path.name) and part.is_file())
        self.source = replace(source, weights="".join(map(file_fingerprint, parts)))  # large weights lie beside it
        self._input, *others = self._session.get_inputs() or [None]
        if others or self._input is None:
            raise InputError("a model must have one input, which is the board.")
        self._options, self._runner = onnxruntime.RunOptions, ThreadPoolExecutor(1)
        self._is_upside_down = one_of("top", top, ("first", "last")) == "last"
        self._planes, self._axis = self._layout(planes or notes.get("planes"), axis or notes.get("axis"))
        self.scores(Positions.from_moves("", self.board))

    def _layout(self, planes: object, axis: str | None) -> tuple[list[str], int]:
        """The planes' names, and their axis in a batch of boards."""
        board, shape = self.board, self._input.shape
        sizes = [size for size in shape if isinstance(size, int) and size > 1]
        count, grid = int(np.prod(sizes)) // board.cells, [size for size in (board.rows, board.columns) if size > 1]
        stack = [count] if count > 1 else []
        fitting = {"first": [stack + grid, [*stack, board.cells]], "last": [grid + stack, [board.cells, *stack]]}
        axes = [name for name, shapes in fitting.items() if sizes in [*shapes, [count * board.cells]]]
        if not axes or not all(isinstance(size, int) for size in shape[1:]):
            raise InputError(
                f"its input has the shape {tuple(shape)}, which is no board of {board.rows} rows and {board.columns} "
                "columns: flat or not, with any planes before or after. For another board, give --board."
            )
        if axis is None and count > 1 and len(axes) > 1:
            raise InputError(
                "its input doesn't show where the planes are. Add axis=first if it has one plane after another, or "
                "axis=last if it has each cell's planes together."
            )
        names = str(planes or "own+theirs").split("+")
        if len(names) != count:
            example = _EXAMPLES.get(count, "planes=own+theirs")
            raise InputError(
                f"its input has {count} plane{'s' * (count > 1)}. Say what each holds with an option such as {example}."
                f" A plane is one of: {', '.join(_PLANES)}."
            )
        is_first = one_of("axis", axis or axes[0], axes) == "first"
        return [one_of("a plane", name.strip(), _PLANES) for name in names], 1 if is_first else 3

    def scores(self, positions: Positions) -> Array:
        check_board(self.board, positions)
        grids = positions.grids()[:, :: -1 if self._is_upside_down else 1]
        mover = 1 + positions.plies()[:, None, None] % 2
        boards = np.stack([_PLANES[name](grids, mover) for name in self._planes], self._axis)
        boards = boards.astype(_TYPES.get(self._input.type, self._input.type[len("tensor(") : -1]))
        step = 1 if isinstance(self._input.shape[0], int) else _AT_ONCE
        scores = np.empty((len(boards), self.board.columns))
        for start in range(0, len(boards), step):
            scores[start : start + step] = self._answers(boards[start : start + step])
        if np.isnan(scores[positions.masks()]).any():
            raise PlayerError("illegal", "The model gave a score that is not a number.")
        return np.where(positions.masks(), scores, -np.inf)

    def _answers(self, boards: Array) -> Array:
        """The first output with a number for each column, or else the first with a column for each board."""
        columns, outputs = self.board.columns, self._run(boards.reshape(-1, *self._input.shape[1:]))
        for output in outputs:
            if output.size == len(boards) * columns:
                return output.reshape(-1, columns)
        for output in outputs:
            if output.size == len(boards) and output.dtype.kind in "iu":
                return output.reshape(-1, 1) == np.arange(columns)
        raise PlayerError("illegal", f"The model has no output with {columns} scores, or with a column, for a board.")

    def _run(self, boards: Array) -> list[Array]:
        """On another thread, so that Ctrl-C and a time limit can stop a model that takes long."""
        options: Any = self._options()
        running = self._runner.submit(self._session.run, None, {self._input.name: boards}, options)
        try:
            while not wait([running], 0.02).done:
                check_time()
        finally:
            options.terminate = True
        if error := running.exception():
            raise PlayerError("error", described(error))
        return list(map(np.asarray, running.result()))
