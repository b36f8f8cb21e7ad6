"""The opponent that learns from you: a sequence learner that is saved after every game."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from c4agents.bots.alphabeta import AlphaBeta
from c4agents.bots.scoring import WIN
from c4agents.checkpoint import Checkpoint, Header, open_checkpoint, open_spec
from c4agents.learners.sequence.learner import SequenceLearner, SequenceSettings
from c4env.board import Board
from c4env.errors import InputError
from c4env.games import Games
from c4env.kernels import Array
from c4env.positions import Positions
from c4env.specs import Spec
from c4train.training.run import locked

GUIDE = "alphabeta:depth=2"
_MOST_DOUBLINGS = 60


class Pupil:
    """Lives in `folder/BOARD.npz`. A new one begins from `start`: a sequence agent, or a bot as its guide."""

    def __init__(self, folder: Path, board: Board, start: str | None = None) -> None:
        self.board, self.path = board, folder / f"{board}.npz"
        spec = Spec.parse(start or GUIDE)
        if self.path.exists() or spec.kind == "path":
            source, checkpoint = open_checkpoint(self.path) if self.path.exists() else open_spec(spec)
            checkpoint.check_board(board)
            learner = checkpoint.learner()
            if not isinstance(learner, SequenceLearner):
                raise InputError(
                    f"Only a sequence agent learns from you, and {source} is {checkpoint.header.learner.kind}."
                )
            self.games = checkpoint.header.games
        else:
            learner, self.games = SequenceSettings.read({"guide": str(spec)}, "--learn").build(board, 0), 0
        self._learner = learner
        self._lock = threading.Lock()

    def scores(self, positions: Positions) -> Array:
        with self._lock:
            return self._learner.live_player().scores(positions)

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        with self._lock:
            return self._learner.live_player().choose(positions, rng)

    def record(self, moves: str, seat: int) -> None:
        """Learn from a finished game in which it had `seat`, and save.

        One loss weighs little against a guide's bonus or a long training. So its credit is doubled until the learner
        would leave that line, at a point where it has another move that isn't plainly lost too.
        """
        game = Games.from_moves([moves], [seat], self.board)
        with self._lock:
            self._learner.learn(game)
            for doubling in range(_MOST_DOUBLINGS if game.results()[0] < 0 else 0):
                if not self._would_repeat(moves, seat):
                    break
                self._learner.learn(game, emphasis=2.0**doubling, counted=False)
            self.games += 1
            header = Header(board=str(self.board), seed=0, games=self.games, learner=self._learner.settings)
            Checkpoint(header, self._learner.state()).save(self.path)

    def _would_repeat(self, moves: str, seat: int) -> bool:
        plies = range(seat, len(moves), 2)
        positions = Positions.from_moves([moves[:ply] for ply in plies], self.board)
        played = np.arange(len(plies)), np.array([int(moves[ply]) - 1 for ply in plies])
        scores = self._learner.live_player().scores(positions)
        holds_out = AlphaBeta(self.board, depth=4).scores(positions) > -WIN / 2
        leaves = np.where(holds_out, scores, -np.inf).max(axis=1) > scores[played]
        return not leaves.any()


@contextmanager
def classroom(folder: Path) -> Iterator[None]:
    """The sole right to a folder of pupils."""
    if any((parent / "run.json").exists() for parent in (folder.resolve(), *folder.resolve().parents)):
        raise InputError(
            f"{folder} is in a training run, which --learn never changes. Name the run as the player, and a new folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        yield
