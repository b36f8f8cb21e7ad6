"""How long players think, when they are asked for one move at a time as in a game against a person."""

import numpy as np

from c4env import Board, make_player, set_threads
from c4env.player.searches import searching
from c4train.datasets.sampling import shipped_set
from work import seconds

YARDSTICK = "alphabeta:depth=8"
SPECS = (
    YARDSTICK,
    "master:depth=1",
    "champion:depth=1",
    "champion:depth=9",
    "champion:effort=10000",
    "champion",
    "master",
    "perfect",
)


def milliseconds_a_move(players):
    """One thread, on every 15th built-in test position. The players take turns, so drift hits all alike."""
    set_threads(1)
    positions, rng = shipped_set(Board()).positions[::15], np.random.default_rng(0)
    times = {spec: [] for spec in players}
    for player in players.values():
        player.choose(positions[:1], rng)  # loads the kernels
    for start in range(0, len(positions), 20):
        for spec, player in players.items():
            for index in range(start, min(start + 20, len(positions))):
                times[spec].append(1000 * seconds(lambda a=player, p=positions[index]: a.choose(p, rng)))
    set_threads(None)
    return times


def a_move(_):
    general = {"the general effort=10000": searching(make_player("champion:depth=1"), "effort", effort=10_000)}
    times = milliseconds_a_move({spec: make_player(spec) for spec in SPECS} | general)
    yield "Player", "Mean, ms", "Slowest", f"Mean, as a multiple of `{YARDSTICK}`'s"
    for spec, each in times.items():
        yield f"`{spec}`", f"{np.mean(each):.3g}", f"{max(each):.3g}", f"{sum(each) / sum(times[YARDSTICK]):.2f}"
