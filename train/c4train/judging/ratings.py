"""Round robins, and Elo ratings from them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from c4agents.checkpoint import numbered
from c4env.board import Board
from c4env.errors import InputError
from c4env.kernels import Array
from c4env.player import Player
from c4env.specs import Spec, make_players, player_name
from c4train.judging.intervals import Interval
from c4train.judging.matches import Tally, Terms

MAX_PLAYERS = 64
_ELO = 400 / np.log(10)


@dataclass(frozen=True)
class Rating:
    player: str
    elo: float
    interval: Interval


@dataclass(frozen=True)
class Tournament:
    board: str
    games: int  # for each pair
    opening_plies: int
    seed: int
    ratings: list[Rating]  # strongest first
    scores: list[list[float | None]]  # row against column, in the order of `ratings`; a draw counts half
    distinct: list[list[int]]  # the distinct games of each pair

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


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

    A run folder that is named alone, or with `checkpoints`, enters all of its checkpoints.
    """
    given = [players] if isinstance(players, str | os.PathLike) else list(players)
    entrants = [entrant for player in given for entrant in _entrants(player, checkpoints or len(given) == 1)]
    if "random" not in entrants:
        entrants.append("random")
    if not 2 <= len(entrants) <= MAX_PLAYERS:
        raise InputError(f"A tournament has 2 to {MAX_PLAYERS} players, random included, not {len(entrants)}.")
    board, built = make_players(entrants, board)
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
        Rating(player_name(entrants[i]), float(elo[i]), (float(elo[i] - margin[i]), float(elo[i] + margin[i])))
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
    paths = numbered(Path(spec.target)) if all_checkpoints and spec.kind == "path" else []
    return [str(replace(spec, target=str(path))) for path in paths] or [str(spec)]
