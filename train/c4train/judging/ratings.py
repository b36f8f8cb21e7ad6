"""Round robins, and Elo ratings from them."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from c4agents.checkpoint import best_path, numbered
from c4agents.inputs import warm_start_of
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.player import Player
from c4env.player.specs import Spec, make_player, make_players, player_name
from c4env.runtime.kernels import Array
from c4train.judging.intervals import Interval
from c4train.judging.matches import Tally, Terms
from c4train.tables import Block, Report, Table

MAX_PLAYERS = 64
_ELO = 400 / np.log(10)


@dataclass(frozen=True)
class Rating:
    player: str
    elo: float
    interval: Interval
    warm_start: str | None  # its run's `start_from`


@dataclass(frozen=True, repr=False)
class Tournament(Report):
    board: str
    games: int  # for each pair
    opening_plies: int
    seed: int
    ratings: list[Rating]  # strongest first
    scores: list[list[float | None]]  # row against column, in the order of `ratings`; a draw counts half
    distinct: list[list[int]]  # the distinct games of each pair

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        """One for each player, with its score against each rank."""
        return [
            {"rank": rank, "player": rating.player, "elo": rating.elo}
            | {"elo_low": rating.interval[0], "elo_high": rating.interval[1]}
            | {f"vs_{other}": score for other, score in enumerate(scores, start=1)}
            for rank, (rating, scores) in enumerate(zip(self.ratings, self.scores, strict=True), start=1)
        ]

    def blocks(self) -> list[Block]:
        rows = []
        for rank, (rating, scores) in enumerate(zip(self.ratings, self.scores, strict=True), start=1):
            cross = ("-" if score is None else f"{score:.0%}" for score in scores)
            rows.append([rank, rating.player, f"{rating.elo:.0f}", "{:.0f} to {:.0f}".format(*rating.interval), *cross])
        return [
            f"{self.board}, {self.games} games a pair, from {self.opening_plies} random plies",
            Table(["#", "Player", "Elo", "95%", *(f"vs {rank + 1}" for rank in range(len(rows)))], rows, 2),
            "Elo: random is 0, and a lead of 400 means scoring ten times as much.\n"
            "vs N: the row's score against player N, where a draw counts half.",
            *(
                f"Player {rank} had a warm start from {rating.warm_start}."
                for rank, rating in enumerate(self.ratings, start=1)
                if rating.warm_start
            ),
        ]


def tournament(
    players: str | Sequence[str | Player],
    *,
    games: int = 200,
    opening_plies: int = 4,
    checkpoints: bool = False,
    board: Board | str | None = None,
    seed: int = 0,
    progress: Callable[[int, int], object] | None = None,
) -> Tournament:
    """Every pair plays the same openings from both sides. `random` always takes part, as the zero of the scale.

    A run folder that is named alone, or with `checkpoints`, enters all of its checkpoints, the best one included.
    """
    given = [players] if isinstance(players, str | os.PathLike) else list(players)
    groups = [_entrants(player, checkpoints or len(given) == 1) for player in given]
    if not any("random" in group for group in groups):
        groups.append(["random"])
    if not 2 <= (count := sum(map(len, groups))) <= MAX_PLAYERS:
        raise InputError(f"A tournament has 2 to {MAX_PLAYERS} players, random included, not {count}.")
    loaded = [pair for group in groups for pair in _load(group, board)]
    entrants = [entrant for entrant, _ in loaded]
    board, built = make_players([player for _, player in loaded], board)
    terms = Terms(board, games, opening_plies, seed)
    scores, distinct = np.zeros((len(built), len(built))), np.zeros((len(built), len(built)), int)
    pairs = list(combinations(range(len(built)), 2))
    for done, (a, b) in enumerate(pairs, start=1):
        tally = Tally.of(terms.play(built[a], built[b], opponent_may_forfeit=True))
        scores[a, b], scores[b, a] = tally.score, 1 - tally.score
        distinct[a, b] = distinct[b, a] = tally.distinct
        if progress:
            progress(done, len(pairs))
    elo, margin = bradley_terry(scores, games, distinct, anchor=entrants.index("random"))
    order = np.argsort(-elo, kind="stable").tolist()
    ratings = [
        Rating(
            player_name(entrants[i]),
            float(elo[i]),
            (float(elo[i] - margin[i]), float(elo[i] + margin[i])),
            warm_start_of(built[i]),
        )
        for i in order
    ]
    table = [[None if a == b else float(scores[a, b]) for b in order] for a in order]
    return Tournament(str(board), games, opening_plies, seed, ratings, table, distinct[order][:, order].tolist())


def bradley_terry(scores: Array, games: int, distinct: Array, anchor: int) -> tuple[Array, Array]:
    """Elo ratings with `anchor` at 0, and their 95% margins, for which only distinct games count.

    Each player is also credited with one drawn game, spread over its opponents, so that a clean sweep stays finite.
    """
    others = 1 - np.eye(len(scores))
    prior = others / (len(scores) - 1)
    played, points = games * others + prior, games * scores + prior / 2
    free = np.arange(len(scores)) != anchor
    strength, margin = np.zeros(len(scores)), np.zeros(len(scores))

    def information(counts: Array) -> Array:
        chances = expit(strength[:, None] - strength)
        weights = counts * chances * (1 - chances)
        return (np.diag(weights.sum(axis=1)) - weights)[free][:, free]

    for _ in range(200):  # Newton's method, with steps kept short
        surplus = (points - played * expit(strength[:, None] - strength)).sum(axis=1)
        step = np.linalg.solve(information(played), surplus[free])
        strength[free] += step / max(1, np.abs(step).max())
    margin[free] = 1.96 * np.sqrt(np.diag(np.linalg.inv(information(distinct + prior))))
    return _ELO * strength, _ELO * margin


def _entrants(player: str | Player, all_checkpoints: bool) -> list[str | Player]:
    if not isinstance(player, str | os.PathLike):
        return [player]
    spec = Spec.parse(player_name(player))
    if not all_checkpoints or spec.kind != "path" or "checkpoint" in spec.options:
        return [str(spec)]
    run = Path(spec.target)
    paths = [*numbered(run), *filter(Path.exists, [best_path(run)])]
    return [str(replace(spec, target=str(path))) for path in paths] or [str(spec)]


def _load(group: list[str | Player], board: Board | str | None) -> list[tuple[str | Player, str | Player]]:
    """Each entrant beside its player. A run's checkpoints are read now, less any that is damaged or just pruned."""
    if len(group) == 1:
        return [(group[0], group[0])]
    loaded: list[tuple[str | Player, str | Player]] = []
    faults = []
    for entrant in group:
        try:
            loaded.append((entrant, make_player(entrant, board)))
        except InputError as error:
            faults.append(error)
    if not loaded:
        raise faults[0]
    for fault in faults:
        logging.getLogger("c4env").warning("Skipped: %s", fault)
    return loaded
