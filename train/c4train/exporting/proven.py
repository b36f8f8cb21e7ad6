"""Which claims hold for an n-tuple submission.

They are those of the agent without search. One searched move that differs, however good, leaves the proven positions,
so the file doesn't search in a game that has passed through a claim's start.
"""

from collections.abc import Sequence

from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4agents.learners.ntuple.values import NTupleValues
from c4agents.settings import SearchOptions
from c4agents.stored.claims import Claim
from c4agents.stored.repaired import Exceptions, Repaired
from c4env.errors import InputError, as_list
from c4train.datasets.notation import typed_moves
from c4train.proving.proofs import prove

UNSEARCHED: SearchOptions = {"depth": 1}


def claims_from(
    starts: str | Sequence[str], name: str, values: NTupleValues, exceptions: Exceptions, stored: list[Claim]
) -> list[Claim]:
    """A claim for each start: a stored one, or else one that is proven now."""
    board = values.board
    known = {claim.start: claim for claim in stored if claim.search == UNSEARCHED}
    wanted = dict.fromkeys(typed_moves(text, board) for text in as_list(starts))
    player = Repaired(DepthPlayer(board, values.network), board, exceptions)
    return [known.get(start) or _proven_now(start, name, player, stored) for start in wanted]


def _proven_now(start: str, name: str, player: Repaired, stored: list[Claim]) -> Claim:
    for goal in ("win", "draw"):
        proof = prove(player, start, goal=goal)
        if proof.proven:
            return Claim.model_validate({"start": start, "goal": goal, "search": UNSEARCHED})
    fault = f"its proof reached the limit on {proof.limit}" if proof.limit else f"it loses {proof.counterexample}"
    proven = f"What is proven is that it {'; '.join(map(str, stored))}." if stored else "It has no stored claim."
    raise InputError(
        f"Without search, {name} is not proven from {start or 'the empty board'}: {fault}. {proven} A submission can "
        "keep only to a proof at depth=1: make one with `c4 prove PLAYER:depth=1 --from MOVES --repair FILE`."
    )
