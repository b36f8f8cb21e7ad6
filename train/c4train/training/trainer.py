"""The method of training: rounds of games against a curriculum, and evaluations between them. It does no I/O."""

import copy
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from c4agents.checkpoint import Checkpoint, Header
from c4agents.learner import DivergedError, Learner, Paced, for_play, restore
from c4env.arena import check_opening_plies, random_openings
from c4env.board import Board
from c4env.games import Games
from c4env.kernels import Array
from c4env.play import play_games
from c4env.player import Player
from c4train.config import POOL, SELF, Config
from c4train.judging.evaluation import match_starts, play_matches
from c4train.judging.grading import quick_errors
from c4train.judging.matches import Terms
from c4train.judging.position_sets import shipped_path, shipped_set
from c4train.training.progress import Progress, Stretch

Record = dict[str, Any]  # a line of metrics.jsonl
Round = list[tuple[str, Games]]  # the games against each opponent

_LOGS_AN_EVALUATION = 5
_ROUND_STREAM, _GRADING_STREAM = 1001, 1002  # set these generators apart from others that start from the run's seed


class Trainer:
    """`play` and `evaluate` change nothing, so they can be abandoned at any moment. `learn` moves the run on."""

    def __init__(self, config: Config, learner: Learner, opponents: Mapping[str, Player]) -> None:
        self.config, self.learner, self.opponents = config, learner, opponents
        self.board = Board.parse(config.board)
        self.progress = Progress()
        self.pool: list[tuple[dict[str, Array], Player]] = []
        evaluation = config.evaluation
        self._starts = match_starts(Terms(self.board, evaluation.games, evaluation.opening_plies, config.seed))
        self._graded = shipped_set(self.board) if evaluation.grade and shipped_path(self.board) else None
        if config.openings.share:
            check_opening_plies(self.board, config.openings.max_plies)
        self._snapshot()

    def round_size(self) -> int:
        """The games in the next round if the budget allows: a round ends with its stage."""
        stage = self.config.curriculum[self.progress.stage]
        if stage.games is None or self._in_last_stage():
            return self.config.round_games
        return min(self.config.round_games, stage.games - self.progress.stage_games)

    def play(self) -> Round:
        config, progress = self.config, self.progress
        rng = np.random.default_rng([config.seed, _ROUND_STREAM, progress.rounds])
        count = min(self.round_size(), config.games - progress.games)
        openings, seats = self._openings(count, rng), (progress.games + np.arange(count)) % 2
        names, opponents, weights = zip(*self._mix(), strict=True)
        ends = np.cumsum(rng.multinomial(count, np.divide(weights, sum(weights)))).tolist()
        if isinstance(self.learner, Paced):
            self.learner.follow_budget(progress.games / config.games)
        explorer = self.learner.explorer()
        return [
            (name, play_games(explorer, opponent, self.board, openings[start:end], seats[start:end], rng))
            for name, opponent, start, end in zip(names, opponents, [0, *ends[:-1]], ends, strict=True)
            if start < end
        ]

    def learn(self, played: Round) -> Iterator[Record]:
        config, progress = self.config, self.progress
        games = Games.join([batch for _, batch in played])
        figures = self.learner.learn(games)
        for name, value in figures.items():
            if not math.isfinite(value):
                raise DivergedError(f"the learner's {name} is {value}")
            progress.stretch.figures[name] = progress.stretch.figures.get(name, 0) + float(value)
        for name, batch in played:
            progress.stretch.add(name, batch)
        progress.cut_short = len(games) < self.round_size()
        before = progress.games
        progress.games += len(games)
        progress.stage_games += len(games)
        progress.rounds += 1
        progress.stretch.rounds += 1

        def passed(period: int) -> bool:
            return progress.games // period > before // period

        if passed(config.pool.every):
            self._snapshot()
        progress.evaluation_due = passed(config.evaluation.every) or progress.games == config.games
        if progress.evaluation_due or passed(max(1, config.evaluation.every // _LOGS_AN_EVALUATION)):
            yield self._close_stretch()
        if not self._in_last_stage() and self._stage_is_over(games):
            progress.stage, progress.stage_games, progress.recent = progress.stage + 1, 0, []
            opponents = list(config.curriculum[progress.stage].opponent)
            yield {"type": "stage", "games": progress.games, "stage": progress.stage, "opponents": opponents}

    def evaluate(self) -> Record:
        player = self.learner.player()
        opponents = [(name, self.opponents[name]) for name in self.config.evaluation.opponents]
        matches = list(play_matches(player, opponents, self._starts))
        rng = np.random.default_rng([self.config.seed, _GRADING_STREAM])
        return {
            "type": "evaluation",
            "games": self.progress.games,
            "score": float(np.mean([match.both.score for match in matches])),
            "matches": [match.as_dict() for match in matches],
            "grade": asdict(quick_errors(player, self._graded, rng)) if self._graded else None,
            "sample": matches[-1].played[:1].move_strings()[0],
        }

    def checkpoint(self, **notes: Any) -> Checkpoint:
        config, progress = self.config, self.progress
        standing = progress.model_dump() | {"config": config.essentials()} | notes
        header = Header(
            board=config.board, seed=config.seed, games=progress.games, learner=config.learner, trainer=standing
        )
        return Checkpoint(header, self.learner.state(), [state for state, _ in self.pool])

    def restore(self, checkpoint: Checkpoint) -> None:
        self.pool = []
        for state in checkpoint.pool:
            restore(self.learner, state)
            self.pool.append((state, self._frozen_player()))
        restore(self.learner, checkpoint.state)
        self.progress = Progress.model_validate(checkpoint.header.trainer)

    def _openings(self, count: int, rng: np.random.Generator) -> Array:
        openings = self.config.openings
        if not openings.share:
            return np.full((count, self.board.cells), -1, np.int8)
        plies = rng.integers(openings.min_plies, openings.max_plies + 1, count) * (rng.random(count) < openings.share)
        return random_openings(self.board, plies, rng)

    def _mix(self) -> Iterator[tuple[str, Player | None, float]]:
        for name, weight in self.config.curriculum[self.progress.stage].opponent.items():
            if name == POOL:
                yield from ((name, past, weight / len(self.pool)) for _, past in self.pool)
            else:
                yield name, None if name == SELF else self.opponents[name], weight

    def _snapshot(self) -> None:
        if POOL in self.config.opponents():
            self.pool.append((for_play(self.learner.state()), self._frozen_player()))
            del self.pool[: -self.config.pool.size]

    def _frozen_player(self) -> Player:
        return copy.deepcopy(self.learner.player())  # in case a user's learner hands out its live weights

    def _in_last_stage(self) -> bool:
        return self.progress.stage == len(self.config.curriculum) - 1

    def _stage_is_over(self, games: Games) -> bool:
        stage = self.config.curriculum[self.progress.stage]
        score = None if stage.score is None else self.progress.note_score(games)
        reached = score is not None and stage.score is not None and score >= stage.score
        return reached or self.progress.stage_games == stage.games

    def _close_stretch(self) -> Record:
        stretch, self.progress.stretch = self.progress.stretch, Stretch()
        return {
            "type": "training",
            "games": self.progress.games,
            "played": stretch.games,
            "game_length": stretch.plies / stretch.games,
            "results": {
                opponent: {
                    seat: dict(zip(("losses", "draws", "wins"), counts, strict=True)) for seat, counts in seats.items()
                }
                for opponent, seats in stretch.results.items()
            },
            "learner": {name: total / stretch.rounds for name, total in stretch.figures.items()},
        }
