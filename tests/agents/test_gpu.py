"""The code that a GPU runs. These tests use a CUDA GPU if there is one, and otherwise the CPU."""

import json
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

import reference
from c4agents import feature_planes, register_network, sensible_columns
from c4agents.learners.neural import cuda_graph, devices
from c4agents.learners.neural.devices import find_device
from c4agents.learners.neural.encoder import Encoder
from c4agents.stored.checkpoint import numbered
from c4env import Board, InputError, Positions, make_player
from c4train import evaluate, open_run, resume, train
from learning import build, flat_features, self_play
from runs import LEARNERS, outcome, small

FAST = {"precision": "bfloat16", "cuda_graph": True}


class Faulty(nn.Module):
    updates = 0

    def __init__(self, board, planes, fault):
        super().__init__()
        self.fault, self.dense = fault, nn.Linear(planes * board.cells, board.columns + 1)

    def forward(self, x):
        Faulty.updates += self.training
        if self.fault == "memory" and self.training and Faulty.updates > 12:
            if not x.is_cuda:
                x.new_empty(2**50)
            x.new_empty(2**40)
        out = self.dense(x.flatten(1).float() if self.fault == "float" else x.flatten(1))
        return out[:, 1:], out[:, 0] * (out.isfinite().all().item() if self.fault == "reads" else 1)


def faulty(fault, **settings):
    register_network("faulty")(Faulty)
    Faulty.updates = 0
    return small(
        "neural", learner=LEARNERS["neural"] | {"network": "faulty", "network_options": {"fault": fault}} | settings
    )


@pytest.mark.parametrize("text", ["7x6", "7x7", "8x7", "4x4c3", "8x15"])
@pytest.mark.parametrize(("inputs", "mask"), [("threats", "sensible"), ("discs", "legal")])
def test_the_device_unpacks_the_same_features_and_masks(text, inputs, mask):
    board = Board.parse(text)
    positions = Positions.from_moves([game.moves for game in reference.random_games(board, 100)], board)
    for flat, features in ((True, flat_features), (False, feature_planes)):
        encoder = Encoder(board, inputs, mask, flat)
        packed = encoder.pack(positions).to(find_device("auto"))
        assert np.array_equal(encoder.features(packed, torch.bfloat16).float().cpu(), features(positions, inputs))
    allowed = sensible_columns(positions) if mask == "sensible" else positions.masks()
    assert np.array_equal(encoder.allowed(packed).cpu(), allowed)


@pytest.mark.parametrize("kind", ["neural", "ppo"])
def test_replayed_updates_equal_plain_ones_as_the_rate_falls(kind, rng):
    board, settings = Board(5, 4), LEARNERS[kind] | {"anneal_games": 1000, "epochs": 2}
    games = self_play(build(board, **settings), board, rng, count=100)
    one_batch = len(build(board, **settings).method.samples(games)["positions"])
    plain, replayed = (build(board, **settings | {"batch": one_batch, "cuda_graph": on}) for on in (False, True))
    for _ in range(5):
        assert replayed.learn(games) == pytest.approx(plain.learn(games), abs=1e-5)
    for name, expected in plain.state().items():
        np.testing.assert_allclose(replayed.state()[name], expected, atol=1e-5, err_msg=name)


