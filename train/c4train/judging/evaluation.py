"""Evaluation that doesn't flatter: both seats, the empty board and random openings, and distinct games."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from c4agents.origin import Origin, origin_of
from c4agents.stored.inputs import StartUnknownError
from c4agents.stored.storage import write_text
from c4env.errors import InputError, PlayerError
from c4env.game.board import Board
from c4env.game.games import FIRST, SEATS, SECOND, Games
from c4env.player import Player
from c4env.player.specs import Spec, make_player, make_players, player_name
from c4train.judging.faults import Fault, FaultLog, fault_blocks, forfeits, or_absent, watched
from c4train.judging.match_table import match_blocks
from c4train.judging.matches import Tally, Terms, game_lines
from c4train.judging.origins import origin_blocks, origin_cells
from c4train.outputs import check_output
from c4train.tables import Block, Report

LADDER = ("random", "tactical", "lines", "weights", "alphabeta:depth=2", "alphabeta:depth=4")


@dataclass(frozen=True)
class Match:
    """The results against one opponent from one kind of start; 0 `opening_plies` is the empty board."""

    opponent: str
    opening_plies: int
    both: Tally
    first: Tally
    second: Tally
    played: Games = field(repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        tallies = {"both": asdict(self.both), "first": asdict(self.first), "second": asdict(self.second)}
        return {"opponent": self.opponent, "opening_plies": self.opening_plies, **tallies}


@dataclass(frozen=True, repr=False)
class Evaluation(Report):
    player: str
    board: str
    seed: int
    matches: list[Match]
    untrained: list[Match]  # the same matches before any training, for a run or a checkpoint
    origin: Origin  # a warm start is what `untrained` is of
    faults: list[Fault] = field(default_factory=list)  # in `matches`, if they were to be forfeited

    def as_dict(self) -> dict[str, Any]:
        matches, untrained = ([match.as_dict() for match in each] for each in (self.matches, self.untrained))
        return {
            "player": self.player,
            "board": self.board,
            "seed": self.seed,
            "matches": matches,
            "untrained": untrained,
            "origin": asdict(self.origin),
            "faults": list(map(asdict, self.faults)),
        }

    def rows(self) -> list[dict[str, Any]]:
        """One for each match, with both seats together and then the results in each."""
        return [
            {"player": self.player, "opponent": match.opponent, "opening_plies": match.opening_plies}
            | match.both.flat()
            | {
                f"{seat}_{result}": count
                for seat, tally in zip(SEATS, (match.first, match.second), strict=True)
                for result, count in (("wins", tally.wins), ("draws", tally.draws), ("losses", tally.losses))
            }
            | {"untrained_win_rate": before and before.both.win_rate, "untrained_score": before and before.both.score}
            | origin_cells(self.origin)
            for match, before in zip_longest(self.matches, self.untrained)
        ]

    def blocks(self) -> list[Block]:
        report = self.as_dict()
        table = match_blocks(report["matches"], report["untrained"])
        return [
            f"{self.player} on {self.board}",
            *table,
            *fault_blocks(self.faults),
            *origin_blocks(self.origin),
        ]

    def save_games(self, path: str | os.PathLike[str]) -> None:
        """One move string a line, with the result in a comment."""
        check_output(path, [self.player, *(match.opponent for match in self.matches)])
        write_text(Path(path), "".join(game_lines(match.played, match.opponent) for match in self.matches))


def evaluate(
    player: str | Player,
    opponents: str | Player | Sequence[str | Player] = LADDER,
    *,
    games: int = 200,
    opening_plies: int = 4,
    empty_board: bool = True,
    board: Board | str | None = None,
    seed: int = 0,
    on_fault: str = "stop",
    progress: Callable[[int, int], object] | None = None,
) -> Evaluation:
    """Play `games` games against each opponent from the empty board, and as many from random openings.

    A player that raises, answers with no column or runs out of time raises `InputError` or, with `on_fault="forfeit"`,
    loses that game.
    """
    log = FaultLog() if forfeits(on_fault) else None
    rivals: list[Any] = list(opponents) if isinstance(opponents, list | tuple) else [opponents]
    board, (agent, *built) = make_players([player, *rivals], board, or_absent if log else make_player)
    starts = match_starts(Terms(board, games, opening_plies, seed), empty_board)
    agents = [agent]
    spec = Spec.parse(player_name(player)) if isinstance(player, str | os.PathLike) else None
    if spec and spec.kind == "path" and "untrained" not in spec.options:
        agents += _untrained(spec, board)
    named = list(zip(map(player_name, rivals), built, strict=True))
    matches: list[Match] = []
    each = len(named) * len(starts)
    if log:
        named = [(name, watched(name, rival)) for name, rival in named]
        agents = [watched(player_name(player), contestant) for contestant in agents]
    for contestant, own_log in zip(agents, (log, log and FaultLog()), strict=False):
        for match in play_matches(contestant, named, starts, own_log, player_name(player)):
            matches.append(match)
            if progress:
                progress(len(matches), len(agents) * each)
    faults = log.faults() if log else []
    return Evaluation(player_name(player), str(board), seed, matches[:each], matches[each:], origin_of(agent), faults)


def _untrained(spec: Spec, board: Board) -> list[Player]:
    try:
        return [replace(spec, options=spec.options | {"untrained": "yes"}).build(board)]
    except InputError as error:
        if not isinstance(error.__cause__, StartUnknownError):
            raise
        logging.getLogger("c4env").warning("There are no untrained figures, since %s", error.__cause__)
        return []


def match_starts(terms: Terms, empty_board: bool = True) -> list[Terms]:
    if not empty_board and not terms.opening_plies:
        raise InputError("With no empty board and no opening plies there is nothing to play. Keep one of them.")
    return [replace(terms, opening_plies=0), terms] if empty_board and terms.opening_plies else [terms]


def play_matches(
    player: Player,
    opponents: Iterable[tuple[str, Player]],
    starts: Sequence[Terms],
    log: FaultLog | None = None,
    own_name: str = "",
) -> Iterator[Match]:
    """With a `log`, a fault loses its game and is entered there."""
    for name, opponent in opponents:
        for terms in starts:
            raised: dict[int, PlayerError] = {}
            games = terms.play(player, opponent, raised=raised if log else None)
            if log:
                log.add((own_name, name), games, raised)
            first, second = (Tally.of(games[games.seats == seat]) for seat in (FIRST, SECOND))
            yield Match(name, terms.opening_plies, Tally.of(games), first, second, games)
