"""Who a learner meets in training, and from which openings."""

import copy
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from c4agents.learner import Learner, OpeningChooser, State, for_play, restore
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.loop.openings import check_opening_plies, random_openings
from c4env.loop.whole_games import play_games
from c4env.player import Player
from c4env.runtime.kernels import Array
from c4train.config.schema import POOL, SELF, Config, Stage
from c4train.training.progress import Round


class Sparring:
    """The config's fixed `opponents`, and the pool of the learner's past selves."""

    def __init__(self, config: Config, opponents: Mapping[str, Player]) -> None:
        self._config, self._opponents, self._board = config, opponents, Board.parse(config.board)
        self._pool: list[tuple[State, Player]] = []
        if config.openings.share:
            check_opening_plies(self._board, config.openings.max_plies)

    def play(self, learner: Learner, stage: Stage, numbers: range, rng: np.random.Generator) -> Round:
        """The games with these `numbers`. The learner moves first in the even ones."""
        openings, seats = self._chosen_openings(learner, len(numbers), rng), np.arange(numbers.start, numbers.stop) % 2
        explorer = learner.explorer()

        def played(start: int, stop: int, past: Sequence[float]) -> list[tuple[str, Player | None, Games]]:
            names, opponents, weights = zip(*self._mix(stage, past), strict=True)
            ends = (start + np.cumsum(rng.multinomial(stop - start, np.divide(weights, sum(weights))))).tolist()
            return [
                (name, opponent, play_games(explorer, opponent, self._board, openings[a:b], seats[a:b], rng))
                for name, opponent, a, b in zip(names, opponents, [start, *ends[:-1]], ends, strict=True)
                if a < b
            ]

        # With `hardest`, the first quarter of a round shows how often each past self still wins.
        even = len(numbers) // 4 if self._config.pool.sampling == "hardest" else len(numbers)
        parts = played(0, even, [1] * len(self._pool))
        if even < len(numbers):
            results = [[r for _, who, games in parts if who is past for r in games.results()] for _, past in self._pool]
            parts += played(even, len(numbers), [((1 - np.mean([0, *each])) / 2) ** 2 for each in results])
        return [(name, games) for name, _, games in parts]

    def add_past_self(self, learner: Learner) -> None:
        if POOL in self._config.opponents():
            frozen = copy.deepcopy(learner.player())  # in case a user's learner hands out its live weights
            self._pool.append((for_play(learner.state()), frozen))
            del self._pool[: -self._config.pool.size]

    def past_states(self) -> list[State]:
        return [state for state, _ in self._pool]

    def restore_pool(self, states: Sequence[State], learner: Learner) -> None:
        """This leaves `learner` in the last of the states."""
        self._pool = []
        for state in states:
            restore(learner, state)
            self._pool.append((state, copy.deepcopy(learner.player())))

    def _chosen_openings(self, learner: Learner, count: int, rng: np.random.Generator) -> Array:
        if not isinstance(learner, OpeningChooser):
            return self._openings(count, rng)
        chosen = np.ascontiguousarray(learner.choose_openings(count, lambda n: self._openings(n, rng), rng), np.int8)
        if chosen.shape != (count, self._board.cells):
            raise InputError(
                f"choose_openings must return {count} rows of what draw gives, not the shape {chosen.shape}."
            )
        return chosen

    def _openings(self, count: int, rng: np.random.Generator) -> Array:
        openings = self._config.openings
        if not openings.share:
            return np.full((count, self._board.cells), -1, np.int8)
        plies = rng.integers(openings.min_plies, openings.max_plies + 1, count) * (rng.random(count) < openings.share)
        return random_openings(self._board, plies, rng)

    def _mix(self, stage: Stage, past: Sequence[float]) -> Iterator[tuple[str, Player | None, float]]:
        """Each opponent and its weight. `past` divides that of the pool."""
        for name, weight in stage.opponent.items():
            if name == POOL:
                yield from ((name, self._pool[i][1], weight * share / sum(past)) for i, share in enumerate(past))
            else:
                yield name, None if name == SELF else self._opponents[name], weight
