"""`compare`: every contender gets the same positions and the same openings. Which differences are real?"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from c4agents.solver.solver import GuideChoice
from c4env.errors import InputError, as_list, whole_number
from c4env.game.board import MAX_CELLS, Board
from c4env.player.agents import AnyPlayer, resolve, resolve_all
from c4env.player.source import Source
from c4env.runtime.kernels import Array
from c4train.comparing.contenders import contenders
from c4train.datasets.sampling import shipped_path
from c4train.judging.costs import Costs, Usage
from c4train.judging.evaluation import play_matches
from c4train.judging.exam import Exam, Files, OnProgress
from c4train.judging.faults import Fault, fault_blocks, fault_log, watched
from c4train.judging.intervals import Estimate, Interval, difference, mean_share
from c4train.judging.matches import Terms
from c4train.tables import Block, Report, Table, paragraph, percent, with_bounds

Entries = AnyPlayer | Sequence[AnyPlayer]
_ALL_PAIRS = 10  # pairs, beyond which the text has only those of the best row


@dataclass(frozen=True)
class Row:
    name: str
    seeds: int
    error_rate: float | None  # None on a board with no test positions
    interval: Interval | None
    scores: dict[str, Estimate]  # by opponent
    origin: Source


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    difference: float | None  # the first's error rate less the second's
    interval: Interval | None
    scores: dict[str, Estimate]  # by opponent: the first's score less the second's
    verdict: str


@dataclass(frozen=True, repr=False)
class Verdicts(Report):
    board: str
    positions: int
    in_data: int  # further positions, which are left out since some agent had them in its training data
    games: int  # of each agent against each opponent
    opening_plies: int
    seed: int
    results: list[Row]
    pairs: list[Pair]
    skipped: list[str]  # a message for each line or position that could not be graded
    faults: list[Fault]
    usage: list[Usage]

    has_error_rates = True

    def as_dict(self) -> dict[str, Any]:
        return {"rows" if name == "results" else name: value for name, value in super().as_dict().items()}

    def rows(self) -> list[dict[str, Any]]:
        table = []
        for row in self.results:
            cells = {"name": row.name, "seeds": row.seeds} | with_bounds("error_rate", row.error_rate, row.interval)
            for name, score in row.scores.items():
                cells |= with_bounds(f"score_vs_{name}", score.value, score.interval)
            table.append(cells | {"origin": row.origin})
        return table

    def blocks(self) -> list[Block]:
        header = ["Player", "Seeds", *(["Errors (95%)"] if self.positions else [])]
        header += [f"Score against\n{opponent}" for opponent in self.results[0].scores]
        rows = [
            [row.name, row.seeds]
            + ([percent(row.error_rate, row.interval, digits=1)] if self.positions else [])
            + [percent(score.value, score.interval, digits=1) for score in row.scores.values()]
            for row in self.results
        ]
        return [Table(header, rows), *map(paragraph, [*self._verdicts(), self._legend()]), *fault_blocks(self.faults)]

    def _verdicts(self) -> list[str]:
        if len(self.pairs) <= _ALL_PAIRS:
            return [pair.verdict for pair in self.pairs]
        best = min(self.results, key=lambda row: (row.error_rate or 0, [-each.value for each in row.scores.values()]))
        own = [pair.verdict for pair in self.pairs if best.name in (pair.first, pair.second)]
        return [*own, f"These are the pairs of the best row. --json has all {len(self.pairs):,}."]

    def _legend(self) -> str:
        said = []
        if self.positions:
            said.append(
                f"Errors: moves that throw away a win or a draw, in the same {self.positions:,} {self.board} positions."
            )
        if self.in_data:
            said.append(f"Another {self.in_data:,} were in training data, and are left out for all.")
        if self.results[0].scores:
            said.append(
                f"Score: in {self.games:,} games from the same {self.opening_plies}-ply openings. A draw counts half."
            )
        if len(self.pairs) * (bool(self.positions) + len(self.results[0].scores)) > 1:
            said.append("The differences' intervals are widened, so that all hold together 95% of the time.")
        return " ".join(said)


@dataclass
class _Results:
    """One contender's, with an entry in each list for each seed."""

    name: str
    sources: list[Source] = field(default_factory=list)
    errors: list[Array] = field(default_factory=list)  # by position
    scores: dict[str, list[Array]] = field(default_factory=dict)  # by opponent, and then by opening

    def is_complete(self) -> bool:
        return all(source.is_complete for source in self.sources)


