"""The numbers in a run's records, under the names that TensorBoard, `c4 metrics` and `c4 plot` share."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Log = Callable[[dict[str, float], int], object]  # takes numbers by name, and the games and examples so far
Scalars = Iterator[tuple[str, float]]

SUMMARY = "0_summary/"  # TensorBoard sorts its groups by name, so this one leads
_SUMMARISED = {
    "evaluation/score": "score",
    "evaluation/error_rate": "error_rate",
    "training/win_rate": "training_win_rate",
    "learner/value_loss": "value_loss",
}
_RESULTS = ("wins", "draws", "losses")


def scalars(record: Mapping[str, Any]) -> Scalars:
    """Every number in a line of metrics.jsonl. The few that matter most come twice, once under `SUMMARY`."""
    for name, value in _READERS.get(record["type"], lambda _: iter(()))(record):
        if name in _SUMMARISED:
            yield SUMMARY + _SUMMARISED[name], value
        yield name, value


def logged(record: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    """`scalars`, with only such characters in their names as MLflow and Weights & Biases accept."""
    return {re.sub(r"[^\w\-./]|\.(?=[./])|/(?=/)", "_", prefix + name): float(value) for name, value in scalars(record)}


def grade_of(evaluation: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """Up to format 3 a grade took in the positions `in_data` too. With over 1% of those, it is no error rate."""
    grade = evaluation["grade"]
    return grade if grade and 100 * grade.get("in_data", 0) <= grade["positions"] else None


def steps_of(record: Mapping[str, Any]) -> int:
    """How far a run has come: its training games, and the examples of its data stages."""
    return record["games"] + record.get("examples", 0)


def _of_data(record: Mapping[str, Any]) -> Scalars:
    yield "data/examples", record["examples"]
    yield "data/epoch", record["epoch"]
    yield from ((f"learner/{name}", value) for name, value in record["learner"].items())
    yield from ((f"held_out/{name}", value) for name, value in record["held_out"].items())


def _of_stage(record: Mapping[str, Any]) -> Scalars:
    yield "curriculum/stage", record["stage"]


def _of_training(record: Mapping[str, Any]) -> Scalars:
    total: Counter[str] = Counter()
    for opponent, seats in record["results"].items():
        for seat, counts in seats.items():
            total.update(counts)
            yield from _shares(f"training_vs_{opponent}/{seat}", counts)
    yield "training/win_rate", total["wins"] / total.total()
    yield "training/game_length", record["game_length"]
    yield "speed/games_per_second", record["games_per_second"]
    yield from ((f"learner/{name}", value) for name, value in record["learner"].items())


def _of_evaluation(record: Mapping[str, Any]) -> Scalars:
    yield "evaluation/score", record["score"]
    if grade := grade_of(record):
        yield "evaluation/error_rate", grade["error_rate"]
        yield from ((f"error_rate/{phase}", rate) for phase, rate in grade.get("phases", {}).items())
    yield from ((f"skills/{name}", share) for name, share in record.get("skills", {}).items())
    for match in record["matches"]:
        start = "random_openings" if match["opening_plies"] else "empty_board"
        for seat in ("both", "first", "second"):
            yield from _shares(f"evaluation_vs_{match['opponent']}/{start}/{seat}", match[seat])


def _shares(prefix: str, counts: Mapping[str, int]) -> Scalars:
    return ((f"{prefix}/{result}", counts[result] / sum(counts[name] for name in _RESULTS)) for result in _RESULTS)


_READERS = {"stage": _of_stage, "data": _of_data, "training": _of_training, "evaluation": _of_evaluation}
