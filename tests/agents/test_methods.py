"""A user's own method, and the settings that methods and optimisers own."""

import copy
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import c4agents
from c4agents.learners.neural.optimiser import Optimiser
from c4env import Board, InputError, Positions, make_player
from c4train import evaluate, export, load_config, resume, sweep, train
from learning import build, self_play
from runs import LEARNERS, outcome, python, small

EXAMPLES = Path(__file__).parents[2] / "examples"
A2C = {"kind": "neural", "method": "a2c", "width": 32, "blocks": 1, "batch": 256, "threads": 1}


@pytest.fixture
def a2c():
    return runpy.run_path(str(EXAMPLES / "my_method.py"), run_name="my_method")["A2C"]


@pytest.mark.slow
def test_the_example_learns_from_nothing_and_every_search_and_export_takes_it(a2c):
    changes = {"board": "5x4", "games": 12_000, "curriculum": "random", "round_games": 128}
    unaided = {"learner": A2C | {"inputs": "discs", "mask": "legal", "weight_decay": 0.01}}
    run = train(EXAMPLES / "my_method.yaml", overrides=changes | unaided)
    result = evaluate(run, "random", games=1000, empty_board=False)
    assert result.matches[0].both.score > max(0.75, result.untrained[0].both.score + 0.15)
    for search in ("depth=2", "simulations=8,puct=2"):
        assert evaluate(make_player(f"{run.path}:{search}"), "random", games=40).matches[0].both.score > 0.7
    assert export(run, "a2c.py").needs == "PyTorch"


def test_a_method_with_a_state_resumes_exactly_and_starts_from_another_methods_run(a2c):
    @c4agents.register_method("fading")
    class Fading(a2c):
        rounds, mirrors = 0, True

        def samples(self, games):
            self.rounds += 1
            rows = super().samples(games)
            return rows | {"returns": rows["returns"].astype(float) / self.rounds}

        def state(self):
            return {"rounds": np.array(self.rounds)}

        def load_state(self, state):
            self.rounds = int(state.get("rounds", 0))

    first = train(small("dqn", games=64), "first")
    config = small(games=400, learner=A2C | {"method": "fading", "anneal_games": 400}, start_from="first")
    assert outcome(resume(train(config, "extended", {"games": 150}), 400).path) == outcome(train(config, "run").path)
    positions = Positions.from_moves(["", "33"], "5x4")
    began, other = (make_player(spec).expected_results(positions) for spec in ("run:untrained=yes", first))
    assert np.array_equal(began, other)


@pytest.mark.slow
def test_a_sweep_brings_a_method_to_its_workers_and_varies_its_options(c4):
    shutil.copy(EXAMPLES / "my_method.py", "swept_method.py")
    Path("a2c.yaml").write_text(str(small(games=64, learner=A2C)))
    vary = "learner.method_options.bonus=0,0.5"
    done = c4("sweep", "a2c.yaml", "--import", "swept_method", "--seeds", 1, "--vary", vary, "--out", "out")
    assert done.returncode == 0, done.stderr
    assert len({outcome(run)[1][1]["learner"]["loss"] for run in Path("out").glob("0*")}) == 2


def test_options_are_checked_and_ours_may_be_written_either_way(a2c):
    def learner(**changes):
        return load_config("neural-ppo", {f"learner.{key}": value for key, value in changes.items()}).learner

    assert learner(method_options={"CLIP": 0.1}) == learner(clip=0.1) != learner()
    assert learner(method="a2c", method_options={"bonus": 0.5}) == learner(method="a2c", bonus=0.5)
    assert learner(method="a2c", bonus=0.5).options().model_dump() == {"trace": learner().options().trace, "bonus": 0.5}
    assert "clip" not in load_config("dqn").values()["learner"]
    with pytest.raises(InputError, match="Did you mean 'bonus'"):
        learner(method="a2c", method_options={"bonsu": 1})
    with pytest.raises(InputError, match=r"no method called 'a3c'.*--import"):
        learner(method="a3c")


def test_a_config_is_read_without_pytorch():
    assert python("import sys, c4train; c4train.load_config('dqn'); print('torch' in sys.modules)") == "False\n"


@pytest.mark.slow
def test_a_setting_with_no_effect_gets_a_warning_but_a_released_config_gets_none(caplog):
    train(Path(__file__).parents[1] / "fixtures" / "v2" / "ppo" / "config.yaml")
    assert "no effect" not in caplog.text
    train(small("neural", games=0), overrides={"learner.clip": 0.2})
    assert "learner.clip has no effect with method value" in caplog.text
    sweep(small("ppo", games=0), seeds=1, vary={"learner.n_step": [2]})
    assert "learner.n_step has no effect with method ppo" in caplog.text


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"samples": lambda self, games: games}, "dict with 'positions'"),
        ({"losses": lambda self, model, batch: {"loss": model.judge(batch["positions"])[1]}}, "scalar tensors"),
        ({"losses": c4agents.Method.losses}, "needs its own losses"),
        ({"Options": dict}, "class Options"),
    ],
)
def test_a_method_that_breaks_the_contract_gets_a_message(a2c, members, message):
    with pytest.raises(InputError, match=message):
        c4agents.register_method("broken")(type("Broken", (a2c,), members))
        train(small(games=64, learner=A2C | {"method": "broken"}))


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("neural", {"policy_weight": 1, "policy_temperature": 1, "momentum": 0.5, "optimiser": "sgd"}),
        ("ppo", {"value_weight": 0.1}),
        ("alphazero", {"policy_weight": 1, "puct": 9, "prior_temperature": 0.5, "gumbel_visits": 0, "gumbel_scale": 2}),
    ],
)
def test_each_constant_changes_what_is_learned(kind, changes):
    def learned(**change):
        learner = build("5x4", **LEARNERS[kind] | ({"simulations": 24} if kind == "alphazero" else {}) | change)
        learner.learn(self_play(learner, Board(5, 4), np.random.default_rng(0), count=60))
        return learner.state()["entry.left.weight"].tobytes()

    usual = learned()
    assert usual == learned()
    assert [name for name, value in changes.items() if learned(**{name: value}) == usual] == []


@pytest.mark.parametrize(
    ("name", "textbook"),
    [
        ("adam", lambda weights: torch.optim.Adam(weights, 0.01)),
        ("adamw", lambda weights: torch.optim.AdamW(weights, 0.01, weight_decay=0.1)),
        ("sgd", lambda weights: torch.optim.SGD(weights, 0.01, momentum=0.9, weight_decay=0.1)),
    ],
)
def test_another_optimiser_is_pytorchs_own_and_resumes_exactly(name, textbook):
    ours, inputs = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.Linear(4, 1)), torch.eye(3)
    theirs, optimiser = copy.deepcopy(ours), Optimiser(ours, inputs, 0.1, name=name)
    plain = textbook(theirs.parameters())
    optimiser.set_rate(0.01)
    for _ in range(3):
        optimiser.descend(ours(inputs).square().mean())
        plain.zero_grad()
        theirs(inputs).square().mean().backward()
        plain.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    config = small(games=256, learner=LEARNERS["neural"] | {"optimiser": name})
    assert outcome(resume(train(config, "extended", {"games": 150}), 256).path) == outcome(train(config).path)
