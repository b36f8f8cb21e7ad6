"""The method of training: rounds of games against a curriculum, and evaluations between them. It does no I/O."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from c4agents.checkpoint import Checkpoint, Header
from c4agents.learner import Learner, Paced, restore
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.player import Player
from c4env.runtime.kernels import working_time
from c4train.config.schema import Config, Stage
from c4train.datasets.sampling import shipped_path, shipped_set
from c4train.judging.evaluation import match_starts, play_matches
from c4train.judging.grading import quick_errors
from c4train.judging.matches import Terms
from c4train.training.progress import Progress, Round, points
from c4train.training.reports import EvaluationReport, Record, RoundReport, SavePoint, TrainerReport
from c4train.training.sparring import Sparring

_LOGS_AN_EVALUATION = 5
_TRIAL_GAMES = 200
_ROUNDS_SO_FAR = 20  # a growing round is this many times smaller than the games before it
_ROUND_STREAM, _GRADING_STREAM, _TRIAL_STREAM = 1001, 1002, 1003  # set apart the generators of one seed


class Trainer:
    def __init__(self, config: Config, learner: Learner, opponents: Mapping[str, Player]) -> None:
        self.config, self.learner, self.budget = config, learner, config.budget()
        board, evaluation = Board.parse(config.board), config.evaluation
        self._yardsticks = [(name, opponents[name]) for name in evaluation.opponents]
        self._starts = match_starts(Terms(board, evaluation.games, evaluation.opening_plies, config.seed))
        self._graded = shipped_set(board) if evaluation.grade and shipped_path(board) else None
        self._sparring = Sparring(config, opponents)
        self._sparring.add_past_self(learner)
        self._progress = Progress()
        self._is_over = False
        self._seconds = self._stretch_began = self._clock_began = 0.0

    @property
    def games(self) -> int:
        return self._progress.games

    def reports(self, stoppable: Callable[[], AbstractContextManager[None]] = nullcontext) -> Iterator[TrainerReport]:
        """Train to the end of the budget.

        Playing and evaluating change nothing, so they run inside `stoppable()`, where they may be abandoned.
        """
        self._clock_began = working_time() - self._seconds
        save_due = not self.games
        while True:
            if self._progress.evaluation_due:
                with stoppable():
                    evaluation = self._evaluate()
                yield self._conclude(evaluation)
            # Saving before a round that the budget cuts short lets a longer run play that round whole.
            if save_due or self._is_over or self._next_round() < self.round_size():
                yield SavePoint(self.games, self._seconds)
            if self._is_over:
                return
            with stoppable():
                played = self._play()
            before = self.games
            yield self._learn(played)
            save_due = self._passed(self.config.checkpoints.every or self.config.evaluation.every, before)

    def round_size(self) -> int:
        """The games in the next round if the budget allows: a round ends with its stage."""
        config, stage, size = self.config, self._stage(), self.config.round_games
        if config.first_round_games is not None:
            size = min(size, max(config.first_round_games, self.games // _ROUNDS_SO_FAR))
        if stage.games is None or self._in_last_stage():
            return size
        return min(size, stage.games - self._progress.stage_games)

    def trial_score(self, stage: Stage) -> float:
        """What the learner would score in a stage as it is now. It learns nothing from these games."""
        rng = np.random.default_rng([self.config.seed, _TRIAL_STREAM])
        played = self._sparring.play(self.learner, stage, range(_TRIAL_GAMES), rng)
        return sum(points(games) for _, games in played) / _TRIAL_GAMES

    def standing(self) -> dict[str, Any]:
        """What a checkpoint must hold for the run to go on. Only a run on the clock keeps its time."""
        return self._progress.model_dump() | ({"seconds": self._seconds} if self.budget.minutes else {})

    def checkpoint(self, imports: list[str], **notes: Any) -> Checkpoint:
        config = self.config
        header = Header(
            board=config.board,
            seed=config.seed,
            games=self.games,
            learner=config.learner,
            start_from=config.start_from,
            imports=imports,
            trainer=self.standing() | {"config": config.essentials()} | notes,
        )
        return Checkpoint(header, self.learner.state(), self._sparring.past_states())

    def restore(self, checkpoint: Checkpoint, history: Sequence[Record]) -> None:
        """Go on from a checkpoint. `history` has the records that lead up to it."""
        self._sparring.restore_pool(checkpoint.pool, self.learner)
        restore(self.learner, checkpoint.state)
        self._progress = Progress.model_validate(checkpoint.header.trainer)
        logged = history[-1]["seconds"] if history else 0.0
        self._seconds, self._stretch_began = max(logged, checkpoint.header.trainer.get("seconds", 0.0)), logged
        if history and (history[-1]["type"], history[-1]["games"]) == ("evaluation", self.games):
            self._is_over = self.budget.reached(self.games, logged, history[-1]["score"]) is not None
        else:
            self._progress.evaluation_due |= self._spent() == 1  # as when the budget was lowered

    def _play(self) -> Round:
        if isinstance(self.learner, Paced):
            self.learner.follow_budget(self._spent())
        rng = np.random.default_rng([self.config.seed, _ROUND_STREAM, self._progress.rounds])
        numbers = range(self.games, self.games + self._next_round())
        return self._sparring.play(self.learner, self._stage(), numbers, rng)

    def _learn(self, played: Round) -> RoundReport:
        config, progress, before = self.config, self._progress, self.games
        games = Games.join([batch for _, batch in played])
        progress.stretch.add(played, self.learner.learn(games))
        progress.add_round(len(games), cut_short=len(games) < self.round_size())
        if self._passed(config.pool.every, before):
            self._sparring.add_past_self(self.learner)
        seconds = self._read_clock()
        stretch, stretch_seconds, new_stage = None, seconds - self._stretch_began, None
        progress.evaluation_due = self._passed(config.evaluation.every, before) or self._spent() == 1
        if progress.evaluation_due or self._passed(max(1, config.evaluation.every // _LOGS_AN_EVALUATION), before):
            stretch, self._stretch_began = progress.close_stretch(), seconds
        if not self._in_last_stage() and self._stage_is_over(games):
            progress.next_stage()
            new_stage = progress.stage, list(self._stage().opponent)
        return RoundReport(self.games, seconds, stretch, stretch_seconds, new_stage)

    def _evaluate(self) -> EvaluationReport:
        player = self.learner.player()
        matches = list(play_matches(player, self._yardsticks, self._starts))
        rng = np.random.default_rng([self.config.seed, _GRADING_STREAM])
        grade = quick_errors(player, self._graded, rng) if self._graded else None
        score = float(np.mean([match.both.score for match in matches]))
        return EvaluationReport(self.games, self._read_clock(), score, matches, grade)

    def _conclude(self, evaluation: EvaluationReport) -> EvaluationReport:
        """Only an evaluation ends a run, so the last agent always has one."""
        self._progress.evaluation_due, self._stretch_began = False, evaluation.seconds
        self._is_over = self.budget.reached(evaluation.games, evaluation.seconds, evaluation.score) is not None
        return evaluation

    def _read_clock(self) -> float:
        self._seconds = round(working_time() - self._clock_began, 3)
        return self._seconds

    def _spent(self) -> float:
        return self.budget.spent(self.games, self._seconds)

    def _next_round(self) -> int:
        return (
            self.round_size() if self.budget.games is None else min(self.round_size(), self.budget.games - self.games)
        )

    def _passed(self, period: int, before: int) -> bool:
        return self.games // period > before // period

    def _stage(self) -> Stage:
        return self.config.curriculum[self._progress.stage]

    def _in_last_stage(self) -> bool:
        return self._progress.stage == len(self.config.curriculum) - 1

    def _stage_is_over(self, games: Games) -> bool:
        stage = self._stage()
        score = None if stage.score is None else self._progress.note_score(games)
        reached = score is not None and stage.score is not None and score >= stage.score
        return reached or self._progress.stage_games == stage.games
