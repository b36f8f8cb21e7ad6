"""`prove` and `exploit`, against the solver and against a walk that only asks the player to choose."""

import json
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
from c4agents import Solver
from c4agents.stored.checkpoint import Checkpoint, input_path
from c4agents.stored.repaired import Exceptions
from c4env import Board, InputError, Positions, as_player, make_player, set_threads
from c4env.game.positions import plain_keys, positions_of
from c4env.player import top_columns
from c4train import exploit, grade, prove, train
from c4train.cli.display import Bar
from runs import small
from walks import GOALS, assert_refutes, worst_result

BOARD = Board(5, 4)  # a draw
OWN_CHANCE = np.random.default_rng(0)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proving")
    for kind in ("ntuple", "neural", "sequence"):
        train(small(kind, games=1000), folder / kind)
    return folder


@pytest.fixture(autouse=True)
def _agents(trained, tmp_path):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)


@given(st.sampled_from(reference.BOARDS), st.integers(0, 999))
def test_a_key_gives_back_its_position(board, seed):
    positions = Positions.from_moves([game.moves for game in reference.random_games(board, 3, seed)], board)
    assert np.array_equal(positions_of(plain_keys(positions), board).bits, positions.bits)


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("text", ["4x4", "5x4", "4x4c3", "3x5c3"])
def test_verdicts_agree_with_the_solver_for_true_and_false_claims(text, goal):
    board = Board.parse(text)
    run = train(small("ntuple", board=text, games=100, openings={"share": 0.5, "max_plies": 2}))
    for number, game in enumerate(reference.random_games(board, 12, seed=1)):
        holds = np.sign(Solver(board, memory_mb=16).solve(Positions.from_moves([game.moves], board))[0]) >= GOALS[goal]
        proof = prove(run, game.moves, goal=goal, repair=f"{number}.npz", memory_mb=32)
        assert (proof.proven, proof.unreachable, Path(f"{number}.npz").exists()) == (holds, not holds, holds)
        if not holds:
            assert_refutes(proof, run)
        if len(game.moves) > 5:
            assert prove("perfect:memory_mb=16", game.moves, goal=goal, board=board).proven == holds


@pytest.mark.parametrize("spec", ["ntuple", "ntuple:depth=3", "ntuple:effort=30", "neural", "sequence"])
def test_a_repaired_agent_holds_in_a_walk_that_only_calls_choose(spec):
    start = "" if spec == "ntuple" else "33"
    before = prove(spec, start, goal="draw")
    assert_refutes(before, spec)
    proof = prove(spec, start, goal="draw", repair="mended.npz", memory_mb=64)
    assert (proof.proven, proof.player, proof.new_exceptions > 0) == (True, "mended.npz", True)
    assert worst_result("mended.npz", start, ties=False) >= 0
    assert prove("mended.npz", start, goal="draw").positions == proof.positions


