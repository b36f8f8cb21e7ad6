"""An agent's page: how it plays, and what it may say of the agent."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from math import isfinite

import numpy as np

from c4agents.learners.ntuple.depth_search import DepthPlayer
from c4agents.stored.claims import Claim
from c4agents.stored.repaired import Exceptions, Repaired, taken_apart
from c4env.player.agents import Agent
from c4env.player.declarations import scale_of
from c4train.datasets.sampling import shipped_path
from c4train.exporting.web.assembly import assembled
from c4train.exporting.web.forms import PageForm, exception_arrays
from c4train.exporting.web.offers import offers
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
