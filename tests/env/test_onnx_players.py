"""ONNX models as players, in the layouts that people use."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import c4train
from c4env import InputError, Positions, make_player
from c4env.player.agents import resolve
from runs import small

GAMES = ["", "4", "445", "4453", "111111", "1234567123"]


def linear(shape, kind=TensorProto.FLOAT, gives_column=False, **notes):
    """Writes model.onnx, which multiplies its flattened input by the weights that are returned. A value comes first."""
    size = int(np.prod([each for each in shape if isinstance(each, int)]))
    weights = np.random.default_rng(0).normal(size=(size, 7)).astype(np.float32)
    nodes = [
        helper.make_node("Cast", ["board"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Reshape", ["floats", "flat"], ["rows"]),
        helper.make_node("MatMul", ["rows", "weights"], ["scores"]),
        helper.make_node("ReduceMax", ["scores"], ["value"], axes=[1]),
        helper.make_node("ArgMax", ["scores"], ["column"], axis=1),
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for name in ("value", "column" if gives_column else "scores")]
    constants = [numpy_helper.from_array(weights, "weights"), numpy_helper.from_array(np.array([-1, size]), "flat")]
    graph = helper.make_graph(
        nodes, "linear", [helper.make_tensor_value_info("board", kind, shape)], outputs, constants
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, notes)
    Path("model.onnx").write_bytes(model.SerializeToString())
    return weights


def planes_first(positions):
    return positions.observations().transpose(0, 3, 1, 2)


def with_empty(positions):
    return np.concatenate([planes_first(positions), positions.grids()[:, None] == 0], axis=1)


def signed(positions):
    return positions.observations() @ np.array([1, -1])


@pytest.mark.parametrize(
    ("shape", "kind", "options", "encoded"),
    [
        (["n", 6, 7, 2], TensorProto.INT8, "", Positions.observations),
        (["n", 2, 6, 7], TensorProto.FLOAT, "", planes_first),
        ([1, 2, 6, 7], TensorProto.DOUBLE, "", planes_first),
        ([2, 6, 7], TensorProto.FLOAT, "", planes_first),
        (["n", 2, 6, 7], TensorProto.FLOAT, ":top=last", lambda p: planes_first(p)[:, :, ::-1]),
        (["n", 3, 6, 7], TensorProto.FLOAT, ":planes=own+theirs+empty", with_empty),
        (["n", 84], TensorProto.FLOAT, ":axis=last", Positions.observations),
        (["n", 84], TensorProto.FLOAT, ":axis=first", planes_first),
        (["n", 1, 6, 7], TensorProto.FLOAT, ":planes=signed", signed),
        ([6, 7], TensorProto.FLOAT, ":planes=signed", signed),
        ([None, 42], TensorProto.INT64, ":planes=kaggle", Positions.grids),
    ],
)
def test_a_model_is_given_the_board_in_its_own_layout(shape, kind, options, encoded):
    weights, positions = linear(shape, kind), Positions.from_moves(GAMES)
    expected = np.where(positions.masks(), encoded(positions).reshape(len(GAMES), -1) @ weights, -np.inf)
    assert make_player(f"model.onnx{options}").scores(positions) == pytest.approx(expected, abs=1e-4)


def test_a_model_may_give_a_column_and_may_state_its_own_planes(rng):
    weights, positions = linear(["n", 42], gives_column=True, planes="signed"), Positions.from_moves(GAMES[:4])
    expected = (signed(positions).reshape(4, -1) @ weights).argmax(axis=1)
    assert make_player("model.onnx").choose(positions, rng).tolist() == expected.tolist()
    assert not resolve("model.onnx").source.is_complete


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        (["n", 6, 7], "", "planes=signed"),
        (["n", 3, 6, 7], "", r"planes=own\+theirs\+empty"),
        (["n", 84], "", "axis=first"),
        (["n", 8, 8, 2], "", "--board"),
        (["n", 6, 7], ":planes=mine", "a plane can't be 'mine'"),
    ],
)
def test_a_layout_that_is_not_clear_names_the_option_that_settles_it(shape, options, cause):
    linear(shape)
    with pytest.raises(InputError, match=cause):
        make_player(f"model.onnx{options}")


def test_a_file_that_is_no_model_is_refused():
    Path("model.onnx").write_text("notes")
    with pytest.raises(InputError, match="can't be read as an ONNX model"):
        make_player("model.onnx")


@pytest.mark.slow
def test_an_exported_model_plays_as_its_agent_on_its_board_and_knows_what_it_has_seen(c4):
    c4("positions", "--board", "5x4", "--count", 5, "--out", "data.txt")
    c4train.train(small("neural", curriculum=[{"data": "data.txt"}]), "run")
    c4train.export("run:depth=1", "model.onnx")
    model, original = resolve("model.onnx"), resolve("run:depth=1")
    positions = c4train.read_positions("data.txt", "5x4").positions
    assert model.player.scores(positions) == pytest.approx(original.player.scores(positions), abs=1e-3)
    assert model.source.is_complete and model.source.has_seen(positions).all()
    assert "plays column" in c4("move", "model.onnx", "33").stdout
    assert "was made for 5x4" in c4("move", "model.onnx", "--board", "7x6").stderr


def test_a_stable_baselines3_file_gets_the_lines_that_make_it_a_player(c4, monkeypatch):
    import gymnasium
    from sb3_contrib import MaskablePPO

    MaskablePPO("MlpPolicy", gymnasium.make("c4env:ConnectFour-v0"), device="cpu").save("model.zip")
    advice, _, lines = c4("move", "model.zip", "44").stderr.partition("\n\n")
    assert "py:sb3_player.play" in advice
    Path("sb3_player.py").write_text(lines)
    monkeypatch.syspath_prepend(Path.cwd())
    assert "plays column" in c4("move", "py:sb3_player.play", "44").stdout
    with zipfile.ZipFile("code.zip", "w") as archive:
        archive.writestr("main.py", "")
    assert "write kaggle:code.zip" in c4("move", "code.zip").stderr
