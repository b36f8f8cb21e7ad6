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

INPUTS = Path(__file__).parents[1] / "inputs"
LEFTMOST = "def agent(observation):\n    return observation.board.index(0)\n"


def submission(source, board=None, options=""):
    Path("my agent.py").write_text(source)
    return make_player(f"kaggle:my agent.py{options}", board)


def test_the_last_callable_gets_kaggle_s_arguments_by_key_and_by_attribute(rng, capfd):
    Path("beside.py").write_text("COLUMN = 4")
    source = """
import json, beside
def helper(): ...
def act(observation, configuration):
    print(json.dumps([observation, configuration]))
    assert vars(observation)["board"] == observation.board
    assert observation["mark"] == observation.mark and configuration["rows"] == configuration.rows
    return beside.COLUMN
if __name__ == "__main__":
    raise SystemExit
"""
    assert submission(source, "5x4c3", ":seconds=0.5").choose(Positions.from_moves("112", "5x4c3"), rng) == [4]
    observation, configuration = json.loads(capfd.readouterr().err)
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


def test_a_config_can_name_a_submission_only_once_it_is_registered(capfd):
    Path("left.py").write_text("print('it ran')\n" + LEFTMOST)
    for changes in (
        {"curriculum": "kaggle:left.py"},
        {"curriculum": "exec:python left.py"},
        {"learner": {"kind": "sequence", "guide": "kaggle:left.py"}},
    ):
        with pytest.raises(InputError):
            c4train.train(small(**changes), "refused")
    assert "it ran" not in capfd.readouterr().err
    register_player("rival")(lambda board: make_player("kaggle:left.py", board))
    c4train.train(small(curriculum="rival", games=64), "run")
    assert "it ran" in capfd.readouterr().err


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


CENTRAL = "next(c for c in (3, 2, 4, 1, 5, 0, 6) if not o.board[c])"


@pytest.mark.parametrize("name", ["sets_up_first.py", "sublib", "relative", "caches_centre.py"])
def test_a_program_that_is_valid_on_kaggle_plays_from_openings_and_in_lone_positions(name):
    def marks(spec):
        games = [match.played.move_strings() for match in c4train.evaluate(spec, "random", games=10).matches]
        return games, c4train.grade(spec, sample=20).overall

    assert marks(f"kaggle:{INPUTS / 'class' / name}") == marks(f"kaggle:{INPUTS / 'forgets.py'}")
    assert not list(Path().iterdir())


def test_a_real_fault_of_a_program_that_needs_its_first_turn_is_the_one_reported(rng):
    player = submission("def agent(o):\n    global n\n    if o.step < 2: n = 4\n    return n // (o.step - 4) % 7")
    with pytest.raises(InputError, match="ZeroDivisionError"):
        player.choose(Positions.from_moves("4455"), rng)


@pytest.mark.parametrize(
    ("name", "called"),
    [("helper_last", r"open_columns\(board\)"), ("plain_function", r"move\(board\)"), ("course_class", "Bot")],
)
def test_another_interface_is_told_what_was_called_and_how_to_adapt(name, called, rng):
    with pytest.raises(InputError, match=f"last callable, {called},.*--adapter"):
        make_player(f"kaggle:{INPUTS / 'class' / name}.py").choose(Positions.from_moves(""), rng)


def test_an_adapter_gets_a_fresh_student_for_each_game_and_its_own_neighbours(rng):
    Path("course").mkdir()
    Path("course/rules.py").write_text("STEP = 2")
    Path("course/adapter.py").write_text("import rules, student\nagent = lambda o: student.move(rules.STEP)")
    source = "calls = []\ndef move(step):\n    calls.append(__file__)\n    return step * len(calls)"
    player, empty = submission(source, options=":adapter=course/adapter.py"), Positions.from_moves("")
    one, two = player.new_game(), player.new_game()
    assert [game.choose(empty, rng)[0] for game in (one, one, two)] == [2, 4, 2]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (f"\ufeffagent = lambda o: {CENTRAL}", "byte order mark"),
        ("def agent(o):\n    import helper\n    return helper.COLUMN", "imports helper during a move"),
        ("import numpy\nagent = lambda o: numpy.int64(3)", "NumPy integer"),
        ("import helper\ndef agent(o):\n    import helper, decimal\n    return helper.COLUMN", None),
    ],
)
def test_what_kaggle_would_refuse_plays_with_a_warning(source, reason, rng, caplog, tmp_path):
    Path("helper.py").write_text("COLUMN = 3")
    Path("mine.py").write_text(source, "utf-8")
    assert make_player(f"kaggle:{tmp_path / 'mine.py'}").choose(Positions.from_moves(""), rng) == [3]
    assert reason in caplog.text if reason else not caplog.text


def test_a_generator_that_is_first_imported_during_a_move_is_seeded_too():
    source = "def agent(o):\n    import numpy\n    return int(numpy.random.randint(7))"
    first, again, other = (
        submission(source).new_game().choose(Positions.from_moves([""] * 20), np.random.default_rng(seed)).tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other


ECHO = "import sys\nfor line in sys.stdin:\n    print(line, end='', file=sys.stderr)\n    print({}, flush=True)"


def test_a_command_reads_a_line_for_each_move_and_is_started_for_each_game(rng, capfd):
    Path("my bot.py").write_text("n = 0\n" + ECHO.format("'', n := n + 1, chr(13)"))
    player = make_player("exec:python 'my bot.py':seconds=1.5", "5x4c3")
    one, two, position = player.new_game(), player.new_game(), Positions.from_moves("112", "5x4c3")
    assert [game.choose(position, rng)[0] for game in (one, one, two)] == [1, 2, 1]
    assert set(capfd.readouterr().err.splitlines()) == {"5 4 3 2 1.5 00000000002000011000"}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("'left'", "answered 'left'"),
        ("-1", "answered '-1'"),
        ("sys.exit(3)", "ended with the status 3"),
        ("sys.stdin.read()", "no answer within"),
    ],
)
def test_a_command_that_fails_is_reported_with_the_position(answer, cause, rng):
    Path("bot.py").write_text(ECHO.format(answer))
    with pytest.raises(InputError, match=f"failed on the position 4. .*{cause}"):
        make_player("exec:python bot.py:seconds=1,overage=0").choose(Positions.from_moves("4"), rng)


@pytest.mark.parametrize(("command", "cause"), [("no-such-program", "no program no-such"), ("python 'a", "quotation")])
def test_a_command_that_can_not_be_run_is_refused(command, cause):
    with pytest.raises(InputError, match=cause):
        make_player(f"exec:{command}")


@pytest.mark.parametrize("command", ["move PLAYER 44", "exploit PLAYER", "positions --player PLAYER --count 5"])
def test_a_command_with_no_marks_to_give_stops_at_a_fault_and_names_the_position(c4, command):
    Path("none.py").write_text("agent = lambda o: None if o.step else 0")
    done = c4(*command.replace("PLAYER", "kaggle:none.py").split())
    assert (done.returncode, "none.py failed on the position" in done.stderr) == (2, True)


def test_grading_goes_on_after_an_answer_that_is_no_column_and_names_the_position():
    Path("some.txt").write_text("4455\n44556\n111111")
    Path("once.py").write_text(f"agent = lambda o: None if o.step == 5 and o.board[40] == 1 else {CENTRAL}")
    with pytest.raises(InputError, match="failed on the position 4455"):
        c4train.grade("kaggle:once.py", "some.txt")
    graded = c4train.grade("kaggle:once.py", "some.txt", on_fault="forfeit")
    assert (graded.overall.positions, graded.faults[0].example.moves) == (3, "44556")
