"""A class's download as it comes, a ladder, and a tournament that goes on from its folder."""

import csv
import io
import json
import random
import re
import shlex
import shutil
import subprocess
import tarfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import c4train
from c4agents.stored.checkpoint import Checkpoint
from c4agents.stored.trained import CHAMPION
from c4env import InputError
from c4env.errors import PlayerError
from c4env.player.programs import hand_ins, workplace
from c4env.player.programs.sandbox import protections
from c4env.runtime.reaper import ScratchFolder
from c4train.judging.tournaments import downloads, event, round_robin
from runs import C4, running, wait_for

INPUTS = Path(__file__).parents[1] / "inputs" / "class"
EXAMPLE = Path(__file__).parents[2] / "examples" / "assignment"
CENTRAL = "next(c for c in (3, 2, 4, 1, 5, 0, 6) if not o.board[c])"
PLAIN = f"agent = lambda o: {CENTRAL}"
DICE = "import random\nagent = lambda o: random.choice([c for c in range(7) if not o.board[c]])"


@pytest.fixture(autouse=True)
def _on_any_system(monkeypatch):
    monkeypatch.setattr(round_robin, "protections", lambda: ["files"])


def write(files, folder="class"):
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content.encode() if isinstance(content, str) else content)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files, mode="w:gz"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def marked(submissions="class", **options):
    return c4train.tournament(submissions=submissions, **{"opponents": "random", "games": 10, "sample": 10} | options)


def rows(result):
    """By player, less what must depend on the others."""
    return {row["player"]: row | {"rank": 0, "same_moves_as": 0} for row in result.rows()}


def mark(row):
    return row["score"], row["error_rate"], row["faults"]


@pytest.mark.parametrize("form", ["folder", "zip", "wrapped"])
def test_every_student_of_a_download_has_one_row(form):
    helped = "import helper\n" + PLAIN
    files = {
        "Ann Lee_101_assignsubmission_file_/agent.py": PLAIN,
        "Ann Lee_101_assignsubmission_file_/._agent.py": "litter",
        "Ann Lee_101_assignsubmission_file_/agent.py~": "litter",
        "Ann Lee_101_assignsubmission_onlinetext_/onlinetext.html": "Here it is.",
        "Bo O'Neil_102_assignsubmission_file_/hw.zip": zipped({"hw/Bot.PY": PLAIN, "__MACOSX/hw/Bot.py": ""}),
        "cyli_103_9001_submission.tar-1.gz": tarred({"main.py": helped, "helper.py": ""}),
        "dee_LATE_104_9002_agent-2.py": helped,
        "dee_LATE_104_9003_helper-2.py": "",
        "Task 1_e5_attempt_2026-01-31-23-59-01_mine.py": PLAIN,
        "Task 1_e5_attempt_2026-01-31-23-59-01.txt": "a receipt",
        "李雷.tar": tarred({"agent.py": PLAIN}, "w"),
        "windows.ZIP": zipped({"work\\agent.py": PLAIN, "work\\.ipynb_checkpoints\\agent.py": ""}),
        "two/a.py": PLAIN,
        "two/b.py": PLAIN,
        "none/report.pdf": "%PDF",
        "cut.zip": zipped({"agent.py": PLAIN})[:40],
        "deep.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({"agent.py": PLAIN})})})}),
        "__MACOSX/._two": "",
        ".DS_Store": "",
    }
    if form == "folder":
        write(files)
    else:
        write({"download.zip": zipped({"Task 1/" * (form == "wrapped") + name: files[name] for name in files})})
    found = rows(marked("class/download.zip" if form == "zip" else "class", sample=0))
    causes = {
        "two": "several programs: two/a.py",
        "none": "only none/report.pdf",
        "cut": "cut.zip can't",
        "deep": "3 a",
    }
    playing = {"Ann Lee_101", "Bo O'Neil_102", "cyli_103", "dee_104", "e5", "李雷", "windows"}
    assert found.keys() == playing | causes.keys()
    assert {mark(found[name]) for name in playing} == {(found["e5"]["score"], None, "")}
    for name, cause in causes.items():
        assert (found[name]["score"], found[name]["faults_load"], cause in found[name]["faults"]) == (0, 10, True)


@pytest.mark.parametrize("files", [{"alice/agent.py": PLAIN, "alice/a.py": ""}, {"alice.zip": zipped({"x.py": PLAIN})}])
def test_a_class_of_one_is_not_taken_for_a_wrapper(files):
    write(files)
    assert [(rating.player, rating.games) for rating in marked().ratings] == [("alice", 10)]