def test_without_any_one_exception_there_is_a_true_counterexample():
    prove("ntuple", repair="mended.npz", memory_mb=64)
    stored = Checkpoint.load(Path("mended.npz"))
    keys, columns = stored.exceptions.keys, stored.exceptions.columns
    plies = positions_of(keys, BOARD).plies()
    refuted = 0
    for index in np.argsort(plies)[:: len(keys) // 8]:
        replace(stored, exceptions=Exceptions(np.delete(keys, index), np.delete(columns, index))).save(Path("less.npz"))
        proof = prove("less.npz")
        if not proof.proven:  # an exception's mirror image is stored too, and the agent may never come to that side
            assert_refutes(proof, "less.npz")
            refuted += 1
    assert refuted >= 5


def test_repairs_add_up_in_one_file():
    starts = {"": "draw", "1": "win", "2": "draw", "3": "draw", "11": "draw"}
    for start, goal in starts.items():
        assert prove("ntuple", start, repair="all.npz", memory_mb=64).goal == goal
    assert all(prove("all.npz", start).proven for start in starts)
    assert worst_result("all.npz", "1") == 1
    assert prove("all.npz", "2", repair="all.npz", memory_mb=64).new_exceptions == 0


def test_a_repair_is_the_same_on_any_number_of_threads():
    try:
        for threads in (1, 3):
            set_threads(threads)
            prove("ntuple", repair=f"{threads}.npz", memory_mb=32)
    finally:
        set_threads(None)
    assert Path("1.npz").read_bytes() == Path("3.npz").read_bytes()


def test_a_repaired_file_is_an_agent_like_any_other(c4):
    prove("ntuple", repair="mended.npz", memory_mb=64)
    stored = Checkpoint.load(Path("mended.npz")).exceptions
    positions = positions_of(stored.keys, BOARD)
    for spec in ("mended.npz", "mended.npz:depth=3"):
        assert np.array_equal(make_player(spec).scores(positions).argmax(axis=1), stored.columns)
    assert not exploit("mended.npz", seat="first", plies=1).lines
    run = train(small(games=64, curriculum="mended.npz"))
    assert len(Checkpoint.load(input_path(run.path, "mended.npz")).exceptions) == len(stored)
    Path("few.txt").write_text("# --board 5x4\n33\n1\n")
    assert grade("mended.npz", "few.txt").overall.positions == 2
    assert c4("eval", "mended.npz", "--games", 2).returncode == 0


def test_the_proof_uses_no_solver(monkeypatch):
    monkeypatch.setattr(Solver, "__init__", lambda *_, **__: pytest.fail("it asked the solver"))
    assert prove("ntuple", repair="mended.npz", memory_mb=64).proven


class Flawed:
    """Plays as `perfect` does, but with `extra` as a further choice or as its only one after the moves `where`."""

    def __init__(self, where, extra, alone):
        self.board, self.alone, self.extra = Board(4, 4, 3), alone, extra
        self.perfect, self.key = (
            make_player("perfect", self.board),
            plain_keys(Positions.from_moves([where], self.board)),
        )

    def choices(self, positions):
        choices, here = top_columns(self.perfect.scores(positions)), plain_keys(positions) == self.key
        choices[here] &= not self.alone
        choices[here, self.extra] = True
        return choices

    def choose(self, positions, rng):
        choices = self.choices(positions)
        return (choices * (1 + rng.random(choices.shape))).argmax(axis=1)


@pytest.mark.parametrize("alone", [False, True], ids=["in a tie", "alone"])
def test_one_bad_move_is_found_even_in_a_tie(alone):
    where, extra = "2134", 0
    player = Flawed(where, extra, alone)
    scores = reference.exact_scores(reference.Game(player.board, where))
    assert scores[extra] <= 0 < max(scores)
    assert_refutes(prove(player, where, goal="win"), player)


@pytest.mark.parametrize(
    "player",
    [
        "random",
        "perfect:noise=0.00001",
        as_player(lambda observations, masks: (masks * OWN_CHANCE.random(masks.shape)).argmax(axis=1)),
    ],
    ids=["random", "rarely", "by its own generator"],
)
def test_a_random_player_is_refused_by_prove_and_named_by_exploit(player):
    with pytest.raises(InputError, match="chooses at random"):
        prove(player, board="4x4")
    assert exploit(player, board="4x4", plies=6).chance == "random"


def test_a_move_into_a_full_column_refutes():
    proof = prove(as_player(lambda observations, masks: np.zeros(len(masks), int)), "1111", board="4x4", goal="draw")
    assert (proof.counterexample, proof.ending) == ("1111", "forfeit")


@pytest.mark.parametrize("options", [{}, {"repair": "late.npz"}])
def test_at_its_time_limit_it_is_not_finished_and_saves_nothing(options):
    proof = prove("champion:depth=1", "3", time_limit=0.001, **options)
    assert (proof.proven, proof.counterexample, proof.limit) == (False, None, "time")
    assert "Not finished" in str(proof)
    assert not Path("late.npz").exists()


@pytest.mark.parametrize(
    "command",
    [
        ["exploit", "master:depth=1", "--plies", "42"],
        ["prove", "master:depth=1"],
        ["prove", "champion:depth=1", "--repair", "a.npz"],
    ],
)
def test_ctrl_c_stops_it_as_not_finished_and_saves_nothing(c4, command, monkeypatch):
    monkeypatch.setattr(Bar, "__call__", lambda *_: signal.raise_signal(signal.SIGINT))
    result = c4(*command)
    assert (result.returncode, result.stdout, Path("a.npz").exists()) == (130, "", False)
    assert "not finished" in result.stderr


def test_at_its_memory_limit_it_is_not_finished(monkeypatch):
    prove("ntuple", repair="mended.npz", memory_mb=64)
    monkeypatch.setattr("c4agents.defences.tree._COPIES_TO_MERGE", 2**20)
    assert (prove("mended.npz").proven, prove("mended.npz").limit) == (False, "memory")
    assert "Not finished" in str(exploit("mended.npz", plies=20))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("prove lines --repair x.npz", "needs a trained agent"),
        ("prove ntuple --repair sequence/checkpoints/best.npz", "the run's own files"),
        ("prove ntuple --repair other.npz", "not a repair of this agent"),
        ("prove ntuple:checkpoint=best --repair ntuple/checkpoints/best.npz", "the run's own files"),
        ("prove ntuple --repair no/such/x.npz", "Can't write"),
        ("prove champion:depth=1 --from 4", "nothing to prove"),
        ("prove lines --board 8x7 --from 1212121", "already over"),
        ("prove lines --goal lose", "draw, win"),
        ("exploit lines --seat third", "first, second"),
    ],
)
def test_a_mistake_gets_one_message(c4, command, cause):
    shutil.copy("sequence/checkpoints/best.npz", "other.npz")
    done = c4(*command.split())
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True)


