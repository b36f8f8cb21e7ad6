"""The opponent that learns from you: a sequence learner that is saved after every game."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from c4agents.learner import State, reading_state
from c4agents.learners.sequence.learner import SequenceLearner, SequenceSettings
from c4agents.learners.sequence.player import CREDIT
from c4agents.learners.sequence.wary import WaryPlayer, games_state, stored_games
from c4agents.stored.checkpoint import Checkpoint, Header, open_checkpoint, open_spec
from c4agents.stored.storage import locked
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.game.positions import Positions
from c4env.player.specs import Spec
from c4env.runtime.kernels import Array

GUIDE = "alphabeta:depth=2"


class Pupil:
    """Lives in `folder/BOARD.npz`. A new one begins from `start`: a sequence agent, or a bot as its guide."""

    score_scale = CREDIT

    def __init__(self, folder: Path, board: Board, start: str | None = None) -> None:
        self.board, self.path = board, folder / f"{board}.npz"
        spec = Spec.parse(start or GUIDE)
        state: State = {}
        if self.path.exists() or spec.kind == "path":
            checkpoint = open_checkpoint(self.path) if self.path.exists() else open_spec(spec)
            checkpoint.check_board(board)
            learner = checkpoint.learner()
            if not isinstance(learner, SequenceLearner):
                raise InputError(
                    f"Only a sequence agent learns from you, and {checkpoint.source.file} is "
                    f"{checkpoint.header.learner.kind}."
                )
            self.games, state = checkpoint.header.games, checkpoint.state
        else:
            learner, self.games = SequenceSettings.read({"guide": str(spec)}, "--learn").build(board, 0), 0
        with reading_state():
            self._played = stored_games(state, board)
        self._learner, self._player = learner, WaryPlayer(learner.live_player(), self._played)
        self._lock = threading.Lock()

    def scores(self, positions: Positions) -> Array:
        with self._lock:
            return self._player.scores(positions)

    def choose(self, positions: Positions, rng: np.random.Generator) -> Array:
        with self._lock:
            return self._player.choose(positions, rng)

    def record(self, moves: str, seat: int, unseen: int = 0) -> bool:
        """Learn from a finished game in which it had `seat`, unless it knows that game already, and save.

        Nobody saw who made the first `unseen` moves. If one on its side isn't its choice, it refuses and returns False.
        """
        game, plies = Games.from_moves([moves], [seat], self.board), range(len(moves))[seat:unseen:2]
        with self._lock:
            known = (self._played.moves == game.moves).all(axis=1) & (self._played.seats == seat)
            if not known.any():
                turns = Positions.from_moves([moves[:ply] for ply in plies], self.board)
                if plies and not self._player.choices(turns)[range(len(plies)), game.moves[0, plies]].all():
                    return False
                self._learner.learn(game)
                self.games += 1
                self._played = Games.join([self._played, game])
                self._player = WaryPlayer(self._learner.live_player(), self._played)
            header = Header(board=str(self.board), seed=0, games=self.games, learner=self._learner.settings)
            Checkpoint(header, {**self._learner.state(), **games_state(self._played)}).save(self.path)
        return True

    def finish_saving(self) -> None:
        with self._lock:
            return


def is_sequence_agent(text: str) -> bool:
    """Whether a spec names a trained agent that can go on as a pupil."""
    spec = Spec.parse(text)
    return spec.kind == "path" and open_spec(spec).header.learner.kind == "sequence"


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
