"""`same_games.py kaggle|c4`: writes the games of deterministic agents of every kind, as either referee sees them."""

import sys
import tarfile
from functools import cache
from itertools import permutations
from pathlib import Path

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
    "sets_up": f"def agent(o):\n    global pick\n    if o.step < 2: pick = lambda o: {CENTRAL}\n    return pick(o)",
    "by_vars": "agent = lambda o: vars(o)['board'].index(0)",
    "helper_last": "def agent(o): return first(o.board)\ndef first(board): return board[3]",
    "a_class": "class Bot:\n    def __init__(self, number): ...",
    "imports": "import rules\nagent = lambda o: rules.last(o.board)",
}
# These play in c4, whose report says that Kaggle would refuse them. Kaggle must do so.
REFUSED = {
    "marked": f"\ufeffagent = lambda o: {CENTRAL}",
    "numpy_int": f"import numpy\nagent = lambda o: numpy.int64({CENTRAL})",
    "imports_late": "def agent(o):\n    import late_rules\n    return late_rules.last(o.board)",
}
EXAMPLE = Path(__file__).parents[1] / "examples" / "assignment"
RULES = "last = lambda board: max(c for c in range(7) if not board[c])"
PIPED = """import subprocess
process = subprocess.Popen({}, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
def agent(o, c):
    print(c.columns, c.rows, c.inarow, o.mark, c.actTimeout, "".join(map(str, o.board)), file=process.stdin, flush=True)
    return int(process.stdout.readline())
"""
FILES = {
    "rules.py": RULES,
    "late_rules.py": RULES,
    "student.py": "move = lambda rows: max(c for c in range(7) if not rows[0][c] and (c < 5 or rows[0][4]))",
    "counts.py": "import sys\nfor n, line in enumerate(sys.stdin): print((n + int(line.split()[3])) % 7, flush=True)",
    "quits.py": "input(); print(2, flush=True)",
    "packed/main.py": "import packed_rules\nagent = lambda o: packed_rules.last(o.board)",
    "packed/packed_rules.py": RULES,
}
# For each kind that Kaggle lacks: c4's spec, and a submission through which Kaggle's referee plays the same program.
OTHER_KINDS = {
    "adapted": (f"kaggle:student.py:adapter={EXAMPLE / 'adapter.py'},", (EXAMPLE / "adapter.py").read_text()),
    "compiled": ("exec:./compiled:", PIPED.format(["./compiled"])),
    "command": ("exec:python counts.py:", PIPED.format([sys.executable, "counts.py"])),
    "command_quits": ("exec:python quits.py:", PIPED.format([sys.executable, "quits.py"])),
    "archive": ("kaggle:packed.tar.gz:", "import sys\nsys.path.insert(0, 'packed')\n" + FILES["packed/main.py"]),
    "model": (
        "model.onnx",
        "import numpy, onnxruntime\nsession = onnxruntime.InferenceSession('model.onnx')\ndef agent(o):\n"
        "    grid = numpy.reshape(o.board, (1, 6, 7))\n"
        "    planes = numpy.stack([grid == o.mark, grid == 3 - o.mark], -1).astype('int8')\n"
        "    return int(session.run(None, {'observations': planes})[0].argmax())",
    ),
}
SLOW = {"late", "thrifty"}
PAIRS = [pair for pair in permutations([*AGENTS, *OTHER_KINDS], 2) if SLOW.isdisjoint(pair) or "plain" in pair]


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
    from c4env.player.agents import resolve

    spec = OTHER_KINDS[name][0] if name in OTHER_KINDS else f"kaggle:{name}.py:"
    clock = f"seconds={SECONDS},overage={OVERAGE}" if name != "model" else ""
    return resolve(spec + clock, Board(), may_be_absent=True).player


def refused_by_kaggle(name):
    return by_kaggle(name, "plain")[2] is not None


def refused_by_c4(name):
    by_c4(name, "plain")
    return bool(getattr(getattr(c4_player(name), "workplace", None), "remarks", None))


Path("packed").mkdir(exist_ok=True)
sources = AGENTS | REFUSED | {name: source for name, (_, source) in OTHER_KINDS.items()}
for name, source in (FILES | {f"{name}.py": source for name, source in sources.items()}).items():
    Path(name).write_text(source, "utf-8")
with tarfile.open("packed.tar.gz", "w:gz") as archive:
    archive.add("packed")
play, is_refused = {"kaggle": (by_kaggle, refused_by_kaggle), "c4": (by_c4, refused_by_c4)}[sys.argv[1]]
refused = [name for name in (*REFUSED, "plain", "imports") if is_refused(name)]
assert refused == list(REFUSED), refused
Path(f"{sys.argv[1]}.txt").write_text("".join(f"{pair} {play(*pair)}\n" for pair in PAIRS))
