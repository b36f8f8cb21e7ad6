"""Optuna chooses a search's next settings. A sweep's folder is the only record, so each choice has a new study."""

from collections.abc import Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState, create_trial

from c4train.sweeps.space import Range

Space = Mapping[str, Range | Sequence[Any]]
Tried = tuple[Mapping[str, Any], float | None]  # changes, and their merit if the trial has finished
_RANDOM_TRIALS = 8


def suggest(space: Space, ended: Sequence[Tried], seed: int) -> dict[str, Any]:
    """A trial that didn't finish counts as worse than all that did."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed % 2**32)
        study = optuna.create_study(sampler=sampler, direction="maximize")
    finally:
        optuna.logging.set_verbosity(verbosity)
    distributions = {key: _distribution(values) for key, values in space.items()}
    for changes, value in ended:
        params = {
            key: changes[key] if isinstance(each, Range) else each.index(changes[key]) for key, each in space.items()
        }
        state = TrialState.PRUNED if value is None else TrialState.COMPLETE
        study.add_trial(create_trial(params=params, distributions=distributions, value=value, state=state))
    chosen = study.ask(distributions).params
    return {
        key: each.rounded(chosen[key]) if isinstance(each, Range) else each[chosen[key]] for key, each in space.items()
    }


def _distribution(values: Range | Sequence[Any]) -> BaseDistribution:
    if not isinstance(values, Range):
        return CategoricalDistribution(range(len(values)))
    if values.is_whole:
        return IntDistribution(int(values.low), int(values.high), log=values.is_log)
    return FloatDistribution(values.low, values.high, log=values.is_log)
