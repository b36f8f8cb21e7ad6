"""An exported agent plays as the original does, with nothing of c4env."""

import ast
import itertools
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import c4agents
import c4train
from c4agents.defences.subject import Subject
from c4agents.stored.repaired import Exceptions
from c4env import Board, InputError, Positions, make_player
from c4env.player.source import Source
from c4train.exporting.graph import AgentGraph
from c4train.exporting.template import selective_search
from made_up import NEURAL, NUMBERS, VECTORS, sample, saved

ODD_BOARDS = ["8x7", "9x6c5", "5x4c3", "3x20", "12x9"]


def submitted_moves(file, positions):
    return make_player(f"kaggle:{file}:seconds=600", positions.board).choose(positions, np.random.default_rng(0))


def assert_same_moves(spec, positions, columns):
    """The original breaks ties at random, so each of its tied moves is its move. Most positions must have just one."""
    choices = make_player(spec).choices(positions)
    assert choices[np.arange(len(positions)), columns].all()
    assert (choices.sum(axis=1) == 1).mean() > 0.7


def onnx_scores(file, positions):
    return onnxruntime.InferenceSession(file).run(["scores"], {"observations": positions.observations()})[0]


def loaded(file):
    exec(Path(file).read_text(), names := {})
    return names


@pytest.mark.slow
@pytest.mark.parametrize("board", ["7x6", "7x7", *ODD_BOARDS])
@pytest.mark.parametrize("learner", [NUMBERS, VECTORS], ids=["numbers", "vectors"])
def test_an_ntuple_submission_without_search_makes_the_same_moves(learner, board):
    spec, positions = f"{saved(learner, board)}:depth=1", sample(board, 200 if board in ODD_BOARDS else 1000)
    c4train.export(spec, "out.py")
    assert_same_moves(spec, positions, submitted_moves("out.py", positions))


def test_a_submission_s_values_are_the_original_s_to_the_last_bit_so_that_a_proof_holds_for_it():
    c4train.export(saved(VECTORS), "out.py")
    player, positions = loaded("out.py")["player"](), sample("7x6", 200)
    for (own, occupied), scores in zip(
        positions.bits.tolist(), make_player("agent.npz").scores(positions), strict=True
    ):
        cells = [
            cell
            for cell in player.rules.each(player.rules.playable(occupied))
            if 0 < abs(scores[player.rules.column_of(cell)]) <= 1
        ]
        if cells:
            outputs = player.network.outputs(own, occupied, player.network.locate(own, occupied), cells)
            expected = scores[[player.rules.column_of(cell) for cell in cells]]
            np.testing.assert_allclose(np.tanh(np.array(outputs) / 2**20), expected, rtol=0, atol=1e-13)


def test_the_champion_s_rounded_weights_stay_small_and_a_fixed_depth_makes_the_same_moves():
    report, positions = c4train.export("champion:depth=4", "out.py"), sample("7x6", 150)
    assert_same_moves("champion:depth=4", positions, submitted_moves("out.py", positions))
    assert report.bytes == Path("out.py").stat().st_size < 4 * 2**20


def test_the_selective_search_mends_most_of_the_errors_of_the_agent_without_it():
    graded = c4train.read_positions(Path(c4train.__file__).parent / "positions" / "7x6.txt")
    columns = make_player("champion:depth=1").choose(graded.positions, np.random.default_rng(0))
    keeps_outcome = (np.sign(graded.column_scores) == graded.outcomes[:, None]) & graded.masks
    wrong = np.flatnonzero(~keeps_outcome[np.arange(len(graded)), columns])[:40]
    c4train.export("champion:effort=3000", "out.py")
    assert keeps_outcome[wrong, submitted_moves("out.py", graded.positions[wrong])].mean() > 0.6


@pytest.mark.parametrize("seconds", [0, 2, 20])
def test_the_search_uses_most_of_the_clock_and_no_more(seconds):
    c4train.export(saved(NUMBERS), "out.py")
    names, ticks = loaded("out.py"), []
    names["time"] = SimpleNamespace(monotonic=lambda: ticks.append(None) or len(ticks) / 100)
    assert names["agent"]({"board": [0] * 42}, SimpleNamespace(actTimeout=seconds)) in range(7)
    assert 0.8 * seconds <= len(ticks) / 100 <= 0.9 * seconds + 0.02


