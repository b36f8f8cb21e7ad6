"""A few games before an entrant's matches, which count for nothing and find out how it can be judged fairly."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from c4agents.bots.tactical import Tactical
from c4env.errors import PlayerError
from c4env.game.games import Games
from c4env.game.moves import format_moves
from c4env.game.positions import Positions
from c4env.loop.openings import random_openings
from c4env.loop.seats import FAILED
from c4env.player.agents import Agent
from c4env.player.specs import Spec
from c4env.runtime.kernels import Array
from c4train.judging.faults import WITHDRAWN, FaultLog, lone_columns, watched
from c4train.judging.matches import Terms
from c4train.judging.tournaments.entrants import Entrant, remarks_of

GAMES = 10
_FROM_EMPTY = 30  # games without a fault, which show that earlier faults came from the openings
_POSITIONS = 12


@dataclass(frozen=True)
class Audition:
    source: dict[str, Any] = field(default_factory=dict)  # as it is stored
    remarks: list[str] = field(default_factory=list)  # why Kaggle would refuse it
    excuse: list[str] | None = None  # the kind and the cause of the fault by which it loses every game
    from_empty: bool = False  # it can play only from the empty board
    replays: bool = False  # it plays otherwise unless it has been asked about its earlier turns
    moves: str | None = None  # a digest of its games. None if it lost them all by faults
    causes: list[str] = field(default_factory=list)  # of those faults

    def applied_to(self, entrant: Entrant) -> Entrant:
        if self.excuse:
            return entrant.excused(PlayerError(*self.excuse))
        return entrant.with_options(replay="yes") if self.replays else entrant

    def notes(self) -> list[str]:
        if self.from_empty:
            return ["It failed in games from an opening, so it played from the empty board, and has no error rate."]
        return ["It relies on its first turns, so it was asked about those of each opening too."] * self.replays


def audition(entrant: Entrant, terms: Terms, may_forfeit: bool) -> Audition:
    trial = replace(terms, games=GAMES, opening_plies=max(terms.opening_plies, min(4, terms.board.connect)))
    with entrant.playing(may_forfeit) as agent:
        games, faults = _games(agent, trial)
        kinds, found = [fault.kind for fault in faults], Audition(agent.source.stored(), remarks_of(agent))
        if kinds.count("load") == GAMES or any(fault.cause.startswith(WITHDRAWN) for fault in faults):
            if not may_forfeit:
                raise PlayerError("timeout", faults[-1].cause.removeprefix(WITHDRAWN), f"Player {entrant.name}: ")
            return replace(found, excuse=[kinds[-1], faults[-1].cause])
        has_moves = _forfeits(games) < GAMES
        found = replace(found, moves=digest([games.moves]) if has_moves else None, causes=[f.cause for f in faults])
        if not (entrant.is_program and isinstance(entrant.given, Spec)) or "timeout" in kinds:
            return found
        if _forfeits(games) >= 2:
            from_empty = _games(agent, replace(trial, games=_FROM_EMPTY, opening_plies=0))[0]
            if not _forfeits(from_empty):
                return replace(found, from_empty=True, moves=digest([from_empty.moves]))
        return replace(found, replays=_needs_replay(entrant, agent, trial))


def digest(arrays: Iterable[Array]) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


def _games(agent: Agent, terms: Terms) -> tuple[Games, list[PlayerError]]:
    raised: dict[int, PlayerError] = {}
    return terms.play(watched(agent).player, Tactical(terms.board), raised=raised), list(raised.values())


def _forfeits(games: Games) -> int:
    return int(games.forfeits.sum())


def _needs_replay(entrant: Entrant, agent: Agent, terms: Terms) -> bool:
    """Whether a replay changes its moves. One that doesn't repeat its own moves, with or without, shows nothing."""
    plies = terms.opening_plies - np.arange(_POSITIONS) % 2
    openings = random_openings(terms.board, plies, np.random.default_rng(terms.seed))
    moves = [format_moves(opening, terms.board) for opening in openings]

    def answers(asked: Agent) -> list[int]:
        positions, rng = Positions.from_moves(moves, terms.board), np.random.default_rng(terms.seed)
        return lone_columns(watched(asked), positions, rng, FaultLog(), moves).tolist()

    with entrant.with_options(replay="yes").playing(may_be_absent=True) as twin:
        plain, replayed = answers(agent), answers(twin)
        return plain != replayed and FAILED not in replayed and (plain, replayed) == (answers(agent), answers(twin))
