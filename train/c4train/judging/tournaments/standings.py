"""What `tournament` reports."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import comb
from typing import Any

import numpy as np

from c4env.game.games import Games
from c4env.player.source import Source
from c4env.runtime.kernels import Array
from c4train.judging.costs import Usage
from c4train.judging.exam import Errors
from c4train.judging.faults import Fault, fault_blocks, fault_cells
from c4train.judging.intervals import Interval, share_interval
from c4train.judging.matches import Tally, Terms
from c4train.judging.tournaments.ratings import Ratings, Results, in_blocks, lead_for
from c4train.tables import Block, Report, Table, bullets, paragraph, percent, with_bounds

_CROSS_TABLE = 12  # players, up to which the text shows each pair's score
_MOST_MISFITS = 3  # in the text
_SANDBOXES = (  # by the number of protections
    "Sandbox: none. The programs ran with your rights.",
    "Sandbox: files. Each program could use only its own files, but any network.",
    "Sandbox: files and network. Each program had only its own files, and no TCP.",
)


@dataclass
class Profile:
    """What is known of an entrant, apart from its results."""

    name: str
    origin: Source
    errors: Errors | None = None
    notes: list[str] = field(default_factory=list)  # on how it was judged
    refusals: list[str] = field(default_factory=list)  # why Kaggle would refuse it


@dataclass(frozen=True)
class Pairing:
    """A match, as its first player sees it."""

    tally: Tally
    points: Array  # `in_blocks`
    trials: int

    @classmethod
    def of(cls, games: Games) -> "Pairing":
        """Random openings are independent draws. From the empty board, a repeated game is no further evidence."""
        tally = Tally.of(games)
        return cls(tally, in_blocks((games.results() + 1) / 2), tally.games if games.openings.any() else tally.distinct)


Pairings = Mapping[tuple[int, int], Pairing]  # by the indices of the players


@dataclass(frozen=True)
class Rating:
    player: str
    elo: float | None  # None for a player that has had no game
    interval: Interval | None  # in a round robin, its width is that of the distance from the mean of all the ratings
    origin: Source
    games: int = 0
    score: float | None = None  # in all of those
    error_rate: float | None = None  # on the sample of test positions, less any that it has seen
    error_interval: Interval | None = None
    beats_next: bool | None = None  # whether its lead over the next in rank is real
    score_interval: Interval | None = None  # on a ladder
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Misfit:
    """A pair whose result fits no single ranking."""

    first: str
    second: str
    score: float  # the first's
    expected: float  # by their ratings

    def __str__(self) -> str:
        return (
            f"{self.first} scores {self.score:.0%} against {self.second}, where the ratings give {self.expected:.0%}."
        )


@dataclass(frozen=True, repr=False)
class Tournament(Report):
    board: str
    games: int  # for each pair
    opening_plies: int
    seed: int
    ratings: list[Rating]  # strongest first
    scores: list[list[float | None]]  # each of `ratings` against each of `opponents`, or else of `ratings`
    distinct: list[list[int]]  # the distinct games of each pair
    misfits: list[Misfit]
    faults: list[Fault]
    sample: int  # the test positions behind the error rates
    finished: bool
    opponents: list[str]  # the ladder, if there is one
    identical: list[list[str]]  # groups of entrants that chose the same moves wherever they were asked the same
    programs: int  # the players that ran in a process of their own
    sandbox: list[str]  # the protections that were in force round them all
    usage: Sequence[Usage] = ()

    has_error_rates = True

    @classmethod
    def of(
        cls, entrants: Sequence[Profile], opponents: list[str], terms: Terms, results: Pairings, **facts: Any
    ) -> "Tournament":
        """In `results`, the `opponents` are counted after the entrants."""
        count = len(entrants) + len(opponents)
        scores, distinct = np.full((count, count), np.nan), np.zeros((count, count), np.int64)
        for (a, b), pairing in results.items():
            scores[[a, b], [b, a]] = pairing.tally.score, 1 - pairing.tally.score
            distinct[[a, b], [b, a]] = pairing.tally.distinct
        plain = [_unrated(each, row[~np.isnan(row)], terms) for each, row in zip(entrants, scores, strict=False)]
        rated, misfits = (_on_ladder(plain, results), []) if opponents else _in_round_robin(plain, results, terms)
        order = [*rated, *(index for index in range(len(entrants)) if index not in rated)]
        others = range(len(entrants), count) if opponents else order
        return cls(
            board=str(terms.board),
            games=terms.games,
            opening_plies=terms.opening_plies,
            seed=terms.seed,
            ratings=[rated.get(index, plain[index]) for index in order],
            scores=[[float(scores[a, b]) if distinct[a, b] else None for b in others] for a in order],
            distinct=distinct[np.ix_(order, others)].tolist(),
            misfits=misfits,
            sample=max((each.errors.positions for each in entrants if each.errors), default=0),
            opponents=opponents,
            **facts,
        )

    def rows(self) -> list[dict[str, Any]]:
        """One for each player, with its score against each opponent of the ladder, or else against each rank."""
        others = self.opponents or range(1, len(self.ratings) + 1)
        twins = {name: [other for other in group if other != name] for group in self.identical for name in group}
        return [
            {"rank": rank, "player": rating.player}
            | with_bounds("elo", rating.elo, rating.interval)
            | {f"vs_{other}": score for other, score in zip(others, scores, strict=True)}
            | {"games": rating.games}
            | with_bounds("score", rating.score, rating.score_interval)
            | with_bounds("error_rate", rating.error_rate, rating.error_interval)
            | {"origin": rating.origin}
            | fault_cells(rating.player, self.faults)
            | {"beats_next": rating.beats_next, "finished": self.finished}
            | {"notes": " ".join(rating.notes), "same_moves_as": twins.get(rating.player, [])}
            for rank, rating, scores in zip(self._ranks(), self.ratings, self.scores, strict=True)
        ]

    def _ranks(self) -> list[int | None]:
        """On a ladder, equal scores share a rank."""
        scores = [rating.score for rating in self.ratings]
        return [
            None if not rating.games else 1 + (scores.index(rating.score) if self.opponents else place)
            for place, rating in enumerate(self.ratings)
        ]

    def blocks(self) -> list[Block]:
        title = f"These results fit no single ranking, in {len(self.misfits):,} of the pairs:"
        return [
            f"{self.board}, {self.games} games a pair, from {self.opening_plies} random plies",
            *self._interruption(),
            self._table(),
            self._legend(),
            *([bullets(title, self.misfits[:_MOST_MISFITS])] if self.misfits else []),
            *fault_blocks(self.faults),
            *self._notes(),
        ]

    def _table(self) -> Table:
        ratings, close = self.ratings, ["~" if rating.beats_next is False else "" for rating in self.ratings]
        columns: dict[str, list[Any]] = {
            "#": [f"{rank or '-'}{mark}" for rank, mark in zip(self._ranks(), close, strict=True)],
            "Player": [rating.player for rating in ratings],
        }
        if self.opponents:
            columns["Score (95%)"] = [percent(r.score, r.score_interval) for r in ratings]
        else:
            columns["Elo"] = ["-" if r.elo is None else round(r.elo) for r in ratings]
            columns["95%"] = [" to ".join(str(round(end)) for end in r.interval or ()) for r in ratings]
        if self.sample:
            columns["Errors"] = [percent(r.error_rate) for r in ratings]
        if self.faults:
            columns["Faults"] = [sum(f.count for f in self.faults if f.player == r.player) or "" for r in ratings]
        if self.opponents or len(ratings) <= _CROSS_TABLE:
            for place, other in enumerate(self.opponents or range(1, len(ratings) + 1)):
                columns[f"vs\n{other}" if self.opponents else f"vs {other}"] = [_share(r[place]) for r in self.scores]
        else:
            columns["Score"] = [_share(rating.score) for rating in ratings]
        return Table(list(columns), list(zip(*columns.values(), strict=True)), 2)

    def _legend(self) -> str:
        if self.opponents:
            lines = ["Score: in all its games, where a draw counts half. No other entrant changes it."]
        else:
            lines = ["Elo: random is 0, and a lead of 400 means scoring ten times as much."]
            lines.append("95%: how sure each rating is, measured from the mean of all.")
        if any(rating.beats_next is False for rating in self.ratings):
            lines.append("~: too close to call against the next player.")
        if self.sample:
            lines.append(f"Errors: moves that throw away a win or a draw, in up to {self.sample:,} unseen positions.")
        if not self.opponents and len(self.ratings) > _CROSS_TABLE:
            lines.append("Score: in all its games, where a draw counts half. --csv has each pair's.")
        elif not self.opponents:
            lines.append("vs N: the row's score against player N, where a draw counts half.")
        if self.programs:
            lines.append(_SANDBOXES[len(self.sandbox)])
        return "\n".join(lines)

    def _notes(self) -> list[Block]:
        notes = [f"{rating.player}: {note}" for rating in self.ratings for note in rating.notes]
        where = ("all their games" if self.opponents else "the trial games") + " and test positions" * bool(self.sample)
        notes += [f"{', '.join(group)} chose the same moves in {where}." for group in self.identical]
        if self.identical:
            notes[-1] += " Unchanged starter code does that, and so do programs that use the same method."
        return [bullets("Notes:", notes)] if notes else []

    def _interruption(self) -> list[Block]:
        if self.finished:
            return []
        played, count = sum(score is not None for row in self.scores for score in row), len(self.ratings)
        played, pairs = (played, count * len(self.opponents)) if self.opponents else (played // 2, comb(count, 2))
        return [paragraph(f"Interrupted after {played:,} of {pairs:,} pairs. The ratings rest on those alone.")]


def _unrated(entrant: Profile, scores: Array, terms: Terms) -> Rating:
    return Rating(
        player=entrant.name,
        elo=None,
        interval=None,
        origin=entrant.origin,
        games=terms.games * len(scores),
        score=round(float(scores.mean()), 12) if len(scores) else None,  # so that equal sums are equal
        error_rate=entrant.errors.error_rate if entrant.errors else None,
        error_interval=entrant.errors.interval if entrant.errors else None,
        notes=[*entrant.notes, *(f"Kaggle would refuse it: {reason}." for reason in entrant.refusals)],
    )


def _on_ladder(plain: list[Rating], results: Pairings) -> dict[int, Rating]:
    """Those that have played, best first. Each Elo is the lead over the ladder that its own score means."""
    distinct, rated = Counter[int](), {}
    for (index, _), pairing in results.items():
        distinct[index] += pairing.tally.distinct
    for index in sorted(distinct, key=lambda index: (-(plain[index].score or 0), index)):
        low, high = share_interval(score := plain[index].score or 0, distinct[index])
        interval = lead_for(low), lead_for(high)
        rated[index] = replace(plain[index], elo=lead_for(score), interval=interval, score_interval=(low, high))
    return rated


def _in_round_robin(plain: list[Rating], results: Pairings, terms: Terms) -> tuple[dict[int, Rating], list[Misfit]]:
    """Those that have played, best first."""
    indices, pairs = np.unique(sorted(results), return_inverse=True)
    pairings = [results[pair] for pair in sorted(results)]
    points, trials = np.array([each.points for each in pairings]), np.array([each.trials for each in pairings])
    played = Results(pairs.reshape(-1, 2), points, np.tile(in_blocks(np.ones(terms.games)), (len(points), 1)), trials)
    ratings, names = Ratings.of(played, len(indices)), [plain[index].player for index in indices]
    elo, margins = ratings.elo - (ratings.elo[names.index("random")] if "random" in names else 0), ratings.margins()
    ranks, rated = np.argsort(-elo, kind="stable").tolist(), {}
    for rank, beats_next in zip(ranks, [*ratings.leads(ranks), None], strict=True):
        index, interval = int(indices[rank]), (float(elo[rank] - margins[rank]), float(elo[rank] + margins[rank]))
        rated[index] = replace(plain[index], elo=float(elo[rank]), interval=interval, beats_next=beats_next)
    return rated, [Misfit(names[a], names[b], *shares) for a, b, *shares in ratings.misfits(played)]


def _share(score: float | None) -> str:
    return "-" if score is None else f"{score:.0%}"
