"""Evaluation that doesn't flatter: both seats, the empty board and random openings, and distinct games."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product, zip_longest
from pathlib import Path
from typing import Any

from c4agents.stored.checkpoint import starting_copy
from c4agents.stored.storage import write_text
from c4env.errors import InputError, PlayerError, as_list
from c4env.game.board import Board
from c4env.game.games import FIRST, SEATS, SECOND, Games
from c4env.player.agents import Agent, AnyPlayer, resolve_all
from c4env.player.source import Source
from c4train.judging.costs import Costs, Usage
from c4train.judging.faults import Fault, FaultLog, fault_blocks, fault_log, watched
from c4train.judging.matches import Tally, Terms, game_lines, match_blocks
from c4train.outputs import check_output
from c4train.tables import Block, Report, plain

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


@dataclass(frozen=True, repr=False)
class Evaluation(Report):
    player: str
    board: str
    seed: int
    matches: list[Match]
    untrained: list[Match]  # the same matches before any training, for a run or a checkpoint
    origin: Source  # a warm start is what `untrained` is of
    faults: list[Fault] = field(default_factory=list)  # in `matches`, if they were to be forfeited
    files: list[Path] = field(default_factory=list, repr=False)  # of its players
    usage: list[Usage] = field(default_factory=list)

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
            | {"origin": self.origin}
            for match, before in zip_longest(self.matches, self.untrained)
        ]

    def blocks(self) -> list[Block]:
        table = match_blocks(plain(self.matches), plain(self.untrained))
        return [f"{self.player} on {self.board}", *table, *fault_blocks(self.faults)]

    def save_games(self, path: str | os.PathLike[str]) -> None:
        """One move string a line, with the result in a comment."""
        check_output(path, self.files)
        write_text(Path(path), "".join(game_lines(one.played, one.opponent, self.player) for one in self.matches))


def evaluate(
    player: AnyPlayer,
    opponents: AnyPlayer | Sequence[AnyPlayer] = LADDER,
    *,
    games: int = 200,
    opening_plies: int = 4,
    empty_board: bool = True,
    board: Board | str | None = None,
    seed: int = 0,
    on_fault: str | None = None,
    save_games: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Evaluation:
    """Play a player against others, from both seats, from the empty board and from random openings.

    Args:
        games: For each opponent and kind of start.
        opening_plies: Random plies in each opening, which is played from both sides.
        on_fault: With "forfeit", a player that raises, gives no column or is out of time loses that game. By default
            that raises `InputError`, unless a language model takes part.
        save_games: A file to write every game to.

    >>> evaluate("alphabeta", "random", games=20).matches[0].both.wins
    20
    """
    board, (agent, *rivals) = resolve_all([player, *as_list(opponents)], board, bool(fault_log(on_fault)))
    log, costs = fault_log(on_fault, [agent, *rivals]), Costs()
    files = [file for each in (agent, *rivals) for file in each.files()]
    check_output(save_games, files)
    starts, contestants = (
        match_starts(Terms(board, games, opening_plies, seed), empty_board),
        [agent, *_untrained(agent)],
    )
    costs.expect(agent, games=games * len(starts) * len(rivals))
    for rival in rivals:
        costs.expect(rival, games=games * len(starts) * len(contestants))
    if log:
        rivals, contestants = list(map(watched, rivals)), list(map(watched, contestants))
    matches: list[Match] = []
    each = len(rivals) * len(starts)
    for contestant, own_log in zip(contestants, (log, log and FaultLog()), strict=False):
        for match in play_matches(contestant, rivals, starts, own_log):
            matches.append(match)
            if progress:
                progress(len(matches), len(contestants) * each)
    faults = log.faults() if log else []
    result = Evaluation(
        agent.name, str(board), seed, matches[:each], matches[each:], agent.source, faults, files, costs.usage()
    )
    if save_games:
        result.save_games(save_games)
    return result


def _untrained(agent: Agent) -> list[Agent]:
    """The same agent before its first game, where that is known."""
    if not agent.is_stored or "untrained" in agent.options:
        return []
    if agent.source.warm_start and not starting_copy(agent.source):
        logging.getLogger("c4env").warning("There are no untrained figures: only its run folder has its warm start.")
        return []
    return [agent.with_options(untrained="yes")]


def match_starts(terms: Terms, empty_board: bool = True) -> list[Terms]:
    if not empty_board and not terms.opening_plies:
        raise InputError("With no empty board and no opening plies there is nothing to play. Keep one of them.")
    return [replace(terms, opening_plies=0), terms] if empty_board and terms.opening_plies else [terms]


def play_matches(
    agent: Agent, opponents: Iterable[Agent], starts: Sequence[Terms], log: FaultLog | None = None
) -> Iterator[Match]:
    for opponent, terms in product(opponents, starts):
        raised: dict[int, PlayerError] = {}
        games = terms.play(agent.player, opponent.player, raised=raised if log else None)
        if log:
            log.add_games((agent.name, opponent.name), games, raised)
        first, second = (Tally.of(games[games.seats == seat]) for seat in (FIRST, SECOND))
        yield Match(opponent.name, terms.opening_plies, Tally.of(games), first, second, games)
