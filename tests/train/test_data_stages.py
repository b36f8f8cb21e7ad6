"""Learning from files, weights in and out, and what the reports then say."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from c4agents import mirror
from c4agents.examples import successors
from c4agents.solver.solver import Solver
from c4agents.stored.checkpoint import numbered
from c4env import Board, InputError, Positions, make_player
from c4train import (
    draw_positions,
    evaluate,
    exploit,
    export,
    figure,
    grade,
    list_runs,
    prove,
    read_games,
    read_positions,
    resume,
    sweep,
    tournament,
    train,
)
from c4train.config.schema import DataStage
from c4train.training.lessons import Lesson
from runs import LEARNERS, Fickle, outcome, small


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    draw_positions(folder / "solved.npz", board="5x4", count=600, seed=1)
    draw_positions(folder / "test.txt", board="5x4", count=60, seed=2)
    evaluate("alphabeta", "alphabeta:depth=2", board="5x4", games=600, empty_board=False).save_games(
        folder / "games.txt"
    )
    return folder


@pytest.fixture(autouse=True)
def _files(made, tmp_path):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)


def studying(learner="ntuple", file="solved.npz", epochs=10, then=(), **changes):
    evaluation = {"every": 400, "games": 2, "opponents": "random", "grade": "test.txt"}
    stages = [{"data": file, "epochs": epochs}, *then]
    return small(learner, **{"games": None, "curriculum": stages, "evaluation": evaluation} | changes)


@pytest.mark.parametrize("learner", ["ntuple", "neural", "ppo", "dqn"])
def test_solved_positions_teach_every_learner_and_the_run_ends_with_them(learner):
    run = train(studying(learner, epochs=12))
    first, *_, last = run.records("evaluation")
    assert last["grade"]["error_rate"] < 0.6 * first["grade"]["error_rate"]
    assert last["grade"]["error_rate"] == pytest.approx(grade(run, "test.txt").overall.error_rate, abs=0.02)
    losses = [record["held_out"]["value_loss"] for record in run.records("data")]
    assert (losses[-1] < losses[0], last["games"], run.is_finished()) == (True, 0, True)
    assert list_runs(run).runs[0].state == "finished"
    assert {"error_rate/opening", "error_rate/middle", "error_rate/end"} <= set(run.metrics().metric)
    assert figure(run, metric=["value_loss", "held_out/value_loss"]).axes[0].get_xlabel().endswith("and examples")


def test_recorded_games_teach_their_moves():
    run = train(studying("ppo", "games.txt", epochs=6))
    moves, rng = read_games("games.txt", "5x4").transitions(), np.random.default_rng(0)
    before, after = (
        (make_player(f"{run.path}:untrained={flag}").choose(moves.positions, rng) == moves.columns).mean()
        for flag in ("yes", "no")
    )
    assert after > before + 0.1
    text = " ".join(str(grade(run, "test.txt")).split())
    assert "recorded games (games.txt)" in text and "has seen solver scores" not in text


def test_examples_agree_with_the_solver_and_the_held_out_part_shares_no_position_with_the_rest():
    given = read_positions("solved.npz", "5x4")
    lesson, solver = Lesson.of(type(given).join([given, given]), DataStage(data="x", epochs=2), 0), Solver("5x4")
    rounds = [lesson.round(number) for number in range(lesson.rounds)]
    assert sum(map(len, rounds)) == 2 * (2 * len(given) - len(lesson.held_out))
    assert not np.isin(mirror(lesson.held_out.positions).keys(), rounds[0].positions.keys()).any()
    examples = lesson.held_out
    scores = solver.column_scores(examples.positions)
    assert np.array_equal(examples.moves > 0, scores == scores.max(axis=1, keepdims=True))
    for positions, values in ((examples.positions, examples.values), successors(examples, "sensible")):
        assert np.array_equal(np.sign(solver.solve(positions)), values)


@pytest.mark.parametrize("learner", ["ntuple", "dqn"])
@pytest.mark.parametrize("records", [4, 10, 14])
def test_a_run_that_is_stopped_in_or_after_its_data_resumes_exactly_from_its_own_copy(learner, records):
    stages = [{"opponent": {"self": 1, "pool": 1}, "games": 128}, {"data": "games.txt"}, "self"]
    config, seen = studying(learner, epochs=4, then=stages, games=256), []
    straight = train(config, "straight")

    def stop(run, games, record):
        seen.extend([record] if record else [])
        if record is None and len(seen) >= records:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(config, "stopped", watch=stop)
    for name in ("solved.npz", "games.txt", "test.txt"):
        Path(name).unlink()
    assert outcome(resume("stopped").path) == outcome("straight")
    assert straight.records()[-1]["games"] == 256


def test_every_report_says_that_a_run_has_seen_solver_scores_and_so_does_one_that_starts_from_it():
    train(studying(epochs=1), "taught")
    run = train(small("ntuple", games=64, start_from="taught"), "heir")
    reports = [grade(run, "test.txt"), evaluate(run, "random", games=2), tournament([run, "random"], games=2)]
    reports += [list_runs("heir"), prove(run, "33"), exploit(run, plies=2), export(run, "heir.py")]
    for report in [*reports, sweep(studying(epochs=1), seeds=1)]:
        assert "has seen solver scores (solved.npz)" in " ".join(str(report).split())
        assert '"solver_scores": true' in json.dumps(report.as_dict())


def test_grade_counts_the_test_positions_that_were_in_the_data_also_for_a_checkpoint_alone():
    shutil.copy(numbered(train(studying(epochs=1)).path)[-1], "alone.npz")
    data, test = (read_positions(name, "5x4") for name in ("solved.npz", "test.txt"))
    known = {grid.tobytes() for grids in (data.positions.grids(),) for grid in [*grids, *grids[:, :, ::-1]]}
    unseen = [
        moves for moves, grid in zip(test.moves, test.positions.grids(), strict=True) if grid.tobytes() not in known
    ]
    result = grade("alone.npz", "test.txt", mistakes=True)
    assert 0 < result.in_data == len(test) - len(unseen) < len(test)
    assert result.unseen.errors == sum(mistake.moves in unseen for mistake in result.mistakes)
    assert {kind: marks.errors for kind, marks in result.kinds.items() if marks.errors} == dict(
        result.to_frame().kind.value_counts()
    )


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        ("33\n332\n", {}, "positions alone"),
        ("nothing\nhere!\n", {}, "no position"),
        ("# --board 7x6\n33 0\n", {}, "for the 7x6 board"),
        ("3333 5\n", {}, "another board"),
        ("77 1\n76 1\n75 1\n1212121\n", {}, "doesn't fit the board 5x4"),
        ("1212121\n", {"learner": "sequence"}, "can't learn from data"),
        ("1212121\n", {"curriculum": {"data": "gone.txt"}}, "no such file"),
        ("1212121\n", {"curriculum": {"data": "mine.txt", "opponent": "self"}}, "either data or an opponent"),
    ],
)
def test_a_file_that_teaches_nothing_is_refused_before_a_folder_is_made(text, changes, message):
    Path("mine.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        train(studying(file="mine.txt") | changes)
    assert not Path("runs").exists()


def test_a_users_learner_gets_the_examples_through_its_hook():
    class Counting(Fickle):
        def learn_from(self, examples, rng):
            self.rounds += len(examples)
            return {"mean": examples.values.mean()}

        def loss_on(self, examples):
            return {"count": len(examples)}

    learner, size = Counting(), len(read_positions("solved.npz", "5x4"))
    last = train(studying(epochs=3), learner=learner).records("data")[-1]
    assert learner.rounds == last["examples"] == 3 * (size - last["held_out"]["count"])


def test_a_file_without_scores_grades_a_run_on_any_board():
    Path("bare.txt").write_text("\n".join(moves for moves in read_positions("test.txt", "5x4").moves if moves))
    grades = [
        train(small("ntuple", games=64), overrides={"evaluation.grade": name}).records()[-1]["grade"]
        for name in ("bare.txt", "test.txt")
    ]
    assert grades[0]["error_rate"] == pytest.approx(grades[1]["error_rate"], abs=0.02)


def test_weights_leave_and_come_back_as_the_same_agent_that_has_still_seen_solver_scores():
    run = train(studying("neural", epochs=1))
    export(run, "net.safetensors")
    wrapped = train(small("neural", games=0, start_from="net.safetensors"))
    positions = Positions.from_moves(["", "33"], Board(5, 4))
    assert np.array_equal(make_player(wrapped).scores(positions), make_player(run).scores(positions))
    assert (wrapped.is_finished(), len(wrapped.records()), wrapped.origin().solver_scores) == (True, 1, True)
    assert wrapped.origin().data == run.origin().data != ()
    assert grade(wrapped, "test.txt").in_data == grade(run, "test.txt").in_data is not None
    assert resume(wrapped, 64).records()[-1]["games"] == 64


def test_weights_that_do_not_fit_are_all_named_and_a_pickle_is_not_opened():
    export(train(small("neural", games=0), "run"), "net.safetensors")
    weights = {name: each.bfloat16() for name, each in load_file("net.safetensors").items()}
    save_file(weights, "halved.safetensors")
    assert train(small("neural", games=0, start_from="halved.safetensors"), "halved").is_finished()
    weights |= {"last.bias": weights.pop("head.bias"), "entry.left.bias": torch.zeros(3)}
    save_file(weights, "wrong.safetensors")
    Path("net.pt").write_bytes(b"")
    Path("empty.safetensors").write_bytes(b"")
    for file, learner, message in [
        ("wrong.safetensors", "neural", r"'entry.left.bias' is \(3,\).*'head.bias' is missing.*'last.bias'"),
        ("net.pt", "neural", "save_file"),
        ("empty.safetensors", "neural", "can't be read"),
        ("net.safetensors", "ntuple", "the learner is ntuple"),
    ]:
        with pytest.raises(InputError, match=message):
            train(small(learner=LEARNERS[learner], games=0, start_from=file))
    assert not Path("runs").exists()


def test_move_shows_the_value_and_the_line_where_a_player_has_them(c4):
    def asked(player):
        return json.loads(c4("move", player, "4455", "--json").stdout)

    master = asked("master:depth=5")
    assert (master["value"], len(master["line"]), master["line"][0]) == (1, 3, str(master["column"]))
    assert Positions.from_moves("4455" + master["line"]).winners().tolist() == [1]
    assert (asked("random")["value"], asked("random")["line"]) == (None, None)
    assert "It expects +1.00" in c4("move", "master:depth=5", "4455").stdout
