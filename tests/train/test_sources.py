"""What made an agent and what it has seen: sweeps, resumes, claims, warm starts and exports all keep to it."""

import json
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

from c4agents.stored.checkpoint import numbered
from c4env import Board, InputError
from c4env.player.agents import resolve
from c4train import compare, draw_positions, export, grade, list_runs, resume, sweep, tournament, train
from c4train.datasets.sampling import shipped_path, shipped_set
from c4train.run_folders.run import open_run
from c4train.textfile import format_yaml
from runs import C4, outcome, small

FIXTURES = Path(__file__).parents[1] / "fixtures"
MINE = """
import c4agents, helper

class Learner:
    def explorer(self): return self
    def player(self): return self
    def learn(self, games): return {}
    def state(self): return {}
    def load_state(self, state): pass
    def choose(self, positions, rng): return helper.pick(positions.masks())

@c4agents.register_learner("mine")
class Settings(c4agents.LearnerSettings):
    def build(self, board, seed): return Learner()
"""
LEFT, RIGHT = "def pick(m): return m.argmax(axis=1)\n", "def pick(m): return (m * m.cumsum(axis=1)).argmax(axis=1)\n"
TINY = small(games=64, curriculum="random", evaluation={"games": 4, "opponents": "random"})


def command(*arguments):
    return subprocess.run([*C4, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture
def mine():
    Path("mine.py").write_text(MINE)
    Path("helper.py").write_text(LEFT)
    Path("q.yaml").write_text(format_yaml(TINY | {"learner": "mine", "board": "4x3c3"}))


@pytest.mark.slow
def test_a_sweep_and_a_resume_notice_changed_code_but_not_a_comment(mine):
    swept = ["sweep", "q.yaml", "--import", "mine", "--json", "--seeds"]
    assert json.loads(command(*swept, 1).stdout)["folder"] == "runs/q-sweep"
    Path("helper.py").write_text(f"# a remark\n{LEFT}")
    assert command("train", "--resume", "runs/q-sweep/seed0", "--import", "mine", "--set", "games=128").returncode == 0
    Path("helper.py").write_text(RIGHT)
    again = command(*swept, 2)
    assert json.loads(again.stdout)["folder"] == "runs/q-sweep-2"
    refusals = (
        command(*swept, 2, "--out", "runs/q-sweep"),
        command("train", "--resume", "runs/q-sweep/seed0", "--import", "mine"),
    )
    assert [(each.returncode, "helper.py" in each.stderr) for each in (again, *refusals)] == [
        (0, True),
        *[(2, True)] * 2,
    ]


@pytest.mark.slow
def test_a_claim_ends_when_the_code_that_it_is_about_changes(mine):
    assert command("train", "q.yaml", "--import", "mine").returncode == 0
    assert command("prove", "runs/q", "--import", "mine", "--repair", "fixed.npz").returncode == 0
    assert "is proven" in str(list_runs("fixed.npz"))
    Path("helper.py").write_text(RIGHT)
    (ended,) = list_runs("fixed.npz").claims
    assert (ended.claims, ended.changed, "is proven" in str(ended)) == ([], ["helper.py"], False)
    code = "import mine, c4env; print(c4env.make_player('fixed.npz').claims)"
    assert subprocess.run([C4[0], "-c", code], capture_output=True, text=True).stdout.strip() == "[]"


@pytest.mark.parametrize("key", ["start_from", "curriculum"])
def test_every_run_of_a_sweep_has_the_same_inputs_whatever_happens_to_the_files(key):
    train(TINY, "first")
    shutil.copytree("first", "as-it-was")
    config = TINY | {key: "first"}

    def meddle(games, all_games, runs, all_runs):
        if runs == 1 and len(numbered(Path("first"))) < 3:
            resume("first", 640)

    sweep(config, "swept", seeds=3, workers=1, progress=meddle)
    assert {tuple(json.loads(f.read_text())["source"]["inputs"].items()) for f in Path("swept").glob("*/run.json")} == {
        (("first", resolve("as-it-was").source.weights),)
    }
    with pytest.raises(InputError, match="before first changed"):
        sweep(config, "swept", seeds=4)


def test_a_sweep_notices_a_changed_file_of_data():
    draw_positions("data.txt", board="5x4", count=5)
    config = small("ntuple", games=None, curriculum={"data": "data.txt"}, evaluation=TINY["evaluation"])
    sweep(config, "swept", seeds=1)
    draw_positions("data.txt", board="5x4", count=6)
    with pytest.raises(InputError, match=r"before data\.txt changed"):
        sweep(config, "swept", seeds=2)


def test_a_local_sweep_opens_no_port():
    ports = []

    def look(*_):
        for process in (psutil.Process(), *psutil.Process().children()):
            ports.extend(each for each in process.net_connections() if each.status == psutil.CONN_LISTEN)

    before = {each.laddr for each in psutil.Process().net_connections()}
    assert sweep(TINY, seeds=1, progress=look).ranking
    assert {each.laddr for each in ports} <= before


def test_drawn_positions_hold_no_test_position_unless_asked():
    tests = set(shipped_set(Board()).positions.keys().tolist())
    drawn = [draw_positions(count=20, phases="end", **how) for how in ({}, {"exclude_graded": False})]
    assert [len(tests & set(each.positions.keys().tolist())) for each in drawn] == [0, 20]


def test_no_error_rate_is_on_positions_that_the_agent_has_seen():
    lines = shipped_path(Board()).read_text().splitlines()
    Path("half.txt").write_text("\n".join(lines[::2]))
    Path("rest.txt").write_text("\n".join(lines[1::2]))
    config = small("ntuple", board="7x6", games=None, evaluation=TINY["evaluation"])
    run = train(config | {"curriculum": {"data": "half.txt", "epochs": 20}})
    graded, rest = grade(run), grade(run, "rest.txt").overall
    assert graded.in_data >= 2990
    assert graded.overall.error_rate == pytest.approx(rest.error_rate, abs=0.004)
    assert list_runs(run).runs[0].error_rate == pytest.approx(rest.error_rate, abs=0.004)
    (rating,) = [r for r in tournament([run, "random"], games=2, sample=6000).ratings if r.origin]
    assert rating.error_rate == pytest.approx(rest.error_rate, abs=0.004)
    on_its_data = grade(run, "half.txt")
    assert (on_its_data.overall.error_rate, "For an error rate" in " ".join(str(on_its_data).split())) == (None, True)


def test_weights_carry_what_they_have_seen_and_foreign_ones_are_reported_as_unknown(tmp_path):
    from safetensors.numpy import load_file, save_file

    draw_positions("data.txt", board="5x4", count=20)
    draw_positions("test.txt", board="5x4", count=40)
    config = small("neural", games=0, evaluation=TINY["evaluation"])
    taught = train(config | {"games": None, "curriculum": {"data": str(tmp_path / "data.txt")}}, tmp_path / "taught")
    export(taught, "ours.safetensors")
    save_file(load_file("ours.safetensors"), "foreign.safetensors")
    ours, foreign = (train(config | {"start_from": f"{name}.safetensors"}) for name in ("ours", "foreign"))
    assert grade(ours, "test.txt").in_data == grade(taught, "test.txt").in_data > 0
    assert "isn't known" not in str(grade(ours, "test.txt"))
    heir = train(config | {"start_from": str(foreign.path)})
    for report in (grade(heir, "test.txt"), list_runs(heir)):
        assert "isn't known" in str(report)
    assert "isn't known" in compare([heir, "random"], positions="test.txt").pairs[0].verdict


@pytest.mark.parametrize(
    ("learner", "ending"),
    [("ntuple", "py"), ("ntuple", "html"), *(("neural", e) for e in ("py", "safetensors", "onnx"))],
)
def test_no_export_names_a_folder(learner, ending, tmp_path):
    secret = tmp_path / "my-secret-home"
    secret.mkdir()
    draw_positions(secret / "data.txt", board="5x4", count=5)
    config = small(learner, games=None, curriculum={"data": str(secret / "data.txt")}, evaluation=TINY["evaluation"])
    start = train(config, secret / "start")
    export(train(config | {"start_from": str(start.path)}, secret / "run"), f"agent.{ending}")
    assert b"my-secret-home" not in Path(f"agent.{ending}").read_bytes()


def test_a_released_warm_start_is_not_taken_for_clean():
    shutil.copytree(FIXTURES / "v3" / "wide-sequence", "old")
    assert resolve("old").source.is_complete
    config = Path("old/config.yaml")
    config.write_text(config.read_text().replace("start_from: null", "start_from: weights.safetensors"))
    assert not open_run("old").origin().is_complete


def test_master_and_a_copy_of_its_file_are_the_same_agent():
    shutil.copyfile(resolve("master").source.file, "copy.npz")
    exports = [export(f"{name}:effort=100", "a.py") for name in ("master", "copy.npz")]
    assert exports[0].claims == exports[1].claims != []


def test_light_checkpoints_from_the_whole_run_stay_and_are_never_resumed_from():
    config = small("dqn", games=1280, evaluation=TINY["evaluation"], checkpoints={"every": 64})
    run = train(config)
    paths = numbered(run.path)
    assert (len(paths), int(paths[0].stem) <= 256) == (12, True)
    assert paths[0].stat().st_size < paths[-1].stat().st_size / 4
    assert resolve(paths[0]).source.weights
    whole = outcome(run)
    for path in paths[-4:]:
        path.unlink()
    assert outcome(resume(run)) == whole


def test_a_checkpoint_from_before_an_interrupted_evaluation_gives_way(monkeypatch):
    config = small(games=800, checkpoints={"keep": 10})
    whole = train(config, "whole")

    def interrupt(run, games, record):
        if record and record["type"] == "training" and games == 428:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(config, "stopped", watch=interrupt)
    again = resume("stopped")
    assert [path.read_bytes() for path in numbered(again.path)] == [path.read_bytes() for path in numbered(whole.path)]


def test_the_score_is_from_openings_unless_the_config_says_otherwise():
    for start, kinds in (({}, [4]), ({"score_from": "both"}, [0, 4]), ({"opening_plies": 0}, [0])):
        last = train(TINY | {"evaluation": {"games": 30, "opponents": "lines"} | start}).records("evaluation")[-1]
        scores = [match["both"]["score"] for match in last["matches"] if match["opening_plies"] in kinds]
        assert last["score"] == pytest.approx(sum(scores) / len(kinds))


def test_a_search_in_which_nothing_learns_says_so():
    config = TINY | {"games": 1, "learner": {"kind": "sequence", "guide": "alphabeta", "bonus": 1000}}
    result = sweep(config, "swept", seeds=1, vary={"learner.decay": "0.1..0.9"}, trials=1)
    assert (result.search.by, result.learned, "Nothing has learned" in str(result)) == ("openings", False, True)
    assert Path("swept/best.yaml").read_text().startswith("# Nothing has learned")
