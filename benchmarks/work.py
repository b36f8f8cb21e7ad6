"""The work that both sides do. It needs only NumPy, so that the peers' environment can import it too."""

import time

import numpy as np

BATCH = 4096


def actions(*shape, columns=7):
    """Uniform over all columns. On every side, a full column ends the game."""
    return np.random.default_rng(0).integers(columns, size=shape, dtype=np.int32)


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def pettingzoo_rate(env, plies):
    columns = actions(plies).tolist()

    def play():
        env.reset()
        for column in columns:
            observation, _, over, *_ = env.last()
            if over:
                env.reset()
                observation = env.last()[0]
            env.step(column if observation["action_mask"][column] else int(observation["action_mask"].argmax()))

    env.reset()
    env.step(0)
    return plies / seconds(play)