@pytest.mark.slow
def test_a_searching_submission_plays_its_exceptions_and_keeps_to_its_proof(one_copy):
    board = "5x4c3"
    assert c4train.prove(saved(NUMBERS, board), repair="mended.npz").new_exceptions
    assert c4train.export("mended.npz:effort=50", "loose.py", proven_from=[]).proven_from == []
    assert c4train.export("mended.npz:effort=50", "out.py").proven_from == [""]
    assert c4train.export("mended.npz", "out.py").proven_from == [""]
    c4train.export("mended.npz:depth=1", "bare.py")
    assert c4train.prove("kaggle:out.py:seconds=0", board=board).proven
    live, searched_differently = Positions.from_moves("", board), False
    while len(live):
        columns = submitted_moves("bare.py", live)
        assert np.array_equal(submitted_moves("out.py", live), columns)
        searched_differently |= (submitted_moves("loose.py", live) != columns).any()
        live = live.play(columns)
        live = live[~live.finished()]
        parents, replies = np.nonzero(live.masks())
        live = live[parents].play(replies)
        live = live[~live.finished()]
    assert searched_differently
    elsewhere = sample(board, 200)[:40]
    assert (submitted_moves("out.py", elsewhere) != submitted_moves("bare.py", elsewhere)).any()


@pytest.mark.slow
def test_the_exported_master_plays_its_proven_moves_from_both_seats(rng):
    starts = c4train.export("master", "out.py").proven_from
    exported, proven = make_player("kaggle:out.py:seconds=0.02"), Subject(make_player("master:depth=1"), Board())
    live, opponent = Positions.from_moves(starts * 2), make_player("master:depth=1,noise=0.1")
    assert sorted(starts) == ["", *"123567"]
    while len(live):
        columns = exported.choose(live, rng)
        assert proven.moves(live)[np.arange(len(live)), columns].all()
        live = live.play(columns)
        live = live[~live.finished()]
        live = live.play(opponent.choose(live, rng))
        assert not live.winners().any()
        live = live[~live.finished()]


@pytest.mark.slow
@pytest.mark.parametrize("board", ["7x6", "7x7", *ODD_BOARDS])
@pytest.mark.parametrize(("inputs", "mask"), [("threats", "sensible"), ("discs", "legal"), ("threats", "legal")])
def test_the_graph_gives_a_neural_agent_s_own_scores(inputs, mask, board):
    positions = sample(board)[:300]
    for kind, depth in (({}, 0), ({}, 1), ({"network": "conv"}, 0), ({"method": "dqn"}, 0), ({"method": "dqn"}, 1)):
        player = make_player(f"{saved(NEURAL | {'inputs': inputs, 'mask': mask} | kind, board)}:depth={depth}")
        scores = AgentGraph(player, Exceptions())(torch.from_numpy(positions.observations()))
        np.testing.assert_allclose(scores, player.scores(positions), atol=1e-5)


@pytest.mark.parametrize("method", ["ppo", "dqn", "alphazero"])
def test_the_graph_gives_the_scores_of_each_method_s_agent(method):
    positions = sample("7x6")[:300]
    for mask, depth in itertools.product(("sensible", "legal"), (0, 1)):
        player = make_player(f"{saved(NEURAL | {'method': method, 'mask': mask})}:depth={depth}")
        scores = AgentGraph(player, Exceptions())(torch.from_numpy(positions.observations()))
        np.testing.assert_allclose(scores, player.scores(positions), atol=1e-5)


class Mine(torch.nn.Module):
    def __init__(self, board, planes):
        super().__init__()
        self.layer = torch.nn.Linear(planes * board.cells, board.columns + 1)

    def forward(self, x):
        outputs = self.layer(x.reshape(x.shape[0], -1))
        return outputs[:, 1:], outputs[:, 0]


class Branching(Mine):
    def forward(self, x):
        return super().forward(x if x[0, 1].sum() > 3 else -x)


@pytest.mark.slow
@pytest.mark.parametrize(("board", "network", "depth"), [("7x6", "gated", 1), ("7x7", "mine", 0), ("9x7", "mlp", 1)])
def test_a_neural_agent_makes_the_same_moves_in_both_forms_at_any_batch_size(board, network, depth):
    c4agents.register_network("mine")(Mine)
    learner = ({"kind": "neural", "threads": 1} if network == "mine" else NEURAL) | {"network": network}
    spec, positions = f"{saved(learner, board)}:depth={depth}", sample(board)
    for file in ("out.py", "out.onnx"):
        c4train.export(spec, file)
    assert_same_moves(spec, positions, submitted_moves("out.py", positions))
    scores = onnx_scores("out.onnx", positions)
    assert_same_moves(spec, positions, scores.argmax(axis=1))
    for count in (0, 1, 7):
        np.testing.assert_allclose(onnx_scores("out.onnx", positions[:count]), scores[:count], atol=1e-5)
    assert Path(c4train.__file__).parent.name.encode() not in Path("out.onnx").read_bytes()


