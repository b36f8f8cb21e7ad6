"""The `mcts` bot beside OpenSpiel's C++ bot: errors and time a move, with as many simulations."""

import numpy as np

from c4env import Board, make_player, set_threads
from c4train.datasets.sampling import shipped_set
from work import seconds

SIMULATIONS = 1000
EXPLORATIONS = (1.0, 1.4, 2.0)  # OpenSpiel's bot has no default, so it gets ours and one on either side
PARTS = 12


def beside_open_spiel(peer):
    """On all the built-in test positions. The bots take turns on parts of them, so drift hits all alike."""
    solved, bot = shipped_set(Board()), make_player(f"mcts:simulations={SIMULATIONS}")
    bot.scores(solved.positions[:1])  # loads the kernel

    def ours(part, seed, threads):
        set_threads(threads)
        columns, rng = [], np.random.default_rng(seed)
        return columns, seconds(lambda: columns.extend(bot.choose(solved.positions[part], rng)))

    def theirs(part, seed, exploration):
        return peer("open_spiel_mcts", [solved.moves[i] for i in part], SIMULATIONS, exploration, seed)

    bots = {f"OpenSpiel, exploration {constant}": (theirs, constant) for constant in EXPLORATIONS}
    bots |= {"`mcts`, 1 thread": (ours, 1), "`mcts`, 2 threads": (ours, 2)}
    errors, times = dict.fromkeys(bots, 0), dict.fromkeys(bots, 0.0)
    for seed, part in enumerate(np.array_split(np.arange(len(solved.moves)), PARTS)):
        for name, (play, setting) in bots.items():
            columns, spent = play(part, seed, setting)
            errors[name] += (np.sign(solved.scores[part]) != np.sign(solved.column_scores[part, columns])).sum()
            times[name] += spent
    set_threads(None)
    count, fastest = len(solved.moves), min(spent for name, spent in times.items() if name.startswith("OpenSpiel"))
    yield "Bot", "Errors, %", "Mean, ms", "Times as fast as OpenSpiel's fastest"
    for name, spent in times.items():
        yield name, f"{100 * errors[name] / count:.2f}", f"{1000 * spent / count:.3g}", f"{fastest / spent:.1f}"
