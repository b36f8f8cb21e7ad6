"""The players on an exported page: the agent as it was named, and the same agent at each difficulty."""

from collections.abc import Sequence
from typing import Any

from c4agents.learners.ntuple.values import UNSEARCHED
from c4agents.settings import SearchOptions
from c4agents.stored.claims import Claim
from c4env.game.board import Board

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
