"""The method of training: rounds of a curriculum's games or examples, and evaluations between them. It does no I/O."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from c4agents.examples import Examples
from c4agents.learner import Learner, Paced, Studying, restore
from c4agents.stored.checkpoint import Checkpoint, Header
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.player.agents import Agent
from c4env.player.source import Source
from c4env.runtime.kernels import working_time
from c4train.config.schema import Config, Stage
from c4train.datasets.position_set import PHASES, phases_of
from c4train.judging.evaluation import match_starts, play_matches
from c4train.judging.exam import Answers, Exam
from c4train.judging.matches import Terms, mean_score
from c4train.judging.skills import quick_skills
from c4train.run_folders.metrics import steps_of
from c4train.tables import plain
from c4train.training.lessons import Lesson
from c4train.training.progress import Progress, Round, Stretch, points
from c4train.training.reports import EvaluationReport, Moment, Record, RoundReport, SavePoint, TrainerReport
from c4train.training.sparring import Sparring

_LOGS_AN_EVALUATION = 5
_TRIAL_GAMES = 200
_ROUNDS_SO_FAR = 20  # a growing round is this many times smaller than the games before it
_EVALUATIONS_A_LESSON = 10
_ROUND_STREAM, _GRADING_STREAM, _TRIAL_STREAM, _DATA_STREAM = range(1001, 1005)  # set apart the generators of one seed


class Trainer:
    def __init__(
        self,
        config: Config,
        learner: Learner,
        opponents: Mapping[str, Agent],
        lessons: Mapping[int, Lesson],  # by the number of their stage
        exam: Exam | None,
        source: Source,
    ) -> None:
        self.config, self.learner, self.budget, self.source = config, learner, config.budget(), source
        self._lessons, self._exam, board, evaluation = lessons, exam, Board.parse(config.board), config.evaluation
        self._evaluation_opponents = [opponents[name] for name in evaluation.opponents]
        self._starts = match_starts(Terms(board, evaluation.games, evaluation.opening_plies, config.seed))
        self._sparring = Sparring(config, {name: agent.player for name, agent in opponents.items()})
        self._sparring.add_past_self(learner)
        self._progress = Progress()
        self._is_over = False
        self._seconds = self._stretch_began = self._clock_began = 0.0

    @property
    def games(self) -> int:
        return self._progress.games

    @property
    def steps(self) -> int:
        return self.games + self._progress.examples

    def expected_steps(self) -> int | None:
        """How many the run will have taken in the end, at its pace so far. Nobody knows that of a run to a score."""
        examples = sum(lesson.epochs * len(lesson.taught) for lesson in self._lessons.values())
        planned = examples + (self.budget.games or 0) if self.budget.data or self.budget.games is not None else None
        spent = replace(self.budget, games=planned).spent(vars(self._moment()) | {"games": self.steps})
        return round(self.steps / spent) if self.steps and spent else planned

    def reports(self, stoppable: Callable[[], AbstractContextManager[None]] = nullcontext) -> Iterator[TrainerReport]:
        """Train to the end of the budget.

        Playing and evaluating change nothing, so they run inside `stoppable()`, where they may be abandoned.
        """
        self._clock_began = working_time() - self._seconds
        save_due = self._progress.evaluation_due  # a checkpoint from before this evaluation gives way to one after it
        while True:
            if self._progress.evaluation_due:
                with stoppable():
                    evaluation = self._evaluate()
                yield self._conclude(evaluation)
            # Saving before a round that the budget cuts short lets a longer run play that round whole.
            lesson = self._lesson()
            if save_due or self._is_over or (not lesson and self._next_round() < self.round_size()):
                yield SavePoint(**vars(self._moment()))
            if self._is_over:
                return
            if lesson:
                with stoppable():
                    examples = lesson.round(self._progress.data_rounds)
                yield self._study(lesson, examples)
                save_due = self._progress.evaluation_due
                continue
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
            imports=imports,
            trainer=self.standing() | {"config": config.essentials()} | notes,
        )
        return Checkpoint(header, self.learner.state(), self._sparring.past_states(), source=self.source)

    def restore(self, checkpoint: Checkpoint, history: Sequence[Record]) -> None:
        """Go on from a checkpoint. `history` has the records that lead up to it."""
        self._sparring.restore_pool(checkpoint.pool, self.learner)
        restore(self.learner, checkpoint.state)
        self._progress = Progress.model_validate(checkpoint.header.trainer)
        logged = history[-1]["seconds"] if history else 0.0
        self._seconds, self._stretch_began = max(logged, checkpoint.header.trainer.get("seconds", 0.0)), logged
        if history and (history[-1]["type"], steps_of(history[-1])) == ("evaluation", self.steps):
            self._is_over = self.budget.reached(history[-1]) is not None
        else:
            self._progress.evaluation_due |= self._is_spent()  # as when the budget was lowered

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
        progress.add_round(games, cut_short=len(games) < self.round_size())
        if self._passed(config.pool.every, before):
            self._sparring.add_past_self(self.learner)
        self._read_clock()
        entries = {}
        ends_stage = not self._in_last_stage() and self._stage_is_over(games)
        progress.evaluation_due = self._passed(config.evaluation.every, before) or self._spent() == 1
        progress.evaluation_due |= ends_stage and progress.stage + 1 in self._lessons
        if progress.evaluation_due or self._passed(max(1, config.evaluation.every // _LOGS_AN_EVALUATION), before):
            seconds = max(self._seconds - self._stretch_began, 1e-3)
            stretch = self._close_stretch()
            entries["training"] = stretch.summary() | {"games_per_second": round(stretch.games / seconds, 1)}
        return RoundReport(**vars(self._moment()), entries=entries | (self._next_stage() if ends_stage else {}))

    def _study(self, lesson: Lesson, examples: Examples) -> RoundReport:
        progress, learner, before = self._progress, self.learner, self._lesson_spent(lesson)
        assert isinstance(learner, Studying)
        if isinstance(learner, Paced):
            learner.follow_budget(before)
        rng = np.random.default_rng([self.config.seed, _DATA_STREAM, progress.examples])
        progress.stretch.add([], learner.learn_from(examples, rng))
        progress.examples, progress.data_rounds = progress.examples + len(examples), progress.data_rounds + 1
        self._read_clock()

        def passed(marks: int) -> bool:
            return int(marks * self._lesson_spent(lesson)) > int(marks * before)

        progress.evaluation_due, entries = passed(_EVALUATIONS_A_LESSON), {}
        if progress.evaluation_due or passed(_EVALUATIONS_A_LESSON * _LOGS_AN_EVALUATION):
            held_out = Stretch()
            held_out.add([], learner.loss_on(lesson.held_out) if len(lesson.held_out) else {})
            epoch = progress.data_rounds / lesson.rounds_an_epoch
            entries["data"] = {"epoch": epoch, "learner": self._close_stretch().means(), "held_out": held_out.means()}
        if progress.data_rounds == lesson.rounds and not self._in_last_stage():
            self._sparring.add_past_self(learner)
            entries |= self._next_stage()
        return RoundReport(**vars(self._moment()), entries=entries)

    def _close_stretch(self) -> Stretch:
        self._stretch_began = self._seconds
        return self._progress.close_stretch()

    def _next_stage(self) -> dict[str, Record]:
        self._progress.next_stage()
        stage = self.config.curriculum[self._progress.stage]
        names = list(stage.opponent) if isinstance(stage, Stage) else [stage.data]
        return {"stage": {"stage": self._progress.stage, "opponents": names}}

    def _evaluate(self) -> EvaluationReport:
        agent, lesson = Agent(self.learner.player(), "in training", self._starts[0].board, self.source), self._lesson()
        matches, grade = list(play_matches(agent, self._evaluation_opponents, self._starts)), None
        if self._exam:
            grade = _grade(self._exam.answers(agent, np.random.default_rng([self.config.seed, _GRADING_STREAM])))
        skills = quick_skills(agent, self.config.seed) if self.config.evaluation.grade else {}
        score = mean_score(plain(matches), self.config.evaluation.score_from)
        data = None if lesson is None else "finished" if self._progress.data_rounds == lesson.rounds else "under way"
        self._read_clock()
        return EvaluationReport(
            **vars(self._moment()), score=score, matches=matches, grade=grade, skills=skills, data=data
        )

    def _conclude(self, evaluation: EvaluationReport) -> EvaluationReport:
        """Only an evaluation ends a run, so the last agent always has one."""
        self._progress.evaluation_due, self._stretch_began = False, evaluation.seconds
        self._is_over = self.budget.reached(evaluation.records()[0]) is not None
        return evaluation

    def _read_clock(self) -> None:
        self._seconds = round(working_time() - self._clock_began, 3)

    def _spent(self) -> float:
        return self.budget.spent(vars(self._moment()))

    def _next_round(self) -> int:
        return (
            self.round_size() if self.budget.games is None else min(self.round_size(), self.budget.games - self.games)
        )

    def _passed(self, period: int, before: int) -> bool:
        return self.games // period > before // period

    def _stage(self) -> Stage:
        stage = self.config.curriculum[self._progress.stage]
        assert isinstance(stage, Stage)
        return stage

    def _lesson(self) -> Lesson | None:
        return self._lessons.get(self._progress.stage)

    def _lesson_spent(self, lesson: Lesson) -> float:
        return max(self._progress.data_rounds / lesson.rounds, self.budget.spent({"seconds": self._seconds}))

    def _is_spent(self) -> bool:
        lesson = self._lesson()
        return (self._lesson_spent(lesson) if lesson else self._spent()) == 1

    def _moment(self) -> Moment:
        return Moment(self.games, self._progress.examples, self._progress.moves, self._seconds)

    def _in_last_stage(self) -> bool:
        return self._progress.stage == len(self.config.curriculum) - 1

    def _stage_is_over(self, games: Games) -> bool:
        stage = self._stage()
        score = None if stage.score is None else self._progress.note_score(games)
        reached = score is not None and stage.score is not None and score >= stage.score
        return reached or self._progress.stage_games == stage.games


def _grade(answers: Answers) -> Record | None:
    """The error rate, and that in each phase. None if the agent has seen every position."""
    errors, phases = answers.errors(), phases_of(answers.positions.plies(), answers.positions.board.cells)
    rates = {
        PHASES[phase]: answers.errors(phases == phase).error_rate for phase in np.unique(phases[answers.counted()])
    }
    left_out = {"left_out": int(answers.seen.sum())} if answers.seen.any() else {}
    return vars(errors) | {"phases": rates} | left_out if errors.positions else None
