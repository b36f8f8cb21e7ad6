"""What earlier releases stored must keep opening. Never remake these fixtures: add a folder for a new version."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from c4agents import Solver
from c4agents.learner import for_play
from c4agents.stored.checkpoint import open_checkpoint
from c4agents.stored.claims import claims_of
from c4env import Board, InputError, Positions, as_text_player, make_player
from c4train import compare, figure, grade, list_runs, plot, prove, read_metrics, resume, sweep, tournament, train
from c4train.play.pupil import Pupil
from c4train.run_folders.inputs import file_copy
from c4train.run_folders.run import Run
from c4train.sweeps.plan import Plan
from runs import Fickle


@pytest.fixture(
    autouse=True, params=sorted((Path(__file__).parents[1] / "fixtures").iterdir()), ids=lambda path: path.name
)
def _stored(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


def test_stored_agents_give_the_scores_that_they_gave():
    positions = Positions.from_moves(["1", "33"], "5x4")
    for name, scores in json.loads(Path("scores.json").read_text()).items():
        np.testing.assert_allclose(make_player(name).scores(positions), scores, atol=1e-5)


@pytest.mark.parametrize("name", ["sequence", "ntuple", "neural", "ppo"])
def test_a_stored_run_goes_on_from_where_it_was_and_plots(name):
    before = Run.open(name).records()
    run = resume(name, games=200)
    assert run.records()[: len(before)] == before
    assert run.is_finished()
    assert plot(run).exists()


@pytest.mark.parametrize("name", ["sequence", "ntuple", "neural", "ppo"])
def test_a_stored_config_trains_to_the_weights_that_it_did(name):
    stored, again = (open_checkpoint(path).state for path in (Path(name), train(f"{name}/config.yaml").path))
    assert stored.keys() == again.keys()
    for key, array in for_play(stored).items():
        if array.dtype.kind == "f":  # another processor rounds differently
            np.testing.assert_allclose(again[key], array, atol=2e-3, err_msg=key)
        else:
            assert again[key].tobytes() == array.tobytes(), key


def test_a_stored_run_of_a_five_method_learner_goes_on():
    learner = Fickle()
    assert resume("custom", 768, learner=learner).is_finished()
    assert learner.rounds == 3


def test_stored_runs_are_listed_and_give_their_numbers_and_checkpoints():
    assert {run.state for run in list_runs(".").runs} == {"finished"}
    assert list_runs("ntuple").checkpoints[0].games == 128
    assert make_player("ntuple:checkpoint=128").board == Board(5, 4)
    assert "training/win_rate" in set(read_metrics(["ppo", "sweep"]).metric)
    assert len(figure(["ntuple", "neural"], metric="value_loss").axes[0].lines) >= 2


def test_a_stored_sweep_is_not_run_again():
    (run,) = map(Run.open, Path("sweep").glob("*seed0"))
    before = run.records()
    result = sweep(run.config, "sweep", seeds=1, vary={"learner.decay": [0.5]})
    assert (result.ranking[0].score.mean, run.records()) == (run.records("evaluation")[-1]["score"], before)


def test_a_stored_repair_is_still_proven():
    if Path("repaired.npz").exists():  # version 1 had none
        assert prove("repaired.npz", "33").proven
    assert not prove("ntuple", "33").proven


def test_a_stored_claim_is_read():
    """Before version 3 there were none."""
    claims = claims_of(make_player(Path(__file__).parents[1] / "fixtures" / "v3" / "repaired.npz"))
    assert [(claim.start, claim.goal, claim.search) for claim in claims] == [("33", "draw", {"depth": 1})]


def test_a_stored_run_on_data_and_a_stored_search_go_on():
    """Before version 3 there were none."""
    for name in ("taught", "search"):
        shutil.copytree(Path(__file__).parents[1] / "fixtures" / "v3" / name, f"{name}-copy")
    run = resume("taught-copy", games=128)
    assert (run.is_finished(), run.origin().solver_scores) == (True, True)
    assert grade(run, file_copy(run.path, "solved.txt")).unseen is None
    plan = Plan.load(Path("search-copy"))
    assert [row.seeds for row in compare("search-copy", opponents="random", games=2).results] == [1, 1]
    assert (plan.search["by"], list(plan.trials[0].changes)) == ("score", ["learner.decay"])


def test_a_stored_search_takes_more_trials_with_the_settings_that_it_had():
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "v3" / "search", "search-copy")
    before = Plan.load(Path("search-copy"))
    (key, space), trials = *before.search["space"].items(), len(before.trials)
    vary = {key: f"{space['low']}..{space['high']}"}
    sweep(before.search["config"], "search-copy", seeds=1, vary=vary, trials=trials + 1, by="score")
    after = Plan.load(Path("search-copy"))
    assert after.trials[:trials] == before.trials and after.trials[-1].config["evaluation"]["score_from"] == "both"


def test_a_stored_book_and_pupil_open():
    position, solver = Positions.from_moves([""], "4x3c3"), Solver("4x3c3", book="book.npz")
    assert solver.column_scores(position).tolist() == Solver("4x3c3", book=None).column_scores(position).tolist()
    assert Pupil(Path("pupil"), Board(5, 4)).games == 1


def test_a_run_from_a_newer_release_is_refused():
    Path("sequence/run.json").write_text('{"format": "c4env run", "version": 99}')
    with pytest.raises(InputError, match="newer c4env"):
        resume("sequence")


def test_stored_replay_buffers_and_lists_of_games_open_whole():
    """Version 1 has neither."""
    newest = Path(__file__).parents[1] / "fixtures" / "v2"
    for name in ("dqn", "alphazero"):
        shutil.copytree(newest / name, f"{name}-copy")
        stored = open_checkpoint(Path(f"{name}-copy"))
        again = stored.learner().state()
        assert any("objective" in key and len(array) > 10 for key, array in stored.state.items() if array.ndim)
        assert all(np.array_equal(again[key], array) for key, array in stored.state.items())
        assert resume(f"{name}-copy", games=200).is_finished()
    shutil.copytree(newest / "wary", "wary-copy")
    pupil = Pupil(Path("wary-copy"), Board(5, 4))
    pupil.record("1212121", 1)  # which it has already
    assert pupil.games == 1


def test_stored_runs_on_a_wide_board_open_whole_and_go_on():
    """Before version 3 there were none. `wide` has adaptive steps, and has learned from a file."""
    newest, positions = Path(__file__).parents[1] / "fixtures" / "v3", Positions.from_moves(["l", "aalk"], "12x5")
    for name, scores in json.loads((newest / "wide-scores.json").read_text()).items():
        copy = shutil.copytree(newest / name, Path(f"{name}-copy"))
        np.testing.assert_allclose(make_player(copy).scores(positions), scores, atol=1e-5)
        stored = open_checkpoint(copy)
        assert all(stored.learner().state()[key].tobytes() == array.tobytes() for key, array in stored.state.items())
        assert resume(copy, games=64).is_finished()
    run = Run.open("wide-copy")
    assert grade(run, file_copy(run.path, "solved.txt")).unseen is None


def test_a_stored_tournament_goes_on_and_stored_replies_are_not_asked_for_again():
    """Before version 4 there were none."""

    def model(prompts):
        raise AssertionError

    stored = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "v4", Path("copy"))
    player = as_text_player(model, replies=stored / "replies.jsonl")
    assert player.choose(Positions.from_moves(["44"]), np.random.default_rng(0)).tolist() == [1]
    games = (stored / "tournament" / "games.txt").read_text()
    tournament("lines", opponents="tactical", games=4, sample=0, board="5x4", out=stored / "tournament")
    assert (stored / "tournament" / "games.txt").read_text() == games
