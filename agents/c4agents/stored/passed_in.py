"""Learners that were given to `train` as objects. No name builds one, so only this process can play its run."""

import copy
from pathlib import Path

from pydantic import PrivateAttr

from c4agents.learner import LEARNERS, UNREGISTERED, Learner, LearnerSettings
from c4agents.stored.checkpoint import FOLDER, Checkpoint
from c4env.errors import InputError, described
from c4env.game.board import Board


class _PassedIn(LearnerSettings):
    _untrained: Learner | None = PrivateAttr(None)
    _fault: str = PrivateAttr("")

    def build(self, board: Board, seed: int) -> Learner:
        if self._untrained is None:
            raise InputError(
                f"This agent's learner was passed in from Python, and can't be copied ({self._fault}). "
                "Use its player() directly, or register it with c4agents.register_learner."
            )
        return copy.deepcopy(self._untrained)


_by_folder: dict[Path, _PassedIn] = {}  # by the folder of a run's checkpoints


def remember(run: Path, learner: Learner, is_new: bool) -> None:
    """Keep a copy of a learner that is about to train in `run`. The copy from a run's start is the one that counts."""
    folder = (run / FOLDER).resolve()
    if is_new or folder not in _by_folder:
        settings = _by_folder[folder] = _PassedIn()
        try:
            settings._untrained = copy.deepcopy(learner)
        except Exception as error:  # training needs no copy, so only playing the run will fail
            settings._fault = described(error)


def settings_for(stored: Checkpoint) -> LearnerSettings:
    """What builds a checkpoint's agent: its stored settings, unless its learner was passed in."""
    settings, file = stored.header.learner, stored.source.file
    if settings.kind == UNREGISTERED:
        return _by_folder.get(file.resolve().parent, settings) if file else settings
    LEARNERS.find(settings.kind)  # which notes the code that the agent plays by
    return settings
