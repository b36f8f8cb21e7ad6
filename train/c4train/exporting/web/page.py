"""An agent's page: how it plays, and what it may say of the agent."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from math import isfinite
from pathlib import PureWindowsPath

from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4agents.origin import Origin, origin_of
from c4agents.stored.claims import Claim
from c4agents.stored.repaired import Exceptions, Repaired, taken_apart
from c4env.player import Player
from c4env.player.declarations import scale_of
from c4env.player.specs import Spec, player_name
from c4env.player.wrappers import with_facts
from c4train.datasets.sampling import shipped_path
from c4train.exporting.web.assembly import assembled
from c4train.exporting.web.forms import PageForm, exception_arrays
from c4train.exporting.web.offers import offers
from c4train.judging.grading import grade
from c4train.tables import percent


def page_of(player: str | Player, agent: Player, form: PageForm, claims: Sequence[Claim]) -> str:
    """`player` names the `agent`. It keeps to those of the `claims` that were proven without its search."""
    name, scale, exceptions = _public_name(player), scale_of(agent), taken_apart(agent)[1]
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


def _about(name: str, agent: Player, form: PageForm, exceptions: Exceptions) -> list[str]:
    said = [f"{name} is {form.what}."]
    if count := exceptions.count(form.board):
        said.append(f"In {count:,} {'position' if count == 1 else 'positions'} it plays a recorded move.")
    origin = origin_of(agent)
    if origin.warm_start:
        said.append(f"Its training began from another agent, {_last_part(origin.warm_start)}.")
    said += Origin(data=[replace(each, file=_last_part(each.file)) for each in origin.data]).sentences("It")
    return said + ([_error_rate(agent, form, exceptions)] if shipped_path(form.board) else [])


def _error_rate(agent: Player, form: PageForm, exceptions: Exceptions) -> str:
    """It is measured now, which is quick only without search."""
    unsearched = (
        Repaired(DepthPlayer(form.board, form.values.network), form.board, exceptions) if form.values else agent
    )
    graded = grade(with_facts(unsearched, data_keys=getattr(agent, "data_keys", None)), board=form.board)
    said = (
        f"{'Without search, it' if form.search else 'It'} throws away a win or a draw in "
        f"{percent(graded.overall.error_rate)} of {graded.overall.positions:,} test positions."
    )
    if graded.in_data is None:
        return said + " Some of those may have been in its training data." * bool(origin_of(agent).data)
    return f"{said} {graded.in_data:,} of those were in its training data."


def _public_name(player: str | Player) -> str:
    """A page is for others to see, so it names none of the user's folders."""
    name = player_name(player)
    spec = Spec.parse(name) if isinstance(player, str | os.PathLike) else None
    return name.replace(spec.target, spec.path().resolve().name, 1) if spec and spec.kind == "path" else name


def _last_part(path: str) -> str:
    """Of a path that may have been written on any system."""
    return PureWindowsPath(path).name