def test_the_command_exits_with_0_only_if_it_is_proven(c4):
    refuted = c4("prove", "ntuple", "--json")
    assert (refuted.returncode, json.loads(refuted.stdout)["proven"]) == (1, False)
    proven = c4("prove", "ntuple", "--repair", "mended.npz")
    assert (proven.returncode, "Proven." in proven.stdout) == (0, True)
    assert "another search" in c4("prove", "ntuple:depth=2", "--repair", "mended.npz").stderr


@pytest.mark.parametrize("seat", [0, 1])
def test_exploit_counts_the_mistakes_that_plain_minimax_finds(seat):
    board, player = Board(4, 3, 3), as_player(lambda observations, masks: masks.argmax(axis=1))
    games, counts, lines = [reference.Game(board)], [], set()
    for ply in range(7):
        if ply % 2 == seat:
            scores = [reference.exact_scores(game) for game in games]
            moves = [game.open_columns()[0] for game in games]
            wrong = [np.sign(row[move]) < np.sign(max(row)) for row, move in zip(scores, moves, strict=True)]
            counts.append((ply + 1, sum(max(row) >= 0 for row in scores), sum(wrong)))
            lines |= {frozenset(g.after(m).discs.items()) for g, m, w in zip(games, moves, wrong, strict=True) if w}
            steps = [(game, move) for game, move, bad in zip(games, moves, wrong, strict=True) if not bad]
        else:
            steps = [(game, column) for game in games for column in game.open_columns()]
        after = (game.after(column) for game, column in steps if column not in game.wins(game.mover))
        games = list({frozenset(game.discs.items()): game for game in after}.values())
    report = exploit(player, seat=("first", "second")[seat], plies=7, board=board)
    assert [(count.ply, count.positions, count.mistakes) for count in report.by_ply] == counts
    assert (report.chance, len(report.lines)) == (None, min(5, sum(count[2] for count in counts)))
    for line in report.lines:
        assert frozenset(reference.Game(board, line.moves).discs.items()) in lines
        end = Positions.from_moves([line.game], board)
        assert (line.game.startswith(line.moves), end.finished()[0]) == (True, True)
        assert end.winners()[0] * (-1) ** seat < GOALS[line.before]


def test_the_champion_without_search_gives_up_its_win_within_11_plies(c4):
    report = json.loads(c4("exploit", "champion:depth=1", "--seat", "first", "--json").stdout)
    assert "43667555522" in {line["moves"] for line in report["lines"]}
    assert "No mistake was found in the first 9 plies" in str(exploit("champion:depth=1", seat="first", plies=9))


def test_each_line_has_a_link_that_seats_the_player_on_its_own_side(c4):
    out = c4("exploit", "lines:depth=1", "--board", "5x4", "--seat", "second", "--plies", 6).stdout
    line = exploit("lines:depth=1", board="5x4", seat="second", plies=6).lines[0]
    assert "c4 web lines:depth=1 --board 5x4" in out
    assert f"http://127.0.0.1:8000/?moves={line.moves}&board=5x4&red=person&blue=lines:depth%3D1&" in out


def test_a_line_that_needs_a_tie_is_marked():
    report = exploit("tactical", seat="first", plies=1)
    assert (report.chance, {line.by_chance for line in report.lines}) == ("ties", {True})
    assert {line.moves for line in report.lines} <= set("123567")
