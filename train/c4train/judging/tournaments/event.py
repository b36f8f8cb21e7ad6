"""A tournament's work: auditions, matches, exams and diagnoses. Each depends only on its players and the rules."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np

from c4env.errors import PlayerError
from c4env.game.games import Games
from c4env.player.agents import Agent, resolve
from c4env.player.declarations import meter_of
from c4env.player.faults import Absent
from c4env.player.source import Source
from c4env.player.specs import Spec
from c4train.datasets.sampling import shipped_path
from c4train.judging.costs import Costs
from c4train.judging.exam import Errors, Exam
from c4train.judging.faults import FaultLog, Watched, watched
from c4train.judging.matches import Terms, game_lines
from c4train.judging.tournaments.auditions import Audition, audition, digest
from c4train.judging.tournaments.entrants import Entrant, remarks_of
from c4train.judging.tournaments.records import Record, Records
from c4train.judging.tournaments.schedule import Job, run_jobs
from c4train.judging.tournaments.standings import Pairing, Profile, Tournament

_GAME_ARRAYS = ("moves", "seats", "winners", "openings", "forfeits", "notes")


@dataclass(frozen=True)
class Rules:
    terms: Terms
    sample: int = 0
    may_forfeit: bool = False
    at_once: int = 1  # jobs
    diagnose: Callable[[Agent, FaultLog], str] | None = None  # gives HTML
    diagnosis_requests: int = 0  # that this takes of a language model


class Event:
    """Players are known by their index: the entrants, and then the ladder."""

    def __init__(self, entrants: list[Entrant], ladder: list[Entrant], rules: Rules, records: Records) -> None:
        self._players, self._count, self._rules, self._records = [*entrants, *ladder], len(entrants), rules, records
        self._protections = [each.protections() for each in self._players if each.is_program]
        own, rungs = range(len(entrants)), range(len(entrants), len(self._players))
        self._pairs: list[tuple[int, int]] = list(product(own, rungs) if ladder else combinations(own, 2))
        self._profiles = [Profile(each.name, each.source) for each in self._players]
        self._auditions = [Audition()] * len(self._players)
        self._forfeited: dict[tuple[int, int], Any] = {}  # by pair, so that examples don't depend on which ended first
        self._digests: dict[int, dict[object, str]] = {index: {} for index in own}  # of moves, by what was asked
        self._costs = Costs()
        self.results: dict[tuple[int, int], Pairing] = {}
        self.diagnoses: dict[str, str] = {}  # by name, as HTML

    def run(self, progress: Callable[[int, int], object]) -> None:
        board, sample = self._rules.terms.board, self._rules.sample
        for rung in self._players[self._count :]:
            with rung.playing(may_be_absent=False):  # a broken opponent would give every entrant full marks
                pass
        everyone = [(index,) for index in range(self._count)]
        tried = [(index,) for index, each in enumerate(self._players[: self._count]) if each.is_program or each.clock]
        has_exam, diagnose = bool(sample and shipped_path(board)), self._rules.diagnose
        done, total = 0, len(self._pairs) + self._count * (has_exam + bool(diagnose))

        for index, each in enumerate(self._players):
            if isinstance(each.given, Agent) and meter_of(each.given.player):
                positions = (sample * has_exam + self._rules.diagnosis_requests) * (index < self._count)
                matches = sum(index in pair for pair in self._pairs)
                self._costs.expect(each.given, positions, self._rules.terms.games * matches)

        def stage(name: str, work: Callable[..., Record], note: Callable[..., None], groups: Sequence[Any]) -> None:
            def finish(index: int, record: Record) -> None:
                nonlocal done
                note(*groups[index], *record)
                done += name != "audition"
                progress(done, total)

            run_jobs([self._job(name, work, group) for group in groups], finish, self._rules.at_once)

        stage("audition", self._audition, self._note_audition, tried)
        stage("match", self._play, self._note_match, self._pairs)
        if has_exam:
            exam = partial(self._examine, Exam.read(board, sample=sample))
            stage(f"exam of {sample}", partial(self._ask_alone, exam), self._note_exam, everyone)
        if diagnose:
            asking = partial(self._ask_alone, lambda agent, log: {"html": diagnose(agent, log)})
            stage(f"diagnosis of {sample}", asking, self._note_diagnosis, everyone)

    def _job(self, name: str, work: Callable[..., Record], indices: Sequence[int]) -> Job:
        players = [self._players[index] for index in indices]
        key = [name, self._rules.terms, self._rules.may_forfeit, [self._auditions[i].from_empty for i in indices]]
        key += [part for player in players for part in (player.name, player.fingerprint)]
        is_apart = all(each.is_thread_safe for each in players) and any(isinstance(e.given, Spec) for e in players)
        return Job(partial(self._records.kept, key, partial(work, *indices)), is_apart)

    def _audition(self, index: int) -> Record:
        return {"audition": asdict(audition(self._players[index], self._rules.terms, self._rules.may_forfeit))}, {}

    def _note_audition(self, index: int, values: dict[str, Any], arrays: object) -> None:
        found = self._auditions[index] = Audition(**values["audition"])
        self._players[index] = found.applied_to(self._players[index])
        self._profiles[index].origin = Source.from_stored(found.source)
        self._profiles[index].notes += found.notes()
        self._note_remarks(index, found.remarks)

    def _note_remarks(self, index: int, remarks: list[str]) -> None:
        self._profiles[index].refusals = sorted({*self._profiles[index].refusals, *remarks})

    def _play(self, a: int, b: int) -> Record:
        terms, may_forfeit, raised = self._rules.terms, self._rules.may_forfeit, dict[int, PlayerError]()
        if self._auditions[a].from_empty or self._auditions[b].from_empty:
            terms = replace(terms, opening_plies=0)
        with self._players[a].playing(may_forfeit) as first, self._players[b].playing(may_forfeit) as second:
            players = [(watched(each) if may_forfeit else each).player for each in (first, second)]
            games = terms.play(players[0], players[1], True, raised if may_forfeit else None)
        faults = [[game, fault.kind, fault.cause] for game, fault in raised.items()]
        values = {"faults": faults, "remarks": [remarks_of(first), remarks_of(second)]}
        return values, {name: getattr(games, name) for name in _GAME_ARRAYS}

    def _note_match(self, a: int, b: int, values: dict[str, Any], arrays: dict[str, Any]) -> None:
        games = Games(self._rules.terms.board, **arrays)
        self._records.add_games(partial(game_lines, games, self._players[b].name, self._players[a].name))
        if games.forfeits.any():
            self._forfeited[a, b] = games, {game: PlayerError(*fault) for game, *fault in values["faults"]}
        for index, remarks in zip((a, b), values["remarks"], strict=True):
            self._note_remarks(index, remarks)
        if b >= self._count:
            self._digests[a][b] = digest([games.moves])
        self.results[a, b] = Pairing.of(games)

    def _ask_alone(self, ask: Callable[[Agent, FaultLog], dict[str, Any]], index: int) -> Record:
        """Positions that are part of no game, in which a fault counts as an error. One that can't play has none."""
        if self._auditions[index].from_empty:
            return {}, {}
        with self._players[index].playing(self._rules.may_forfeit) as agent:
            if isinstance(agent.player, Absent):
                return {"causes": [agent.player.fault.cause]}, {}
            values = ask(agent, log := FaultLog())
        return values | {"causes": [fault.example.message for fault in log.faults()]}, {}

    def _examine(self, exam: Exam, agent: Agent, log: FaultLog) -> dict[str, Any]:
        """There is no figure for a player that keeps running out of time."""
        agent = watched(agent)
        answers = exam.answers(agent, np.random.default_rng(self._rules.terms.seed), log)
        if isinstance(agent.player, Watched) and agent.player.is_withdrawn():
            return {}
        return {"errors": asdict(answers.errors()), "moves": digest([answers.columns])}

    def _note_diagnosis(self, index: int, values: dict[str, Any], arrays: object) -> None:
        self.diagnoses[self._players[index].name] = values.get("html", "")

    def _note_exam(self, index: int, values: dict[str, Any], arrays: object) -> None:
        if errors := values.get("errors"):
            interval = errors["interval"] and tuple(errors["interval"])
            self._profiles[index].errors = Errors(**errors | {"interval": interval})
            self._digests[index]["exam"] = values["moves"]

    def _identical(self) -> list[list[str]]:
        """The groups of entrants that made the same moves wherever they were asked the same."""
        groups: dict[object, list[str]] = {}
        for index, digests in self._digests.items():
            if moves := self._auditions[index].moves:
                groups.setdefault((moves, frozenset(digests.items())), []).append(self._players[index].name)
        return [names for names in groups.values() if len(names) > 1]

    def standings(self, finished: bool) -> Tournament:
        log = FaultLog()
        for (a, b), forfeited in sorted(self._forfeited.items()):
            log.add_games((self._players[a].name, self._players[b].name), *forfeited)
        return Tournament.of(
            self._profiles[: self._count],
            [rung.name for rung in self._players[self._count :]],
            self._rules.terms,
            self.results,
            faults=log.faults(),
            identical=self._identical() if finished else [],
            programs=len(self._protections),
            sandbox=min(self._protections, key=len, default=[]),
            finished=finished,
            usage=self._costs.usage(),
        )


def rated(agents: Sequence[Agent], terms: Terms) -> Tournament:
    """A plain round robin of agents and `random`."""
    entrants = [Entrant(each.name, each, terms.board, None) for each in (*agents, resolve("random", terms.board))]
    event = Event(entrants, [], Rules(terms), Records(None, None))
    event.run(lambda done, count: None)
    return event.standings(finished=True)