def compare(
    players: Entries,
    *,
    search: str = "",
    opponents: Entries = (),
    positions: Files = (),
    labels: str | Sequence[str] = (),
    games: int = 400,
    opening_plies: int = 4,
    board: Board | str | None = None,
    seed: int = 0,
    sample: int | None = None,
    time_limit: float = 60,
    zero_based: bool = False,
    format: str | None = None,
    guide: GuideChoice = "auto",
    on_fault: str | None = None,
    progress: OnProgress | None = None,
) -> Verdicts:
    """Error rates and scores of players, runs and sweeps, and for each pair whether the difference is real.

    Args:
        players: Runs that differ only in their seed make one row, and so does each setting of a sweep.
        search: Options for all, such as "effort=1000".
        opponents: Each agent plays `games` games against each of these.
        positions: Files, in place of the built-in test positions. The keywords after `seed` are those of `grade`.
        labels: A name for each row.

    >>> compare(["alphabeta", "random"], sample=200).pairs[0].verdict  # doctest: +ELLIPSIS
    'alphabeta errs less than random, by ...'
    """
    rows, costs = contenders(as_list(players), search, as_list(labels), board), Costs()
    board, firsts = resolve_all([each[0] for each in rows.values()], board)
    rivals = list({agent.name: agent for agent in resolve_all(as_list(opponents), board)[1]}.values())
    log = fault_log(on_fault, [*firsts, *rivals])
    del firsts  # a sweep's agents may be large
    plies = whole_number("opening_plies", opening_plies, 1, MAX_CELLS - 1) if rivals else 0
    terms, exam = Terms(board, (whole_number("games", games, 2, 1_000_000) + 1) // 2 * 2, plies, seed), None
    if positions or shipped_path(board) or not rivals:
        exam = Exam.read(
            board, positions, sample, time_limit=time_limit, guide=guide, zero_based=zero_based, format=format
        )
    known, seen = (
        np.ones(len(exam.graded) if exam else 0, np.bool_),
        np.zeros(len(exam.graded) if exam else 0, np.bool_),
    )
    found = [_Results(name) for name in rows]
    for rival in rivals:
        costs.expect(rival, games=terms.games * sum(map(len, rows.values())))
    for results, specs in zip(found, rows.values(), strict=True):
        for number, spec in enumerate(specs):  # one at a time, since a sweep's agents may not fit in memory together
            agent = watched(resolve(spec, board)) if log else resolve(spec, board)
            costs.expect(agent, len(known), terms.games * len(rivals))
            if exam:
                answers = exam.answers(agent, np.random.default_rng([seed, number] if number else seed), log)
                results.errors.append(answers.wrong())
                known, seen = known & answers.known(), seen | answers.seen
            for match in play_matches(agent, rivals, [terms], log):
                points = (match.played.results() + 1) / 2
                results.scores.setdefault(match.opponent, []).append(points.reshape(-1, 2).mean(axis=1))
            results.sources.append(agent.source)
            if progress:
                progress(sum(len(each.sources) for each in found), sum(map(len, rows.values())))
    kept = np.flatnonzero(known & ~seen)
    if exam:  # a position that comes again, or mirrored, is no further evidence
        kept = kept[np.unique(exam.graded.positions.keys()[kept], return_index=True)[1]]
        if not len(kept):
            raise InputError(
                "Every position was in some agent's training data, or wasn't solved. Give other --positions."
            )
    pairs = list(combinations(found, 2))
    return Verdicts(
        board=str(board),
        positions=len(kept),
        in_data=int((known & seen).sum()),
        games=terms.games if rivals else 0,
        opening_plies=plies,
        seed=seed,
        results=[_row(each, kept) for each in found],
        pairs=[_pair(*pair, kept, among=len(pairs) * (bool(exam) + len(rivals))) for pair in pairs],
        skipped=exam.skipped(known) if exam else [],
        faults=log.faults() if log else [],
        usage=costs.usage(),
    )


def _errors(results: _Results, kept: Array) -> Array:
    return np.array(results.errors)[:, kept].astype(float)


def _row(results: _Results, kept: Array) -> Row:
    errors = mean_share(_errors(results, kept)) if results.errors else None
    scores = {name: mean_share(np.array(each)) for name, each in results.scores.items()}
    rate, interval = (errors.value, errors.interval) if errors else (None, None)
    origin = replace(results.sources[0], is_complete=results.is_complete())
    return Row(results.name, len(results.sources), rate, interval, scores, origin)


def _pair(first: _Results, second: _Results, kept: Array, among: int) -> Pair:
    are_trained = [bool(each.sources[0].weights) for each in (first, second)]
    gap = partial(difference, are_seeds=all(are_trained), among=among)
    errors = gap(_errors(first, kept), _errors(second, kept)) if first.errors else None
    scores = {name: gap(np.array(each), np.array(second.scores[name])) for name, each in first.scores.items()}
    said = [_sentence(first.name, second.name, errors, "errs less", "in errors", -1)] if errors else []
    said += [
        _sentence(first.name, second.name, each, f"scores more against {name}", f"against {name}", 1)
        for name, each in scores.items()
    ]
    if errors and (unknown := [each.name for each in (first, second) if not each.is_complete()]):
        said.append(f"But it isn't known whether {' or '.join(unknown)} has seen these positions.")
    if any(are_trained) and len(first.sources) == len(second.sources) == 1:
        said.append("That is about these agents alone, and not their settings: another seed may end elsewhere.")
    value, interval = (errors.value, errors.interval) if errors else (None, None)
    return Pair(first.name, second.name, value, interval, scores, " ".join(said))


def _sentence(first: str, second: str, gap: Estimate, does_better: str, measure: str, good: int) -> str:
    low, high = (100 * end for end in gap.interval)
    if not gap.sign():
        points = f"{100 * gap.value:+.2f} points (95%: {low:+.2f} to {high:+.2f})"
        return f"{first} and {second} are too close to call {measure}: {points}."
    better, worse = (first, second) if gap.sign() == good else (second, first)
    least, most = sorted(map(abs, (low, high)))
    return (
        f"{better} {does_better} than {worse}, by {abs(100 * gap.value):.2f} points (95%: {least:.2f} to {most:.2f})."
    )
