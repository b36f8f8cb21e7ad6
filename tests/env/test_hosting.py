"""A submission's own process: its clock, its files, and that it harms no one else."""

import copy
import io
import json
import pickle
import shutil
import signal
import subprocess
import tarfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import c4train
from c4env import InputError, Positions, make_player
from c4env.player.programs import hand_ins
from runs import C4, wait_for

BUNDLE = Path(__file__).parents[1] / "inputs" / "bundle"
HANGS = "def agent(observation):\n    while True: pass\n"


def submission(source, options="", name="agent.py"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(source)
    return make_player(f"kaggle:{name}{options}")


def column(player, moves=""):
    return int(player.choose(Positions.from_moves(moves), np.random.default_rng(0))[0])


def test_time_beyond_a_move_s_comes_out_of_the_game_s_overage_until_it_is_gone(capfd):
    source = """import time
def agent(observation):
    print(observation.remainingOverageTime)
    time.sleep(0.4 if observation.step else 0)
    return 0
"""
    player = submission(source, ":seconds=0.1,overage=0.55")
    game = player.new_game()
    assert [column(game, moves) for moves in ("", "12")] == [0, 0]
    with pytest.raises(InputError, match=r"position 1212\. It gave no answer within a move's 0\.1 s"):
        column(game, "1212")
    column(player.new_game())
    first, second, third, anew = map(float, capfd.readouterr().err.split())
    assert (first, second, anew) == (0.55, 0.55, 0.55) and third <= 0.25


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("os._exit(7)", "status 7"),
        ("ctypes.string_at(0)", "process ended"),
        ("10 ** 10 ** 9", "no answer"),
        ("input()", "EOF"),
    ],
)
def test_after_a_crash_or_a_hang_the_next_game_is_played(fault, cause):
    player = submission(f"import ctypes, os\nagent = lambda o: {fault} if o.step else 5", ":seconds=0.3,overage=0")
    with pytest.raises(InputError, match=cause):
        column(player.new_game(), "4")
    assert column(player.new_game()) == 5


def test_helper_modules_are_each_submission_s_and_each_game_s_own():
    source = "def agent(observation):\n    import helper\n    helper.count += 1\n    return helper.count"
    players = []
    for name, start in (("a", 0), ("b", 3)):
        Path(name).mkdir()
        Path(name, "helper.py").write_text(f"count = {start}")
        players.append(submission(source, name=f"{name}/main.py"))
    one, two, other = players[0].new_game(), players[0].new_game(), players[1].new_game()
    assert [column(game) for game in (one, one, two, other, one, two)] == [1, 2, 1, 4, 3, 2]
    assert column(make_player("kaggle:b")) == 4


def test_a_game_s_generators_are_its_own():
    source = """import random, numpy
random.seed(1); numpy.random.seed(1)
agent = lambda o: random.randrange(4) + numpy.random.randint(4)
"""
    player = submission(source)
    alone, one, two = (player.new_game() for _ in range(3))
    expected = [column(alone) for _ in range(8)]
    assert [[column(one), column(two)] for _ in range(8)] == [[move, move] for move in expected]


@pytest.mark.parametrize("body", ["calls += 1", "calls = 1"], ids=["remembers", "forgets"])
def test_a_file_that_is_slow_to_load_is_loaded_less_often_only_if_it_shows_no_memory(body, rng, caplog, capfd):
    source = f"""import time
time.sleep(0.02); print(); calls = 0
def agent(observation):
    global calls
    {body}
    return min(calls, 6)
"""
    assert set(submission(source).choose(Positions.from_moves([""] * 40), rng)) == {1}
    has_memory = "+" in body
    assert (capfd.readouterr().err.count("\n") > 40, "slow to load" not in caplog.text) == (has_memory, has_memory)


@pytest.mark.slow
def test_a_diagnosis_loads_a_slow_file_less_often_and_finds_the_same(capfd):
    source = "agent = lambda o: o.board.index(0) if o.step != 9 else None"
    Path("slow.py").write_text("import time\ntime.sleep(0.02); print()\n" + source)
    Path("quick.py").write_text(source)
    slow, quick = (c4train.diagnose(f"kaggle:{name}.py", sample=160, on_fault="forfeit") for name in ("slow", "quick"))
    assert slow.skills == quick.skills and slow.faults[0].count == quick.faults[0].count
    assert capfd.readouterr().err.count("\n") < sum(skill.count for skill in slow.skills)


def test_memory_that_shows_late_is_reported(rng, caplog):
    source = "import time\ntime.sleep(0.02); calls = []\nagent = lambda o: calls.append(1) or int(len(calls) > 25)"
    columns = submission(source).choose(Positions.from_moves([""] * 40), rng)
    assert "has shown memory or chance" in caplog.text and not columns[32:].any()


