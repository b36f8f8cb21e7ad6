"""A class's tournament, and faults that forfeit."""

import csv
import io
import json
import os
import shutil
import signal
from pathlib import Path

import pytest

import c4train
from c4env import InputError, Positions, set_threads
from made_up import NUMBERS, saved

INPUTS = Path(__file__).parents[1] / "inputs"
LEFT = "o.board.index(0)"
BROKEN = {
    "syntax": ("def agent(:", "load", "SyntaxError"),
    "raises": (f"agent = lambda o: {LEFT} if o.step < 6 else 1 / 0", "error", "ZeroDivisionError"),
    "exits": ("import sys\nagent = lambda o: sys.exit(1)", "error", "SystemExit"),
    "strays": ("agent = lambda o: 9", "illegal", "answered 9"),
    "stubborn": ("agent = lambda o: 0", "illegal", "full column"),
    "hangs": ("import time\nagent = lambda o: time.sleep(99)", "timeout", "no answer"),
}


@pytest.fixture
def folder():
    Path("class").mkdir()
    shutil.copy(INPUTS / "remembers.py", "class/=alice.py")
    shutil.copy(INPUTS / "forgets.py", "class/bob.py")
    return Path("class")


@pytest.mark.slow
def test_every_entrant_has_a_row_and_every_fault_a_count_a_reason_and_a_game(c4, folder):
    for name, (source, _, _) in BROKEN.items():
        (folder / f"{name}.py").write_text(source)
    shutil.copytree(INPUTS / "bundle", folder / "bob")
    shutil.make_archive("class/packed", "gztar", INPUTS / "bundle")
    shutil.copy(saved(NUMBERS, "7x6"), folder / "trained.npz")
    shutil.copy(saved(NUMBERS, "5x4"), folder / "small.npz")
    (folder / "notes.docx").write_text("")
    flags = ("--seconds", 0.5, "--overage", 0, "--games", 4, "--sample", 30, "--save-games", "games.txt")
    done = c4("tournament", "--submissions", folder, "tactical", *flags, "--json")
    assert done.returncode == 0
    report = json.loads(done.stdout)
    rates = {rating["player"]: rating["error_rate"] for rating in report["ratings"]}
    others = {"=alice", "bob.py", "bob/", "packed", "trained", "small", "notes", "tactical", "random"}
    assert set(rates) == {*BROKEN, *others}
    assert rates["=alice"] == rates["bob.py"] < rates["strays"] == 1
    assert rates["syntax"] is rates["hangs"] is None
    faults = {fault["player"]: fault for fault in report["faults"]}
    assert len(faults) == len(report["faults"]) and set(faults) == {*BROKEN, "small", "notes"}
    for name, (_, kind, cause) in BROKEN.items():
        assert faults[name]["kind"] == kind and cause in faults[name]["example"]["message"]
    assert not Positions.from_moves(faults["stubborn"]["example"]["moves"]).masks()[0, 0]
    assert "trained on 5x4" in faults["small"]["example"]["message"]
    assert "holds only notes.docx" in faults["notes"]["example"]["message"]
    assert faults["hangs"]["count"] == faults["hangs"]["unplayed"] > 40
    lines = Path("games.txt").read_text().splitlines()
    assert len(lines) == 4 * 15 * 14 // 2
    assert sum("by forfeit" in line for line in lines) == sum(fault["count"] for fault in faults.values())
    Path("some.txt").write_text("\n".join(lines[:3]))
    assert c4("review", "--file", "some.txt", "--time-limit", 0.01).returncode == 0


def test_the_table_does_not_depend_on_the_cores_and_names_stay_text(folder):
    (folder / "dice.py").write_text("import random\nagent = lambda o: random.randrange(7)")
    results = []
    for threads in (1, 3):
        set_threads(threads)
        results.append(c4train.tournament("lines", submissions=folder, games=10, sample=20))
    set_threads(None)
    assert results[0].as_dict() == results[1].as_dict()
    rows = {row["player"]: row for row in csv.DictReader(io.StringIO(results[0].as_csv()))}
    assert rows["'=alice"]["games"] == "40" and int(rows["dice"]["faults_illegal"]) > 0
    assert "dice, illegal in" in str(results[0])


def test_an_interrupted_tournament_keeps_what_it_has_played(folder):
    def stop(done, count):
        if done == 2:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt) as stopped:
        c4train.tournament("lines", submissions=folder, games=4, save_games="games.txt", progress=stop)
    result = stopped.value.result
    assert "Interrupted after 2 of 6 pairs" in str(result) and not result.finished
    assert sum(rating.games for rating in result.ratings) == 2 * len(Path("games.txt").read_text().splitlines()) == 16


@pytest.mark.parametrize("name", ["raises", "strays", "syntax"])
def test_a_fault_stops_eval_and_a_plain_tournament_unless_it_is_to_forfeit(c4, name):
    source, kind, cause = BROKEN[name]
    Path("mine.py").write_text(source)
    for command in (
        ["eval", "kaggle:mine.py", "--vs"],
        ["eval", "lines", "--vs", "kaggle:mine.py", "--vs"],
        ["tournament", "kaggle:mine.py"],
    ):
        stopped = c4(*command, "random", "--games", 4)
        assert (stopped.returncode, stopped.stdout, cause in stopped.stderr) == (2, "", True)
        (fault,) = json.loads(c4(*command, "random", "--games", 4, "--on-fault", "forfeit", "--json").stdout)["faults"]
        assert (fault["player"], fault["kind"]) == ("kaggle:mine.py", kind)


class Touchy:
    """Raises if any position of its batch has a disc in the last column."""

    def choose(self, positions, rng):
        if positions.grids()[:, :, -1].any():
            raise KeyError("last")
        return positions.masks().argmax(axis=1)


@pytest.mark.parametrize("is_opponent", [False, True])
def test_a_fault_in_a_batch_loses_only_its_own_game(is_opponent):
    pair = ("tactical", Touchy()) if is_opponent else (Touchy(), "tactical")
    result = c4train.evaluate(*pair, games=60, opening_plies=0, on_fault="forfeit")
    games = result.matches[0].played
    assert 0 < result.faults[0].count == games.forfeits.sum() < 60
    for moves, forfeit, outcome in zip(games.move_strings(), games.forfeits, games.results(), strict=True):
        assert "7" not in moves[:-1] and (not forfeit or (moves[-1], outcome) == ("7", 1 if is_opponent else -1))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("class/bob.py class/bob.py", "write kaggle:class/bob.py"),
        ("--submissions class --adapter gone.py", "adapter gone.py can't be read"),
        ("--submissions class --vs kaggle:gone.py", "can't read gone.py"),
        ("--submissions class --out class", "not a tournament folder"),
        ("--vs lines", "1 or more entrants"),
        ("--submissions class --seconds -1", "seconds must be"),
        ("--submissions class tactcal", "Did you mean 'tactical'"),
        ("--submissions class --save-games class/bob.py", "is an input"),
        ("--submissions class/bob.py", "not a folder"),
        ("--submissions class --on-fault ignore", "forfeit, stop"),
    ],
)
def test_a_mistake_of_the_teacher_s_is_no_forfeit(c4, folder, arguments, cause):
    done = c4("tournament", *arguments.split())
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_a_folder_with_no_submission_is_refused():
    with pytest.raises(InputError, match="holds 0"):
        c4train.tournament(submissions=".")
