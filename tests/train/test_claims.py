"""Only a finished proof stores a claim, and `export`, `runs` and the page say no more than the stored ones."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from filelock import FileLock

from c4agents.stored.checkpoint import Checkpoint
from c4agents.stored.claims import claims_of
from c4agents.stored.repaired import Exceptions
from c4env import InputError, make_player
from c4env.runtime.threads import OutOfTimeError
from c4train import export, list_runs, prove, train
from c4train.play.menu import build_menu
from made_up import NEURAL, NUMBERS, saved
from runs import C4, small
from walks import worst_result

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(autouse=True)
def _agent():
    saved(NUMBERS, "5x4", "nt.npz")


def stored(file):
    return [(claim.start, claim.goal, claim.search) for claim in Checkpoint.load(Path(file)).header.claims]


def repair(spec, start="", file="r.npz", **options):
    return prove(spec, start, repair=file, memory_mb=32, **options)


@pytest.mark.slow
def test_a_repair_stores_its_start_goal_and_search_and_a_plain_proof_changes_no_file():
    repair("nt.npz:depth=2", "33")
    repair("r.npz", "1")
    before = Path("r.npz").read_bytes()
    assert prove("r.npz", "1", goal="draw").proven
    assert Path("r.npz").read_bytes() == before
    repair("r.npz", "1", goal="draw")
    assert stored("r.npz") == [("1", "win", {"depth": 2}), ("33", "draw", {"depth": 2})]
    assert [len(claims_of(make_player(spec))) for spec in ("r.npz", "r.npz:depth=2", "r.npz:depth=1")] == [2, 2, 0]


def test_a_symmetric_agents_repair_also_holds_and_is_stored_for_the_mirror_image_of_its_start():
    repair("nt.npz", "23")
    assert [start for start, *_ in stored("r.npz")] == ["23", "43"]
    assert prove("r.npz", "43", goal=stored("r.npz")[1][1]).proven


def test_a_repair_for_another_search_drops_the_claims_that_it_could_undo():
    repair("nt.npz", "33")
    repair("r.npz:depth=2", "1", "other.npz")
    assert stored("other.npz") == [("1", "win", {"depth": 2})]


def test_a_proof_that_is_cut_short_stores_no_claim_and_leaves_the_earlier_ones_whole(monkeypatch):
    repair("nt.npz", "33", "earlier.npz")
    before = Path("earlier.npz").read_bytes()
    monkeypatch.setattr("c4train.proving.proofs.walk", lambda *_: (_ for _ in ()).throw(OutOfTimeError))
    for file in ("earlier.npz", "new.npz"):
        assert repair("nt.npz", "1", file).limit == "time"
    assert (Path("earlier.npz").read_bytes(), stored("new.npz")) == (before, [])


def test_training_from_a_proven_agent_inherits_no_claim():
    repair("nt.npz", "33")
    run = train(small(learner=NUMBERS, games=64, start_from="r.npz"))
    assert claims_of(make_player(run)) == claims_of(make_player(f"{run.path}:untrained=yes")) == []


def test_two_repairs_into_one_file_at_once_are_both_kept():
    commands = [[*C4, "prove", "nt.npz", "--from", start, "--repair", "r.npz", "--memory", "32"] for start in "12"]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait(600) for process in processes] == [0, 0]
    assert [start for start, *_ in stored("r.npz")] == ["1", "2", "4", "5"]  # each with its mirror image
    assert [worst_result("r.npz", start) for start in "1245"] == [1, 0, 0, 1]


def test_a_repair_waits_for_the_one_that_holds_its_file():
    statuses = []
    with FileLock(".r.npz.lock"):
        proof = repair("nt.npz", "33", time_limit=0.5, progress=statuses.append)
    assert (proof.limit, Path("r.npz").exists()) == ("time", False)
    assert set(statuses) == {"waiting for another repair of this file"}


@pytest.mark.parametrize(("file", "proven"), [("r.npz", "never loses as first player, with depth=3"), ("nt.npz", "no")])
def test_an_export_refuses_a_proof_that_was_never_made_and_names_what_was(c4, file, proven):
    repair("nt.npz:depth=3")
    done = c4("export", file, "--out", "r.py", "--proven-from", "")
    assert (done.returncode, Path("r.py").exists()) == (2, False)
    assert ("is not proven from the empty board" in done.stderr, f" {proven}" in done.stderr) == (True, True)
    report = export(file, "r.py")
    assert (report.claims, "keeps to its proof" in str(report)) == ([], False)


@pytest.mark.slow
def test_an_export_has_the_claim_from_its_start_alone_and_keeps_it(c4, one_copy):
    repair("nt.npz", "33")
    report = json.loads(c4("export", "r.npz", "--out", "r.py", "--json").stdout)
    assert [(claim["start"], claim["goal"]) for claim in report["claims"]] == [("33", "draw")]
    assert report["proven_from"] == ["33"]
    assert prove("kaggle:r.py:seconds=0", "33", board="5x4").proven


def test_a_neural_export_claims_nothing():
    repair(saved(NEURAL, "5x4"), "33")
    report = export("r.npz", "r.py")
    assert (report.claims, len(report.other_claims)) == ([], 1)


def test_a_repair_of_version_2_has_no_claim_and_one_that_is_named_is_proven_first():
    shutil.copy(FIXTURES / "v2" / "repaired.npz", "old.npz")
    assert export("old.npz", "old.py").claims == []
    assert [claim.start for claim in export("old.npz", "old.py", proven_from="33").claims] == ["33"]
    with pytest.raises(InputError, match="not proven from the empty board"):
        export("old.npz", "old.py", proven_from="")
    replace(Checkpoint.load(Path("old.npz")), exceptions=Exceptions()).save(Path("bare.npz"))
    with pytest.raises(InputError, match="not proven from 33"):
        export("bare.npz", "old.py", proven_from="33")
    assert (repair("old.npz", "33", "old.npz").new_exceptions, len(stored("old.npz"))) == (0, 1)


def test_runs_and_the_page_show_the_stored_claims():
    repair("nt.npz", "33")
    for place in ("r.npz", "."):
        assert "never loses as first player after 33, with depth=1" in str(list_runs(place))
    assert "stores no claim" in str(list_runs("nt.npz"))
    offers = {
        offer.label: [(claim["start"], claim["goal"]) for claims in offer.claims().values() for claim in claims]
        for offer in build_menu(["r.npz", "r.npz:depth=2"], None).values()
    }
    assert (offers["r.npz"], offers["r.npz:depth=2"]) == ([("33", "draw")], [])
    assert {label for label, claims in offers.items() if claims} == {"r.npz", "Master, proven"}
