"""`same_games.py kaggle|c4`: writes the games of deterministic agents of every kind, as either referee sees them."""

import sys
from functools import cache
from itertools import permutations
from pathlib import Path

from c4env.player.agents import resolve

SECONDS, OVERAGE = 0.3, 0.75
CENTRAL = "max((c for c in range(7) if not o.board[c]), key=lambda c: -abs(c - 3))"
AGENTS = {
    "plain": f"agent = lambda o: {CENTRAL}",
    "remembers": "calls = []\ndef agent(o, c):\n    calls.append(1)\n"
    "    return min((k for k in range(c.columns) if not o.board[k]), key=lambda k: (k - 3 * len(calls)) % 7)",
    "seeded": "import random\nown = random.Random(5)\n"
    "agent = lambda o: own.choice([c for c in range(7) if not o.board[c]])",
    "raises": f"agent = lambda o: {CENTRAL} if o.step < 5 else [][0]",
    "off_board": f"agent = lambda o: {CENTRAL} if o.step < 4 else 7",
    "negative": "agent = lambda o: -1",
    "text": "agent = lambda o: '3'",
    "full_column": "agent = lambda o: 3",
    "broken": "def agent(:",
    # Each move takes half a second of overage, so the second one is late.
    "late": f"import time\nagent = lambda o: time.sleep(0.8) or {CENTRAL}",
    "thrifty": f"import time\nagent = lambda o: (time.sleep(0.8) or 0) if o.remainingOverageTime > 0.6 else {CENTRAL}",
}
SLOW = {"late", "thrifty"}
PAIRS = [pair for pair in permutations(AGENTS, 2) if SLOW.isdisjoint(pair) or "plain" in pair]


def by_kaggle(first, second):
    from kaggle_environments import make

    game = make("connectx", {"actTimeout": SECONDS})
    for state in game.state:
        state.observation.remainingOverageTime = OVERAGE
    game.reset = lambda _: None  # which would give the overage back
    *steps, end = game.run([f"./{first}.py", f"./{second}.py"])[1:]
    kinds = {"ERROR": "error", "INVALID": "illegal", "TIMEOUT": "timeout"}
    fault = next((kinds[state.status] for state in end if state.status in kinds), None)
    moves = "".join(str(step[ply % 2].action + 1) for ply, step in enumerate(steps if fault else [*steps, end]))
    rewards = [-1 if state.reward is None else state.reward for state in end]
    return moves, (rewards[0] > rewards[1]) - (rewards[0] < rewards[1]), fault


def by_c4(first, second):
    import numpy as np

    from c4env import Board
    from c4env.loop.whole_games import play_games

    kinds = []
    games = play_games(
        *map(c4_player, (first, second)),
        Board(),
        np.full((1, 42), -1, np.int8),
        np.zeros(1, np.int64),
        np.random.default_rng(0),
        on_fault=lambda _, fault: kinds.append(fault.kind.replace("load", "error")),
    )
    return games.move_strings()[0], int(games.winners[0]), [*kinds, "illegal"][0] if games.forfeits[0] else None


@cache
def c4_player(name):
    from c4env import Board

    return resolve(f"kaggle:{name}.py:seconds={SECONDS},overage={OVERAGE}", Board(), may_be_absent=True).player


for name, source in AGENTS.items():
    Path(f"{name}.py").write_text(source)
play = {"kaggle": by_kaggle, "c4": by_c4}[sys.argv[1]]
Path(f"{sys.argv[1]}.txt").write_text("".join(f"{pair} {play(*pair)}\n" for pair in PAIRS))