def test_a_graph_is_warmed_up_and_recorded_on_one_side_stream_and_then_replayed_on_each_new_batch(monkeypatch):
    """With a stand-in for CUDA, whose graph repeats the recorded call on the very tensors that it was given."""
    streams, recording, calls = ["default"], [], []

    class Stream:
        def wait_stream(self, other):
            pass

    @contextmanager
    def on(stream, graph=None):
        streams.append(stream), recording.append(graph)
        yield
        streams.pop(), recording.pop()

    def update(batch):
        calls.append(streams[-1])
        tensor, figures = batch["x"], {"double": torch.zeros(1)}
        if recording[-1]:
            recording[-1].replay = lambda: figures["double"].copy_(2 * tensor)
        else:
            figures["double"] = 2 * tensor
        return figures

    stand_ins = {"Stream": Stream, "current_stream": Stream, "CUDAGraph": lambda: SimpleNamespace(replay=None)}
    for name, stand_in in (stand_ins | {"stream": on, "graph": lambda graph, stream: on(stream, graph)}).items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    monkeypatch.setattr(cuda_graph, "_is_on_gpu", lambda batch: True)
    replayed = cuda_graph.Replayed()
    assert [replayed(update, {"x": torch.tensor([x / 2])})["double"].item() for x in range(7)] == [*range(7)]
    assert (len(calls), len(set(calls)), isinstance(calls[0], Stream)) == (4, 1, True)


def test_a_run_names_its_device_and_the_gpu_recipe_needs_one(c4):
    Path("tiny.yaml").write_text(json.dumps(small("neural", games=64)))
    assert ", on cpu" in c4("train", "tiny.yaml", "--set", "learner.device=cpu", "--out", "run").stderr
    assert json.loads(Path("run/run.json").read_text())["device"] == "cpu"
    if not torch.cuda.is_available():
        done = c4("train", "neural-gpu")
        assert (done.returncode, "finds no cuda device" in done.stderr, Path("runs").exists()) == (2, True, False)


@pytest.mark.parametrize("features", [{"avx2": True, "avx512bf16": False}, {"avx512bf16": True}])
def test_bfloat16_gets_a_warning_on_a_processor_that_only_emulates_it(features, monkeypatch, caplog):
    monkeypatch.setattr(devices, "get_host_cpu_features", lambda: features)
    build(Board(5, 4), **LEARNERS["neural"] | {"precision": "bfloat16", "device": "cpu"})
    assert ("no instructions for bfloat16" in caplog.text) != features["avx512bf16"]


def test_bfloat16_on_mps_needs_a_recent_pytorch(monkeypatch):
    devices.check_bfloat16(torch.device("mps"))
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.5.1"))
    with pytest.raises(InputError, match=r"needs PyTorch 2\.6"):
        devices.check_bfloat16(torch.device("mps"))


def test_in_mixed_precision_it_learns_and_then_plays_on_the_cpu():
    learner = LEARNERS["neural"] | FAST | {"inputs": "discs", "mask": "legal", "anneal_games": "auto"}
    config = small("neural", games=6000, round_games=200, learner=learner, curriculum="random")
    report = evaluate(f"{train(config, overrides={'evaluation.every': 6000}).path}:device=cpu", "random", games=1000)
    assert report.untrained[-1].both.score < 0.6
    assert report.matches[-1].both.score > 0.72


@pytest.mark.parametrize("kind", ["neural", "dqn", "alphazero"])
def test_mixed_precision_and_graphs_resume_exactly(kind):
    config = small(kind, games=600 if kind == "neural" else 250, learner=LEARNERS[kind] | FAST)
    train(config, "straight")
    assert outcome(resume(train(config, "extended", {"games": 150}), config["games"]).path) == outcome("straight")


def test_a_full_device_names_the_setting_to_lower_and_keeps_the_last_checkpoint():
    with pytest.raises(MemoryError, match=r"Lower learner\.batch.*start_from=run"):
        train(faulty("memory"), "run", {"checkpoints.every": 64})
    last = numbered(open_run("run").path)[-1]
    assert int(last.stem) >= 64
    assert np.isfinite(make_player(f"{last}").scores(Positions.from_moves([""], "5x4"))).all()


def test_a_network_that_needs_float32_is_refused_in_bfloat16():
    with pytest.raises(InputError, match="doesn't run in bfloat16"):
        train(faulty("float", precision="bfloat16"))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="only a CUDA GPU records graphs")
def test_a_network_that_reads_a_tensor_is_told_to_do_without_graphs():
    with pytest.raises(InputError, match=r"learner\.cuda_graph=false"):
        train(faulty("reads", cuda_graph=True))