def test_prints_of_any_kind_go_to_standard_error():
    Path("loud.py").write_text("import os\nagent = lambda o: os.write(1, b'raw ') * 0 + (print('plain') or 0)")
    Path("chatty.py").write_text("print('loading')\nplay = lambda o, masks: print('chat') or masks.argmax(axis=1)")
    command = [*C4, "eval", "kaggle:loud.py", "--vs", "py:chatty.play", "--games", "2", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert json.loads(done.stdout)["matches"]
    assert all(text in done.stderr for text in ("raw plain", "loading", "chat"))


def test_no_process_and_no_unpacked_file_outlives_a_killed_c4():
    source = """import os, re, subprocess, sys
def agent(observation, configuration):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    print("pids", os.getpid(), child.pid, configuration["__raw_path__"], flush=True)
    re.match("(a+)+b", "a" * 99)
"""
    pack("stuck.tar.gz", {"main.py": source})
    with subprocess.Popen([*C4, "move", "kaggle:stuck.tar.gz"], stderr=subprocess.PIPE, text=True) as c4:
        told = next(line for line in c4.stderr if line.startswith("pids"))
        family = psutil.Process(c4.pid).children(recursive=True)
        c4.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
    _, *pids, file = told.strip().split(maxsplit=3)
    assert set(map(int, pids)) < {member.pid for member in family}

    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    wait_for(lambda: not any(map(is_alive, family)) and not Path(file).parent.exists(), 30)


@pytest.mark.parametrize("spec", ["kaggle:hangs.py", "py:spins.play"])
def test_a_command_s_time_limit_holds_for_a_player_that_never_answers(spec):
    Path("hangs.py").write_text(HANGS)
    Path("spins.py").write_text(HANGS.replace("agent(observation)", "play(observations, masks)"))
    options = {"board": "4x4c3", "time_limit": 0.3}
    assert c4train.prove(spec, goal="win", **options).limit == c4train.exploit(spec, **options).limit == "time"


def test_it_holds_for_one_that_never_loads(c4):
    Path("stuck.py").write_text("while True: pass")
    done = c4("prove", "kaggle:stuck.py", "--time-limit", 0.1)
    assert (done.returncode, "kaggle:stuck.py had not answered" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("greed", "limit"),
    [
        ("b'x' * 300 * 2**20", "100 MB of memory"),
        ("subprocess.Popen([sys.executable, '-c', 'x = b\"x\" * 2**28; input()'], stdin=-1)", "100 MB of memory"),
        ("[subprocess.Popen(['sleep', '9']) for _ in range(40)]", "32 processes"),
    ],
)
def test_a_program_past_a_limit_loses_that_game_only(greed, limit):
    source = f"import subprocess, sys, time\nagent = lambda o: [{greed}, time.sleep(9)][1] if o.step else 5"
    player = submission(source, ":memory_mb=100" if "MB" in limit else "")
    with pytest.raises(InputError, match=f"past its limit of {limit}"):
        column(player.new_game(), "4")
    assert column(player.new_game()) == 5


def test_what_earlier_games_left_in_a_library_costs_no_later_game():
    source = (
        "import os, time\nos.kept = [getattr(os, 'kept', 0), b'x' * 20 * 2**20]\nagent = lambda o: time.sleep(0.2) or 1"
    )
    player = submission(source, ":memory_mb=200")
    assert [column(player.new_game()) for _ in range(14)] == [1] * 14


def test_a_copy_of_the_player_has_its_own_process():
    player = submission("import os\nagent = lambda o: 2")
    for twin in (copy.deepcopy(player), pickle.loads(pickle.dumps(player))):
        assert (column(twin), twin.workplace is player.workplace) == (2, False)


def pack(name, files, **members):
    with tarfile.open(name, "w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text)
            for member, value in members.items():
                setattr(entry, member, value)
            archive.addfile(entry, io.BytesIO(text.encode()))


@pytest.mark.parametrize("inside", [".", "bundle"])
def test_a_folder_and_its_archive_play(inside):
    packed = shutil.make_archive("packed", "gztar", BUNDLE if inside == "." else BUNDLE.parent, inside)
    assert [column(make_player(f"kaggle:{place}"), "44") for place in (BUNDLE, packed)] == [2, 2]


def test_the_folder_that_a_submission_has_on_kaggle_s_site_is_its_own():
    assert column(make_player(f"kaggle:{BUNDLE / 'site_path.py'}")) == 2
    Path("number.txt").write_text("6")
    assert column(submission("n = int(open('/kaggle_simulations/agent/number.txt').read())\nagent = lambda o: n")) == 6


@pytest.mark.parametrize(
    ("files", "members", "cause"),
    [
        ({"../escaped.py": "x"}, {}, "outside its folder"),
        ({"/escaped.py": "x"}, {}, "outside its folder"),
        ({"main.py": ""}, {"type": tarfile.SYMTYPE, "linkname": "../elsewhere"}, "link"),
        ({"main.py": "#" * 2**20, "more": "#"}, {}, "limit of 1 MB"),
        ({"..\\escaped.py": "x"}, {}, "outside its folder"),
        ({str(number): "" for number in range(11)}, {}, "and 10 files"),
        ({"notes.txt": "x"}, {}, "no program, and holds only notes.txt"),
        ({"a/one.py": "x", "b/two.py": "x"}, {}, "several programs: a/one.py, b/two.py"),
    ],
)
def test_a_bad_archive_is_refused(files, members, cause, monkeypatch):
    monkeypatch.setattr(hand_ins, "LIMIT", hand_ins.Limit(megabytes=1, files=10))
    pack("bad.tar.gz", files, **members)
    with pytest.raises(InputError, match=cause):
        make_player("kaggle:bad.tar.gz")


def test_an_archive_that_is_cut_short_or_no_archive_is_refused():
    pack("whole.tar.gz", {"main.py": str(list(range(9999)))})
    for content in (Path("whole.tar.gz").read_bytes()[:3000], b"PK zip"):
        Path("bad.tar.gz").write_bytes(content)
        with pytest.raises(InputError, match="can't be unpacked"):
            make_player("kaggle:bad.tar.gz")
