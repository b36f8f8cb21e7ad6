"""Gives every contender the same positions and the same openings."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from c4agents.origin import Origin, in_data, origin_of
from c4env.errors import InputError, as_list, whole_number
from c4env.game.board import MAX_CELLS, Board
from c4env.player import Player
from c4env.player.specs import make_player, player_name
from c4env.runtime.kernels import Array
from c4train.comparing.contenders import contenders
from c4train.comparing.differences import difference, mean_share
from c4train.comparing.verdicts import Pair, Row, Verdicts, verdict
from c4train.datasets.sampling import shipped_path
from c4train.judging.grading import Exam, Files
from c4train.judging.matches import Terms

Entries = str | os.PathLike[str] | Player | Sequence[str | os.PathLike[str] | Player]


@dataclass
class _Results:
    """One contender's, with an entry in each list for each seed."""

    name: str
    errors: list[Array] = field(default_factory=list)  # by position
    scores: dict[str, list[Array]] = field(default_factory=dict)  # by opponent, and then by opening
    seeds: int = 0
    origin: Origin = field(default_factory=Origin)


def compare(
    players: Entries,
    *,
    search: str = "",
    opponents: Entries = (),
    positions: Files = (),
    games: int = 400,
    opening_plies: int = 4,
    board: Board | str | None = None,
    seed: int = 0,
    time_limit: float = 60,
    progress: Callable[[int, int], object] | None = None,
) -> Verdicts:
    """Error rates and scores of players, runs and sweeps, and for each pair whether the difference is real.

    `search` is options for all, such as `effort=1000`. `positions` are files, in place of the built-in test positions.
    """
    board, entrants = contenders(as_list(players), search, board)
    rivals = {player_name(each): make_player(each, board) for each in as_list(opponents)}
    pairs_of_games = (whole_number("games", games, 2, 1_000_000) + 1) // 2
    terms = Terms(
        board, 2 * pairs_of_games, whole_number("opening_plies", opening_plies, 1, MAX_CELLS - 1) if rivals else 0, seed
    )
    exam = Exam(board, positions, time_limit) if positions or shipped_path(board) or not rivals else None
    is_known, is_seen = np.ones(len(exam.graded) if exam else 0, bool), np.zeros(len(exam.graded) if exam else 0, bool)

    found, total = [_Results(entrant.name) for entrant in entrants], sum(len(entrant.specs) for entrant in entrants)
    for entrant, results in zip(entrants, found, strict=True):
        for agent in entrant.players(board):
            if exam:
                answers = exam.answers(agent, np.random.default_rng([seed, results.seeds] if results.seeds else seed))
                results.errors.append(answers.wrong())
                is_known &= answers.known()
                if (seen := in_data(getattr(agent, "data_keys", None), exam.graded.positions)) is not None:
                    is_seen |= seen
            for name, rival in rivals.items():
                points = (terms.play(agent, rival).results() + 1) / 2
                results.scores.setdefault(name, []).append(points.reshape(-1, 2).mean(axis=1))
            results.seeds, results.origin = results.seeds + 1, origin_of(agent)
            if progress:
                progress(sum(each.seeds for each in found), total)

    kept = is_known & ~is_seen
    if exam and not kept.any():
        raise InputError("Every position was in some agent's training data, or wasn't solved. Give other --positions.")
    return Verdicts(
        str(board), int(kept.sum()), int((is_known & is_seen).sum()), terms.games if rivals else 0, terms.opening_plies,
        seed, [_row(each, kept) for each in found], [_pair(*two, kept) for two in combinations(found, 2)],
        exam.skipped(is_known) if exam else [],
    )  # fmt: skip


def _errors(results: _Results, kept: Array) -> Array:
    return np.array(results.errors)[:, kept].astype(float)


def _row(results: _Results, kept: Array) -> Row:
    errors = mean_share(_errors(results, kept)) if results.errors else None
    scores = {name: mean_share(np.array(each)) for name, each in results.scores.items()}
    rate, interval = (errors.value, errors.interval) if errors else (None, None)
    return Row(results.name, results.seeds, rate, interval, scores, results.origin)


def _pair(first: _Results, second: _Results, kept: Array) -> Pair:
    errors = difference(_errors(first, kept), _errors(second, kept)) if first.errors else None
    scores = {name: difference(np.array(each), np.array(second.scores[name])) for name, each in first.scores.items()}
    gap, interval = (errors.value, errors.interval) if errors else (None, None)
    return Pair(first.name, second.name, gap, interval, scores, verdict(first.name, second.name, errors, scores))
