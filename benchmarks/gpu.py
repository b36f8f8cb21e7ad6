"""The `neural-gpu` recipe: its speed beside the same method without the GPU's settings, and its errors."""

import importlib.util
import time

from c4train import grade, train
from solving import FOLDER

PLAIN = {"learner.precision": "float32", "learner.cuda_graph": False, "round_games": 1024, "learner.batch": 1024}


def recipe(_):
    """It takes about ten minutes, and leaves its runs in runs/."""
    if not importlib.util.find_spec("torch") or not importlib.import_module("torch").cuda.is_available():
        yield ("Skipped: it needs the neural extra and a CUDA GPU.",)
        return
    plain = rate(train("neural-gpu", overrides=PLAIN | {"name": "neural-gpu-plain", "stop.minutes": 0.15}))
    started = time.perf_counter()
    run = train("neural-gpu")
    yield "Figure", importlib.import_module("torch").cuda.get_device_name()
    yield "Seconds, from start to end", f"{time.perf_counter() - started:.0f}"
    yield "Games", f"{run.records()[-1]['games']:,}"
    yield "Games a second", f"{rate(run):,.0f}"
    yield "The same in float32, with no graph, and with rounds and batches of 1,024", f"{plain:,.0f}"
    yield "Times as fast", f"{rate(run) / plain:.1f}"
    pons = sorted(FOLDER.glob("*.txt"))
    sets = {"Pons's": pons, "the built-in": []} if pons else {"the built-in": []}
    for name, files in sets.items():
        for depth in (1, 5):
            errors = [grade(f"{run.path}:depth={depth},untrained={u}", files).overall.error_rate for u in ("yes", "no")]
            yield f"Errors in {name} positions at depth {depth}", "{:.2%} untrained, {:.2%}".format(*errors)


def rate(run):
    """From the end of the first evaluation, so with all later ones and all saving."""
    first, *_, last = run.records("evaluation")
    return last["games"] / (last["seconds"] - first["seconds"])
