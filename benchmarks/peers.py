"""The peers' side of each benchmark, run in their own environment. Requests and answers are lines of JSON."""

import json
import sys
from functools import cache

from work import BATCH, actions, pettingzoo_rate, seconds


@cache
def pgx_step(batch):
    import jax
    import pgx

    env = pgx.make("connect_four")
    fresh = env.init(jax.random.PRNGKey(0))

    def step(state, action):
        after = env.step(state, action)  # restarting from a stored state is cheaper than pgx's own auto_reset
        return jax.tree.map(lambda new, old: jax.numpy.where(after.terminated, new, old), fresh, after), after.rewards

    return jax.jit(jax.vmap(step)), jax.vmap(env.init)(jax.random.split(jax.random.PRNGKey(0), batch))


def pgx_rate(steps, batch=BATCH):
    import jax

    step, start = pgx_step(batch)
    batches = [jax.numpy.asarray(one) for one in actions(steps, batch)]
    jax.block_until_ready(step(start, batches[0]))

    def play():
        state = start
        for one in batches:
            state, _ = step(state, one)
        jax.block_until_ready(state)

    return steps * batch / seconds(play)


def open_spiel_rate(plies, width=7, height=6):
    """An observation and a mask for every ply, by the quicker of its two ways to observe."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game("connect_four", {"columns": width, "rows": height})
    observer, columns = make_observation(game), actions(plies, columns=width).tolist()

    def play():
        state = game.new_initial_state()
        for column in columns:
            observer.set_from(state, 0)
            observer.tensor.copy()
            if state.legal_actions_mask()[column]:
                state.apply_action(column)
                if not state.is_terminal():
                    continue
            state = game.new_initial_state()

    return plies / seconds(play)


def open_spiel_mcts(games, simulations, exploration, seed):
    """Its C++ bot's move in each position, and the seconds that they took. It too backs up proven results."""
    import pyspiel

    game, states, columns = pyspiel.load_game("connect_four"), [], []
    playouts = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=seed)
    bot = pyspiel.MCTSBot(game, playouts, exploration, simulations, 1000, solve=True, seed=seed, verbose=False)
    for moves in games:
        states.append(game.new_initial_state())
        for digit in moves:
            states[-1].apply_action(int(digit) - 1)
    return columns, seconds(lambda: columns.extend(map(bot.step, states)))


def connect_four_v3_rate(plies):
    from pettingzoo.classic.connect_four import connect_four

    return pettingzoo_rate(connect_four.env(), plies)


def bitbully_seconds(method, games):
    """A new table for the sample, kept from one position to the next."""
    import bitbully

    solve = getattr(bitbully.BitBully(opening_book=None), method)
    boards = [bitbully.Board([int(digit) - 1 for digit in moves]) for moves in games]
    return seconds(lambda: [solve(board) for board in boards])


def kaggle_seconds(pairs):
    from kaggle_environments import make

    game = make("connectx")
    return seconds(lambda: [game.run(pair) for pair in pairs])


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(globals()[name](*arguments)), file=answers, flush=True)
