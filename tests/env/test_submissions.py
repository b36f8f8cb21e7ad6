"""`kaggle:` players, and what becomes of a fault in one of those or in a `py:` player."""

import copy
import json
import random
from pathlib import Path

import numpy as np
import pytest

import c4train
from c4env import InputError, Positions, make_player, register_player
from c4env.player import Scorer, TieBreaker
from c4env.player.specs import Spec
from runs import small

LEFTMOST = "def agent(observation):\n    return observation.board.index(0)\n"


def submission(source, board=None, options=""):
    Path("my agent.py").write_text(source)
    return make_player(f"kaggle:my agent.py{options}", board)


def test_the_last_callable_gets_kaggle_s_arguments_by_key_and_by_attribute(rng):
    Path("beside.py").write_text("COLUMN = 4")
    source = """
import json, beside
def helper(): ...
def act(observation, configuration):
    json.dump([observation, configuration], open("seen.json", "w"))
    assert observation["mark"] == observation.mark and configuration["rows"] == configuration.rows
    return beside.COLUMN
if __name__ == "__main__":
    raise SystemExit
"""
    assert submission(source, "5x4c3", ":seconds=0.5").choose(Positions.from_moves("112", "5x4c3"), rng) == [4]
    observation, configuration = json.loads(Path("seen.json").read_text())
    assert observation == {
        "board": [0] * 10 + [2, 0, 0, 0, 0, 1, 1, 0, 0, 0],
        "mark": 2,
        "step": 3,
        "remainingOverageTime": 60,
    }
    assert configuration.items() >= {"columns": 5, "rows": 4, "inarow": 3, "actTimeout": 0.5}.items()


def test_a_submission_s_spec_reads_back():
    spec = Spec.parse(r"Kaggle: C:\bots\a b.py:noise=0.5")
    assert spec == Spec("kaggle", r"C:\bots\a b.py", {"noise": 0.5}) == Spec.parse(str(spec))


def test_the_seed_fixes_a_random_submission_and_leaves_the_caller_s_generators_alone():
    player = submission("import random, numpy\nagent = lambda o: random.randrange(4) + numpy.random.randint(4)")
    before, positions = random.getstate(), Positions.from_moves([""] * 30)
    first, again, other = (player.choose(positions, np.random.default_rng(seed)).tolist() for seed in (1, 1, 2))
    assert first == again != other
    rng = np.random.default_rng(1)
    assert player.choose(positions, rng).tolist() != player.choose(positions, rng).tolist()
    assert random.getstate() == before


def test_a_submission_is_judged_and_exploited_and_its_prints_stay_out_of_the_result(c4):
    Path("left.py").write_text("print('hello')\n" + LEFTMOST.replace("    return", "    print('hm')\n    return"))
    board = ("--board", "5x4c3", "--json")
    assert json.loads(c4("eval", "kaggle:left.py", "--vs", "perfect", "--games", 4, *board).stdout)["matches"]
    assert json.loads(c4("exploit", "kaggle:left.py", *board).stdout)["lines"]
    assert json.loads(c4("prove", "kaggle:left.py", *board).stdout)["counterexample"]
    Path("one.txt").write_text("12121")
    assert json.loads(c4("grade", "kaggle:left.py", "one.txt", "--json").stdout)["overall"]["best_move_rate"] == 1


def test_a_config_can_name_a_submission_only_once_it_is_registered():
    Path("left.py").write_text("open('ran', 'w')\n" + LEFTMOST)
    for changes in ({"curriculum": "kaggle:left.py"}, {"learner": {"kind": "sequence", "guide": "kaggle:left.py"}}):
        with pytest.raises(InputError):
            c4train.train(small(**changes), "refused")
    assert not Path("ran").exists()
    register_player("rival")(lambda board: make_player("kaggle:left.py", board))
    c4train.train(small(curriculum="rival", games=64), "run")
    assert Path("ran").exists()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("1 / 0", r"ZeroDivisionError: division by zero \(my agent.py, line 2\)"),
        ("exit(3)", "SystemExit"),
        ("None", "answered None"),
        ("3.0", "answered 3.0"),
        ("True", "answered True"),
        ("7", "answered 7, and a move is an int from 0 to 6"),
    ],
)
def test_a_submission_that_fails_is_reported_with_the_position(answer, cause, rng):
    player = submission(f"def agent(observation):\n    return {answer} if observation.step == 2 else 0")
    with pytest.raises(InputError, match=f"my agent.py failed on the position 45. .*{cause}"):
        player.choose(Positions.from_moves(["", "4", "45", "456"]), rng)


@pytest.mark.parametrize(
    ("source", "cause"), [("def (", "SyntaxError"), ("\nimport no_such", "no_such.*line 2"), ("x = 1", "no function")]
)
def test_a_submission_that_does_not_load_is_reported(source, cause):
    with pytest.raises(InputError, match=cause):
        submission(source)
    with pytest.raises(InputError, match="can't read gone"):
        make_player("kaggle:gone.py")


@pytest.mark.parametrize(
    ("name", "answer", "cause"),
    [
        ("raises", "[{}[1] if o.sum() == 2 else 0 for o in observations]", r"KeyError: 1 \(raises.py, line 2\)"),
        ("strays", "[9 if o.sum() == 2 else 0 for o in observations]", "column 9"),
        ("babbles", "['a' if o.sum() == 2 else 0 for o in observations]", "integers"),
    ],
)
def test_a_py_player_that_fails_is_reported_with_the_one_position_of_its_batch(name, answer, cause, rng, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path(f"{name}.py").write_text(f"def policy(observations, masks):\n    return {answer}")
    with pytest.raises(InputError, match=f"py:{name}.policy failed on the position 45. .*{cause}"):
        make_player(f"py:{name}.policy").choose(Positions.from_moves(["", "4", "456", "45", "1"]), rng)


def test_a_py_player_keeps_its_members_and_a_fault_in_its_scores_is_one_message(c4, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    source = """class Bot:
    mood = "calm"
    def feeling(self): return self.mood
    def choose(self, positions, rng): return [0]
    def scores(self, positions): raise OSError("no")
"""
    Path("moody.py").write_text(source)
    player = make_player("py:moody.Bot")
    assert (player.mood, isinstance(player, Scorer), isinstance(player, TieBreaker)) == ("calm", True, False)
    player.mood = "cross"
    assert copy.deepcopy(player).mood == player.feeling() == "cross"
    done = c4("move", "py:moody.Bot")
    assert done.returncode == 2
    assert done.stderr == "Error: The player py:moody.Bot failed on the empty board. OSError: no (moody.py, line 5)\n"
