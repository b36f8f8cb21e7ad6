"""An agent's page: the players that it offers, and what it may say of the agent."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from math import isfinite
from typing import Any

import numpy as np

from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4agents.learners.ntuple.values import UNSEARCHED
from c4agents.settings import SearchOptions
from c4agents.stored.claims import Claim
from c4agents.stored.repaired import Exceptions, Repaired, taken_apart
from c4env.game.board import Board
from c4env.player.agents import Agent
from c4env.player.declarations import scale_of
from c4train.datasets.sampling import shipped_path
from c4train.exporting.web.assembly import assembled
from c4train.exporting.web.forms import PageForm, exception_arrays
from c4train.judging.exam import Exam
from c4train.tables import percent


def page_of(agent: Agent, form: PageForm, claims: Sequence[Claim]) -> str:
    """The agent keeps to those of the `claims` that were proven without its search."""
    name, scale, exceptions = agent.shared_name, scale_of(agent.player), taken_apart(agent.player)[1]
    exported = {
        "board": asdict(form.board),
        "form": form.settings,
        "scale": {
            "meaning": scale.meaning,
            "ends": scale.ends,
            "certain": scale.certain if isfinite(scale.certain) else None,
        },
        "offers": offers(name, form.board, form.search, claims, _about(name, agent, form, exceptions)),
    }
    return assembled(exported, form.arrays | exception_arrays(exceptions))


def _about(name: str, agent: Agent, form: PageForm, exceptions: Exceptions) -> list[str]:
    said = [f"{name} is {form.what}."]
    if count := exceptions.count(form.board):
        said.append(f"In {count:,} {'position' if count == 1 else 'positions'} it plays a recorded move.")
    origin = agent.source.shared()
    if origin.warm_start:
        said.append(f"Its training began from another agent, {origin.warm_start}.")
    said += replace(origin, warm_start=None).sentences("It")
    return said + ([_error_rate(agent, form, exceptions)] if shipped_path(form.board) else [])


def _error_rate(agent: Agent, form: PageForm, exceptions: Exceptions) -> str:
    """It is measured now, which is quick only without search."""
    if form.values:
        agent = replace(agent, player=Repaired(DepthPlayer(form.board, form.values.network), form.board, exceptions))
    errors = Exam.read(form.board).answers(agent, np.random.default_rng(0)).errors()
    if not errors.positions:
        return "It has no error rate, since it was trained on all the test positions."
    said = (
        f"{'Without search, it' if form.search else 'It'} throws away a win or a draw in "
        f"{percent(errors.error_rate)} of {errors.positions:,} test positions."
    )
    return said if agent.source.is_complete else f"{said} Some of those may have been in its training data."


_AGENT, _OWN_GROUP, _LEVEL_GROUP = "agent", "The agent", "By difficulty"
_NOISE = {"Easy": 0.4, "Medium": 0.15}
_EXPERT: SearchOptions = {"effort": 60_000}


def offers(name: str, board: Board, search: SearchOptions, claims: Sequence[Claim], about: list[str]) -> dict[str, Any]:
    """As the server's answer of that name, but each player also says how it plays. `claims` hold for the agent."""
    unsearched = UNSEARCHED if search else {}
    kept = [claim for claim in claims if search and claim.search == UNSEARCHED]

    def player(label: str, line: str, way: SearchOptions, proven: Sequence[Claim], noise: float = 0) -> dict[str, Any]:
        return {
            "id": f"level-{label.lower()}",
            "label": label,
            "group": _LEVEL_GROUP,
            "boards": [str(board)],
            "about": line,
            "claims": {str(board): [claim.model_dump() for claim in proven]},
            "search": way,
            "proven_from": [claim.start for claim in kept if claim in proven and way != UNSEARCHED],
            "noise": noise,
        }

    players = [player(name, _how(search, kept), search, claims) | {"id": _AGENT, "group": _OWN_GROUP}]
    for label, noise in _NOISE.items():
        players.append(player(label, f"Plays {noise:.0%} of its moves at random.", unsearched, [], noise))
    players.append(player("Hard", "Plays its best, without search." if search else "Plays its best.", unsearched, kept))
    if search:
        deepest = _EXPERT if search == UNSEARCHED else search
        players.append(player("Expert", _how(deepest, kept), deepest, kept))
    return {
        "players": players,
        "groups": [_OWN_GROUP, _LEVEL_GROUP],
        "boards": [str(board)],
        "stand_in": _AGENT,
        "tuning": {},
        "has_solver": False,
        "lacks_player": "This page doesn't have the player",
        "lacks_board": "This agent knows only its own.",
        "title": name,
        "about": about,
    }


def _how(search: SearchOptions, kept: Sequence[Claim]) -> str:
    if search in ({}, UNSEARCHED):
        return "Plays as it was trained."
    reach = f"{search['effort']:,} positions" if "effort" in search else f"{search['depth']} moves deep"
    return f"Searches {reach}{', except where it follows a proof' if kept else ''}."