def test_a_neural_agent_s_exceptions_go_into_its_model():
    positions = sample("8x7", 200)  # whose keys fill all 64 bits
    columns = make_player("random", "8x7").choose(positions, np.random.default_rng(0))
    exceptions = Exceptions().updated(positions[:150], columns[:150])
    spec = saved(NEURAL | {"inputs": "discs"}, "8x7", "a\n\"b'.npz", exceptions) + ":depth=0"
    c4train.export(spec, "out.onnx")
    np.testing.assert_allclose(onnx_scores("out.onnx", positions), make_player(spec).scores(positions), atol=1e-5)
    notes = {entry.key: entry.value for entry in onnx.load("out.onnx").metadata_props}
    assert (notes["player"], notes["board"], Source.from_notes(notes, Board(8, 7))) == (spec, "8x7", Source())


@pytest.mark.parametrize("file", ["out.py", "out.onnx"])
def test_a_network_that_a_converter_cannot_follow_is_refused_and_nothing_is_written(file):
    c4agents.register_network("branching")(Branching)
    with pytest.raises(InputError, match="no `if` on its input"):
        c4train.export(saved({"kind": "neural", "network": "branching"}) + ":depth=0", file)
    assert not Path(file).exists()


@pytest.mark.parametrize(
    ("learner", "blocked"), [(VECTORS, ["torch", "numba"]), (NEURAL, ["numba"])], ids=["ntuple", "neural"]
)
def test_a_submission_runs_without_c4env_and_its_agent_s_name_stays_text(learner, blocked):
    name = "x\"\"\"'''\\\nopen('hacked', 'w') # {0} \u00e9\u2028.npz"
    c4train.export(saved(learner, name=name), "out.py")
    program = f"""
import sys
sys.modules.update(dict.fromkeys({["c4env", "c4agents", "c4train", *blocked]}))
exec(open("out.py", encoding="ascii").read(), names := {{}})
agent = [value for value in names.values() if callable(value)][-1]
column = agent({{"board": [0] * 28 + [2, 2, 2, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0], "mark": 1}}, {{"columns": 7}})
print(ascii([column, names["SETTINGS"]["player"]]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert ast.literal_eval(done.stdout) == [3, name]
    assert not Path("hacked").exists()


def test_a_submission_is_its_linted_template_with_the_weights_last_and_knows_its_board():
    c4train.export(saved(NUMBERS), "out.py")
    source = Path("out.py").read_text()
    assert Path(selective_search.__file__).read_text().partition("\nPROVEN")[2] in source
    assert ast.parse(source, feature_version=(3, 8)).body[-1].targets[0].id == "WEIGHTS"
    with pytest.raises(InputError, match="trained with rows = 6, not 7"):
        submitted_moves("out.py", sample("7x7", 200))


@pytest.mark.parametrize(
    ("player", "file"),
    [
        ("alphabeta", "a.py"),
        ("champion:noise=0.1", "a.py"),
        ("champion", "a.onnx"),
        ("agent.npz:depth=3", "a.py"),
        ("agent.npz:simulations=9", "a.onnx"),
    ],
)
def test_a_player_that_cannot_be_exported_gets_a_list_of_those_that_can(c4, player, file):
    saved(NEURAL)
    done = c4("export", player, "--out", file)
    assert (done.returncode, Path(file).exists()) == (2, False)
    assert all(word in done.stderr for word in ("neural", "depth=1"))
    assert ("ntuple agent such as `master`" in done.stderr) == (file == "a.py")


def test_the_command_reports_what_it_wrote_and_refuses_a_bad_file(c4):
    report = json.loads(c4("export", "master", "--out", "A.PY", "--proven-from", "b", "--json").stdout)
    assert (report["needs"], report["search"], report["proven_from"]) == ("NumPy", "clock", ["2"])
    assert [(claim["start"], claim["goal"]) for claim in report["claims"]] == [("2", "win")]
    assert "FILE.onnx" in c4("export", "champion", "--out", "a.zip").stderr
    assert "folder that exists" in c4("export", "champion", "--out", "gone/a.py").stderr
