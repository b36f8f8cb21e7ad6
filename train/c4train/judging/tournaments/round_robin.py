"""`tournament`: every pair of entrants plays a match."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from c4agents.origin import origin_of
from c4env.errors import InputError, PlayerError, as_list, whole_number
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.player import Player, is_hosted
from c4env.player.declarations import guarantees_of
from c4env.player.kaggle.submission import checked_clock
from c4train.judging.faults import Absent, FaultLog, forfeits, watched
from c4train.judging.grades import Errors
from c4train.judging.matches import Tally, Terms, game_lines
from c4train.judging.tournaments.entrants import Entrant, named_entrants, submitted_entrants, submitted_specs
from c4train.judging.tournaments.error_rates import errors_of, sample_of
from c4train.judging.tournaments.ratings import bradley_terry
from c4train.judging.tournaments.schedule import Job, run_jobs
from c4train.judging.tournaments.standings import Rating, Tournament
from c4train.outputs import check_output

_Played = tuple[Games, dict[int, PlayerError]]


class TournamentInterrupted(KeyboardInterrupt):
    """Ctrl-C, with the `result` of the pairs that had been played."""

    def __init__(self, result: Tournament) -> None:
        self.result = result


def tournament(
    players: str | Sequence[str | Player] = (),
    *,
    games: int = 200,
    opening_plies: int = 4,
    checkpoints: bool = False,
    board: Board | str | None = None,
    seed: int = 0,
    submissions: str | os.PathLike[str] | None = None,
    seconds: float | None = None,
    overage: float | None = None,
    on_fault: str | None = None,
    sample: int = 200,
    save_games: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Tournament:
    """Every pair plays the same openings from both sides. `random` always takes part, as the zero of the scale.

    A run folder that is named alone, or with `checkpoints`, enters all of its checkpoints, the best one included.
    What the folder `submissions` holds is entered too, on the clock of `seconds` and `overage`. `on_fault` is then
    "forfeit" by default, and otherwise "stop". Each entrant is also graded on a `sample` of test positions.
    After Ctrl-C, the `KeyboardInterrupt` has what was played as its `result`.
    """
    given = as_list(players)
    may_forfeit = forfeits(on_fault or ("stop" if submissions is None else "forfeit"))
    whole_number("sample", sample, 0, 100_000)
    clock = _clock(seconds, overage, submissions is not None)
    specs = [] if submissions is None else submitted_specs(Path(submissions), clock)
    check_output(save_games, [*given, *(file for spec in specs for file in spec.files())])
    board, entrants = named_entrants(
        given, checkpoints or (len(given) == 1 and not specs), board, may_forfeit, len(specs)
    )
    terms = Terms(board, games, opening_plies, seed)
    entrants += submitted_entrants(specs, board, may_forfeit, [entrant.name for entrant in entrants])
    event = _RoundRobin(entrants, terms, may_forfeit, None if save_games is None else Path(save_games))
    try:
        event.run(sample, progress or (lambda done, count: None))
    except KeyboardInterrupt:
        if not event.played.any():
            raise
        raise TournamentInterrupted(event.standings(finished=False)) from None
    return event.standings(finished=True)


def _clock(seconds: float | None, overage: float | None, has_folder: bool) -> dict[str, float]:
    clock = {name: value for name, value in (("seconds", seconds), ("overage", overage)) if value is not None}
    if clock and not has_folder:
        raise InputError("--seconds and --overage go with --submissions. For a player, write kaggle:FILE.py:seconds=1.")
    checked_clock(**clock)
    return clock


class _RoundRobin:
    def __init__(self, entrants: list[Entrant], terms: Terms, may_forfeit: bool, games_file: Path | None) -> None:
        self._entrants, self._terms, self._may_forfeit, self._games_file = entrants, terms, may_forfeit, games_file
        self._players = [watched(each.name, each.player) if may_forfeit else each.player for each in entrants]
        self._pairs = list(combinations(range(len(entrants)), 2))
        square = len(entrants), len(entrants)
        self.played, self._scores, self._distinct = np.zeros(square, bool), np.zeros(square), np.zeros(square, int)
        self._forfeited: dict[int, _Played] = {}  # by pair, so that examples don't depend on which finished first
        self._errors: dict[int, Errors | None] = {}

    def run(self, sample: int, progress: Callable[[int, int], object]) -> None:
        def finish_pair(index: int, result: _Played) -> None:
            self._record(index, *result)
            progress(int(self.played.sum()) // 2, len(self._pairs))

        run_jobs([self._job(partial(self._play, *pair), *pair) for pair in self._pairs], finish_pair)
        if positions := sample_of(self._terms.board, sample):
            graders = [partial(errors_of, player, *positions, self._terms.seed) for player in self._players]
            run_jobs([self._job(work, index) for index, work in enumerate(graders)], self._errors.__setitem__)

    def _job(self, work: Callable[[], Any], *indices: int) -> Job:
        """Code of which nothing is known stays on the caller's thread."""
        players = [self._players[index] for index in indices]
        is_safe = all(is_hosted(p) or isinstance(p, Absent) or guarantees_of(p).no_memory for p in players)
        return Job(work, frozenset(indices), is_safe and any(map(is_hosted, players)))

    def _play(self, a: int, b: int) -> _Played:
        raised: dict[int, PlayerError] = {}
        games = self._terms.play(self._players[a], self._players[b], True, raised if self._may_forfeit else None)
        return games, raised

    def _record(self, index: int, games: Games, raised: dict[int, PlayerError]) -> None:
        (a, b), tally = self._pairs[index], Tally.of(games)
        if self._games_file:  # pair by pair, so that they outlast a kill
            with self._games_file.open("a" if self.played.any() else "w", encoding="utf-8", errors="replace") as file:
                file.write(game_lines(games, self._entrants[b].name, self._entrants[a].name))
        if games.forfeits.any():
            self._forfeited[index] = games, raised
        self._scores[a, b], self._scores[b, a] = tally.score, 1 - tally.score
        self._distinct[[a, b], [b, a]] = tally.distinct
        self.played[[a, b], [b, a]] = True

    def standings(self, finished: bool) -> Tournament:
        terms, names, log = self._terms, [entrant.name for entrant in self._entrants], FaultLog()
        for index, result in sorted(self._forfeited.items()):
            a, b = self._pairs[index]
            log.add((names[a], names[b]), *result)
        elo, margin = bradley_terry(self._scores, terms.games * self.played, self._distinct, names.index("random"))
        order = np.argsort(-elo, kind="stable").tolist()
        return Tournament(
            str(terms.board),
            terms.games,
            terms.opening_plies,
            terms.seed,
            [self._rating(index, float(elo[index]), float(margin[index])) for index in order],
            [[float(self._scores[a, b]) if self.played[a, b] else None for b in order] for a in order],
            self._distinct[order][:, order].tolist(),
            log.faults(),
            max((errors.positions for errors in self._errors.values() if errors), default=0),
            finished,
        )

    def _rating(self, index: int, elo: float, margin: float) -> Rating:
        entrant, met, errors = self._entrants[index], self.played[index], self._errors.get(index)
        return Rating(
            entrant.name,
            elo,
            (elo - margin, elo + margin),
            origin_of(entrant.player),
            self._terms.games * int(met.sum()),
            float(self._scores[index, met].mean()) if met.any() else None,
            errors.error_rate if errors else None,
            errors.interval if errors else None,
        )
