"""Brings what earlier releases stored up to today's format, where it is read. Nothing else knows of those formats."""

from collections.abc import Mapping
from typing import Any

VERSION = 4  # of checkpoints, runs and sweeps

# A stored config has every key that its release knew. Any other key had the effect that it has with this value.
_NTUPLE = {
    "shape": "walks", "entries": "numbers", "hidden": 32, "threats": False, "head_step": 0.001, "adaptive": False,
    "shuffle": False, "balance": 0.0,
}  # fmt: skip
# The defaults up to version 3, where today's differ, by section and by kind of learner.
EARLIER_DEFAULTS: dict[str, dict[str, Any]] = {
    "evaluation": {"score_from": "both"},
    "checkpoints": {"spread": 0},
    "openings": {"share": 0.0, "max_plies": 8},
    "sequence": {"guide": None},
    "ntuple": _NTUPLE | {"patterns": 128, "cells": 9, "anneal_games": 10_000_000},
    "neural": {"network": "mlp", "blocks": 2, "batch": 1024, "anneal_games": 1_000_000, "weight_decay": 0.01},
}
# Up to version 3 the built-in methods shared these keys and defaults, and a config could list those of them all.
_REPLAY = {"replay": 200_000, "reuse": 2.0}
_METHODS: dict[str, dict[str, Any]] = {
    "value": {"trace": 0.65, "exploration": 0.05, "policy_weight": 0.1, "policy_temperature": 0.1},
    "ppo": {"trace": 0.65, "clip": 0.2, "entropy": 0.01, "value_weight": 1.0},
    "dqn": _REPLAY
    | {"exploration": 0.05, "exploration_games": 20_000, "discount": 0.98, "n_step": 1, "target_games": 2000},
    "alphazero": _REPLAY
    | {"trace": 0.65, "simulations": 16, "policy_weight": 0.1, "puct": 1.2, "prior_temperature": 2.0}
    | {"gumbel_visits": 50.0, "gumbel_scale": 0.2},
}
# Recipes that a user's config may name as its `base`, and that are no longer listed.
FORMER_RECIPES: dict[str, dict[str, Any]] = {
    "ntuple-adaptive": {"base": "ntuple"},
    "ntuple-master-7x7": {
        "base": "ntuple", "board": "7x7", "games": 11_000_000, "openings": {"max_plies": 24},
        "evaluation": {"every": 1_000_000},
    },
    "ntuple-champion": {
        "base": "ntuple", "games": 8_000_000, "round_games": 2048, "openings": {"share": 0.9, "max_plies": 22},
        "learner": _NTUPLE | {"patterns": 128, "cells": 9}, "evaluation": {"every": 400_000},
    },
}  # fmt: skip
_BUILT_IN = {
    "kind": ("sequence", "ntuple", "neural"),
    "network": ("mlp", "conv"),
    "method": tuple(_METHODS),
    "guide": ("none", "random", "tactical", "lines", "weights", "alphabeta", "mcts", "perfect", "champion", "master"),
}


def upgraded_config(values: Mapping[str, Any], version: int) -> dict[str, Any]:
    """A stored config's values, with the meaning that they had."""
    if version >= VERSION:
        return dict(values)
    sections = {
        name: EARLIER_DEFAULTS[name] | (values.get(name) or {}) for name in ("evaluation", "openings", "checkpoints")
    }
    return {**values, **sections, "learner": _upgraded_learner(values.get("learner"))}


def upgraded_header(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A checkpoint's header."""
    header, version = dict(stored), stored["version"]
    if version >= VERSION:
        return header
    trainer = dict(header.get("trainer", {}))
    if "config" in trainer:
        trainer["config"] = upgraded_config(trainer["config"], version)
    warm_start = header.pop("start_from", trainer.get("config", {}).get("start_from"))
    depth, learner = header.pop("depth", None), header["learner"]
    # No fingerprint of the user's code was kept, so no code can match that of a claim.
    is_own = any(str(learner.get(key) or ours[0]).partition(":")[0] not in ours for key, ours in _BUILT_IN.items())
    unknown_code = {f"{module}.py": "" for module in header.get("imports") or ["unknown"]} if is_own else {}
    source = upgraded_source(version, warm_start, header.pop("data", []))
    return header | {
        "version": VERSION,
        "learner": _upgraded_learner(learner),
        "search": header.get("search", {}) if depth is None else {"depth": depth},
        "claims": [claim | {"code": unknown_code} for claim in header.get("claims", [])],
        "source": source,
        "trainer": trainer,
    }


def upgraded_source(version: int, warm_start: str | None, data: list[Any]) -> dict[str, Any]:
    """Before version 3 all learning was from play. In it, a warm start could hide weights from elsewhere."""
    return {"warm_start": warm_start, "data": data, "is_complete": version < 3 or not warm_start}


def _upgraded_learner(values: Any) -> Any:
    if not isinstance(values, Mapping):
        return values
    upgraded = {
        **values,
        **{k: v for k, v in EARLIER_DEFAULTS.get(values.get("kind", ""), {}).items() if k not in values},
    }
    if values.get("kind") != "neural":
        return upgraded
    own, shared = _METHODS.get(values.get("method", "value"), {}), {key for each in _METHODS.values() for key in each}
    return own | {key: value for key, value in upgraded.items() if key in own or key not in shared}
