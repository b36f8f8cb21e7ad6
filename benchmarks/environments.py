"""The speed of the environments, in plies a second."""

import statistics
import tempfile
import tracemalloc

import gymnasium
import numpy as np

from c4env import connect_four_v3, set_threads
from c4train import load_config, train
from work import BATCH, actions, pettingzoo_rate, seconds

ID = "c4env:ConnectFour-v0"
REPEATS = 5


def vector_rate(mode="NextStep", steps=2000, batch=BATCH, opponent=None, copy=True, board="7x6"):
    """Agent's moves a second. The step that follows an ending in NEXT_STEP plays none, and is not counted."""
    envs = gymnasium.make_vec(ID, batch, opponent=opponent, autoreset_mode=mode, copy=copy, board=board)
    batches, endings = actions(steps, batch, columns=envs.board.columns), []
    envs.reset(seed=0)
    for warm_up in actions(20, batch):
        envs.step(warm_up)
    elapsed = seconds(lambda: endings.extend(np.count_nonzero(envs.step(one)[2]) for one in batches))
    return (batches.size - (mode == "NextStep") * sum(endings)) / elapsed


def single_rate(steps=200_000):
    env, columns, games = gymnasium.make(ID, opponent="random"), actions(steps).tolist(), []

    def play():
        env.reset(seed=0)
        for column in columns:
            _, _, terminated, _, info = env.step(column)
            if terminated:
                games.append(info["moves"])
                env.reset()

    elapsed = seconds(play)
    return sum((moves >= 0).sum() for moves in games) / elapsed


def recipe_run(**overrides):
    """Plies and seconds of `sequence-pure`, with its learning, evaluations and checkpoints."""
    with tempfile.TemporaryDirectory() as folder:
        runs = []
        elapsed = seconds(lambda: runs.append(train("sequence-pure", folder, overrides)))
        return sum(record["played"] * record["game_length"] for record in runs[0].records("training")), elapsed


def recipe_rate():
    plies, elapsed = recipe_run()
    return plies / elapsed


def beside_peers(peer):
    recipe_run(games=5000), single_rate(1000)  # loads the kernels
    pairs = [
        ("vector, self-play, NEXT_STEP", lambda: vector_rate("NextStep"), "pgx", ("pgx_rate", 500)),
        ("vector, self-play, SAME_STEP", lambda: vector_rate("SameStep"), "pgx", ("pgx_rate", 500)),
        ("single, against `random`", single_rate, "OpenSpiel", ("open_spiel_rate", 200_000)),
        (
            "PettingZoo",
            lambda: pettingzoo_rate(connect_four_v3.env(), 100_000),
            "`connect_four_v3`",
            ("connect_four_v3_rate", 10_000),
        ),
        ("`sequence-pure`, learning included", recipe_rate, "pgx, only stepping", ("pgx_rate", 500)),
    ]
    yield "Ours", "Plies a second", "Peer", "Plies a second", "Ratio"
    for name, ours, peers_name, request in pairs:
        rates = [(ours(), peer(*request)) for _ in range(REPEATS)]
        mine, theirs = (f"{statistics.median(side) / 1e6:.3g}M" for side in zip(*rates, strict=True))
        yield name, mine, peers_name, theirs, f"{statistics.median(a / b for a, b in rates):.1f}"


def observation_limit(_):
    """No step can be quicker than a plain copy of its observations."""
    observations, _ = gymnasium.make_vec(ID, BATCH).reset(seed=0)

    def copy_rate(steps=2000):
        return steps * BATCH / seconds(lambda: sum(len(observations.copy()) for _ in range(steps)))

    pairs = [(vector_rate(), copy_rate()) for _ in range(REPEATS)]
    yield "Plies a second", "Observations copied a second", "Share"
    rates = (f"{statistics.median(side) / 1e6:.3g}M" for side in zip(*pairs, strict=True))
    yield *rates, f"{statistics.median(a / b for a, b in pairs):.2f}"


def on_larger_boards(peer):
    yield "Board", "Plies a second", "Share of 7x6's", "OpenSpiel on that board", "Ratio"
    for columns, rows in ((8, 8), (9, 7), (10, 7), (12, 9)):
        board = f"{columns}x{rows}"
        rates = [
            (
                vector_rate(steps=500, board=board),
                vector_rate(steps=500),
                peer("open_spiel_rate", 100_000, columns, rows),
            )
            for _ in range(REPEATS)
        ]
        ours, _, theirs = (f"{statistics.median(side) / 1e6:.3g}M" for side in zip(*rates, strict=True))
        share, ratio = (statistics.median(each[0] / each[other] for each in rates) for other in (1, 2))
        yield board, ours, f"{share:.2f}", theirs, f"{ratio:.0f}"


def against_bots(_):
    yield "Opponent", "Steps a second, 1 thread", "2 threads", "Ratio"
    for bot in ("random", "tactical", "lines", "weights", "lines:depth=4", "alphabeta:depth=2", "alphabeta:depth=4"):
        steps = max(10, int(vector_rate(steps=10, opponent=bot) / BATCH / 2))
        rates = {1: [], 2: []}
        for threads in (1, 2) * 3:
            set_threads(threads)
            rates[threads].append(vector_rate(steps=steps, opponent=bot))
        set_threads(None)
        one, two = map(statistics.median, rates.values())
        yield f"`{bot}`", f"{one / 1e6:.3g}M", f"{two / 1e6:.3g}M", f"{two / one:.1f}"


def peak_memory(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def at_ten_times(_):
    recipe_run(games=5000)
    yield "Ten times the...", "Time grows", "Memory grows"
    sizes = (BATCH, 10 * BATCH)
    rates = ([vector_rate(steps=4_000_000 // size, batch=size) for size in sizes] for _ in range(3 * REPEATS))
    growth = statistics.median(10 * small / large for small, large in rates)
    peaks = [peak_memory(lambda size=size: vector_rate(steps=20, batch=size)) for size in sizes]
    yield f"batch ({BATCH:,} games)", f"{growth:.1f} times", f"{peaks[1] / peaks[0]:.1f} times"
    games, times = load_config("sequence-pure").games, []
    peaks = [peak_memory(lambda n=n: times.append(recipe_run(games=n)[1])) for n in (games, 10 * games)]
    yield (
        f"games of `sequence-pure` ({games:,})",
        f"{times[1] / times[0]:.1f} times",
        f"{peaks[1] / peaks[0]:.1f} times",
    )
