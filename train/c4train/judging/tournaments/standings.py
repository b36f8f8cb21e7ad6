"""What `tournament` reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from c4env.player.agents import Agent
from c4env.player.source import Source
from c4env.runtime.kernels import Array
from c4train.judging.exam import Errors
from c4train.judging.faults import Fault, fault_blocks, fault_cells
from c4train.judging.intervals import Interval
from c4train.judging.matches import Tally, Terms
from c4train.judging.tournaments.ratings import Ratings, Results, in_blocks
from c4train.tables import Block, Report, Table, bullets, paragraph, percent, with_bounds

_CROSS_TABLE = 12  # players, up to which the text shows each pair's score


_MOST_MISFITS = 3  # in the text


@dataclass(frozen=True)
class Rating:
    player: str
    elo: float | None  # None for a player that has had no game
    interval: Interval | None  # its width is that of the distance from the mean of all the ratings
    origin: Source
    games: int = 0
    score: float | None = None  # in all of those
    error_rate: float | None = None  # on the sample of test positions, less any that it has seen
    error_interval: Interval | None = None
    beats_next: bool | None = None  # whether its lead over the next in rank is real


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
    scores: list[list[float | None]]  # row against column, in the order of `ratings`; a draw counts half
    distinct: list[list[int]]  # the distinct games of each pair
    misfits: list[Misfit]
    faults: list[Fault]
    sample: int  # the test positions behind the error rates
    finished: bool

    has_error_rates = True

    @classmethod
    def of(
        cls,
        agents: Sequence[Agent],
        terms: Terms,
        results: Mapping[tuple[int, int], tuple[Tally, Array]],
        errors: Mapping[int, Errors | None],
        faults: list[Fault],
        finished: bool,
    ) -> "Tournament":
        """`results` are by the indices of a pair, with the first one's points `in_blocks`."""
        scores, distinct = np.full((len(agents),) * 2, np.nan), np.zeros((len(agents),) * 2, np.int64)
        for (a, b), (tally, _) in results.items():
            scores[[a, b], [b, a]], distinct[[a, b], [b, a]] = (tally.score, 1 - tally.score), tally.distinct
        rated, pairs = np.unique(sorted(results), return_inverse=True)
        tallies, points = zip(*(results[pair] for pair in sorted(results)), strict=True)
        # Random openings are independent draws. From the empty board, a repeated game is no further evidence.
        trials = np.array([tally.games if terms.opening_plies else tally.distinct for tally in tallies])
        games = np.tile(in_blocks(np.ones(terms.games)), (len(points), 1))
        played = Results(pairs.reshape(-1, 2), np.array(points), games, trials)
        ratings, names = Ratings.of(played, len(rated)), [agents[index].name for index in rated]
        elo, margins = ratings.elo - (ratings.elo[names.index("random")] if "random" in names else 0), ratings.margins()
        ranks = np.argsort(-elo, kind="stable").tolist()
        rows = []
        for rank, beats_next in zip(ranks, [*ratings.leads(ranks), None], strict=True):
            own, met = errors.get(rated[rank]), scores[rated[rank]][distinct[rated[rank]] > 0]
            rating = Rating(
                player=names[rank],
                elo=float(elo[rank]),
                interval=(float(elo[rank] - margins[rank]), float(elo[rank] + margins[rank])),
                origin=agents[rated[rank]].source,
                games=terms.games * len(met),
                score=float(met.mean()),
                error_rate=own.error_rate if own else None,
                error_interval=own.interval if own else None,
                beats_next=beats_next,
            )
            rows.append(rating)
        order = [*rated[ranks], *np.setdiff1d(np.arange(len(agents)), rated)]
        return cls(
            board=str(terms.board),
            games=terms.games,
            opening_plies=terms.opening_plies,
            seed=terms.seed,
            ratings=rows + [Rating(agents[i].name, None, None, agents[i].source) for i in order[len(rows) :]],
            scores=[[float(scores[a, b]) if distinct[a, b] else None for b in order] for a in order],
            distinct=distinct[np.ix_(order, order)].tolist(),
            misfits=[Misfit(names[a], names[b], *shares) for a, b, *shares in ratings.misfits(played)],
            faults=faults,
            sample=max((own.positions for own in errors.values() if own), default=0),
            finished=finished,
        )

    def rows(self) -> list[dict[str, Any]]:
        """One for each player, with its score against each rank."""
        return [
            {"rank": rank if rating.games else None, "player": rating.player}
            | with_bounds("elo", rating.elo, rating.interval)
            | {f"vs_{other}": score for other, score in enumerate(scores, start=1)}
            | {"games": rating.games, "score": rating.score}
            | with_bounds("error_rate", rating.error_rate, rating.error_interval)
            | {"origin": rating.origin}
            | fault_cells(rating.player, self.faults)
            | {"beats_next": rating.beats_next, "finished": self.finished}
            for rank, (rating, scores) in enumerate(zip(self.ratings, self.scores, strict=True), start=1)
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
        ]

    def _table(self) -> Table:
        ratings = self.ratings
        columns: dict[str, list[Any]] = {
            "#": [
                f"{rank}{'~' if r.beats_next is False else ''}" if r.games else "-" for rank, r in enumerate(ratings, 1)
            ],
            "Player": [rating.player for rating in ratings],
            "Elo": ["-" if r.elo is None else round(r.elo) for r in ratings],
            "95%": [" to ".join(str(round(end)) for end in r.interval or ()) for r in ratings],
        }
        if self.sample:
            columns["Errors"] = [percent(r.error_rate) for r in ratings]
        if self.faults:
            columns["Faults"] = [sum(f.count for f in self.faults if f.player == r.player) or "" for r in ratings]
        if len(ratings) > _CROSS_TABLE:
            columns["Score"] = [_share(rating.score) for rating in ratings]
        else:
            columns |= {f"vs {rank + 1}": [_share(row[rank]) for row in self.scores] for rank in range(len(ratings))}
        return Table(list(columns), list(zip(*columns.values(), strict=True)), 2)

    def _legend(self) -> str:
        lines = ["Elo: random is 0, and a lead of 400 means scoring ten times as much."]
        lines.append("95%: how sure each rating is, measured from the mean of all.")
        if any(rating.beats_next is False for rating in self.ratings):
            lines.append("~: too close to call against the next player.")
        if self.sample:
            lines.append(f"Errors: moves that throw away a win or a draw, in up to {self.sample:,} unseen positions.")
        if len(self.ratings) > _CROSS_TABLE:
            lines.append("Score: in all its games, where a draw counts half. --csv has each pair's.")
        else:
            lines.append("vs N: the row's score against player N, where a draw counts half.")
        return "\n".join(lines)

    def _interruption(self) -> list[Block]:
        if self.finished:
            return []
        played, count = sum(score is not None for row in self.scores for score in row) // 2, len(self.ratings)
        pairs = f"{played:,} of {count * (count - 1) // 2:,} pairs"
        return [paragraph(f"Interrupted after {pairs}. The ratings rest on those alone.")]


def _share(score: float | None) -> str:
    return "-" if score is None else f"{score:.0%}"