@given(st.lists(st.text("a./\\:", min_size=1, max_size=8), max_size=4, unique=True), st.integers(0, 400))
def test_any_zip_is_unpacked_inside_its_folder_or_is_a_fault_of_its_own(names, lost):
    scratch, content = ScratchFolder(), zipped(dict.fromkeys(names, "x"))
    (archive := scratch.path / "given.zip").write_bytes(content[: lost % 200] + content[lost % 200 + lost // 200 :])
    with suppress(PlayerError):
        hand_ins.unpack(archive, scratch.path / "inside", hand_ins.LIMIT)
    assert {path.name for path in scratch.path.iterdir()} <= {"given.zip", "inside"}


def test_a_download_past_a_limit_is_refused_before_anything_is_played(monkeypatch):
    write({"download.zip": zipped({f"{number}.py": "" for number in range(201)})})
    with pytest.raises(InputError, match=r"1 to 200 submissions, or with --vs up to 2,000, and holds 201"):
        c4train.tournament(submissions="class/download.zip")
    monkeypatch.setattr(downloads, "LIMIT", hand_ins.Limit(1, 100))
    with pytest.raises(InputError, match="limit of 1 MB and 100 files"):
        marked("class/download.zip")


@pytest.mark.slow
def test_a_mark_on_a_ladder_depends_on_no_other_entrant_and_the_marker_s_files_stay():
    shutil.copytree(INPUTS, "class")
    write({"dice.py": DICE, "plain.py": PLAIN})
    before, result = sorted(Path().rglob("*")), marked(opponents=["random", "tactical"])
    together = rows(result)
    assert sorted(Path().rglob("*")) == before and result.sandbox == protections()
    for name in ("caches_edges", "dice"):
        write({f"{name}.py": Path(f"class/{name}.py").read_text()}, name)
        assert rows(marked(name, opponents=["random", "tactical"])) == {name: together[name]}
    same = ["caches_centre", "plain", "relative", "sets_up_first", "sublib"]
    assert {mark(together[name]) for name in same} == {mark(together["plain"])} and not together["plain"]["faults"]
    assert result.identical == [same] and "chose the same moves in all their games" in " ".join(str(result).split())
    assert together["dice"]["games"] == 20 and "vs_tactical" in together["dice"]
    assert all("--adapter" in together[name]["faults"] for name in ("helper_last", "plain_function", "course_class"))


def test_an_agent_that_silently_relies_on_its_first_turn_is_marked_as_on_kaggle():
    source = "first = 0\ndef agent(o):\n    global first\n    if o.step < 2: first = 3\n"
    write({"quiet.py": source + f"    return {CENTRAL} if first else o.board.index(0)", "plain.py": PLAIN})
    found = rows(marked())
    assert mark(found["quiet"]) == mark(found["plain"])
    assert "relies on its first turns" in found["quiet"]["notes"] and not found["plain"]["notes"]


def test_an_agent_that_can_play_only_from_the_empty_board_is_judged_from_there_and_a_buggy_one_is_not():
    source = f"""mine = []
def agent(o):
    assert sorted(mine) == sorted(cell % 7 for cell in range(42) if o.board[cell] == o.mark)
    mine.append({CENTRAL})
    return mine[-1]
"""
    write({"tracks.py": source, "buggy.py": f"agent = lambda o: {CENTRAL} if o.step < 8 else [][0]"})
    found = rows(marked(save_games="games.txt"))
    assert mark(found["tracks"])[1:] == (None, "") and "from the empty board" in found["tracks"]["notes"]
    assert found["buggy"]["faults_error"] and not found["buggy"]["notes"]
    assert Path("games.txt").read_text().count("after 0 random plies") == 10


def test_the_report_says_what_kaggle_would_refuse():
    late = f"def agent(o):\n    import helper\n    return {CENTRAL}"
    numpy = f"import numpy\nagent = lambda o: numpy.int64({CENTRAL})"
    write({"bom.py": "\ufeff" + PLAIN, "late/main.py": late, "late/helper.py": "", "numpy.py": numpy, "ok.py": PLAIN})
    found = rows(result := marked())
    assert {mark(row) for row in found.values()} == {mark(found["ok"])}
    assert {name for name, row in found.items() if "Kaggle would refuse" in row["notes"]} == {"bom", "late", "numpy"}
    assert "bom: Kaggle would refuse it" in str(result)


def test_an_adapter_calls_a_course_s_interface_and_its_own_fault_is_no_student_s():
    write({"plain.py": PLAIN}, "kaggle")
    write({"ann.py": (INPUTS / "plain_function.py").read_text(), "bo.py": "def other(): ..."})
    shutil.copy(EXAMPLE / "adapter.py", "class")
    found = rows(marked(adapter="class/adapter.py"))
    assert found.keys() == {"ann", "bo"} and mark(found["ann"]) == mark(rows(marked("kaggle"))["plain"])
    assert "has no attribute 'move'" in found["bo"]["faults"]
    for source in ("import studnet", "import student\nagent = lambda o: studnet.move(o)", "def ("):
        Path("class/adapter.py").write_text(source)
        with pytest.raises(InputError, match="The adapter"):
            marked(adapter="class/adapter.py")


def test_a_program_in_c_enters_beside_the_others(c_compiler):
    write({"plain.py": "agent = lambda o: min((c for c in range(7) if not o.board[c]), key=lambda c: abs(c - 3))"})
    subprocess.run([c_compiler, "-o", "agent", EXAMPLE / "agent.c"], check=True)
    write({"compiled.zip": zipped({"agent": Path("agent").read_bytes(), "agent.c": ""})})
    assert marked().identical == [["compiled", "plain"]]


@pytest.mark.slow
def test_a_checkpoint_is_on_the_same_clock():
    stored = Checkpoint.load(CHAMPION)
    Path("class").mkdir()
    for name, search in (("slow", {"effort": 10_000_000}), ("quick", {"depth": 1})):
        header = stored.header.model_copy(update={"search": search})
        Checkpoint(header, stored.state).save(Path(f"class/{name}.npz"))
    found = rows(marked(players="alphabeta:depth=16", seconds=0.2, overage=0))
    assert [found[name]["faults_timeout"] for name in ("quick", "slow", "alphabeta:depth=16")] == [0, 10, 10]


def test_only_the_programs_of_the_matches_in_progress_take_memory(monkeypatch):
    monkeypatch.setattr(round_robin, "thread_count", lambda: 2)
    write({f"{number}.py": PLAIN for number in range(6)})
    counts, play = [], event.Terms.play

    def counting(*arguments, **options):
        with suppress(psutil.Error):
            counts.append(sum("guest.py" in " ".join(each.cmdline()) for each in psutil.Process().children()))
        return play(*arguments, **options)

    monkeypatch.setattr(event.Terms, "play", counting)
    before = sum("guest.py" in " ".join(each.cmdline()) for each in psutil.Process().children())
    marked(opponents=(), games=2, sample=0)
    assert 2 <= max(counts) <= before + 4


def test_a_system_with_no_sandbox_runs_a_class_only_when_it_is_told_to(c4, monkeypatch):
    monkeypatch.setattr(round_robin, "protections", list)
    write({"alice.py": PLAIN})
    command = ("tournament", "--submissions", "class", "--games", 2, "--sample", 0)
    refused = c4(*command)
    assert (refused.returncode, "add --no-sandbox" in refused.stderr) == (2, True)
    assert json.loads(c4(*command, "--no-sandbox", "--json").stdout)["sandbox"] == []
    assert "Sandbox: none" in c4(*command, "--no-sandbox").stdout


def test_a_process_that_c4_can_not_start_is_no_student_s_fault(monkeypatch):
    write({"alice.py": "import os\nagent = lambda o: os._exit(1)"})
    starts, start = iter(range(99)), subprocess.Popen

    def failing(command, **options):
        return start(["./no-such-python"] if "guest.py" in str(command) and next(starts) else command, **options)

    monkeypatch.setattr(subprocess, "Popen", failing)
    with pytest.raises(InputError, match="c4 can't start a process"):
        marked()


@pytest.mark.slow
def test_a_tournament_goes_on_with_only_what_is_new_or_has_changed(monkeypatch):
    started, start = [], workplace.Workplace.__init__

    def noting(self, setting):
        started.extend(path.name for path in hand_ins.every_file(setting.files).values())
        start(self, setting)

    def runs(**options):
        started.clear()
        result = marked(out="out", **options)
        return set(started), result

    monkeypatch.setattr(workplace.Workplace, "__init__", noting)
    write({"ann.py": DICE, "bo.py": PLAIN, "cy.py": "agent = lambda o: 3"})
    first, again = runs(), runs()
    assert (first[0], again[0]) == ({"ann.py", "bo.py", "cy.py"}, set()) and first[1] == again[1]
    write({"bo.py": DICE, "abe.py": PLAIN})
    Path("class/cy.py").unlink()
    played, result = runs()
    assert played == {"abe.py", "bo.py"} and result == marked()
    assert Path("out/marks.csv").read_text() == result.as_csv()
    assert len(c4train.read_games("out/games.txt", "7x6")) == 30
    assert sorted(path.name for path in Path("out/feedback").iterdir()) == ["abe.html", "ann.html", "bo.html"]
    assert len(runs(seconds=1)[0]) == 3


def test_a_library_that_the_marker_installs_later_is_tried_again(monkeypatch):
    write({"ann.py": "import course_library\n" + PLAIN})
    assert "No module named 'course_library'" in rows(marked(out="out"))["ann"]["faults"]
    write({"course_library/__init__.py": ""}, "libraries")
    monkeypatch.syspath_prepend(Path("libraries").resolve())
    assert not marked(out="out").faults


def test_a_feedback_page_has_its_student_s_diagnosis_and_faults_as_text_and_nothing_of_the_others(tmp_path):
    write({"<b>ann.py": f"def agent(o):\n    if o.step > 8: raise KeyError('<script>')\n    return {CENTRAL}"})
    write({"Robert.py": PLAIN, "robert.zip": "", "copycat.py": PLAIN, "broken.py": "def ("})
    marked(out="out", opponents=())
    pages = {path.stem: path.read_text() for path in Path("out/feedback").iterdir()}
    assert pages.keys() == {"_b_ann", "Robert", "robert_", "copycat", "broken", "random"}
    assert "&lt;script&gt;" in pages["_b_ann"] and not re.search("<script|<b>", pages["_b_ann"])
    assert "take-win" in pages["Robert"] and "copycat" not in pages["Robert"] and "SyntaxError" in pages["broken"]
    assert not any(str(tmp_path) in page or "/c4-" in page for page in pages.values())


def test_a_full_disk_costs_no_table_and_the_same_command_goes_on():
    resource = pytest.importorskip("resource")
    write({"ann.py": DICE, "bo.py": PLAIN})
    command = [*C4, "tournament", "--submissions", "class", "--no-sandbox", "--games", "40", "--sample", "0"]
    command += ["--save-games", "games.txt", "--out", "out"]

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    full = subprocess.run(command, capture_output=True, text=True, preexec_fn=fill)
    assert (full.returncode, "File too large: games.txt" in full.stderr) == (1, True)
    assert all(line.endswith("plies") for line in Path("games.txt").read_text().splitlines())
    again = subprocess.run(command, capture_output=True, text=True)
    assert (again.returncode, again.stdout) == (0, full.stdout) and "Elo" in full.stdout
    assert len(Path("games.txt").read_text().splitlines()) == 120


@pytest.mark.slow
@pytest.mark.parametrize("ladder", [[], ["--vs", "tactical", "--vs", "random"]], ids=["round robin", "ladder"])
def test_killed_at_random_moments_it_gives_the_table_of_one_that_never_stopped(ladder):
    counts = "import os\nopen('log', 'a').write('x')\nagent = lambda o: os.path.getsize('log') % 7"
    shutil.copytree(INPUTS, "class")
    write({"dice.py": DICE, "counts.py": counts, "broken.py": "def ("})
    command = [*C4, "tournament", "--submissions", "class", "--no-sandbox", *ladder, "--games", "6", "--sample", "20"]
    whole = subprocess.run([*command, "--json", "--out", "whole"], capture_output=True, check=True).stdout
    rng, results = random.Random(0), Path("killed/results")
    for share in sorted(rng.random() for _ in range(6)):
        wanted = share * len(list(Path("whole/results").iterdir()))
        with running([*command, "--out", "killed"], stdout=subprocess.DEVNULL) as process:
            wait_for(lambda wanted=wanted: len(list(results.glob("*"))) >= wanted)
            time.sleep(rng.random() / 5)
            process.kill()
    assert subprocess.run([*command, "--json", "--out", "killed"], capture_output=True, check=True).stdout == whole
    for page in [Path("whole/marks.csv"), *Path("whole/feedback").iterdir()]:
        assert Path("killed", *page.parts[1:]).read_text() == page.read_text()
    assert sorted(Path("killed/games.txt").read_text().split("\n")) == sorted(
        Path("whole/games.txt").read_text().split("\n")
    )


@pytest.mark.slow
def test_the_example_s_student_gets_the_mark_that_its_teacher_gives(c4):
    shutil.copy(EXAMPLE / "agent.py", ".")
    write({"download.zip": zipped({"ann/agent.py": Path("agent.py").read_text(), "bo.py": PLAIN})}, ".")
    for line in re.findall(r"^c4 (.*)", (EXAMPLE / "README.md").read_text(), re.MULTILINE):
        assert c4(*shlex.split(line)).returncode == 0
    own, teachers = (
        list(csv.DictReader(Path(out, "marks.csv").read_text().splitlines())) for out in ("check", "marked")
    )
    assert [mark(row) for row in own] == [mark(row) for row in teachers if row["player"] == "ann"]
    assert len(list(Path("check/feedback").iterdir())) == 1
