import re
import runpy
import sys
from pathlib import Path

import pytest

from c4train import load_config
from runs import python

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("gymnasium_loop", r"Reward: -?1"),
        ("pettingzoo_self_play", r"player_\d: reward -1\nplayer_\d: reward 1"),
        ("new_bot", r"alphabeta: Elo \d+\n(.*\n)*Centre errs in \d+%"),
        ("new_learner", r"[45]\d% untrained, [89]\d% trained"),
        ("maskable_ppo", r"untrained: beats random .*\ntrained: beats random [7-9]\d%"),
    ],
)
def test_an_example_runs(name, output):
    path = str(EXAMPLES / f"{name}.py")
    code = f"import runpy, sys; sys.argv = ['', '30000']; runpy.run_path({path!r}, run_name='__main__')"
    assert re.search(output, python(code))


def test_the_comparison_of_algorithms_gives_each_method_the_same_network_and_time(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["compare_algorithms.py", "3"])
    script = runpy.run_path(str(EXAMPLES / "compare_algorithms.py"))
    configs = {method: load_config(script["TERMS"], {"base": recipe}) for method, recipe in script["RECIPES"].items()}
    assert all(config.learner.method == method for method, config in configs.items())
    terms = {(c.games, c.stop.minutes, c.learner.network, c.learner.width, c.learner.blocks) for c in configs.values()}
    assert terms == {(None, 3, "gated", 128, 1)}
