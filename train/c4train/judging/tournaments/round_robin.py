"""`tournament`: every pair of entrants plays a match."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, combinations
from pathlib import Path
from typing import Any

import numpy as np

from c4env.errors import InputError, PlayerError, as_list, whole_number
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.player import is_hosted
from c4env.player.agents import Agent, AnyPlayer
from c4env.player.declarations import guarantees_of
from c4env.player.faults import Absent
from c4env.player.kaggle.submission import checked_clock
from c4env.player.specs import Spec
from c4env.runtime.kernels import Array
from c4train.datasets.sampling import shipped_path
from c4train.judging.exam import Errors, Exam
from c4train.judging.faults import FaultLog, Watched, fault_log, watched
from c4train.judging.matches import Tally, Terms, game_lines
from c4train.judging.tournaments.entrants import named_entrants, submitted_entrants, submitted_specs
from c4train.judging.tournaments.ratings import in_blocks
from c4train.judging.tournaments.schedule import Job, run_jobs
from c4train.judging.tournaments.standings import Tournament
from c4train.outputs import check_output

_Played = tuple[Games, dict[int, PlayerError]]


class TournamentInterrupted(KeyboardInterrupt):
    """Ctrl-C, with the `result` of the pairs that had been played."""

    def __init__(self, result: Tournament) -> None:
        self.result = result


def tournament(
    players: AnyPlayer | Sequence[AnyPlayer] = (),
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
    may_forfeit = bool(fault_log(on_fault or ("stop" if submissions is None else "forfeit")))
    whole_number("sample", sample, 0, 100_000)
    clock = _clock(seconds, overage, submissions is not None)
    specs = [] if submissions is None else submitted_specs(Path(submissions), clock)
    board, entrants = named_entrants(
        given, checkpoints or (len(given) == 1 and not specs), board, may_forfeit, len(specs)
    )
    check_output(save_games, [*chain(*map(Agent.files, entrants), *map(Spec.files, specs))])
    terms = Terms(board, games, opening_plies, seed)
    entrants += submitted_entrants(specs, board, may_forfeit, [entrant.name for entrant in entrants])
    event = _RoundRobin(entrants, terms, may_forfeit, None if save_games is None else Path(save_games))
    try:
        event.run(sample, progress or (lambda done, count: None))
    except KeyboardInterrupt:
        if not event.results:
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
    def __init__(self, entrants: list[Agent], terms: Terms, may_forfeit: bool, games_file: Path | None) -> None:
        self._agents = list(map(watched, entrants)) if may_forfeit else entrants
        self._terms, self._may_forfeit, self._games_file = terms, may_forfeit, games_file
        self._pairs = list(combinations(range(len(entrants)), 2))
        self.results: dict[tuple[int, int], tuple[Tally, Array]] = {}  # with the first one's points by block
        self._forfeited: dict[int, _Played] = {}  # by pair, so that examples don't depend on which finished first
        self._errors: dict[int, Errors | None] = {}

    def run(self, sample: int, progress: Callable[[int, int], object]) -> None:
        def finish_pair(index: int, result: _Played) -> None:
            self._record(index, *result)
            progress(len(self.results), len(self._pairs))

        run_jobs([self._job(partial(self._play, *pair), *pair) for pair in self._pairs], finish_pair)
        if sample and shipped_path(self._terms.board):
            exam = Exam.read(self._terms.board, sample=sample)
            jobs = [self._job(partial(self._examine, exam, agent), index) for index, agent in enumerate(self._agents)]
            run_jobs(jobs, self._errors.__setitem__)

    def _job(self, work: Callable[[], Any], *indices: int) -> Job:
        """Code of which nothing is known stays on the caller's thread."""
        players = [self._agents[index].player for index in indices]
        is_safe = all(is_hosted(p) or isinstance(p, Absent) or guarantees_of(p).no_memory for p in players)
        return Job(work, frozenset(indices), is_safe and any(map(is_hosted, players)))

    def _play(self, a: int, b: int) -> _Played:
        raised: dict[int, PlayerError] = {}
        first, second = self._agents[a].player, self._agents[b].player
        return self._terms.play(first, second, True, raised if self._may_forfeit else None), raised

    def _examine(self, exam: Exam, agent: Agent) -> Errors | None:
        """A fault counts as an error. There is no figure for a player that is absent, or keeps running out of time."""
        player = agent.player
        if isinstance(player, Watched) and not player.is_withdrawn():
            player.games = player.timeouts = 0
        errors = exam.answers(agent, np.random.default_rng(self._terms.seed), FaultLog()).errors()
        return None if isinstance(player, Absent) or (isinstance(player, Watched) and player.is_withdrawn()) else errors

    def _record(self, index: int, games: Games, raised: dict[int, PlayerError]) -> None:
        a, b = self._pairs[index]
        if self._games_file:  # pair by pair, so that they outlast a kill
            with self._games_file.open("a" if self.results else "w", encoding="utf-8", errors="replace") as file:
                file.write(game_lines(games, self._agents[b].name, self._agents[a].name))
        if games.forfeits.any():
            self._forfeited[index] = games, raised
        self.results[a, b] = Tally.of(games), in_blocks((games.results() + 1) / 2)

    def standings(self, finished: bool) -> Tournament:
        log = FaultLog()
        for index, result in sorted(self._forfeited.items()):
            a, b = self._pairs[index]
            log.add_games((self._agents[a].name, self._agents[b].name), *result)
        return Tournament.of(self._agents, self._terms, self.results, self._errors, log.faults(), finished)
